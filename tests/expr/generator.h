/* Random expressions over the names of sandbox.h, in the part of the language that is Python's. */
#pragma once
#include "core/random.h"

#include <stddef.h>

typedef struct generator {
    sd_random *random;
    int locals; /* how many of k0, k1... are bound */
    size_t length;
    char text[1 << 15];
} generator;

/* Appends a pattern in which each capital after $ is replaced by a random expression:
 * $I an integer, $X a likely index, $R a real, $N any number, $B a test, $S a string, $L a list of
 * integers, $G the inside of a generator of integers. $K is the newest bound name, $+ binds another
 * and $- unbinds it, and $U is the name that $+ would bind. */
void generate(generator *self, const char *pattern, int depth);
