/* Grids with bounded rows and columns, whose totals `learning` keeps as variables. */
#include "../support/request.h"
#include "../support/suite.h"

#include <stdio.h>

/* Some have a cell in no column, a sum in no grid, or a bound that need not hold. */
static void write_grid(char *model, size_t size, sd_random *random) {
    static const char *const cells[] = {"x[i][j]", "(x[i][j] == 1)", "(x[i][j] != 0)"};
    static const char *const relations[] = {"==", "<=", ">=", "<", ">=", "<=", "!="};
    static const char *const extras[] = {"true",
                                         "true",
                                         "x[0][0] == 1",
                                         "row(0) < row(1)",
                                         "c(0, 0) + c(1, 1) <= 1",
                                         "row(0) == 0 or row(1) == 2"};
    int numbers[11];
    for (size_t i = 0; i < SD_COUNT(numbers); i++) numbers[i] = (int)sd_random_below(random, 420);
    (void)snprintf(
        model, size,
        "{`type`: `csp`, `variables`: {`x`: {`shape`: [3, 3], `min`: %d, `max`: 1}},"
        "`define`: {`c(i, j)`: `%s`, `row(i)`: `sum(c(i, j) for j in range(3)) + %d`},"
        "`constraints`: [`%s`, {`for`: [`i in range(3)`], `require`: `row(i) %s 1 + i %% 2`},"
        "{`for`: [`j in range(3)`], `require`: `sum(c(i, j) for i in range(3) if i + j >= %d)"
        " %s %d`}], `minimize`: `sum(((%d + 3 * i) %% 7 + (%d * j) %% 3 - 4) * c(i, j)"
        " + (i * j == %d) * x[i][j] for i in range(3) for j in range(3))`}",
        -(numbers[0] % 2), cells[numbers[1] % 3], numbers[2] % 3 - 1, extras[numbers[3] % 6],
        relations[numbers[4] % 7], numbers[5] % 5 == 0, relations[numbers[6] % 7],
        1 + numbers[7] % 2, numbers[8], numbers[9], numbers[10] % 5);
}

SEEDED_TEST(totals_change_no_optimum, 200) {
    char model[1024];
    write_grid(model, sizeof model, random);
    json_t *plain = solve("csp", "{`model`: %s, `algorithm`: `backtracking`}", model);
    json_t *learned = solve("csp", "{`model`: %s, `algorithm`: `learning`}", model);
    EXPECT(json_equal(find(plain, "/status"), find(learned, "/status")), "seed %d: status", seed);
    EXPECT(!find(plain, "/objective") ||
               number_at(plain, "/objective") == number_at(learned, "/objective"),
           "seed %d: objective", seed);
    expect_reply(plain, "{`stopped`: `finished`}");
    expect_reply(learned, "{`stopped`: `finished`}");
}

static json_t *solve_staffing(int most, const char *more) {
    return solve(
        "csp",
        "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: [20, 14], `type`: `bool`}},"
        "`constraints`: [{`for`: [`n in range(20)`], `require`: `1 <= sum(x[n]) <= %d`},"
        "{`for`: [`d in range(14)`], `require`: `sum(x[n][d] for n in range(20)) >= 10`}]%s},"
        "`algorithm`: `learning`, `limits`: {`nodes`: 50000}}",
        most, more);
}

TEST(learning_counts_rows_against_columns) {
    expect_reply(solve_staffing(6, ""), "{`status`: `infeasible`, `stats`: {`nodes`: 0}}");
    /* The 16 who cost nothing work 128 of the 140 days. */
    expect_reply(solve_staffing(8, ", `minimize`: `sum(n // 16 * sum(x[n]) for n in range(20))`"),
                 "{`status`: `optimal`, `objective`: 12}");
}

TEST(totals_multiply_no_solutions) {
    expect_reply(
        solve("csp",
              "{`model`: {`type`: `csp`, `variables`: {`x`: {`shape`: [4, 4], `type`: `bool`}},"
              "`constraints`: [{`for`: [`i in range(4)`], `require`:"
              "`sum(x[i]) <= 1 and sum(x[j][i] for j in range(4)) <= 1`}]},"
              "`algorithm`: `learning`, `solutions`: `count`}"),
        "{`count`: 209}"); /* ways to place any number of rooks */
}
