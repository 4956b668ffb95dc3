#include "support.h"

#include <stdio.h>
#include <stdlib.h>

json_t *example(const char *name, json_t *changes) {
    char path[128];
    snprintf(path, sizeof path, "api/examples/rl/%s.json", name);
    char *text = read_source_file(path);
    json_t *request = json_loads(text, 0, NULL);
    json_object_update_new(request, changes);
    free(text);
    return request;
}

json_t *learn(json_t *request) {
    json_t *reply = solve_json("rl", request);
    json_decref(request);
    EXPECT(!find(reply, "/detail"), "refused: %s", string_at(reply, "/detail"));
    return reply;
}

double take_number(json_t *reply, const char *pointer) {
    double number = number_at(reply, pointer);
    json_decref(reply);
    return number;
}

void expect_same(const json_t *a, const json_t *b, const char *pointer) {
    EXPECT(json_equal(find(a, pointer), find(b, pointer)), "%s differs", pointer);
}

json_t *random_table(sd_random *random, int states, int actions, int outcomes) {
    json_t *rows = json_array();
    for (int pair = 0; pair < states * actions; pair++) {
        int state = pair / actions;
        for (int i = 0; i < outcomes; i++) {
            bool done = outcomes > 1 ? i == 0 : state == states - 1;
            json_array_append_new(
                rows, json_pack("[ioifib]", state, json_sprintf("%d", pair % actions),
                                (int)sd_random_below(random, (uint64_t)states), 1.0 / outcomes,
                                (int)sd_random_below(random, 5) - 2, done));
        }
    }
    return json_pack("{ssso}", "type", "table", "transitions", rows);
}
