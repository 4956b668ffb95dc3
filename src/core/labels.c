#include "core/labels.h"

#include "core/number.h"
#include "core/suggest.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_SUGGESTIONS_TRIED = 20000, SPARSEST_NUMBERS = 8 };

/* Salted with an address, which differs from process to process, so that nobody can prepare labels
 * that crowd one part of the table. */
static uint32_t hash(sd_label label) {
    uint64_t word =
        label.text ? sd_hash_bytes(label.text, (size_t)label.number) : (uint64_t)label.number;
    return (uint32_t)sd_hash_word(word ^ (uintptr_t)&sd_process_budget);
}

/* A slot's bits above the mask are those of the hash, which spares most looks at other labels. */
static uint32_t slot_for(uint32_t code, uint32_t mask, uint32_t id) {
    return (code & ~mask) | (id + 1);
}

static uint32_t id_in(const sd_labels *labels, uint32_t slot) { return (slot & labels->mask) - 1; }

static uint32_t *probe(const sd_labels *labels, sd_label label, uint32_t code) {
    for (uint32_t i = code & labels->mask;; i = (i + 1) & labels->mask) {
        uint32_t slot = labels->slots[i];
        if (!slot || ((slot ^ code) <= labels->mask &&
                      sd_label_equal(labels->list.items[id_in(labels, slot)], label)))
            return &labels->slots[i];
    }
}

/* Of a table with room for every id so far, and the next. */
static uint32_t fitting_mask(const sd_labels *labels) {
    uint32_t mask = 63;
    while (mask / 2 <= labels->list.count) mask = 2 * mask + 1;
    return mask;
}

/* Enters the labels that `by_number` lacks in an empty table. */
static sd_status fill(sd_run *run, const sd_labels *labels, uint32_t *slots, uint32_t mask) {
    for (uint32_t id = 0; id < labels->list.count; id++) {
        SD_TRY(sd_tick(run, 1));
        if (sd_labels_find_number(labels, labels->list.items[id]) != SD_NO_ID) continue;
        uint32_t code = hash(labels->list.items[id]), i = code & mask;
        while (slots[i]) i = (i + 1) & mask;
        slots[i] = slot_for(code, mask, id);
    }
    return SD_OK;
}

static sd_status grow(sd_run *run, sd_labels *labels) {
    uint32_t mask = fitting_mask(labels), *slots = NULL;
    SD_TRY(SD_RESIZE(run, slots, (size_t)mask + 1));
    SD_TRY(fill(run, labels, slots, mask));
    sd_block_free(labels->slots);
    labels->slots = slots;
    labels->mask = mask;
    return SD_OK;
}

static sd_status append(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id) {
    if (labels->list.count >= UINT32_MAX / 4) return sd_run_stop(run, SD_STOP_MEMORY);
    if (label.text) SD_TRY(sd_copy_text(run, label.text, (size_t)label.number, &label.text));
    *id = (uint32_t)labels->list.count;
    return SD_PUSH(run, labels->list, label);
}

static sd_status add_by_number(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id) {
    size_t number = (size_t)label.number;
    SD_TRY(SD_RESERVE(run, labels->by_number, number + 1));
    while (labels->by_number.count <= number)
        labels->by_number.items[labels->by_number.count++] = 0;
    *id = sd_labels_find(labels, label); /* it may have come when it was too far out */
    if (*id == SD_NO_ID) SD_TRY(append(run, labels, label, id));
    labels->by_number.items[number] = *id + 1;
    return SD_OK;
}

sd_status sd_labels_insert(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id) {
    if (!label.text &&
        (uint64_t)label.number < SPARSEST_NUMBERS * (labels->list.count + SPARSEST_NUMBERS))
        return add_by_number(run, labels, label, id);
    if (labels->list.count >= labels->mask / 2) SD_TRY(grow(run, labels));
    uint32_t code = hash(label), *slot = probe(labels, label, code);
    if (*slot == 0) {
        SD_TRY(append(run, labels, label, id));
        *slot = slot_for(code, labels->mask, *id);
    }
    *id = id_in(labels, *slot);
    return SD_OK;
}

uint32_t sd_labels_find(const sd_labels *labels, sd_label label) {
    uint32_t id = sd_labels_find_number(labels, label);
    if (id != SD_NO_ID || !labels->slots) return id;
    return id_in(labels, *probe(labels, label, hash(label)));
}

sd_status sd_labels_renumber(sd_run *run, sd_labels *labels, const uint32_t *new_id) {
    size_t count = labels->list.count, by_number = 0;
    sd_label *old = NULL;
    if (count == 0) return SD_OK;
    SD_TRY(SD_RESIZE(run, old, count));
    memcpy(old, labels->list.items, count * sizeof *old);
    for (size_t id = 0; id < count; id++) {
        SD_TRY(sd_tick(run, 1));
        labels->list.items[new_id[id]] = old[id];
        if (sd_labels_find_number(labels, old[id]) == SD_NO_ID) continue;
        labels->by_number.items[old[id].number] = new_id[id] + 1;
        by_number++;
    }
    sd_block_free(old);
    if (!labels->slots) return SD_OK;
    labels->mask = by_number == count ? 0 : fitting_mask(labels);
    SD_TRY(SD_RESIZE(run, labels->slots, (size_t)labels->mask + 1));
    memset(labels->slots, 0, ((size_t)labels->mask + 1) * sizeof *labels->slots);
    return fill(run, labels, labels->slots, labels->mask);
}

sd_label sd_label_trim(sd_label label) {
    sd_label rest = label;
    if (!label.text) return label;
    while (rest.number && isspace((unsigned char)rest.text[0])) rest.text++, rest.number--;
    while (rest.number && isspace((unsigned char)rest.text[rest.number - 1])) rest.number--;
    return rest.number ? rest : label;
}

bool sd_label_spells_integer(const char *text, sd_label *number) {
    if (!isdigit((unsigned char)text[text[0] == '-'])) return false;
    char digits[SD_NUMBER_BYTES];
    *number = (sd_label){NULL, strtoll(text, NULL, 10)};
    sd_format_int(digits, number->number);
    return strcmp(digits, text) == 0;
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
