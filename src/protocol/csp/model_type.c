/* The `csp` model: its declaration, and from JSON to its source. */
#include "model/csp/globals.h"
#include "protocol/csp/task.h"
#include "protocol/registry.h"
#include "protocol/rules/scope_reader.h"

static const sd_type constraint_type = {
    SD_FORM_EITHER, "csp_constraint",
    .options = SD_OPTIONS(
        &sd_expression_type,
        SD_OBJECT({"name", &sd_string, "Names it in `violated` and `conflict`."},
                  {"for", &sd_for_type, "Python `for` clauses: it holds for each binding."},
                  {"require", &sd_expression_type, "What must be true.", .required = true},
                  {"penalty", &sd_expression_type,
                   "Makes it soft: each broken binding worsens the objective by this much."}))};

static const sd_field fields[] = {
    {"constants", &sd_constants_type,
     "Numbers, strings, arrays and objects that expressions read."},
    {"define", &sd_define_type, "Named expressions and functions."},
    {"variables", SD_MAP(&sd_variable_type), "What is to be assigned.", .required = true},
    {"constraints", SD_ARRAY(&constraint_type),
     "Boolean expressions, which may use `all_different`, `table`, `no_overlap`, `cumulative` and "
     "`circuit`."},
    {"minimize", &sd_expression_type, "The objective, to be made least."},
    {"maximize", &sd_expression_type, "The objective, to be made greatest."},
    {0},
};

static sd_status read_entry(sd_run *run, sd_scope *scope, const json_t *json, const sd_path *at,
                            sd_csp_entry *entry) {
    SD_TRY(sd_copy_path(run, at, &entry->at));
    if (!json_is_object(json))
        return sd_read_expr(run, scope, json, SD_READS_VARIABLES, at, &entry->require);
    const json_t *name = sd_get(json, "name");
    size_t outer = scope->locals.count;
    if (name)
        SD_TRY(sd_copy_text(run, json_string_value(name), json_string_length(name), &entry->name));
    SD_TRY(sd_read_for(run, scope, sd_get(json, "for"), SD_KEY(at, "for"), &entry->loops));
    SD_TRY(sd_read_expr(run, scope, sd_get(json, "require"), SD_READS_VARIABLES,
                        SD_KEY(at, "require"), &entry->require));
    SD_TRY(sd_read_expr(run, scope, sd_get(json, "penalty"), SD_READS_VARIABLES,
                        SD_KEY(at, "penalty"), &entry->penalty));
    scope->locals.count = outer;
    return SD_OK;
}

static sd_status read_objective(sd_run *run, const json_t *json, const sd_path *at,
                                sd_csp_source *source) {
    source->maximizes = sd_get(json, "maximize");
    const char *key = source->maximizes ? "maximize" : "minimize";
    if (source->maximizes && sd_get(json, "minimize"))
        return sd_invalid(run, SD_KEY(at, key),
                          "a model has one objective: give \"minimize\" or \"maximize\", and "
                          "subtract the other from it");
    return sd_read_expr(run, &source->scope, sd_get(json, key), SD_READS_VARIABLES, SD_KEY(at, key),
                        &source->objective);
}

static sd_status read_model(sd_reader *reader, const json_t *json, const sd_path *at, void **out) {
    sd_run *run = reader->run;
    sd_csp_data *data;
    SD_TRY(SD_ALLOC(run, data, 1));
    sd_csp_source *source = &data->source;
    *out = data;
    data->is_inline = at != NULL;
    sd_scope_init(&source->scope, NULL);
    source->scope.functions = sd_csp_globals;
    SD_TRY(sd_copy_path(run, at, &source->at));
    SD_TRY(sd_read_scope(reader, json, "variables", at, &source->scope));
    const sd_path *entries_at = SD_KEY(at, "constraints");
    sd_rows rows = sd_rows_of(reader, sd_get(json, "constraints"), entries_at);
    while (sd_rows_next(&rows)) {
        sd_csp_entry entry = {.loops = {.scope = &source->scope}};
        SD_TRY(read_entry(run, &source->scope, rows.item, &rows.at, &entry));
        SD_TRY(SD_PUSH(run, source->entries, entry));
    }
    SD_TRY(rows.status);
    return read_objective(run, json, at, source);
}

sd_status sd_csp_data_ground(sd_run *run, sd_csp_data *data) {
    int64_t start = sd_clock_now();
    SD_TRY(sd_csp_ground(run, &data->source, &data->model));
    data->grounding_time = sd_clock_now() - start;
    data->is_ground = true;
    return SD_OK;
}

static sd_status compile(sd_run *run, void *model) {
    sd_csp_data *data = model;
    SD_TRY(sd_csp_declare(run, &data->source, &data->model));
    return data->is_inline ? SD_OK : sd_csp_data_ground(run, data);
}

static void describe(const void *model, sd_writer *out) {
    const sd_csp_data *data = model;
    sd_write_int(sd_key(out, "variables"), data->model.variable_count);
    sd_write_int(sd_key(out, "constraints"), data->model.constraint_count);
}

const sd_model_type sd_csp_type = {
    .name = "csp",
    .help = "Variables with domains, constraints on them, and perhaps an objective.",
    .fields = fields,
    .kinds = SD_KINDS(&sd_csp_kind),
    .read = read_model,
    .compile = compile,
    .describe = describe,
};
