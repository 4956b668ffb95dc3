/* core/number.h: numbers as text, in their shortest exact form. */
#pragma once
#include <stddef.h>
#include <stdint.h>

#define SD_NUMBER_BYTES 32

/* Each writes at most SD_NUMBER_BYTES, the closing NUL included, and returns the length. */
size_t sd_format_int(char *text, int64_t value);
/* `value` must be finite. Reading the text back gives the same double; -0 is written 0. */
size_t sd_format_real(char *text, double value);
