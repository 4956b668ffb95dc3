/* Every example is cut short in every way that a solve can be: by each allocation failing in turn,
 * and by a cancel at each poll. The reply must be whole and honest, and nothing may leak. The
 * linker sends the library's allocations through the wrappers here. */
#include "protocol/solve.h"
#include "support/files.h"
#include "support/request.h"
#include "support/suite.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

/* A long solve is cancelled after so many polls. */
enum { MOST_POLLS = 40 };

static uint64_t allocations_left, polls_left; /* 0 is no end */
static bool has_struck;
static atomic_bool cancel;

static bool strikes(uint64_t *left) {
    if (*left == 0 || --*left > 0) return false;
    return has_struck = true;
}

void *__real_calloc(size_t count, size_t size);
void *__real_realloc(void *block, size_t size);
void *__wrap_calloc(size_t count, size_t size);
void *__wrap_realloc(void *block, size_t size);

void *__wrap_calloc(size_t count, size_t size) {
    return strikes(&allocations_left) ? NULL : __real_calloc(count, size);
}

void *__wrap_realloc(void *block, size_t size) {
    return strikes(&allocations_left) ? NULL : __real_realloc(block, size);
}

static void count_poll(void *context, int64_t now) {
    if (strikes(&polls_left)) cancel = true;
}

static void expect_honest(const json_t *reply, const json_t *known, const char *name) {
    const char *status = string_at(reply, "/status");
    const char *true_status = json_string_value(find(known, "/status"));
    if (true_status && strcmp(status, "infeasible") == 0)
        EXPECT(strcmp(true_status, status) == 0, "%s is wrongly infeasible", name);
    const char *answers[] = {"/cost", "/objective", "/value"};
    for (size_t i = 0; i < SD_COUNT(answers) && strcmp(status, "optimal") == 0; i++)
        if (json_is_number(find(known, answers[i])))
            EXPECT(fabs(number_at(reply, answers[i]) / number_at(known, answers[i]) - 1) < 1e-4 ||
                       fabs(number_at(reply, answers[i]) - number_at(known, answers[i])) < 1e-5,
                   "%s is wrongly optimal", name);
}

static void solve_cut_short(const char *kind, const char *text, const json_t *known,
                            const char *name) {
    sd_host host = {.cancel = &cancel, .pacer = {count_poll}};
    sd_writer reply = {.budget = &sd_process_budget};
    sd_outcome outcome;
    cancel = has_struck = false;
    sd_status status =
        sd_solve(sd_kind_find(kind), (sd_text){text, strlen(text)}, &host, &reply, &outcome);
    allocations_left = polls_left = 0;
    EXPECT(status == SD_OK || status == SD_UNAVAILABLE, "%s: %s", name, outcome.error.detail);
    if (status == SD_OK) {
        json_t *json = json_loadb(reply.text, reply.length, JSON_REJECT_DUPLICATES, NULL);
        EXPECT(json, "%s: not JSON: %.500s", name, sd_writer_text(&reply));
        expect_honest(json, known, name);
        json_decref(json);
    }
    sd_writer_release(&reply);
    sd_writer_release(&outcome.id);
}

static void cut_examples_short(const char *kind) {
    char pattern[512], name[512];
    glob_t found;
    snprintf(pattern, sizeof pattern, SOURCE_ROOT "/api/examples/%s/*.json", kind);
    ck_assert_int_eq(glob(pattern, 0, NULL, &found), 0);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        snprintf(name, sizeof name, "tests/examples/%s%s", kind, strrchr(found.gl_pathv[i], '/'));
        char *text = read_file(found.gl_pathv[i]), *known_text = read_source_file(name);
        json_t *known = json_loads(known_text, 0, NULL);
        has_struck = true;
        for (uint64_t step = 1; has_struck; step++) {
            allocations_left = step;
            polls_left = MOST_POLLS;
            solve_cut_short(kind, text, known, name);
            has_struck &= !cancel;
        }
        for (uint64_t step = 1; step < MOST_POLLS; step++) {
            polls_left = step;
            solve_cut_short(kind, text, known, name);
            if (!has_struck) break;
        }
        json_decref(known);
        free(known_text);
        free(text);
    }
    globfree(&found);
}

TEST(search_examples_survive_being_cut_short) { cut_examples_short("search"); }
TEST(csp_examples_survive_being_cut_short) { cut_examples_short("csp"); }
TEST(game_examples_survive_being_cut_short) { cut_examples_short("game"); }
TEST(mdp_examples_survive_being_cut_short) { cut_examples_short("mdp"); }
TEST(rl_examples_survive_being_cut_short) { cut_examples_short("rl"); }
