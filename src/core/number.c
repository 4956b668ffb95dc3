#include "core/number.h"

#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef unsigned __int128 wide;

size_t sd_format_int(char *text, int64_t value) {
    char digits[20];
    size_t first = sizeof digits, length = 0;
    uint64_t rest = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do digits[--first] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0) text[length++] = '-';
    while (first < sizeof digits) text[length++] = digits[first++];
    text[length] = '\0';
    return length;
}

/* Finds the fewest digits that read back as `value`, a fraction in [1e-6, 2^52): the value is then
 * digits / 10^places. In that range the bounds of its rounding interval, scaled to 17 or 18 digits,
 * are exact in 128 bits, and never whole numbers with a digit to spare. */
static uint64_t shortest_digits(double value, int *places) {
    int exponent;
    uint64_t mantissa = (uint64_t)(frexp(value, &exponent) * 0x1p53);
    int scale = 16 - (int)floor((exponent - 1) * 0.30102999566398120);
    int shift = 55 - exponent - scale;
    wide power = 1;
    for (int i = 0; i < scale; i++) power *= 5;
    wide exact = 4 * mantissa * power;
    wide gap_below = mantissa == UINT64_C(1) << 52 ? power : 2 * power;
    uint64_t below = (uint64_t)((exact - gap_below) >> shift);
    uint64_t highest = (uint64_t)((exact + 2 * power - 1) >> shift);
    uint64_t unit = 1;
    for (; highest / 10 > below / 10; unit *= 10, scale--) highest /= 10, below /= 10;
    uint64_t nearest = ((uint64_t)((2 * exact) >> shift) + unit) / (2 * unit);
    *places = scale;
    return nearest <= below ? below + 1 : nearest > highest ? highest : nearest;
}

static size_t format_fraction(char *text, double value) {
    char digits[SD_NUMBER_BYTES];
    int places;
    int count = (int)sd_format_int(digits, (int64_t)shortest_digits(fabs(value), &places));
    char *end = text;
    if (value < 0) *end++ = '-';
    for (int i = count > places ? 0 : count - places - 1; i < count; i++) {
        if (i == count - places) *end++ = '.';
        *end++ = (char)(i < 0 ? '0' : digits[i]);
    }
    *end = '\0';
    return (size_t)(end - text);
}

size_t sd_format_real(char *text, double value) {
    double size = fabs(value);
    if (size <= 0x1p53 && value == (double)(int64_t)value)
        return sd_format_int(text, (int64_t)value);
    if (size >= 1e-6 && size < 0x1p52) return format_fraction(text, value);
    /* %g drops trailing zeros, so 15 digits cover every shorter form of a normal number. */
    for (int digits = isnormal(value) ? 15 : 1;; digits++) {
        int length = snprintf(text, SD_NUMBER_BYTES, "%.*g", digits, value);
        if (strtod(text, NULL) == value) return (size_t)length;
    }
}
