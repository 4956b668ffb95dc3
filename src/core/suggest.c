#include "core/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <string.h>

enum { LONGEST = 48 };

static bool same(char a, char b) { return tolower((unsigned char)a) == tolower((unsigned char)b); }

/* Edit distance that ignores case and counts a swap of neighbours as one edit. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char cost[LONGEST + 1][LONGEST + 1];
    for (size_t i = 0; i <= a_length; i++) cost[i][0] = (unsigned char)i;
    for (size_t j = 0; j <= b_length; j++) cost[0][j] = (unsigned char)j;
    for (size_t i = 1; i <= a_length; i++) {
        for (size_t j = 1; j <= b_length; j++) {
            int best = SD_MIN(cost[i - 1][j], cost[i][j - 1]) + 1;
            best = SD_MIN(best, cost[i - 1][j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                best = SD_MIN(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = (unsigned char)best;
        }
    }
    return cost[a_length][b_length];
}

void sd_suggest_offer(sd_suggestion *suggestion, const char *name) {
    size_t typed_length = strnlen(suggestion->typed, LONGEST + 1);
    size_t name_length = strnlen(name, LONGEST + 1);
    if (typed_length > LONGEST || name_length > LONGEST) return;
    size_t longer = SD_MAX(typed_length, name_length), shorter = SD_MIN(typed_length, name_length);
    size_t allowed = (longer + 2) / 3;
    bool is_prefix = shorter >= 3 && strncmp(suggestion->typed, name, shorter) == 0;
    if (longer - shorter > allowed && !is_prefix) return;
    size_t distance = edit_distance(suggestion->typed, typed_length, name, name_length);
    if (distance >= longer || (distance > allowed && !is_prefix)) return;
    if (suggestion->best && distance >= suggestion->distance) return;
    suggestion->best = name;
    suggestion->distance = distance;
}

void sd_suggest_append(const sd_suggestion *suggestion, sd_error *error) {
    if (suggestion->best) sd_error_append(error, "; did you mean \"%s\"?", suggestion->best);
}
