/* Work that grows with a model or a domain must heed a limit. */
#include "brute_force.h"
#include "model/csp/evaluate.h"
#include "model/csp/pairs.h"
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static int compare_pairs(const void *left, const void *right) {
    const sd_csp_pair *a = left, *b = right;
    if (a->key != b->key) return a->key < b->key ? -1 : 1;
    return (a->value > b->value) - (a->value < b->value);
}

SEEDED_TEST(pairs_are_sorted_as_qsort_does, 200) {
    enum { MOST = 3000 };
    static sd_csp_pair pairs[MOST], expected[MOST];
    size_t count = sd_random_below(random, seed % 2 ? MOST : 70);
    int key_shift = draw(random, 0, 63), value_shift = draw(random, 0, 63);
    for (size_t i = 0; i < count; i++)
        expected[i] = pairs[i] = (sd_csp_pair){(int64_t)sd_random_bits(random) >>
                                                   (seed % 3 ? key_shift : draw(random, 0, 63)),
                                               (int64_t)sd_random_bits(random) >> value_shift};
    qsort(expected, count, sizeof *expected, compare_pairs);
    ck_assert_int_eq(sd_csp_sort_pairs(NULL, pairs, count), SD_OK);
    EXPECT(memcmp(pairs, expected, count * sizeof *pairs) == 0, "seed %d", seed);
}

static bool is_one_tour(const int64_t *next, uint32_t count) {
    int64_t place = 0;
    for (uint32_t steps = 1; steps <= count; steps++) {
        place = next[place];
        if (place < 0 || place >= count || (place == 0) != (steps == count)) return false;
    }
    return true;
}

SEEDED_TEST(a_circuit_walked_in_stretches_agrees_with_one_walk, 600) {
    enum { MOST = 1100 };
    int64_t next[2 * MOST];
    int count = draw(random, 1, seed % 4 ? MOST : 4);
    for (int i = 0; i < count; i++) { /* each place is put after an earlier one */
        int earlier = draw(random, 0, SD_MAX(i - 1, 0));
        next[i] = i ? next[earlier] : 0;
        next[earlier] = i;
    }
    for (int flaws = seed % 3; flaws > 0; flaws--) {
        int a = draw(random, 0, count - 1), b = draw(random, 0, count - 1);
        int64_t moved = next[a];
        next[a] = seed % 5 ? next[b] : draw(random, -1, count);
        if (seed % 5 > 1) next[b] = moved;
    }
    bool expected = is_one_tour(next, (uint32_t)count), holds = !expected;
    ck_assert_int_eq(sd_csp_test_list(NULL, SD_CSP_CIRCUIT, next, (uint32_t)count, &holds), SD_OK);
    EXPECT(holds == expected, "seed %d", seed);
}

TEST(a_long_global_is_evaluated_rightly_or_stops_at_the_deadline) {
    enum { COUNT = 30001 };
    static uint32_t operands[COUNT];
    static sd_csp_value values[COUNT];
    static int64_t scratch[2 * COUNT];
    const sd_csp_op ops[] = {SD_CSP_ALL_DIFFERENT, SD_CSP_CIRCUIT, SD_CSP_CUMULATIVE};
    for (size_t k = 0; k < SD_COUNT(ops); k++) {
        for (uint32_t i = 0; i < COUNT; i++) {
            int64_t next = (i + 7919) % COUNT;
            operands[i] = i;
            values[i].integer = ops[k] == SD_CSP_CIRCUIT                        ? next
                                : ops[k] == SD_CSP_CUMULATIVE && i >= COUNT / 3 ? 1
                                                                                : 1000 * next;
        }
        sd_csp_node node = {(uint8_t)ops[k], .count = COUNT, operands};
        sd_error error;
        sd_run run;
        bool holds = false;
        sd_run_init(&run, &error);
        EXPECT(sd_csp_test_global(&run, &node, values, scratch, &holds) == SD_OK && holds, "%zu",
               k);
        values[5] = values[9000];
        EXPECT(sd_csp_test_global(&run, &node, values, scratch, &holds) == SD_OK && !holds, "%zu",
               k);
        run.deadline = 0;
        ck_assert_int_eq(sd_csp_test_global(&run, &node, values, scratch, &holds), SD_STOPPED);
    }
}

TEST(one_long_event_does_not_pass_the_cap_of_a_trace) {
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`x`: {`min`: 0, `max`: 1e6}},"
                       " `constraints`: [`x < 3`]}, `algorithm`: `consistency`,"
                       " `include`: [`trace`]}"),
                 "{`domains`: {`x`: [0, 1, 2]}, `trace`: [], `trace_truncated`: true}");
}

TEST(consistency_needs_no_list_of_a_huge_domain) {
    expect_reply(solve("csp", "{`model`: {`type`: `csp`, `variables`: {`x`: {`min`: 0, `max`: "
                              "2e7}, `y`: {`min`: 0, `max`: 1}},"
                              " `constraints`: [`y == 1`]}, `algorithm`: `consistency`,"
                              " `omit`: [`domains`], `limits`: {`memory_mb`: 16}}"),
                 "{`status`: `unknown`, `stopped`: `finished`}");
}

/* The first choice moves every other variable, and each move has a reason as long as the list. */
TEST(one_run_of_a_propagator_does_not_outlast_the_deadline) {
    expect_reply(solve("csp",
                       "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: 400000, `min`: 0,"
                       " `max`: 1e12}}, `constraints`: [`all_different(x)`]},"
                       " `algorithm`: `portfolio`, `limits`: {`time_ms`: 1000}}"),
                 "{`status`: `unknown`, `stopped`: `time`}");
}
