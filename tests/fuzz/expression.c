/* Any bytes as an expression: it is parsed, grounded, compiled and translated, and every way of
 * evaluating it must agree. The first byte picks a use. With the top bit set there, the rest is
 * a pattern for the tests' generator, which reaches deeper than mutated text does. */
#include "../expr/generator.c" // NOLINT(bugprone-suspicious-include)
#include "../expr/sandbox.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check(const sd_rules *rules, const char *source, sd_eval_fn *evaluate,
                  sd_random *random) {
    sd_error error;
    sd_run run;
    sd_scope scope;
    sd_run_init(&run, &error);
    sd_run_limit_memory(&run, 32 * SD_MEGABYTE);
    run.deadline = sd_clock_now() + 20 * SD_MILLISECOND;
    sd_scope_init(&scope, &rules->scope);
    sandbox_trial trial = {rules, &run, NULL, evaluate};
    if (sd_parse_source(&run, &scope, source, SD_READS_VARIABLES, NULL, &trial.expr) == SD_OK)
        sandbox_check(&trial, random, 3);
    if (trial.complaint) {
        fprintf(stderr, "%s: %s\n", trial.complaint, source);
        abort();
    }
    sd_run_release(&run);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static sd_eval_fn *const uses[] = {sd_eval_number, sd_eval_test, sd_eval_label, sd_eval_number};
    static sd_model *model;
    static generator source;
    if (!model) model = sandbox_open();
    char text[512] = "";
    if (size < 2 || size > sizeof text) return 0;
    memcpy(text, data + 1, size - 1);
    sd_random random = sd_random_seed(sd_hash_bytes(data, size), 0);
    source.random = &random;
    source.length = 0;
    source.locals = 0;
    if (data[0] & 0x80) generate(&source, text, data[0] >> 2 & 3);
    check(model->data, source.length ? source.text : text, uses[data[0] & 3], &random);
    return 0;
}
