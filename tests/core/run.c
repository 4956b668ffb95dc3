#include "core/heap.h"
#include "core/labels.h"
#include "core/parallel.h"
#include "support/suite.h"

#include <stdio.h>

static sd_error error;

TEST(memory_is_charged_refunded_and_held_back_for_the_answer) {
    sd_run run, child;
    sd_run_init(&run, &error);
    sd_run_limit_memory(&run, SD_MEGABYTE);
    char *bytes;
    sd_run_fork(&run, &child);
    ck_assert_int_eq(SD_ALLOC(&child, bytes, 900000), SD_OK);
    ck_assert_int_eq(sd_run_join_slice(&child, SD_ALLOC(&child, bytes, 900000)), SD_OK);
    ck_assert_uint_eq(sd_process_budget.used, 0);

    while (SD_ALLOC(&run, bytes, 10000) == SD_OK) continue;
    ck_assert_int_eq(sd_tick(&run, 1), SD_STOPPED);
    sd_run_wrap_up(&run);
    ck_assert_int_eq(SD_ALLOC(&run, bytes, 10000), SD_OK);
    ck_assert_int_eq(sd_tick(&run, 1), SD_OK);
    ck_assert_int_eq(run.stopped, SD_STOP_MEMORY);
    ck_assert_int_eq(SD_ALLOC(&run, bytes, SIZE_MAX), SD_STOPPED);
    sd_run_release(&run);
    ck_assert_uint_eq(sd_process_budget.used, 0);
}

TEST(headroom_is_kept_for_those_who_hold_little) {
    sd_budget all = {.limit = 10 * SD_MEGABYTE, .headroom = 2 * SD_MEGABYTE};
    sd_budget big = {&all, SIZE_MAX}, small = {&all, SIZE_MAX};
    ck_assert(sd_budget_charge(&big, sd_budget_left(&big)));
    ck_assert(!sd_budget_charge(&big, 1));
    ck_assert(sd_budget_charge(&small, SD_MEGABYTE));
    ck_assert(sd_budget_charge(&all, SD_MEGABYTE));
    ck_assert(!sd_budget_charge(&small, 1));
}

static sd_status fail_or_spin(sd_run *run, unsigned member, void *context) {
    if (member == 2) return sd_invalid(run, SD_KEY(NULL, "here"), "a fault");
    for (;;) SD_TRY(sd_count_node(run));
}

TEST(one_threads_fault_stops_the_others) {
    sd_run run;
    sd_run_init(&run, &error);
    ck_assert_int_eq(sd_parallel(&run, 3, fail_or_spin, NULL), SD_INVALID);
    ck_assert_str_eq(error.pointer, "/here");
    run.node_limit = run.nodes + 1000;
    ck_assert_int_eq(sd_parallel(&run, 2, fail_or_spin, NULL), SD_STOPPED);
    ck_assert_int_eq(run.stopped, SD_STOP_NODES);
    sd_run_release(&run);
}

SEEDED_TEST(tables_number_things_in_order_of_arrival, 20) {
    sd_run run;
    sd_run_init(&run, &error);
    sd_state_table table = {.words = 2};
    sd_labels labels = {0};
    uint32_t expected[2000] = {0}, count = 0;
    for (int i = 0; i < 5000; i++) {
        uint32_t value = (uint32_t)sd_random_below(random, SD_COUNT(expected)), id, label_id;
        char digits[16];
        int length = sprintf(digits, "%u", value / 2);
        sd_label label = value % 2 ? (sd_label){digits, length} : (sd_label){NULL, value / 2};
        uint64_t state[] = {value % 7, value / 7};
        EXPECT(sd_state_table_find(&table, state) == expected[value] - 1, "find");
        if (!expected[value]) expected[value] = ++count;
        EXPECT(sd_state_table_add(&run, &table, state, &id) == SD_OK, "add");
        EXPECT(sd_labels_add(&run, &labels, label, &label_id) == SD_OK, "add");
        EXPECT(id == expected[value] - 1 && label_id == id, "%u has the wrong id", value);
    }
    sd_run_release(&run);
}

SEEDED_TEST(labels_are_found_after_renumbering_however_sparse, 40) {
    sd_run run;
    sd_run_init(&run, &error);
    sd_labels labels = {0};
    uint32_t new_id[3000], id;
    for (uint32_t i = 0; i < SD_COUNT(new_id); i++) {
        bool is_far = i < 10 * (uint32_t)seed || (seed % 2 && i % 100 == 0);
        int64_t number = is_far ? (int64_t)sd_random_below(random, 9000) - 50 : i / 2;
        EXPECT(sd_labels_add(&run, &labels, (sd_label){NULL, number}, &id) == SD_OK, "add");
        EXPECT(labels.list.items[id].number == number, "%ld has the wrong id", number);
    }
    for (id = 0; id < labels.list.count; id++) new_id[id] = (uint32_t)labels.list.count - 1 - id;
    int64_t first = labels.list.items[0].number;
    ck_assert_int_eq(sd_labels_renumber(&run, &labels, new_id), SD_OK);
    ck_assert_int_eq(labels.list.items[new_id[0]].number, first);
    for (id = 0; id < labels.list.count; id++)
        EXPECT(sd_labels_find(&labels, labels.list.items[id]) == id, "%u is lost or twice", id);
    sd_run_release(&run);
}

SEEDED_TEST(a_heap_sorts_by_key_then_tie, 20) {
    sd_run run;
    sd_run_init(&run, &error);
    sd_heap heap = {0};
    for (uint32_t i = 0; i < 300; i++)
        EXPECT(sd_heap_push(&run, &heap, (sd_heap_entry){(double)sd_random_below(random, 30), i}) ==
                   SD_OK,
               "push");
    for (sd_heap_entry last = sd_heap_pop(&heap), next; heap.count; last = next) {
        next = sd_heap_pop(&heap);
        EXPECT(last.key < next.key || (last.key == next.key && last.tie < next.tie),
               "out of order");
    }
    sd_run_release(&run);
}

TEST(any_bytes_are_written_as_valid_text) {
    sd_writer out = {0};
    sd_write_string(&out, "\"\\\n\x01 \xc3\xa9 \xff \xed\xa0\x80 \xc3");
    ck_assert_str_eq(sd_writer_text(&out),
                     "\"\\\"\\\\\\n\\u0001 \xc3\xa9 \\ufffd \\ufffd\\ufffd\\ufffd \\ufffd\"");
    sd_writer_release(&out);
}
