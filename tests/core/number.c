#include "core/number.h"

#include "support/suite.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static int significant_digits(const char *text) {
    int count = 0, zeros = 0;
    for (; *text && *text != 'e'; text++) {
        if (*text == '0') zeros += count > 0;
        if (*text <= '0') continue;
        count += zeros + 1;
        zeros = 0;
    }
    return count;
}

static void expect_shortest(double value) {
    char text[SD_NUMBER_BYTES], shorter[400];
    sd_format_real(text, value);
    EXPECT(strtod(text, NULL) == value, "%s is not %.17g", text, value);
    int digits = significant_digits(text);
    snprintf(shorter, sizeof shorter, "%.*g", digits - 1, value);
    EXPECT(digits < 2 || strtod(shorter, NULL) != value, "%s is longer than %s", text, shorter);
}

TEST(numbers_print_as_people_write_them) {
    const char *cases[] = {"0",
                           "418",
                           "-3",
                           "0.1",
                           "-2.5",
                           "0.00025",
                           "1e-7",
                           "-1.25e-300",
                           "1e+300",
                           "5e-324",
                           "0.30000000000000004"};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        char text[SD_NUMBER_BYTES];
        sd_format_real(text, strtod(cases[i], NULL));
        ck_assert_str_eq(text, cases[i]);
    }
}

SEEDED_TEST(reals_are_shortest_and_exact, 50000) {
    int exponent =
        seed % 2 ? (int)sd_random_below(random, 100) - 30 : -(int)sd_random_below(random, 1030);
    expect_shortest(ldexp(sd_random_unit(random), exponent));
    expect_shortest(ldexp(1, exponent));
    expect_shortest((double)sd_random_below(random, 1000000) / -1000);
}
