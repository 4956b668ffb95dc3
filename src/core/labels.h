/* core/labels.h: users' names for nodes, states and actions, numbered from 0 in order of arrival.
 * A label is a string or an integer, and 1 is not "1". */
#pragma once
#include "core/state_table.h"
#include "core/writer.h"

#include <string.h>

typedef struct sd_label {
    const char *text; /* NUL-terminated; NULL for an integer */
    int64_t number;   /* the integer, or the length of the text */
} sd_label;

static inline bool sd_label_equal(sd_label a, sd_label b) {
    if (a.number != b.number || !a.text != !b.text) return false;
    return !a.text || memcmp(a.text, b.text, (size_t)a.number) == 0;
}

/* A label less the white space at its ends, unless that is all of it. Its text need not end in
 * NUL. */
sd_label sd_label_trim(sd_label label);

/* Whether the text is an integer just as that would be written, so not "007". If so, sets it. */
bool sd_label_spells_integer(const char *text, sd_label *number);

/* Empty when zeroed. */
typedef struct sd_labels {
    SD_VEC(sd_label) list;
    SD_VEC(uint32_t) by_number; /* for integers that are small enough: the id plus 1, or 0 */
    uint32_t *slots;            /* a hash table of the rest */
    uint32_t mask;
} sd_labels;

/* False if all are small integers. */
static inline bool sd_labels_may_have_text(const sd_labels *labels) { return labels->slots; }

/* Behind sd_labels_add. */
SD_INLINE uint32_t sd_labels_find_number(const sd_labels *labels, sd_label label) {
    bool is_small = !label.text && (uint64_t)label.number < labels->by_number.count;
    return is_small ? labels->by_number.items[label.number] - 1 : SD_NO_ID;
}
sd_status sd_labels_insert(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id);

/* Finds or adds `label`, copying its text. */
SD_INLINE sd_status sd_labels_add(sd_run *run, sd_labels *labels, sd_label label, uint32_t *id) {
    *id = sd_labels_find_number(labels, label);
    return *id != SD_NO_ID ? SD_OK : sd_labels_insert(run, labels, label, id);
}
/* Gives each label the id `new_id[id]`, a permutation. They stay in the memory of the run that
 * added them. If this is stopped, they are left unusable. */
sd_status sd_labels_renumber(sd_run *run, sd_labels *labels, const uint32_t *new_id);
/* The label's id, or SD_NO_ID. */
uint32_t sd_labels_find(const sd_labels *labels, sd_label label);
/* Refuses `label` as an unknown `noun` ("node"), naming a likely one if there is any. */
sd_status sd_labels_refuse(sd_run *run, const sd_labels *labels, sd_label label, const char *noun,
                           const sd_path *at);

void sd_write_label(sd_writer *out, sd_label label);

/* A label as a message shows it, cut if long: `sd_label_show(label).text`. */
typedef struct sd_shown {
    char text[96];
} sd_shown;
sd_shown sd_label_show(sd_label label);
