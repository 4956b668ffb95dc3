/* A radix sort from the highest digit down, which swaps each pair into its digit's place. */
#include "model/csp/pairs.h"

enum { SORTED_BY_INSERTION = 24, MOST_BITS = 8, MOST_DIGITS = 1 << MOST_BITS };

static bool precedes(sd_csp_pair a, sd_csp_pair b) {
    return a.key < b.key || (a.key == b.key && a.value < b.value);
}

static void sort_by_insertion(sd_csp_pair *pairs, size_t count) {
    for (size_t i = 1; i < count; i++) {
        sd_csp_pair pair = pairs[i];
        size_t place = i;
        for (; place > 0 && precedes(pair, pairs[place - 1]); place--)
            pairs[place] = pairs[place - 1];
        pairs[place] = pair;
    }
}

#define NUMBER(pair) (by_value ? (pair).value : (pair).key)
#define DIGIT(pair) (((uint64_t)NUMBER(pair) - (uint64_t)least) >> shift)

/* It goes `by_value` once the keys are equal. */
static sd_status sort(sd_run *run, sd_csp_pair *pairs, size_t count, bool by_value) {
    if (count <= SORTED_BY_INSERTION) {
        sort_by_insertion(pairs, count);
        return sd_csp_tick_any(run, (int64_t)count);
    }
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = SD_MIN(least, NUMBER(pairs[i]));
        most = SD_MAX(most, NUMBER(pairs[i]));
    }
    SD_TRY(sd_csp_tick_any(run, (int64_t)count));
    if (least == most) return by_value ? SD_OK : sort(run, pairs, count, true);

    uint64_t span = (uint64_t)most - (uint64_t)least;
    int bits = SD_MIN(MOST_BITS, 63 - __builtin_clzll(count));
    int shift = SD_MAX(0, 64 - __builtin_clzll(span) - bits);
    size_t digits = (span >> shift) + 1, next[MOST_DIGITS], ends[MOST_DIGITS] = {0};
    for (size_t i = 0; i < count; i++) ends[DIGIT(pairs[i])]++;
    for (size_t digit = 0, end = 0; digit < digits; digit++) {
        next[digit] = end;
        ends[digit] = end += ends[digit];
    }
    for (size_t digit = 0, first = 0; digit < digits; first = ends[digit++]) {
        while (next[digit] < ends[digit]) {
            SD_TRY(sd_csp_tick_any(run, 1));
            sd_csp_pair *own = &pairs[next[digit]], pair = *own,
                        *home = &pairs[next[DIGIT(pair)]++];
            *own = *home;
            *home = pair;
        }
        if (ends[digit] > first + 1)
            SD_TRY(sort(run, pairs + first, ends[digit] - first, by_value));
    }
    return SD_OK;
}

sd_status sd_csp_sort_pairs(sd_run *run, sd_csp_pair *pairs, size_t count) {
    return sort(run, pairs, count, false);
}
