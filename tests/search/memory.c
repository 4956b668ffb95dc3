/* Indexing and searching within ever larger budgets, so that one allocation after another fails. */
#include "oracle.h"
#include "protocol/solve.h"
#include "protocol/stored.h"

#include <stdlib.h>
#include <string.h>

static plain_problem problem;

static sd_status lend(void *context, sd_run *run, const char *id, const sd_path *at,
                      const sd_model **model) {
    *model = context;
    return SD_OK;
}

static sd_model *load_within(size_t bytes) {
    sd_error error;
    sd_run run;
    sd_model *model = NULL;
    char *text = json_dumps(problem.model, JSON_COMPACT);
    sd_run_init(&run, &error);
    run.budget.limit = bytes;
    sd_status status = sd_model_load(&run, (sd_text){text, strlen(text)}, 60 * SD_SECOND, &model);
    EXPECT(status == SD_OK || status == SD_STOPPED, "%s", error.detail);
    sd_run_release(&run);
    free(text);
    return model;
}

static void check_within(const json_t *request, sd_model *model, size_t bytes) {
    sd_host host = {.max_memory = bytes, .context = model, .borrow_model = lend};
    sd_writer out = {0};
    sd_outcome outcome;
    char *text = json_dumps(request, JSON_COMPACT);
    EXPECT(!sd_solve(&sd_search_kind, (sd_text){text, strlen(text)}, &host, &out, &outcome), "%s",
           outcome.error.detail);
    json_t *reply = json_loadb(out.text, out.length, 0, NULL);
    check_reply(&problem, request, reply);
    json_decref(reply);
    sd_writer_release(&outcome.id);
    sd_writer_release(&out);
    free(text);
}

SEEDED_TEST(running_out_of_memory_makes_no_false_claim, 200) {
    static const char *const algorithms[] = {
        "auto", "auto", "auto", "dfs", "bfs", "astar", "iterative_deepening"};
    if (seed % 2) make_graph(&problem, random, 200);
    else make_grid(&problem, random, 20);
    sd_model *model = NULL;
    for (size_t bytes = (size_t)50000 << roll(random, 8); !model; bytes += bytes / 8)
        model = load_within(bytes);
    json_t *request = pose(&problem, random, "lent");
    json_object_set_new(request, "algorithm",
                        json_string(algorithms[(size_t)seed % SD_COUNT(algorithms)]));
    json_object_set_new(
        request, "include",
        json_pack("[ss]", "state_count", problem.width ? "nearest" : "heuristic_check"));
    json_object_set_new(request, "limits", json_pack("{si}", "nodes", 20000));
    for (size_t bytes = 4000 + (size_t)roll(random, 2000); bytes < 100000; bytes += bytes / 6)
        check_within(request, model, bytes);
    sd_model_free(model);
    json_decref(request);
    json_decref(problem.model);
}
