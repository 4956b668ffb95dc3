/* A radix sort of the rows' numbers, from the last byte of the last column to the first. */
#include "model/csp/relation.h"

enum { DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

typedef struct sorter {
    sd_run *run;
    uint32_t rows, width;
    uint32_t *order, *spare;
} sorter;

/* By the digit at `shift` of each cell's excess over `least`, which is at most `span`. */
static sd_status sort_by_digit(sorter *s, const int64_t *column, int64_t least, uint64_t span,
                               unsigned shift) {
#define DIGIT(row) (((uint64_t)column[(size_t)(row)*s->width] - (uint64_t)least) >> shift) % DIGITS
    uint32_t starts[DIGITS + 1] = {0}, *sorted = s->spare, rows = s->rows;
    for (uint32_t row = 0; row < rows; row++) starts[DIGIT(row) + 1]++;
    for (uint64_t digit = 1; digit < DIGITS && digit <= span >> shift; digit++)
        starts[digit] += starts[digit - 1];
    for (uint32_t i = 0; i < rows; i++) sorted[starts[DIGIT(s->order[i])]++] = s->order[i];
#undef DIGIT
    s->spare = s->order;
    s->order = sorted;
    return sd_tick(s->run, rows);
}

static sd_status sort_by_column(sorter *s, const int64_t *column) {
    int64_t least = column[0], most = least;
    for (size_t row = 0; row < s->rows; row++) {
        least = SD_MIN(least, column[row * s->width]);
        most = SD_MAX(most, column[row * s->width]);
    }
    uint64_t span = (uint64_t)most - (uint64_t)least;
    for (unsigned shift = 0; shift < 64 && span >> shift; shift += DIGIT_BITS)
        SD_TRY(sort_by_digit(s, column, least, span, shift));
    return sd_tick(s->run, s->rows);
}

sd_status sd_csp_make_relation(sd_run *run, sd_run *scratch, const int64_t *cells, uint32_t rows,
                               uint32_t width, const sd_csp_table **relation) {
    sorter s = {scratch, rows, width};
    sd_csp_table *table;
    sd_csp_value *kept;
    uint32_t *extents;
    SD_TRY(SD_ALLOC(run, table, 1));
    SD_TRY(SD_ALLOC(run, extents, 2));
    SD_TRY(SD_ALLOC(run, kept, (size_t)rows * width));
    SD_TRY(SD_ALLOC(scratch, s.order, rows));
    SD_TRY(SD_ALLOC(scratch, s.spare, rows));
    *table = (sd_csp_table){2, extents, kept};
    *relation = table;
    extents[1] = width;
    for (uint32_t row = 0; row < rows; row++) s.order[row] = row;
    for (uint32_t column = width; column-- > 0;) SD_TRY(sort_by_column(&s, cells + column));
    for (uint32_t i = 0; i < rows; i++) {
        const int64_t *row = cells + (size_t)s.order[i] * width,
                      *last = cells + (size_t)s.order[i ? i - 1 : 0] * width;
        bool is_new = i == 0;
        SD_TRY(sd_tick(scratch, 1 + width / 4));
        for (uint32_t k = 0; k < width; k++) is_new |= row[k] != last[k];
        if (!is_new) continue;
        for (uint32_t k = 0; k < width; k++) kept++->integer = row[k];
        extents[0]++;
    }
    return SD_OK;
}
