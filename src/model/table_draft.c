#include "model/table_draft.h"

#include "core/heap.h"

#include <string.h>

enum { ROWS_AHEAD = 256 };

static sd_status resize_rows(sd_run *run, sd_table_draft *draft, size_t room) {
    if (room > SD_SPARSE_LIMIT) return sd_run_stop(run, SD_STOP_MEMORY);
    SD_TRY(SD_RESIZE(run, draft->table.rows.target, room));
    SD_TRY(SD_RESIZE(run, draft->table.rows.probability, room));
    if (!draft->is_dense) SD_TRY(SD_RESIZE(run, draft->table.row_reward, room));
    if (!draft->is_dense) SD_TRY(SD_RESIZE(run, draft->table.row_done, room));
    draft->row_room = room;
    return SD_OK;
}

sd_status sd_table_begin_batch(sd_run *run, sd_table_draft *draft, uint32_t state, uint32_t action,
                               uint32_t origin) {
    return SD_PUSH(run, draft->batches,
                   (sd_table_batch){state, action, draft->table.rows.entries, 0, origin});
}

sd_status sd_table_make_room(sd_run *run, sd_table_draft *draft) {
    return resize_rows(run, draft, draft->row_room + draft->row_room / 4 + 64);
}

sd_status sd_table_add_dense(sd_run *run, sd_table_draft *draft, uint32_t state, uint32_t action,
                             double reward, const double *chances) {
    sd_sparse *rows = &draft->table.rows;
    uint32_t states = (uint32_t)draft->states.count, first = rows->entries, end = first;
    while (draft->row_room < (size_t)first + states) SD_TRY(sd_table_make_room(run, draft));
    for (uint32_t target = 0; target < states; target++) {
        double chance = chances[target];
        rows->target[end] = target;
        rows->probability[end] = chance;
        end += chance != 0;
    }
    rows->entries = end;
    SD_TRY(SD_PUSH(run, draft->batches, (sd_table_batch){state, action, first, end - first}));
    SD_TRY(SD_PUSH(run, draft->dense_rewards, reward));
    return sd_tick(run, states);
}

/* The work of sd_table_finish: it numbers the states, orders the batches, and seals each choice. */
typedef struct sorter {
    sd_run *run; /* for scratch */
    sd_table_draft *draft;
    uint32_t states;
    uint32_t *rank; /* the final index of a state */
    /* State i has the batches order[first_batch[i] .. first_batch[i + 1]). */
    uint32_t *first_batch, *order;
    bool has_done_rows; /* those of terminal states included */
} sorter;

static sd_status rank_by_mention(sorter *self) {
    uint32_t count = 0;
    memset(self->rank, 0xff, self->states * sizeof *self->rank);
    for (size_t i = 0; i < self->draft->batches.count; i++) {
        SD_TRY(sd_tick(self->run, 1));
        uint32_t state = self->draft->batches.items[i].state;
        if (self->rank[state] == SD_NO_ID) self->rank[state] = count++;
    }
    for (uint32_t state = 0; state < self->states; state++)
        if (self->rank[state] == SD_NO_ID) self->rank[state] = count++;
    return SD_OK;
}

static sd_status rank_by_number(sorter *self, const sd_label *labels) {
    sd_heap heap = {0};
    for (uint32_t state = 0; state < self->states; state++) {
        int64_t number = labels[state].number;
        SD_TRY(sd_tick(self->run, 1));
        SD_TRY(sd_heap_push(self->run, &heap,
                            (sd_heap_entry){(double)(number >> 32), (uint32_t)number, state}));
    }
    for (uint32_t i = 0; i < self->states; i++) {
        SD_TRY(sd_tick(self->run, 8));
        self->rank[sd_heap_pop(&heap).id] = i;
    }
    return SD_OK;
}

static sd_status rank_states(sorter *self) {
    const sd_label *labels = self->draft->table.states.list.items;
    bool are_indices = true;
    for (uint32_t state = 0; state < self->states; state++) {
        if (labels[state].text) return rank_by_mention(self);
        are_indices &= (uint64_t)labels[state].number < self->states;
        self->rank[state] = (uint32_t)labels[state].number;
    }
    return are_indices ? SD_OK : rank_by_number(self, labels);
}

static sd_status renumber_targets(sorter *self) {
    enum { ROWS_PER_TICK = 1 << 14 };
    const uint32_t *rank = self->rank;
    uint32_t *restrict target = self->draft->table.rows.target;
    size_t count = self->draft->table.rows.entries;
    for (size_t row = 0; row < count;) {
        for (size_t end = SD_MIN(row + ROWS_PER_TICK, count); row < end; row++) {
            __builtin_prefetch(target + row + 2 * ROWS_AHEAD);
            target[row] = rank[target[row]];
        }
        SD_TRY(sd_tick(self->run, ROWS_PER_TICK / 4));
    }
    return SD_OK;
}

/* Gives each state its final index, throughout the draft. */
static sd_status renumber_states(sorter *self) {
    sd_table_draft *draft = self->draft;
    uint32_t unmoved = 0;
    SD_TRY(SD_ALLOC(self->run, self->rank, self->states));
    SD_TRY(rank_states(self));
    while (unmoved < self->states && self->rank[unmoved] == unmoved) unmoved++;
    if (unmoved == self->states) return SD_OK;

    sd_table_state *old = draft->states.items, *moved = NULL;
    SD_TRY(SD_RESIZE(self->run->parent, moved, self->states));
    for (uint32_t state = 0; state < self->states; state++) {
        SD_TRY(sd_tick(self->run, 1));
        if (old[state].has_reward || old[state].is_terminal) moved[self->rank[state]] = old[state];
    }
    draft->states.items = moved;
    sd_block_free(old);
    for (size_t i = 0; i < draft->batches.count; i++) {
        SD_TRY(sd_tick(self->run, 1));
        draft->batches.items[i].state = self->rank[draft->batches.items[i].state];
    }
    SD_TRY(renumber_targets(self));
    return sd_labels_renumber(self->run, &draft->table.states, self->rank);
}

/* A stable counting sort of the batches in `from` into `to`. `starts` has keys + 2 zeros, and ends
 * up with where each key begins. A key of SD_NO_ID drops its batch. */
static sd_status sort_batches(sd_run *run, const uint32_t *key, const uint32_t *from, size_t count,
                              size_t keys, uint32_t *starts, uint32_t *to) {
    for (size_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 1));
        if (key[i] != SD_NO_ID) starts[key[i] + 2]++;
    }
    for (size_t i = 2; i < keys + 2; i++) starts[i] += starts[i - 1];
    for (size_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 1));
        if (key[i] != SD_NO_ID) to[starts[key[i] + 1]++] = from[i];
    }
    return SD_OK;
}

/* Numbers the choices, state by state, each state's in order of arrival. `order` holds the batches
 * by state; choice[i] becomes that of order[i]. */
static sd_status number_choices(sorter *self, uint32_t *choice, uint32_t *count) {
    uint32_t *latest; /* by action: 1 + its latest choice */
    SD_TRY(SD_ALLOC(self->run, latest, self->draft->table.actions.list.count));
    *count = 0;
    for (uint32_t state = 0; state < self->states; state++) {
        uint32_t first = *count;
        for (uint32_t i = self->first_batch[state]; i < self->first_batch[state + 1]; i++) {
            SD_TRY(sd_tick(self->run, 1));
            uint32_t action = self->draft->batches.items[self->order[i]].action;
            if (latest[action] <= first) latest[action] = ++*count;
            choice[i] = latest[action] - 1;
        }
    }
    return SD_OK;
}

/* Orders the batches by state and then by choice, leaving out those of terminal states. */
static sd_status order_batches(sorter *self) {
    const sd_table_draft *draft = self->draft;
    size_t count = draft->batches.count;
    uint32_t *key, *spare, *starts, choices;
    SD_TRY(SD_ALLOC(self->run, key, count));
    SD_TRY(SD_ALLOC(self->run, spare, count));
    SD_TRY(SD_ALLOC(self->run, self->order, count));
    SD_TRY(SD_ALLOC(self->run, self->first_batch, (size_t)self->states + 2));
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(self->run, 1));
        uint32_t state = draft->batches.items[i].state;
        key[i] = draft->states.items[state].is_terminal ? SD_NO_ID : state;
        spare[i] = i;
    }
    SD_TRY(
        sort_batches(self->run, key, spare, count, self->states, self->first_batch, self->order));
    count = self->first_batch[self->states];
    SD_TRY(number_choices(self, key, &choices));
    if (choices == count) return SD_OK;
    SD_TRY(SD_ALLOC(self->run, starts, (size_t)choices + 2));
    SD_TRY(sort_batches(self->run, key, self->order, count, choices, starts, spare));
    self->order = spare;
    return SD_OK;
}

static bool is_dead_end(const sorter *self, uint32_t state) {
    const uint32_t *range = self->first_batch + state;
    return range[0] == range[1] && !self->draft->states.items[state].is_terminal;
}

/* Refuses a row that goes on into a state that has no rows and is not terminal. */
static sd_status check_targets(const sorter *self) {
    const sd_table_draft *draft = self->draft;
    const sd_table *table = &draft->table;
    bool has_dead_end = false;
    for (uint32_t state = 0; state < self->states; state++)
        has_dead_end |= is_dead_end(self, state);
    for (uint32_t i = 0; has_dead_end && i < self->first_batch[self->states]; i++) {
        sd_table_batch batch = draft->batches.items[self->order[i]];
        SD_TRY(sd_tick(self->run, 1 + batch.rows));
        for (uint32_t k = 0; k < batch.rows; k++) {
            uint32_t target = table->rows.target[batch.first_row + k];
            if (table->row_done[batch.first_row + k] || !is_dead_end(self, target)) continue;
            return sd_invalid(self->run, SD_INDEX(draft->rows_at, batch.origin + k),
                              "state %s is entered but has no rows: if it is not a typo, list it "
                              "in \"terminal\" or mark the rows that enter it as done",
                              sd_label_show(table->states.list.items[target]).text);
        }
    }
    return SD_OK;
}

/* Replaces the column at `slot` by a copy in the order of the batches. */
static sd_status reorder_column(sorter *self, void *slot, size_t size) {
    char *old, *sorted = NULL;
    memcpy(&old, slot, sizeof old);
    SD_TRY(sd_resize(self->run->parent, &sorted, self->draft->table.rows.entries, size));
    char *next = sorted;
    for (uint32_t i = 0; i < self->first_batch[self->states]; i++) {
        sd_table_batch batch = self->draft->batches.items[self->order[i]];
        SD_TRY(sd_tick(self->run, 1 + batch.rows / 8));
        next = mempcpy(next, old + batch.first_row * size, batch.rows * size);
    }
    sd_block_free(old);
    memcpy(slot, &sorted, sizeof sorted);
    return SD_OK;
}

static sd_status reorder_rows(sorter *self) {
    sd_table *table = &self->draft->table;
    uint32_t count = self->first_batch[self->states], in_place = 0;
    while (in_place < count && self->order[in_place] == in_place) in_place++;
    if (in_place == count) return SD_OK;
    SD_TRY(reorder_column(self, &table->rows.target, sizeof *table->rows.target));
    SD_TRY(reorder_column(self, &table->rows.probability, sizeof *table->rows.probability));
    if (self->draft->is_dense) return SD_OK;
    SD_TRY(reorder_column(self, &table->row_reward, sizeof *table->row_reward));
    return reorder_column(self, &table->row_done, sizeof *table->row_done);
}

static bool is_entered(const sd_table *table, uint32_t state) {
    for (size_t row = 0; row < table->rows.entries; row++)
        if (table->rows.target[row] == state) return true;
    return false;
}

/* A misspelt state takes a row away from its choice. So looks, from `row` on, for a batch of the
 * same action that has just what `batch` lacks, where nothing enters one of the two states. */
static void hint_at_stray_rows(const sorter *self, const sd_table_batch *batch, uint32_t row,
                               double lack) {
    enum { MOST_TRIED = 4 };
    const sd_table_draft *draft = self->draft;
    const sd_table *table = &draft->table;
    uint32_t own = batch->state, tried = 0;
    for (uint32_t i = 0, end = 0; i < self->first_batch[self->states] && tried < MOST_TRIED; i++) {
        const sd_table_batch *other = &draft->batches.items[self->order[i]];
        end += other->rows;
        if (end <= row || other->action != batch->action) continue;
        double sum = 0;
        for (uint32_t k = end - other->rows; k < end; k++) sum += table->rows.probability[k];
        if (fabs(sum - lack) > SD_PROBABILITY_SLACK) continue;
        tried++;
        uint32_t stray = other->state;
        bool is_own = is_entered(table, stray);
        if (is_own && is_entered(table, own)) continue;
        sd_error_append(self->run->error,
                        "; row %u, of state %s, has the rest, and no row enters %s: is that "
                        "misspelt?",
                        other->origin, sd_label_show(table->states.list.items[stray]).text,
                        sd_label_show(table->states.list.items[is_own ? own : stray]).text);
        return;
    }
}

/* The choice's rows end before `end`. */
static sd_status refuse_sum(const sorter *self, const sd_table_batch *batch, uint32_t end,
                            double sum) {
    const sd_table_draft *draft = self->draft;
    const sd_path *dense_at = SD_INDEX(SD_INDEX(draft->rows_at, batch->action), batch->state);
    sd_error_set(self->run->error, SD_INVALID,
                 draft->is_dense ? dense_at : SD_INDEX(draft->rows_at, batch->origin),
                 "the probabilities of state %s, action %s sum to %.10g, not 1",
                 sd_label_show(draft->table.states.list.items[batch->state]).text,
                 sd_label_show(draft->table.actions.list.items[batch->action]).text, sum);
    if (!draft->is_dense && sum > 0) hint_at_stray_rows(self, batch, end, 1 - sum);
    return SD_INVALID;
}

/* In lanes, which a long row needs for speed. */
SD_INLINE double sum_of(const double *terms, size_t count) {
    double lanes[8] = {0}, sum = 0;
    size_t i = 0;
    for (; count >= 32 && i + 8 <= count; i += 8) {
        __builtin_prefetch(terms + i + ROWS_AHEAD);
        for (size_t k = 0; k < 8; k++) lanes[k] += terms[i + k];
    }
    for (size_t k = 0; i > 0 && k < 8; k++) sum += lanes[k];
    for (; i < count; i++) sum += terms[i];
    return sum;
}

/* Adds the state's reward to the rows', and returns their mean. */
SD_INLINE double weigh_rewards(sd_table *table, size_t first, size_t end, double state_reward) {
    const double *probability = table->rows.probability;
    double *rewards = table->row_reward;
    sd_mean mean = {0};
    for (size_t row = first; state_reward != 0 && row < end; row++) rewards[row] += state_reward;
    for (size_t row = first; row < end; row++) {
        __builtin_prefetch(probability + row + ROWS_AHEAD);
        __builtin_prefetch(rewards + row + ROWS_AHEAD);
        sd_mean_add(&mean, probability[row], rewards[row]);
    }
    return sd_mean_value(mean);
}

/* Makes a choice of the next `count` rows, of which `batch` holds the first. */
static sd_status seal_choice(sorter *self, const sd_table_batch *batch, uint32_t count,
                             sd_sparse_builder *builder) {
    sd_table_draft *draft = self->draft;
    sd_table *table = &draft->table;
    uint32_t first = builder->sparse.entries, end = first + count;
    double sum = sum_of(table->rows.probability + first, count);
    if (!(fabs(sum - 1) <= SD_PROBABILITY_SLACK + DBL_EPSILON))
        return refuse_sum(self, batch, end, sum);
    /* A long row's backup is summed in lanes, which leaves this much of sd_rounding to spare. */
    uint32_t spare = count / 8;
    if (fabs(sum - 1) > spare * DBL_EPSILON)
        for (size_t row = first; row < end; row++) table->rows.probability[row] /= sum;
    double state_reward = draft->states.items[batch->state].reward;
    double reward = draft->is_dense
                        ? draft->dense_rewards.items[batch - draft->batches.items] + state_reward
                        : weigh_rewards(table, first, end, state_reward);
    bool may_end = self->has_done_rows && memchr(table->row_done + first, true, count);
    table->has_done_rows |= may_end;
    builder->sparse.entries = end;
    SD_TRY(sd_sparse_end_choice(builder, batch->action, reward, may_end));
    return sd_tick(self->run, count);
}

static sd_status seal_state(sorter *self, uint32_t state, sd_sparse_builder *builder) {
    const sd_table_batch *batches = self->draft->batches.items;
    uint32_t i = self->first_batch[state], end = self->first_batch[state + 1];
    double worth = self->draft->states.items[state].reward;
    if (i == end) SD_TRY(sd_sparse_end_choice(builder, SD_NO_ACTION, worth, true));
    while (i < end) {
        const sd_table_batch *first = &batches[self->order[i]];
        uint32_t rows = 0;
        for (; i < end && batches[self->order[i]].action == first->action; i++)
            rows += batches[self->order[i]].rows;
        SD_TRY(seal_choice(self, first, rows, builder));
    }
    return sd_sparse_end_state(builder);
}

static sd_status sort_and_seal(sorter *self, sd_run *owner) {
    sd_table *table = &self->draft->table;
    SD_TRY(resize_rows(owner, self->draft, table->rows.entries));
    SD_TRY(renumber_states(self));
    SD_TRY(order_batches(self));
    SD_TRY(check_targets(self));
    self->has_done_rows = table->row_done && memchr(table->row_done, true, table->rows.entries);
    SD_TRY(reorder_rows(self));

    sd_sparse_builder builder = {.run = owner};
    SD_TRY(sd_sparse_reserve(&builder, self->states, self->draft->batches.count, 0));
    builder.sparse.is_ascending = self->draft->is_dense;
    builder.sparse.target = table->rows.target;
    builder.sparse.probability = table->rows.probability;
    for (uint32_t state = 0; state < self->states; state++)
        SD_TRY(seal_state(self, state, &builder));
    SD_TRY(sd_sparse_finish(&builder, &table->rows));
    return table->has_done_rows ? SD_OK : sd_sparse_share_rows(owner, &table->rows, false);
}

sd_status sd_table_finish(sd_run *run, sd_table_draft *draft) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    sorter self = {.run = &scratch, .draft = draft, .states = (uint32_t)draft->states.count};
    sd_status status = sort_and_seal(&self, run);
    SD_VEC_FREE(draft->states);
    SD_VEC_FREE(draft->batches);
    SD_VEC_FREE(draft->dense_rewards);
    return sd_run_join(&scratch, status);
}
