#include "csp/count.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { DIGIT_WIDTH = 18 };

/* Any count as digits. `room` backs those of a small one. */
typedef struct digits {
    const uint64_t *items;
    uint32_t length;
} digits;

static digits digits_of(const sd_count *count, uint64_t room[2]) {
    if (count->digits) return (digits){count->digits, count->length};
    room[0] = count->small % SD_COUNT_BASE;
    room[1] = count->small / SD_COUNT_BASE;
    return (digits){room, room[1] ? 2 : 1};
}

static sd_status make_room(sd_run *run, sd_count *count, uint32_t length) {
    if (length <= count->capacity) return SD_OK;
    SD_TRY(SD_RESIZE(run, count->digits, (size_t)length + 1));
    count->capacity = length + 1;
    return SD_OK;
}

sd_status sd_count_set(sd_run *run, sd_count *count, const sd_count *value) {
    if (!value->digits) {
        sd_count_clear(count);
        count->small = value->small;
        return SD_OK;
    }
    SD_TRY(sd_tick(run, value->length / 8));
    SD_TRY(make_room(run, count, value->length));
    memcpy(count->digits, value->digits, value->length * sizeof *value->digits);
    count->length = value->length;
    return SD_OK;
}

sd_status sd_count_add_digits(sd_run *run, sd_count *count, const sd_count *term) {
    uint64_t own_room[2], term_room[2];
    digits own = digits_of(count, own_room), added = digits_of(term, term_room);
    uint32_t length = SD_MAX(own.length, added.length);
    bool was_small = !count->digits;
    SD_TRY(sd_tick(run, length / 4));
    SD_TRY(make_room(run, count, length + 1));
    uint64_t *sum = count->digits, carry = 0;
    if (was_small) memcpy(sum, own_room, sizeof own_room);
    memset(sum + own.length, 0, (length + 1 - own.length) * sizeof *sum);
    for (uint32_t i = 0; i < added.length || carry; i++) {
        uint64_t digit = sum[i] + (i < added.length ? added.items[i] : 0) + carry;
        carry = digit >= SD_COUNT_BASE;
        sum[i] = digit - (SD_COUNT_BASE & -carry);
    }
    count->length = length + (sum[length] != 0);
    return SD_OK;
}

static sd_status multiply_into(sd_run *run, digits a, digits b, uint64_t *product) {
    for (uint32_t i = 0; i < a.length; i++) {
        SD_TRY(sd_tick(run, b.length));
        uint64_t carry = 0;
        for (uint32_t j = 0; j < b.length; j++) {
            unsigned __int128 total = (unsigned __int128)a.items[i] * b.items[j];
            total += product[i + j] + carry;
            carry = (uint64_t)(total / SD_COUNT_BASE);
            product[i + j] = (uint64_t)total - carry * SD_COUNT_BASE;
        }
        product[i + b.length] = carry;
    }
    return SD_OK;
}

sd_status sd_count_multiply_digits(sd_run *run, sd_count *count, const sd_count *factor) {
    if (sd_count_is_zero(count) || sd_count_is_zero(factor)) {
        sd_count_clear(count);
        return SD_OK;
    }
    if (sd_count_is_one(factor)) return SD_OK;
    if (sd_count_is_one(count)) return sd_count_set(run, count, factor);
    uint64_t own_room[2], factor_room[2];
    digits a = digits_of(count, own_room), b = digits_of(factor, factor_room);
    sd_count product = {.length = a.length + b.length};
    SD_TRY(make_room(run, &product, product.length));
    if (multiply_into(run, a, b, product.digits) != SD_OK) {
        sd_count_clear(&product);
        return SD_STOPPED;
    }
    product.length -= product.digits[product.length - 1] == 0;
    sd_count_clear(count);
    *count = product;
    return SD_OK;
}

void sd_write_count(sd_writer *out, const sd_count *count) {
    if (sd_count_clamp(count) <= UINT64_C(1) << 53) {
        sd_write_int(out, (int64_t)count->small);
        return;
    }
    uint64_t room[2];
    digits all = digits_of(count, room);
    char text[DIGIT_WIDTH + 4];
    int length = snprintf(text, sizeof text, "\"%" PRIu64, all.items[all.length - 1]);
    sd_write_written(out, text, (size_t)length);
    for (uint32_t i = all.length - 1; i-- > 0;) {
        snprintf(text, sizeof text, "%0*" PRIu64, DIGIT_WIDTH, all.items[i]);
        sd_write_bytes(out, text, DIGIT_WIDTH);
    }
    sd_write_bytes(out, "\"", 1);
    out->needs_comma = true;
}
