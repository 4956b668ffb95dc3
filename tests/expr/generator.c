#include "generator.h"

#include <stdbool.h>
#include <stdio.h>

#define FORMS(...) ((const char *const[]){__VA_ARGS__, NULL})

typedef struct grammar {
    char letter;
    const char *const *leaves, *const *forms;
} grammar;

static const grammar grammars[] = {
    {'I',
     FORMS("a", "b", "a", "b", "side", "n", "0", "1", "2", "3", "-1", "7", "-5", "$K", "$K", "v[1]",
           "v[2]", "g[4][6]", "g[1][2]", "f", "on[3]", "total", "True", "1000003"),
     FORMS("($I + $I)", "($I - $I)", "($I * $I)", "$I + $I * $I", "$I - $I - $I", "($I // $I)",
           "($I % $I)", "($I // 3)", "($I % 5)", "($I % 4)", "($I // 2)", "-$I", "(+$I)",
           "($I) ** 2", "-2 ** a", "($I) ** v[0]", "abs($I)", "min($I, $I)", "max($I, $I, $I)",
           "($I if $B else $I)", "($I and $I)", "($I or $I)", "($B)", "t[$X]", "v[$X]", "g[$X][$X]",
           "ragged[$X][$X]", "pairs[$X][f]", "squares[$X]", "$L[$X]", "len($L)", "len($S)",
           "sum($L)", "sum($G)", "min($G)", "max(($G), default=$I)", "max($L)", "price[$S]",
           "items[s]['cost']", "at($X, $X)", "ratio", "int($N)", "floor($N)", "ceil($R)",
           "round($N)", "big", "(big // $I)", "(big % $I)", "sum(on)",
           "sum(x * y for x, y in pairs if x > $I)", "(m if m in [0, 2] else $I)",
           "sum(i * x for i, x in enumerate($L))", "sum(x - y for x, y in zip(v, t))",
           "sum(price[c] for c in price if c != s)", "4611686018427387904")},
    {'X', FORMS("a", "b", "v[0]", "v[3]", "0", "1", "2", "f", "$K", "g[0][0]"),
     FORMS("a", "v[1]", "1", "($I) % 3", "($I) % 2", "$X + 1", "$X - 1", "$I", "$K")},
    {'R', FORMS("r", "half", "w[0]", "w[2]", "0.1", "2.5", "-1.0", "0.0", "1e3"),
     FORMS("($R + $N)", "($N - $R)", "($R * $N)", "($N / $N)", "($R // $N)", "($N % $R)",
           "($R) ** 2", "abs($R) ** $R", "($R) ** b", "-$R", "abs($R)", "sqrt($N)", "exp($R)",
           "log($N)", "sin($N)", "cos($R)", "min($R, $R)", "max($R, $R)", "($R if $B else $R)",
           "w[$X]", "float($I)", "sum(w)", "round($R, 1)", "log(8, $N)")},
    {'N', FORMS("$I", "$R"),
     FORMS("$I", "$I", "$R", "$R", "($I if $B else $R)", "min($N, $N)", "mixed[$X]", "($N + $N)",
           "($N * $N)", "($N // $N)", "($I) ** b", "($N or $N)", "abs($N)",
           "sum(x for x in w if $B)", "max([x for x in w if x < $N], default=0)")},
    {'B',
     FORMS("f", "on[0]", "on[1]", "not on[2]", "a == 2", "b != 0", "v[0] == 1", "s == 'N'", "False",
           "a > 0"),
     FORMS("($I < $I)", "($I == $I)", "($I != $I)", "($I >= $I)", "($N <= $N)", "($N == $N)",
           "(0 <= $I < $I)", "($I < $N > $I != $I)", "(not $B)", "(not $N)", "($B and $B)",
           "($B or $B)", "($B and $B or not $B)", "($B and $B and $B)", "($I in $L)",
           "($I not in range($I, $I, $I))", "($S == $S)", "($S < $S)", "($S in 'N#.')",
           "(s in ['N', 'E'])", "($S in price)", "(m == 'X')", "(m == $I)", "(m != s)", "any($G)",
           "all($G)", "any(on)", "all($L)", "any([$G])", "($L == $L)", "($L <= $L)",
           "([a, v[0]] in pairs)", "bool($L)", "bool($S)", "on[$X]", "(0 <= b < n and v[b] > 1)")},
    {'S', FORMS("s", "'N'", "'X'", "'#'", "rows[0][1]"),
     FORMS("rows[$X][$X]", "rows[$X]", "($S if $B else $S)", "'NSE'[$X]", "max($S, s)",
           "['E', s][$X]")},
    {'L', FORMS("t", "v", "g[2]", "[1, 2, 3]", "[]", "pairs[1]", "squares"),
     FORMS("[$I, $I]", "[$G]", "[$G]", "ragged[$X]", "g[$X]", "($L if $B else $L)", "($L + $L)",
           "$L[1:3]", "t[:-1]", "([$I] * 3)", "items[s]['uses']", "[$L, $L][$X]")},
    {'G', FORMS("$U + 1 for $U in v"),
     FORMS("$+$I$- for $U in $L", "$+$I$- for $U in range(min($X, 9))",
           "$+$I$- for $U in range(3) if $+$B$-",
           "$+$K$- for $U in range(max($X, -2), min($X + $X, 9)) if $+$B$-",
           "$+$I$- for $U in range(a, b, -2)", "$+$I$- for $U in range(b, 4, side)",
           "$+$I$- for $U in $L if $+$B$-",
           "$+$+$I$-$- for $U in range(1, 3) for $+$U in range($K, v[2])$-")},
};

static const char *choose(generator *self, const char *const *forms) {
    size_t count = 0;
    while (forms[count]) count++;
    return forms[sd_random_below(self->random, count)];
}

static void append(generator *self, bool is_local, int which) {
    if (self->length + 16 < sizeof self->text)
        self->length +=
            (size_t)snprintf(self->text + self->length, 16, is_local ? "k%d" : "%c", which);
}

void generate(generator *self, const char *pattern, int depth) {
    for (const char *c = pattern; *c; c++) {
        if (*c != '$' || !c[1]) {
            append(self, false, *c);
            continue;
        }
        char letter = *++c;
        if (letter == '+' || letter == '-') self->locals += letter == '+' ? 1 : -1;
        else if (letter == 'U') append(self, true, self->locals);
        else if (letter == 'K' && self->locals > 0) append(self, true, self->locals - 1);
        else if (letter == 'K') append(self, false, 'a');
        for (size_t i = 0; i < sizeof grammars / sizeof *grammars; i++) {
            if (grammars[i].letter != letter) continue;
            bool is_leaf = depth <= 0 || (letter != 'G' && sd_random_below(self->random, 5) == 0);
            generate(self, choose(self, is_leaf ? grammars[i].leaves : grammars[i].forms),
                     depth - 1);
        }
    }
}
