/* Finds a state whose rows were split by a slip in its name. O(rows). */
#include "model/table.h"

#include <ctype.h>

static uint32_t count_actions(const sd_sparse *rows, uint32_t state) {
    if (sd_sparse_is_terminal(rows, state)) return 0;
    return rows->first_choice[state + 1] - rows->first_choice[state];
}

/* The same for labels that differ only in case, in spaces at their ends, or as 1 and "1" do. */
static uint64_t hash_loosely(sd_label label) {
    sd_shown digits;
    if (!label.text) {
        digits = sd_label_show(label);
        label = (sd_label){digits.text, (int64_t)strlen(digits.text)};
    }
    label = sd_label_trim(label);
    uint64_t hash = 0;
    for (int64_t i = 0; i < label.number; i++)
        hash = sd_hash_word(hash + (uint64_t)tolower((unsigned char)label.text[i]));
    return hash;
}

typedef struct speller {
    sd_run *run;
    const sd_table *table;
    bool *is_entered; /* by state; found when first needed */
    uint32_t *taker;  /* by action: 1 + a state that has it */
    const sd_word *starts;
    size_t start_count;
} speller;

static sd_status find_entered(speller *self) {
    const sd_sparse *rows = &self->table->rows;
    SD_TRY(SD_ALLOC(self->run, self->taker, self->table->actions.list.count));
    SD_TRY(SD_ALLOC(self->run, self->is_entered, rows->states));
    for (size_t i = 0; i < self->start_count; i++) self->is_entered[self->starts[i]] = true;
    for (uint32_t row = 0; row < rows->entries; row++) {
        self->is_entered[rows->target[row]] = true;
        SD_TRY(sd_tick(self->run, 1));
    }
    return SD_OK;
}

static sd_status compare(speller *self, uint32_t one, uint32_t other, const sd_path *at) {
    const sd_table *table = self->table;
    const sd_sparse *rows = &table->rows;
    if (count_actions(rows, one) + count_actions(rows, other) != table->actions.list.count)
        return SD_OK;
    if (!self->is_entered) SD_TRY(find_entered(self));
    if (self->is_entered[one] == self->is_entered[other]) return SD_OK;
    SD_TRY(sd_tick(self->run, (int64_t)table->actions.list.count));
    for (uint32_t c = rows->first_choice[one]; c < rows->first_choice[one + 1]; c++)
        self->taker[rows->action[c]] = one + 1;
    for (uint32_t c = rows->first_choice[other]; c < rows->first_choice[other + 1]; c++)
        if (self->taker[rows->action[c]] == one + 1) return SD_OK;
    const sd_label *labels = table->states.list.items;
    return sd_invalid(self->run, at,
                      "no row enters state %s, and it has just the actions that state %s lacks: if "
                      "they are one state, spell it one way; if not, rename either",
                      sd_label_show(labels[self->is_entered[one] ? other : one]).text,
                      sd_label_show(labels[self->is_entered[one] ? one : other]).text);
}

static sd_status check(speller *self, const sd_path *at) {
    const sd_table *table = self->table;
    const sd_label *labels = table->states.list.items;
    bool has_text = false, has_whole_state = false;
    for (uint32_t state = 0; state < table->rows.states; state++) {
        has_text |= labels[state].text != NULL;
        has_whole_state |= count_actions(&table->rows, state) == table->actions.list.count;
    }
    sd_state_table spellings = {.words = 1};
    SD_VEC(uint32_t) first = {0}; /* by spelling: a state */
    for (uint32_t state = 0; has_text && has_whole_state && state < table->rows.states; state++) {
        uint32_t actions = count_actions(&table->rows, state), spelling;
        if (actions == 0 || actions == table->actions.list.count) continue;
        SD_TRY(sd_tick(self->run, 8 + (labels[state].text ? labels[state].number : 0)));
        SD_TRY(sd_state_table_add(self->run, &spellings, &(uint64_t){hash_loosely(labels[state])},
                                  &spelling));
        if (spelling == first.count) SD_TRY(SD_PUSH(self->run, first, state));
        else SD_TRY(compare(self, first.items[spelling], state, at));
    }
    return SD_OK;
}

sd_status sd_table_check_spelling(sd_run *run, const sd_table *table, const sd_word *starts,
                                  size_t start_count, const sd_path *at) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    speller self = {&scratch, table, .starts = starts, .start_count = start_count};
    return sd_run_join(&scratch, check(&self, at));
}
