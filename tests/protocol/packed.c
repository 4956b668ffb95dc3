#include "support/request.h"
#include "support/suite.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

typedef struct __attribute__((packed)) edge {
    int32_t from;
    int64_t to;
    double cost;
} edge;

static json_t *route_over(json_t *edges) {
    json_t *request = parse("{`model`:{`type`:`graph`},`start`:0,`goal`:1,`omit`:[`stats`]}");
    json_object_set_new(find(request, "/model"), "edges", edges);
    json_t *reply = solve_json("search", request);
    json_decref(request);
    return reply;
}

static json_t *pack_as(const char *header, const void *rows, size_t bytes) {
    char *text = malloc(2 * bytes + 64), *data = stpcpy(text, header);
    sodium_bin2base64(data, 2 * bytes + 8, rows, bytes, sodium_base64_VARIANT_ORIGINAL);
    json_t *json = json_string(text);
    free(text);
    return json;
}

static json_t *pack(const void *rows, size_t bytes) {
    return pack_as("packed:i32,i64,f64:", rows, bytes);
}

SEEDED_TEST(packed_rows_give_what_plain_rows_give, 14) {
    size_t count = (size_t)1 << seed;
    edge *edges = calloc(count, sizeof *edges);
    json_t *plain = json_array();
    for (size_t i = 0; i < count; i++) {
        edges[i] = (edge){(int32_t)sd_random_below(random, 90) - 9,
                          (int64_t)sd_random_below(random, 90) - 9, sd_random_unit(random)};
        if (i + 1 == count) edges[i] = (edge){0, 1, 99};
        json_array_append_new(
            plain, json_pack("[i,I,f]", edges[i].from, (json_int_t)edges[i].to, edges[i].cost));
    }
    json_t *expected = route_over(plain), *actual = route_over(pack(edges, count * sizeof *edges));
    ck_assert(find(expected, "/cost") && json_equal(expected, actual));
    json_decref(expected);
    json_decref(actual);
    free(edges);
}

TEST(faults_in_packed_rows_are_named) {
    edge edges[] = {{0, 1, 1}, {1, 2, NAN}, {1, 2, -1}};
    expect_refusal(route_over(pack(edges, 2 * sizeof *edges)), "/model/edges/1/2", "finite");
    expect_refusal(route_over(pack(edges + 2, sizeof *edges)), "/model/edges/0/2", "got -1");
    expect_refusal(route_over(pack(edges, 21)), "/model/edges", "20-byte rows");
    const char *bad[] = {
        "A!==",     "AAE",          "AAE=AAE=",  "A===",         "====",          "AA=A",
        "    AAE=", "AAEAAAEA    ", "AAEA\nAAE", "AAEAAAEA----", "AAEAAA\xc3\xa9"};
    for (size_t i = 0; i < SD_COUNT(bad); i++)
        expect_refusal(route_over(json_sprintf("packed:u8,u8:%s", bad[i])), "/model/edges",
                       "base64");
    expect_refusal(route_over(json_string("packed:int:")), "/model/edges", "i32");
    expect_refusal(route_over(json_string("a,b,1")), "/model/edges", "an array of rows");
    expect_reply(solve("mdp", "{`discount`:1,`start`:0,`model`:{`type`:`table`,`transitions`:"
                              "`packed:u8,u8,u8,u8,f32,bool:AAAAAQAAwD8B`}}"),
                 "{`value`:1.5}");
}

TEST(a_packed_fraction_between_whole_labels_is_refused) {
    /* [0, 1], [3, 2], [1.5, 1], as floats. */
    expect_refusal(route_over(json_string("packed:f32,u8:AAAAAAEAAEBAAgAAwD8B")),
                   "/model/edges/2/0", "got 1.5");
}

TEST(a_long_string_that_only_looks_packed_stays_whole) {
    static char id[100000] = "packed:";
    memset(id + strlen(id), 'a', 90000);
    json_t *reply = solve(
        "search", "{`model`:{`type`:`graph`,`edges`:[[`%s`,1]]},`start`:`%s`,`goal`:1}", id, id);
    expect_reply(reply, "{`cost`:1}");
}

static json_t *solve_dense(json_t *chances, json_t *rewards) {
    json_t *request = parse("{`model`:{`type`:`table`},`discount`:0.5,`omit`:[`stats`]}");
    json_object_set_new(find(request, "/model"), "P", chances);
    if (rewards) json_object_set(find(request, "/model"), "R", rewards);
    json_t *reply = solve_json("mdp", request);
    json_decref(request);
    return reply;
}

/* A row of eighths, which a float holds exactly. */
static json_t *draw_chances(sd_random *random, size_t states, double *row) {
    json_t *plain = json_array();
    for (int i = 0; i < 8; i++) row[sd_random_below(random, states)] += 0.125;
    for (size_t i = 0; i < states; i++) json_array_append_new(plain, json_real(row[i]));
    return plain;
}

SEEDED_TEST(a_packed_cube_gives_what_nested_arrays_give, 14) {
    size_t states = seed == 0 ? 515 : (size_t)(seed * seed), actions = 1 + (size_t)seed % 3;
    size_t count = actions * states * states;
    double *wide = calloc(count, sizeof *wide);
    float *narrow = calloc(count, sizeof *narrow);
    json_t *plain = json_array(), *rewards = json_array();
    for (size_t row = 0; row < actions * states; row++) {
        if (row % states == 0) json_array_append_new(plain, json_array());
        if (row < states) json_array_append_new(rewards, json_array());
        json_array_append_new(json_array_get(plain, row / states),
                              draw_chances(random, states, wide + row * states));
        json_array_append_new(json_array_get(rewards, row % states),
                              row >= states && row % 5 == 0 ? json_null()
                                                            : json_real(sd_random_unit(random)));
    }
    for (size_t i = 0; i < count; i++) narrow[i] = (float)wide[i];
    char header[64];
    snprintf(header, sizeof header, "packed:f%d:%zux%zux%zu:", seed % 2 ? 32 : 64, actions, states,
             states);
    json_t *packed = seed % 2 ? pack_as(header, narrow, count * sizeof *narrow)
                              : pack_as(header, wide, count * sizeof *wide);
    json_t *expected = solve_dense(plain, rewards), *actual = solve_dense(packed, rewards);
    ck_assert(find(expected, "/values") && json_equal(expected, actual));
    json_decref(expected);
    json_decref(actual);
    json_decref(rewards);
    free(wide);
    free(narrow);
}

TEST(faults_in_a_packed_cube_are_named) {
    static const struct {
        const char *header;
        double data[4];
        const char *pointer, *detail;
    } cases[] = {
        {"packed:f64:1x2x2:", {1, 0, 2, -1}, "/model/P/0/1/1", "got -1"},
        {"packed:f64:1x2x2:", {NAN, 0, 0, 1}, "/model/P/0/0/0", "a probability"},
        {"packed:f64:1x2x2:", {1, 0, 0, 0.5}, "/model/P/0/1", "sum to 0.5"},
        {"packed:f64:2x1x2:", {1, 0, 0, 1}, "/model/P", "square"},
        {"packed:f32:1x2x2:", {1, 0, 0, 1}, "/model/P", "take 16 bytes, but the data has 32"},
        {"packed:f64:999999999x999999999x999999999:", {1}, "/model/P", "the data has 32"},
        {"packed:f64:1x2x2:=", {1, 0, 0, 1}, "/model/P", "base64"},
        {"packed:f64:", {1, 0, 0, 1}, "/model/P", "the shape"},
        {"packed:f64:2x2:", {1, 0, 0, 1}, "/model/P", "the shape"},
        {"packed:f64:0x2x2:", {1, 0, 0, 1}, "/model/P", "the shape"},
        {"packed:i64:1x2x2:", {1, 0, 0, 1}, "/model/P", "f32 or f64"},
    };
    for (size_t i = 0; i < SD_COUNT(cases); i++)
        expect_refusal(
            solve_dense(pack_as(cases[i].header, cases[i].data, sizeof cases[i].data), NULL),
            cases[i].pointer, cases[i].detail);
    expect_refusal(solve_dense(json_string("packed:f64:1x1x1:"), NULL), "/model/P", "has 0");
    expect_refusal(solve_dense(json_string("packed:f32:1x1x1:AA!APw=="), NULL), "/model/P",
                   "base64");
}
