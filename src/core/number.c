#include "core/number.h"

#include "core/status.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

enum { MOST_DIGITS = 20 };

/* Writes the digits of `value` so that they stop at `end`, and returns the first. */
static char *digits_before(char *end, uint64_t value) {
    for (; value >= 100; value /= 100) {
        unsigned pair = (unsigned)(value % 100);
        *--end = (char)('0' + pair % 10);
        *--end = (char)('0' + pair / 10);
    }
    *--end = (char)('0' + value % 10);
    if (value >= 10) *--end = (char)('0' + value / 10);
    return end;
}

size_t sd_format_int(char *text, int64_t value) {
    char digits[2 * MOST_DIGITS + 1] = {0}, *end = digits + MOST_DIGITS;
    char *first = digits_before(end, value < 0 ? -(uint64_t)value : (uint64_t)value);
    if (value < 0) *--first = '-';
    memcpy(text, first, MOST_DIGITS + 1); /* a fixed length needs no call */
    return (size_t)(end - first);
}

/* A power of five, in 64-bit limbs from the lowest. */
typedef struct power {
    uint64_t limbs[14];
    int count;
} power;

static power five_to_the(int exponent) {
    power result = {{1}, 1};
    for (uint64_t bits = (uint64_t)exponent % 27, square = 5; bits; bits /= 2, square *= square)
        result.limbs[0] *= bits % 2 ? square : 1;
    for (; exponent >= 27; exponent -= 27) {
        wide carry = 0;
        for (int i = 0; i < result.count; i++, carry >>= 64)
            result.limbs[i] =
                (uint64_t)(carry += (wide)result.limbs[i] * UINT64_C(7450580596923828125));
        if (carry) result.limbs[result.count++] = (uint64_t)carry;
    }
    return result;
}

/* number * factor / 2^shift, rounded down; it fits 64 bits. */
static uint64_t scale_down(const power *number, uint64_t factor, int shift) {
    wide product = 0;
    for (int i = 0; i <= shift / 64; i++)
        product = (product >> 64) + (wide)number->limbs[i] * factor;
    product += (wide)(number->limbs[shift / 64 + 1] * factor) << 64;
    return (uint64_t)(product >> shift % 64);
}

/* Finds the fewest digits that read back as `value`, a normal number below 2^52 with a fraction: it
 * is then digits / 10^places. The ends of its rounding interval are scaled exactly to 17 or 18
 * digits, where they are never whole, and digits are dropped while a number lies between them. */
static uint64_t shortest_digits(double value, int *places) {
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    int scale = 16 - (int)floor((exponent - 1) * 0.30102999566398120);
    int shift = 55 - exponent - scale;
    power fives = five_to_the(scale);
    uint64_t gap_below = mantissa == UINT64_C(1) << 52 ? 1 : 2;
    uint64_t below = scale_down(&fives, 4 * mantissa - gap_below, shift);
    uint64_t highest = scale_down(&fives, 4 * mantissa + 2, shift);
    uint64_t unit = 1;
    for (; highest / 10 > below / 10; unit *= 10, scale--) highest /= 10, below /= 10;
    uint64_t nearest = (scale_down(&fives, 8 * mantissa, shift) + unit) / (2 * unit);
    *places = scale;
    return nearest <= below ? below + 1 : nearest > highest ? highest : nearest;
}

static size_t format_fraction(char *text, double value) {
    char digits[SD_NUMBER_BYTES], *last = digits + sizeof digits, *end = text;
    memset(digits, '0', sizeof digits);
    int places;
    int count = (int)(last - digits_before(last, shortest_digits(fabs(value), &places)));
    int exponent = fabs(value) < 1e-6 ? count - 1 - places : 0;
    places += exponent;
    int whole = SD_MAX(count - places, 1);
    if (value < 0) *end++ = '-';
    end = mempcpy(end, last - places - whole, (size_t)whole);
    if (places) *end++ = '.';
    end = mempcpy(end, last - places, (size_t)places);
    if (exponent) {
        end = mempcpy(end, "e-", 2);
        const char *first = digits_before(last, (uint64_t)-exponent);
        end = mempcpy(end, first, (size_t)(last - first));
    }
    *end = '\0';
    return (size_t)(end - text);
}

size_t sd_format_real(char *text, double value) {
    double size = fabs(value);
    if (size <= 0x1p53 && value == (double)(int64_t)value)
        return sd_format_int(text, (int64_t)value);
    if (isnormal(value) && size < 0x1p52) return format_fraction(text, value);
    /* %g drops trailing zeros, so 15 digits cover every shorter form of a normal number. */
    for (int digits = isnormal(value) ? 15 : 1;; digits++) {
        int length = snprintf(text, SD_NUMBER_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value) return (size_t)length;
    }
}
