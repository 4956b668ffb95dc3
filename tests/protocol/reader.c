#include "protocol/check.h"
#include "protocol/value.h"
#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

static const sd_field fields[] = {
    {"flat", SD_BULK(&sd_any)},
    {"nested", SD_BULK(SD_BULK(&sd_integer))},
    {"plain", SD_ARRAY(&sd_any)},
    {0},
};

static sd_status copy_rows(sd_reader *reader, const json_t *array, bool nested, sd_writer *out) {
    sd_rows rows = sd_rows_of(reader, array, NULL);
    sd_begin_array(out);
    while (sd_rows_next(&rows)) {
        if (nested) SD_TRY(copy_rows(reader, rows.item, false, out));
        else sd_write_json(out, rows.item);
    }
    sd_end_array(out);
    return rows.status;
}

static sd_status copy_members(sd_reader *reader, const json_t *root, sd_writer *out) {
    SD_TRY(sd_check_fields(reader, root, fields, NULL, NULL));
    const char *key;
    json_t *value;
    sd_begin_object(out);
    json_object_foreach((json_t *)root, key, value) {
        SD_TRY(copy_rows(reader, value, strcmp(key, "nested") == 0, sd_key(out, key)));
    }
    sd_end_object(out);
    return SD_OK;
}

/* Reads `text` as a decoder would, and writes what it saw. */
static sd_status copy(sd_text text, size_t memory, sd_writer *out, sd_error *error) {
    sd_run run;
    sd_run_init(&run, error);
    sd_run_limit_memory(&run, memory);
    sd_reader reader;
    const json_t *root;
    sd_status status = sd_reader_open(&reader, &run, text, &root);
    if (status == SD_OK) status = copy_members(&reader, root, out);
    sd_reader_release(&reader);
    sd_run_release(&run);
    EXPECT(run.budget.used == 0, "memory is still charged");
    return status;
}

static void put(sd_writer *out, const char *text) { sd_write_bytes(out, text, strlen(text)); }

static void put_items(sd_writer *out, sd_random *random, const char *const *items, size_t kinds,
                      size_t count) {
    put(out, "[");
    for (size_t i = 0; i < count; i++) {
        if (i) put(out, sd_random_below(random, 9) ? "," : " ,\n");
        put(out, items[sd_random_below(random, kinds)]);
    }
    put(out, "]");
}

static sd_writer big_document(sd_random *random) {
    const char *items[] = {"100000000000", "-700000000000", "\"a]\\\"[,\\\\\"", "[1,[2],{}]",
                           "{\"k\":[true]}"};
    sd_writer text = {0};
    put(&text, "{\"flat\" : ");
    put_items(&text, random, items, SD_COUNT(items), 7000);
    put(&text, ", \"nested\":[[], [1], ");
    put_items(&text, random, items, 2, 5500);
    put(&text, ",[2],");
    put_items(&text, random, items, 2, 5500);
    put(&text, "],\"plain\":");
    put_items(&text, random, items, SD_COUNT(items), 7000);
    put(&text, "}");
    return text;
}

SEEDED_TEST(big_arrays_read_as_in_one_parse_and_fail_alike, 30) {
    sd_writer text = big_document(random), seen = {0};
    if (seed > 1) text.text[20 + sd_random_below(random, text.length - 20)] = ",]\"[ x}"[seed % 7];
    json_t *whole = json_loadb(text.text, text.length, 0, NULL);
    sd_error error;
    sd_status status = copy((sd_text){text.text, text.length}, SIZE_MAX, &seen, &error);
    if (seed <= 1) ck_assert_int_eq(status, SD_OK);
    if (!whole) ck_assert_int_ne(status, SD_OK);
    else ck_assert_int_ne(status, SD_MALFORMED);
    if (status == SD_OK) {
        json_t *again = json_loadb(seen.text, seen.length, 0, NULL);
        ck_assert(json_equal(whole, again));
        json_decref(again);
    }
    json_decref(whole);
    sd_writer_release(&text);
    sd_writer_release(&seen);
}

static void expect_long_array(const char *last, sd_status expected, const char *detail) {
    sd_writer text = {0}, seen = {0};
    put(&text, "{\"flat\":[");
    for (int i = 0; i < 100000; i++) put(&text, "[1,2,3],\n");
    put(&text, last);
    sd_error error = {0};
    ck_assert_int_eq(copy((sd_text){text.text, text.length}, 2 * SD_MEGABYTE, &seen, &error),
                     expected);
    ck_assert_msg(strstr(error.detail, detail), "%s", error.detail);
    sd_writer_release(&text);
    sd_writer_release(&seen);
}

TEST(a_bulk_array_needs_little_memory) { expect_long_array("1]}", SD_OK, ""); }

TEST(a_fault_in_a_bulk_array_has_its_line) {
    expect_long_array("  [1 2]]}", SD_MALFORMED, "line 100001, column 6");
    expect_long_array("]}", SD_MALFORMED, "no comma before a closing bracket");
}

TEST(a_fault_in_a_lone_line_has_only_its_column) {
    sd_writer seen = {0};
    sd_error error;
    ck_assert_int_eq(copy((sd_text){"{\"flat\" 1}", 10}, SIZE_MAX, &seen, &error), SD_MALFORMED);
    ck_assert_msg(strstr(error.detail, " at column 9"), "%s", error.detail);
}

TEST(minifying_keeps_strings_and_faults) {
    char text[] = "\xef\xbb\xbf{ \"a b\" : [1 2, \"\\\" \" ]\r\n}";
    text[sd_json_minify(text, strlen(text))] = '\0';
    ck_assert_str_eq(text, "{\"a b\":[1 2,\"\\\" \"]}");
}
