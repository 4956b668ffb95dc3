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

static json_t *pack(const void *rows, size_t bytes) {
    char *text = malloc(2 * bytes + 32), *data = stpcpy(text, "packed:i32,i64,f64:");
    sodium_bin2base64(data, 2 * bytes + 8, rows, bytes, sodium_base64_VARIANT_ORIGINAL);
    json_t *json = json_string(text);
    free(text);
    return json;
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
