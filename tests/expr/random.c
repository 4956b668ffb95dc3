/* Random expressions: the interpreter against Python, and the rest against the interpreter. */
#include "../support/suite.h"
#include "generator.h"
#include "sandbox.h"

#include <stdlib.h>
#include <unistd.h>

enum { EXPRESSIONS = 4000 };

typedef struct attempt {
    sd_error error;
    sd_run run;
    sd_scope scope;
    generator source;
    const sd_expr *expr;
    sd_eval_fn *evaluate;
} attempt;

static void begin(attempt *self, const sd_rules *rules, sd_random *random) {
    static const char *const roots[] = {"$I", "$I", "$N", "$R", "$B", "$B", "$S"};
    const char *root = roots[sd_random_below(random, SD_COUNT(roots))];
    self->source.random = random;
    self->source.length = 0;
    generate(&self->source, root, 1 + (int)sd_random_below(random, 5));
    bool is_label = root[1] == 'S' || (root[1] == 'I' && sd_random_below(random, 2));
    self->evaluate = is_label ? sd_eval_label : root[1] == 'B' ? sd_eval_test : sd_eval_number;
    sd_run_init(&self->run, &self->error);
    sd_scope_init(&self->scope, &rules->scope);
    sd_status status = sd_parse_source(&self->run, &self->scope, self->source.text,
                                       SD_READS_VARIABLES, NULL, &self->expr);
    EXPECT(status == SD_OK, "%s: %s", self->source.text, self->error.detail);
}

TEST(terms_bytecode_and_machine_code_agree_with_the_interpreter) {
    static attempt self;
    sd_model *model = sandbox_open();
    unsigned valid = 0, answered = 0;
    for (uint64_t seed = 0; seed < EXPRESSIONS; seed++) {
        sd_random random = sd_random_seed(seed, 0);
        begin(&self, model->data, &random);
        sandbox_trial trial = {model->data, &self.run, self.expr, self.evaluate};
        sd_status status = sandbox_check(&trial, &random, 8);
        EXPECT(status == SD_OK, "%.1500s: %s", self.source.text, self.error.detail);
        EXPECT(!trial.complaint, "%s: %.1500s", trial.complaint, self.source.text);
        valid += trial.valid;
        answered += trial.answered;
        sd_run_release(&self.run);
    }
    ck_assert_uint_gt(valid, 8 * EXPRESSIONS);
    ck_assert_uint_gt(answered, valid - valid / 25);
    sd_model_free(model);
}

static void write_case(attempt *self, const sd_scope *scope, sd_random *random, sd_writer *out) {
    static const char *const types[] = {"bool", "int", "float", "str"};
    int64_t cells[SANDBOX_CELLS];
    sd_value value;
    sandbox_draw(scope, random, cells);
    sd_begin_array(out);
    sd_write_string(out, self->source.text);
    sd_begin_object(out);
    for (size_t i = 0; i < scope->variables.count; i++) {
        const sd_variable *variable = scope->variables.items[i];
        sd_write_variable(sd_key(out, variable->name), scope, variable,
                          cells + variable->first_cell);
    }
    sd_end_object(out);
    sd_status status = sd_eval_value(&(sd_eval){&self->run, cells}, self->expr, &value);
    if (status == SD_OK && (value.sort != SD_SORT_REAL || isfinite(value.real))) {
        sd_begin_array(out);
        sd_write_string(out, types[value.sort]);
        sd_write_value(out, &self->scope, value);
        sd_end_array(out);
    } else {
        sd_write_null(out);
    }
    sd_end_array(out);
    sd_write_bytes(out, "\n", 1);
}

TEST(the_interpreter_agrees_with_python) {
    static attempt self;
    char names[] = "{" SANDBOX_NAMES "}\n", path[] = "/tmp/solverd-expressions-XXXXXX",
         command[1024], said[3000];
    for (char *c = names; (c = strchr(c, '`'));) *c = '"';
    sd_model *model = sandbox_open();
    const sd_rules *rules = model->data;
    sd_writer out = {.budget = &sd_process_budget};
    sd_write_bytes(&out, names, strlen(names));
    for (uint64_t seed = 0; seed < EXPRESSIONS; seed++) {
        sd_random random = sd_random_seed(seed, 1);
        begin(&self, rules, &random);
        for (int i = 0; i < 3; i++) write_case(&self, &rules->scope, &random, &out);
        sd_run_release(&self.run);
    }
    int file = mkstemp(path);
    ck_assert_int_eq(write(file, out.text, out.length), (ssize_t)out.length);
    close(file);
    snprintf(command, sizeof command, "python3 -W ignore '%s/tests/expr/oracle.py' %s 2>&1",
             SOURCE_ROOT, path);
    FILE *python = popen(command, "r");
    said[fread(said, 1, sizeof said - 1, python)] = '\0';
    pclose(python);
    unlink(path);
    EXPECT(strcmp(said, "checked\n") == 0, "%s", said);
    sd_writer_release(&out);
    sd_model_free(model);
}
