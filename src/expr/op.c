#include "expr/op.h"

#include <stdio.h>
#include <stdlib.h>

sd_checked sd_power(int64_t base, int64_t exponent) {
    sd_checked result = {1, false};
    for (; exponent > 0; exponent >>= 1) {
        if (exponent & 1)
            result.overflows |= __builtin_mul_overflow(result.value, base, &result.value);
        if (exponent > 1) result.overflows |= __builtin_mul_overflow(base, base, &base);
    }
    return result;
}

double sd_real_floor_modulo(double x, double y) {
    double rest = fmod(x, y);
    if (rest == 0) return copysign(0, y);
    return (rest < 0) != (y < 0) ? rest + y : rest;
}

/* Not floor(x / y), whose quotient is rounded first: 1 // 0.1 is 9. */
double sd_real_floor_divide(double x, double y) {
    double rest = fmod(x, y), quotient = (x - rest) / y;
    if (rest != 0 && (rest < 0) != (y < 0)) quotient -= 1;
    if (quotient == 0) return copysign(0, x / y);
    double whole = floor(quotient);
    return quotient - whole > 0.5 ? whole + 1 : whole;
}

double sd_round_to(double x, int64_t digits) {
    enum { MOST_DIGITS = 330 }; /* more change no double */
    if (!(fabs(x) < 0x1p53) || digits < 0 || digits > MOST_DIGITS) return x;
    char text[MOST_DIGITS + 32];
    snprintf(text, sizeof text, "%.*f", (int)digits, x);
    return strtod(text, NULL);
}

double sd_true_divide(int64_t a, int64_t b) {
    uint64_t top = a < 0 ? 0 - (uint64_t)a : (uint64_t)a;
    uint64_t bottom = b < 0 ? 0 - (uint64_t)b : (uint64_t)b;
    if (top == 0 || (top | bottom) >> 53 == 0) return (double)a / (double)b;
    /* A quotient of 64 bits or more, whose last bit tells whether anything was left over. */
    int shift = 64 + __builtin_clzll(top);
    unsigned __int128 wide = (unsigned __int128)top << shift;
    double size = ldexp((double)(wide / bottom | (wide % bottom != 0)), -shift);
    return (a < 0) != (b < 0) ? -size : size;
}
