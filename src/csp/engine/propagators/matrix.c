/* A constant matrix read at two variable indices. One propagator keeps the result above the least
 * living cell and removes lines that are wholly too large; a second does so for the negations.
 * O(rows * columns) a run. */
#include "csp/engine/propagators/propagators.h"

#include <string.h>

typedef struct matrix {
    sd_propagator base;
    sd_view result;
    sd_domain *axes[2];
    const int64_t *cells;
    int64_t sign;
    int64_t *least; /* scratch, by living column */
    uint32_t *columns;
} matrix;

enum { ROWS, COLUMNS, RESULT };

/* The cell where `line` of one axis meets `other` of the other. */
static int64_t cell(const matrix *self, uint32_t axis, uint32_t line, uint32_t other) {
    size_t length = self->axes[COLUMNS]->count;
    return self->sign * self->cells[axis == ROWS ? line * length + other : other * length + line];
}

static bool propagate(sd_kernel *kernel, sd_propagator *base) {
    matrix *self = (matrix *)base;
    int64_t least = SD_CSP_HUGE, most = upper(kernel, self->result);
    uint32_t count = 0;
    SD_EACH_ALIVE(column, self->axes[COLUMNS]) {
        self->least[count] = SD_CSP_HUGE;
        self->columns[count++] = column;
    }
    kernel->work += (uint64_t)count * self->axes[ROWS]->size / 2 + count;
    SD_EACH_ALIVE(row, self->axes[ROWS]) {
        int64_t row_least = SD_CSP_HUGE;
        for (uint32_t i = 0; i < count; i++) {
            int64_t value = cell(self, ROWS, row, self->columns[i]);
            row_least = SD_MIN(row_least, value);
            self->least[i] = SD_MIN(self->least[i], value);
        }
        least = SD_MIN(least, row_least);
        if (row_least > most &&
            !infer(kernel, lowered(flag_of(self->axes[ROWS], row)), later(base, ROWS)))
            return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        sd_flag flag = flag_of(self->axes[COLUMNS], self->columns[i]);
        if (self->least[i] > most && !infer(kernel, lowered(flag), later(base, COLUMNS)))
            return false;
    }
    return infer(kernel, at_least(self->result, least), later(base, RESULT));
}

static bool was_gone(const sd_kernel *kernel, const sd_domain *domain, uint32_t rank,
                     uint32_t time) {
    return was_true(kernel, lowered(flag_of(domain, rank)), time);
}

/* Why no cell of a line is below `bound`. */
static void explain_line(sd_kernel *kernel, const matrix *self, uint32_t axis, uint32_t line,
                         int64_t bound) {
    const sd_domain *across = self->axes[!axis];
    for (uint32_t other = 0; other < across->count; other++)
        if (cell(self, axis, line, other) < bound) premise(kernel, lowered(flag_of(across, other)));
}

static void explain_removal(sd_kernel *kernel, const matrix *self, uint32_t axis, uint32_t line,
                            uint32_t time) {
    const sd_domain *across = self->axes[!axis];
    uint32_t chosen = chosen_at(kernel, across, time);
    int64_t least = SD_CSP_HUGE;
    if (chosen != SD_NO_ID) {
        least = cell(self, axis, line, chosen);
        premise(kernel, raised(flag_of(across, chosen)));
    } else {
        for (uint32_t other = 0; other < across->count; other++)
            if (!was_gone(kernel, across, other, time))
                least = SD_MIN(least, cell(self, axis, line, other));
        explain_line(kernel, self, axis, line, least);
    }
    premise(kernel, at_most(self->result, least - 1));
}

/* Every cell below `bound` lies in a row or a column that is gone. */
static void explain_cover(sd_kernel *kernel, matrix *self, int64_t bound, uint32_t time) {
    const sd_domain *rows = self->axes[ROWS], *columns = self->axes[COLUMNS];
    uint32_t *is_cited = memset(self->columns, 0, columns->count * sizeof *self->columns);
    kernel->work += (uint64_t)rows->count * columns->count / 2;
    for (uint32_t row = 0; row < rows->count; row++) {
        bool is_gone = was_gone(kernel, rows, row, time);
        for (uint32_t column = 0; column < columns->count; column++) {
            if (is_cited[column] || cell(self, ROWS, row, column) >= bound) continue;
            premise(kernel, lowered(is_gone ? flag_of(rows, row) : flag_of(columns, column)));
            if (is_gone) break;
            is_cited[column] = true;
        }
    }
}

static void explain(sd_kernel *kernel, sd_propagator *base, sd_literal literal, uint32_t data,
                    uint32_t time) {
    matrix *self = (matrix *)base;
    if (data != RESULT) {
        explain_removal(kernel, self, data, kernel->lists[literal.side].rank, time);
        return;
    }
    int64_t bound = literal.bound + self->result.offset;
    uint32_t chosen[] = {chosen_at(kernel, self->axes[ROWS], time),
                         chosen_at(kernel, self->axes[COLUMNS], time)};
    for (uint32_t axis = ROWS; axis <= COLUMNS; axis++) {
        if (chosen[axis] == SD_NO_ID) continue;
        premise(kernel, raised(flag_of(self->axes[axis], chosen[axis])));
        if (chosen[!axis] == SD_NO_ID) explain_line(kernel, self, axis, chosen[axis], bound);
    }
    if (chosen[ROWS] == SD_NO_ID && chosen[COLUMNS] == SD_NO_ID)
        explain_cover(kernel, self, bound, time);
}

void sd_post_matrix(sd_kernel *kernel, sd_view result, sd_domain *row, sd_domain *column,
                    const int64_t *cells) {
    static const sd_propagator_type type = {propagate, explain, SD_CHEAP};
    for (int64_t sign = 1; sign >= -1; sign -= 2, result = negated(result)) {
        matrix *self = sd_kernel_propagator(kernel, &type, sizeof *self);
        if (!self) return;
        *self = (matrix){self->base, result, {row, column}, cells, sign};
        if (!SD_NEW(kernel, self->least, column->count) ||
            !SD_NEW(kernel, self->columns, column->count))
            return;
        sd_kernel_subscribe(kernel, &self->base, result.side ^ 1, SD_ON_BOUND);
        sd_kernel_subscribe(kernel, &self->base, row->side, SD_ON_VALUE);
        sd_kernel_subscribe(kernel, &self->base, column->side, SD_ON_VALUE);
    }
}
