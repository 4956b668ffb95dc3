/* Mistakes are refused before any solving, at their place, with a way out. */
#include "support/request.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static json_t *with_goal(const char *goal) {
    return solve(
        "search",
        "{`model`: {`type`: `rules`, `constants`: {`width`: 3, `price`: {`oak`: 1}}, `define`: "
        "{`twice(n)`: `2 * n`},"
        " `state`: {`x`: {`min`: 0, `max`: 9, `init`: 0}, `at`: {`values`: [`camp`, `forest`], "
        "`init`: `camp`},"
        " `board`: {`shape`: [2, 2], `type`: `bool`, `init`: false}}, `actions`: []}, `goal`: `%s`,"
        " `limits`: {`time_ms`: 300, `memory_mb`: 64}}",
        goal);
}

TEST(an_expression_is_refused_at_its_column) {
    static const struct {
        const char *source;
        int column;
        const char *detail;
    } cases[] = {
        {"x + widht", 5, "did you mean \"width\""},
        {"'é' == 'é' and y", 16, "unknown name"},
        {"at == forest", 7, "write 'forest' with its quotes"},
        {"at in ['camp', 'forrest']", 16, "did you mean \"forest\""},
        {"price['oaks']", 6, "did you mean \"oak\""},
        {"x = 1", 3, "write \"==\""},
        {"x > 1 && x < 3", 7, "write \"and\""},
        {"x ^ 2", 3, "**"},
        {"math.sqrt(x)", 1, "write sqrt(x)"},
        {"pow(x, 2)", 1, "write x ** y"},
        {"len(set(board[0]))", 5, "no sets"},
        {"x > 1 -> x < 3", 7, "not a or b"},
        {"x\u00a0== 1", 2, "no-break space"},
        {"at == \u2018camp\u2019", 7, "curly quote"},
        {"x \u2265 1", 3, "write \">=\""},
        {"sqr(x)", 1, "did you mean \"sqrt\""},
        {"(x + 1", 1, "never closed"},
        {"x +", 4, "the expression ends"},
        {"1 if x", 7, "\"else\""},
        {"board[0, 1]", 8, "its own brackets"},
        {"board[0] == 1", 10, "is an index missing"},
        {"any(board)", 1, "whole row"},
        {"x[0]", 2, "cannot be indexed"},
        {"board[x / 2][0]", 6, "use //"},
        {"x > 5 and at + 1", 14, "expected a number, got a string"},
        {"twice(1, 2)", 1, "takes 1 argument, not 2"},
        {"twice", 1, "give its arguments"},
        {"next.x", 1, "next state"},
        {"x for x in range(3)", 3, "needs brackets"},
        {"max(i for i in range(x))", 1, "default="},
        {"9223372036854775807 + (x + 1)", 21, "overflow"},
        {"9223372036854775808", 1, "overflow"},
    };
    for (size_t i = 0; i < SD_COUNT(cases); i++) {
        json_t *reply = with_goal(cases[i].source);
        EXPECT(number_at(reply, "/column") == cases[i].column, "%s: column %g", cases[i].source,
               number_at(reply, "/column"));
        expect_refusal(reply, "/goal", cases[i].detail);
    }
}

TEST(a_model_is_refused_at_its_fault) {
#define X "`state`: {`x`: {`min`: 0, `max`: 9, `init`: 0}}"
    static const char *const cases[][3] = {
        {"`state`: {`x`: {`min`: 0}}, `actions`: []", "/model/state/x",
         "needs \"min\" and \"max\""},
        {"`state`: {`x`: {`min`: 1, `max`: 0}}, `actions`: []", "/model/state/x/max", "below"},
        {"`state`: {`x`: {`min`: 0, `max`: `x`}}, `actions`: []", "/model/state/x/max",
         "must be constant"},
        {"`state`: {`x`: {`min`: 0, `max`: 1, `init`: 2}}, `actions`: []", "/model/state/x/init",
         "cannot be 2"},
        {"`state`: {`x`: {`values`: [1, 1]}}, `actions`: []", "/model/state/x/values/1", "twice"},
        {"`state`: {`x`: {`type`: `bool`, `max`: 1}}, `actions`: []", "/model/state/x/max",
         "takes no"},
        {"`state`: {`x y`: {`type`: `bool`}}, `actions`: []", "/model/state/x y",
         "cannot be a name"},
        {"`state`: {`x`: {`type`: `bool`, `shape`: [2000, 2000]}}, `actions`: []", "/model/state",
         "cells"},
        {"`state`: {`x`: {`type`: `real`, `init`: {`uniform`: [0, 1]}}}, `actions`: []",
         "/model/state/x/init", "only for rl"},
        {X ", `constants`: {`x`: 1}, `actions`: []", "/model/state/x", "already a constant"},
        {X ", `define`: {`a`: `b`, `b`: `a + 1`}, `actions`: []", "/model/define/b",
         "in terms of itself"},
        {X ", `define`: {`a`: `i`}, `actions`: [{`name`: `go`, `for`: [`i in [1]`], `if`: `a`}]",
         "/model/define/a", "unknown name"},
        {X ", `actions`: [{`name`: `go`, `for`: [`i of [1]`]}]", "/model/actions/0/for/0",
         "expected \"in\""},
        {X ", `actions`: [{`name`: `go`, `for`: [`i in 3`]}]", "/model/actions/0/for/0",
         "expected a list"},
        {X ", `actions`: [{`name`: `go`, `for`: [`i in [1]`], `set`: {`i`: 1}}]",
         "/model/actions/0/set/i", "only a variable"},
        {X ", `actions`: [{`name`: `go`, `if`: `x > 5`, `set`: {`x`: `'a'`}}]",
         "/model/actions/0/set/x", "not a string"},
        {X ", `actions`: [{`name`: `go`, `let`: {`n`: `next.x`}, `if`: `n`}]",
         "/model/actions/0/if", "next state"},
    };
    for (size_t i = 0; i < SD_COUNT(cases); i++)
        expect_refusal(
            solve("search", "{`model`: {`type`: `rules`, %s}, `goal`: true}", cases[i][0]),
            cases[i][1], cases[i][2]);
}

/* `part` many times over, and then `end`. */
static json_t *with_repeated_goal(const char *part, size_t times, const char *end) {
    size_t length = strlen(part);
    char *goal = malloc(length * times + strlen(end) + 1);
    for (size_t i = 0; i < times; i++) memcpy(goal + i * length, part, length + 1);
    memcpy(goal + times * length, end, strlen(end) + 1);
    json_t *reply = with_goal(goal);
    free(goal);
    return reply;
}

TEST(no_expression_outruns_a_limit) {
    expect_reply(with_goal("sum(1 for i in range(10 ** 9) for j in range(10 ** 9))"),
                 "{`stopped`: `time`}");
    expect_reply(with_goal("len([0] * 10 ** 12)"), "{`status`: `unknown`}");
    expect_refusal(with_goal("9 ** 9 ** 9"), "/goal", "overflow");
    expect_refusal(with_repeated_goal("(", 100000, "1"), "/goal", "nested");
    static const char *const chains[] = {"-", "not ", "x + ", "1 ** ", "0 if x else ", "x and "};
    for (size_t i = 0; i < SD_COUNT(chains); i++)
        expect_reply(with_repeated_goal(chains[i], 200000, "x"), "{`detail`: null}");
}
