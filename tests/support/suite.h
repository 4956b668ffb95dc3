/* Registers check tests by themselves: each folder of tests/ is one program.
 *
 *     TEST(a_route_is_found) { ... }
 *     SEEDED_TEST(agrees_with_the_oracle, 500) { ... sd_random_below(random, 9) ... }
 *
 * CK_RUN_CASE=name runs one test, and CK_FORK=no suits a debugger. The server's and the stores'
 * tests, and any with "thread" in its name, also run under ThreadSanitizer. */
#pragma once
#include "core/random.h"

#include <check.h>

#define TEST(name)                                                                                 \
    static void name(int iteration);                                                               \
    __attribute__((constructor)) static void register_##name(void) {                               \
        static const TTest test = {#name, name, __FILE__, __LINE__};                               \
        suite_register(&test);                                                                     \
    }                                                                                              \
    static void name(int iteration __attribute__((unused)))

/* Runs the body for each `seed` below `count`, with `random` seeded from it. */
#define SEEDED_TEST(name, count)                                                                   \
    static void name##_body(int seed, sd_random *random);                                          \
    TEST(name) {                                                                                   \
        for (int seed = 0; seed < (count); seed++) {                                               \
            sd_random random = sd_random_seed((uint64_t)seed, 0);                                  \
            name##_body(seed, &random);                                                            \
        }                                                                                          \
    }                                                                                              \
    static void name##_body(int seed __attribute__((unused)),                                      \
                            sd_random *random __attribute__((unused)))

/* Like ck_assert_msg, but free when it holds: check writes to a file for each passing assertion. */
#define EXPECT(condition, ...)                                                                     \
    do {                                                                                           \
        if (!(condition)) ck_abort_msg(__VA_ARGS__);                                               \
    } while (0)

void suite_register(const TTest *test);
