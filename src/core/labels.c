#include "core/labels.h"

#include "core/number.h"
#include "core/suggest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUGGESTIONS_TRIED = 20000, SPARSEST_NUMBERS = 8 };

static uint32_t hash(sd_label label) {
    return (uint32_t)(label.text ? sd_hash_bytes(label.text, (size_t)label.number)
                                 : sd_hash_word((uint64_t)label.number));
}

static bool equal(sd_label a, sd_label b) {
    if (a.number != b.number || !a.text != !b.text) return false;
    return !a.text || memcmp(a.text, b.text, (size_t)a.number) == 0;
}

static uint32_t *probe(const sd_labels *labels, sd_label label) {
    uint32_t i = hash(label) & labels->mask;
    while (labels->slots[i] && !equal(labels->list.items[labels->slots[i] - 1], label))
        i = (i + 1) & labels->mask;
    return &labels->slots[i];
}

static sd_status grow(sd_run *run, sd_labels *labels) {
    if (labels->mask >= UINT32_MAX / 2) return sd_run_stop(run, SD_STOP_MEMORY);
    uint32_t mask = labels->slots ? 2 * labels->mask + 1 : 63, *slots = NULL;
    SD_TRY(SD_RESIZE(run, slots, (size_t)mask + 1));
    for (uint32_t id = 0; id < labels->list.count; id++) {
        SD_TRY(sd_tick(run, 1));
        uint32_t i = hash(labels->list.items[id]) & mask;
        while (slots[i]) i = (i + 1) & mask;
        slots[i] = id + 1;
    }
    sd_block_free(labels->slots);
    labels->slots = slots;
    labels->mask = mask;
    return SD_OK;
}

static sd_status remember_number(sd_run *run, sd_labels *labels, uint64_t number, uint32_t id) {
    if (number >= SPARSEST_NUMBERS * (labels->list.count + SPARSEST_NUMBERS)) return SD_OK;
    SD_TRY(SD_RESERVE(run, labels->by_number, number + 1));
    while (labels->by_number.count <= number)
        labels->by_number.items[labels->by_number.count++] = 0;
    labels->by_number.items[number] = id + 1;
    return SD_OK;
}

sd_status sd_labels_add(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id) {
    uint64_t number = label.text ? UINT64_MAX : (uint64_t)label.number;
    if (number < labels->by_number.count && labels->by_number.items[number]) {
        *id = labels->by_number.items[number] - 1;
        return SD_OK;
    }
    if (labels->list.count >= labels->mask / 2) SD_TRY(grow(run, labels));
    uint32_t *slot = probe(labels, label);
    if (*slot == 0) {
        if (label.text) SD_TRY(sd_copy_text(run, label.text, (size_t)label.number, &label.text));
        SD_TRY(SD_PUSH(run, labels->list, label));
        *slot = (uint32_t)labels->list.count;
    }
    *id = *slot - 1;
    return remember_number(run, labels, number, *id);
}

uint32_t sd_labels_find(const sd_labels *labels, sd_label label) {
    return labels->slots ? *probe(labels, label) - 1 : SD_NO_ID;
}

/* The id of the label that is spelt the same but is of the other type, or SD_NO_ID. */
static uint32_t find_twin(const sd_labels *labels, sd_label label) {
    char digits[SD_NUMBER_BYTES], *end;
    if (!label.text)
        return sd_labels_find(labels,
                              (sd_label){digits, (int64_t)sd_format_int(digits, label.number)});
    int64_t number = strtoll(label.text, &end, 10);
    return *end || end == label.text ? SD_NO_ID : sd_labels_find(labels, (sd_label){NULL, number});
}

sd_status sd_labels_refuse(sd_run *run, const sd_labels *labels, sd_label label, const char *noun,
                           const sd_path *at) {
    sd_error_set(run->error, SD_INVALID, at, "unknown %s %s", noun, sd_label_show(label).text);
    uint32_t twin = find_twin(labels, label);
    if (twin != SD_NO_ID) {
        sd_error_append(run->error, "; did you mean %s? A string and an integer are two labels",
                        sd_label_show(labels->list.items[twin]).text);
    } else if (label.text) {
        sd_suggestion suggestion = {.typed = label.text};
        for (size_t i = 0; i < SD_MIN(labels->list.count, MOST_SUGGESTIONS_TRIED); i++)
            if (labels->list.items[i].text)
                sd_suggest_offer(&suggestion, labels->list.items[i].text);
        sd_suggest_append(&suggestion, run->error);
    }
    return SD_INVALID;
}

void sd_write_label(sd_writer *out, sd_label label) {
    if (label.text) sd_write_text(out, label.text, (size_t)label.number);
    else sd_write_int(out, label.number);
}

sd_shown sd_label_show(sd_label label) {
    sd_shown shown;
    if (label.text)
        snprintf(shown.text, sizeof shown.text, "\"%.80s%s\"", label.text,
                 label.number > 80 ? "..." : "");
    else sd_format_int(shown.text, label.number);
    return shown;
}
