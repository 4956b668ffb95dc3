#include "protocol/schema.h"

#include "protocol/catalog.h"
#include "protocol/envelope.h"
#include "protocol/problem.h"

#include <assert.h>
#include <stdio.h>
#include <string.h>

enum { MOST_DEFINITIONS = 256 };

typedef struct schemas schemas;
typedef void define_fn(schemas *self, const void *subject);

typedef struct definition {
    char name[64];
    define_fn *define; /* writes the members of its schema */
    const void *subject;
    bool takes_null;
} definition;

struct schemas {
    sd_writer *out;
    const char *prefix; /* NULL: named types are written in place */
    bool takes_null;    /* optional fields may be null: so in requests, but not in replies */
    definition known[MOST_DEFINITIONS];
    size_t count;
};

static void write_type(schemas *self, const sd_type *type, bool or_null);

static const char *enlist(schemas *self, const char *name, const char *suffix, define_fn *define,
                          const void *subject) {
    definition added = {.define = define, .subject = subject, .takes_null = self->takes_null};
    snprintf(added.name, sizeof added.name, "%s%s", name, suffix);
    size_t i = 0;
    while (i < self->count && strcmp(self->known[i].name, added.name) != 0) i++;
    assert(i < MOST_DEFINITIONS && (i == self->count || self->known[i].subject == subject));
    if (i == self->count) self->known[self->count++] = added;
    return self->known[i].name;
}

static void write_reference(schemas *self, const char *name) {
    char target[160];
    snprintf(target, sizeof target, "%s%s", self->prefix, name);
    sd_write_string(sd_key(self->out, "$ref"), target);
}

static void write_form(sd_writer *out, const char *form, bool or_null) {
    sd_key(out, "type");
    if (or_null) sd_begin_array(out);
    sd_write_string(out, form);
    if (or_null) sd_write_string(out, "null");
    if (or_null) sd_end_array(out);
}

static void write_help(sd_writer *out, const char *help) {
    if (help) sd_write_string(sd_key(out, "description"), help);
}

static void write_bounds(sd_writer *out, const sd_type *type, const char *low, const char *high) {
    if (type->bounded && isfinite(type->min)) sd_write_real(sd_key(out, low), type->min);
    if (type->bounded && isfinite(type->max)) sd_write_real(sd_key(out, high), type->max);
}

static void write_whole(schemas *self, const sd_type *type, bool or_null) {
    sd_begin_object(self->out);
    write_type(self, type, or_null);
    sd_end_object(self->out);
}

static void write_field_notes(sd_writer *out, const sd_field *field) {
    write_help(out, field->help);
    if (field->fallback)
        sd_write_written(sd_key(out, "default"), field->fallback, strlen(field->fallback));
}

static void write_field(schemas *self, const sd_field *field) {
    sd_begin_object(self->out);
    write_field_notes(self->out, field);
    write_type(self, field->type, self->takes_null && !field->required);
    sd_end_object(self->out);
}

static void write_properties(schemas *self, const sd_field *fields) {
    for (const sd_field *field = fields; field && field->name; field++) {
        sd_key(self->out, field->name);
        write_field(self, field);
    }
}

static void begin_properties(sd_writer *out, bool or_null) {
    write_form(out, "object", or_null);
    sd_begin_object(sd_key(out, "properties"));
}

/* `also` is one more required name, or NULL. */
static void end_properties(sd_writer *out, const sd_field *fields, const char *also) {
    sd_end_object(out);
    sd_write_bool(sd_key(out, "additionalProperties"), false);
    bool any = also;
    for (const sd_field *field = fields; field && field->name; field++) any |= field->required;
    if (!any) return;
    sd_begin_array(sd_key(out, "required"));
    if (also) sd_write_string(out, also);
    for (const sd_field *field = fields; field && field->name; field++)
        if (field->required) sd_write_string(out, field->name);
    sd_end_array(out);
}

static void write_object(schemas *self, const sd_field *fields, bool or_null) {
    begin_properties(self->out, or_null);
    write_properties(self, fields);
    end_properties(self->out, fields, NULL);
}

static void write_row(schemas *self, const sd_field *fields) {
    sd_writer *out = self->out;
    int64_t count = 0, required = 0;
    sd_begin_object(out);
    write_form(out, "array", false);
    sd_begin_array(sd_key(out, "prefixItems"));
    for (; fields[count].name; count++) {
        write_field(self, &fields[count]);
        if (fields[count].required) required = count + 1;
    }
    sd_end_array(out);
    sd_write_int(sd_key(out, "minItems"), required);
    sd_write_int(sd_key(out, "maxItems"), count);
    sd_end_object(out);
    sd_begin_object(out);
    write_object(self, fields, false);
    sd_end_object(out);
}

static void write_choices(sd_writer *out, const char *const *choices, bool or_null) {
    write_form(out, "string", or_null);
    sd_begin_array(sd_key(out, "enum"));
    for (; *choices; choices++) sd_write_string(out, *choices);
    if (or_null) sd_write_null(out);
    sd_end_array(out);
}

static void write_in_place(schemas *self, const sd_type *type, bool or_null) {
    sd_writer *out = self->out;
    switch (type->form) {
    case SD_FORM_ANY: break;
    case SD_FORM_NULL: write_form(out, "null", false); break;
    case SD_FORM_BOOLEAN: write_form(out, "boolean", or_null); break;
    case SD_FORM_STRING: write_form(out, "string", or_null); break;
    case SD_FORM_CHOICE: write_choices(out, type->choices, or_null); break;
    case SD_FORM_OBJECT: write_object(self, type->fields, or_null); break;
    case SD_FORM_INTEGER:
    case SD_FORM_NUMBER:
        write_form(out, type->form == SD_FORM_INTEGER ? "integer" : "number", or_null);
        write_bounds(out, type, "minimum", "maximum");
        break;
    case SD_FORM_ARRAY:
    case SD_FORM_MAP:
        write_form(out, type->form == SD_FORM_ARRAY ? "array" : "object", or_null);
        write_bounds(out, type, "minItems", "maxItems");
        sd_key(out, type->form == SD_FORM_ARRAY ? "items" : "additionalProperties");
        write_whole(self, type->items, false);
        break;
    case SD_FORM_ROW:
    case SD_FORM_EITHER:
        sd_begin_array(sd_key(out, "anyOf"));
        if (type->form == SD_FORM_ROW) write_row(self, type->fields);
        for (size_t i = 0; type->options && type->options[i]; i++)
            write_whole(self, type->options[i], false);
        if (or_null) write_whole(self, &sd_null, false);
        sd_end_array(out);
        break;
    }
}

static void define_type(schemas *self, const void *subject) {
    const sd_type *type = subject;
    write_help(self->out, type->help);
    write_in_place(self, type, false);
}

static void write_type(schemas *self, const sd_type *type, bool or_null) {
    if (!type->name || !self->prefix) write_in_place(self, type, or_null);
    else if (or_null && type->form != SD_FORM_ANY) write_in_place(self, SD_EITHER(type), true);
    else write_reference(self, enlist(self, type->name, "", define_type, type));
}

static void define_model(schemas *self, const void *subject) {
    const sd_model_type *type = subject;
    sd_writer *out = self->out;
    write_help(out, type->help);
    begin_properties(out, false);
    sd_begin_object(sd_key(out, "type"));
    sd_write_string(sd_key(out, "const"), type->name);
    sd_end_object(out);
    write_properties(self, type->fields);
    end_properties(out, type->fields, "type");
}

/* Any model that the kind takes, or its id; with no kind, any model. */
static void define_models(schemas *self, const void *subject) {
    const sd_kind *kind = subject;
    const sd_model_type *type;
    sd_begin_array(sd_key(self->out, "anyOf"));
    for (size_t i = 0; (type = sd_model_type_at(i)); i++) {
        if (kind && !sd_kind_takes(kind, type)) continue;
        sd_begin_object(self->out);
        write_reference(self, enlist(self, type->name, "_model", define_model, type));
        sd_end_object(self->out);
    }
    if (kind) write_whole(self, &sd_string, kind->model_optional);
    sd_end_array(self->out);
}

static void write_name_list(sd_writer *out, const sd_field *fields, const char *also) {
    write_form(out, "array", true);
    sd_begin_object(sd_key(out, "items"));
    sd_begin_array(sd_key(out, "enum"));
    for (const sd_field *field = fields; field && field->name; field++)
        sd_write_string(out, field->name);
    sd_write_string(out, also);
    sd_end_array(out);
    sd_end_object(out);
}

static void write_algorithm_names(sd_writer *out, const sd_kind *kind) {
    sd_begin_array(sd_key(out, "enum"));
    for (const sd_algorithm *one = kind->algorithms; one->name; one++)
        sd_write_string(out, one->name);
    sd_write_null(out);
    sd_end_array(out);
}

/* "If `algorithm` is this one, then `params` are these." An absent algorithm is `auto`. */
static void write_params_rule(schemas *self, const sd_algorithm *algorithm, bool is_default) {
    sd_writer *out = self->out;
    char condition[160];
    int length = snprintf(condition, sizeof condition,
                          is_default ? "{\"properties\":{\"algorithm\":{\"enum\":[\"%s\",null]}}}"
                                     : "{\"properties\":{\"algorithm\":{\"const\":\"%s\"}},"
                                       "\"required\":[\"algorithm\"]}",
                          algorithm->name);
    sd_begin_object(out);
    sd_write_written(sd_key(out, "if"), condition, (size_t)length);
    sd_begin_object(sd_key(out, "then"));
    sd_begin_object(sd_key(out, "properties"));
    sd_key(out, "params");
    write_whole(self, SD_TYPE(SD_FORM_OBJECT, .fields = algorithm->params), true);
    for (int open = 3; open > 0; open--) sd_end_object(out);
}

static void define_request(schemas *self, const void *subject) {
    const sd_kind *kind = subject;
    sd_writer *out = self->out;
    write_help(out, kind->help);
    begin_properties(out, false);
    for (const sd_field *field = sd_request_fields; field->name; field++) {
        sd_begin_object(sd_key(out, field->name));
        write_field_notes(out, field);
        if (strcmp(field->name, "model") == 0) define_models(self, kind);
        else if (strcmp(field->name, "algorithm") == 0) write_algorithm_names(out, kind);
        else if (strcmp(field->name, "include") == 0) write_name_list(out, kind->extras, "trace");
        else if (strcmp(field->name, "omit") == 0) write_name_list(out, kind->result, "stats");
        else write_type(self, field->type, true);
        sd_end_object(out);
    }
    write_properties(self, kind->request);
    end_properties(out, kind->request, kind->model_optional ? NULL : "model");
    sd_begin_array(sd_key(out, "allOf"));
    for (const sd_algorithm *one = kind->algorithms; one->name; one++)
        write_params_rule(self, one, one == kind->algorithms);
    sd_end_array(out);
}

static void define_result(schemas *self, const void *subject) {
    const sd_kind *kind = subject;
    sd_writer *out = self->out;
    begin_properties(out, false);
    write_properties(self, sd_result_fields);
    sd_begin_object(sd_key(out, "stats"));
    write_help(out, "Times and counters.");
    begin_properties(out, false);
    write_properties(self, sd_stats_fields);
    write_properties(self, kind->stats);
    end_properties(out, sd_stats_fields, NULL);
    sd_end_object(out);
    write_properties(self, kind->result);
    write_properties(self, kind->extras);
    write_properties(self, sd_trace_fields);
    end_properties(out, sd_result_fields, NULL);
}

static void enlist_roots(schemas *self) {
    const sd_kind *kind;
    for (size_t i = 0; (kind = sd_kind_at(i)); i++) {
        self->takes_null = true;
        enlist(self, kind->name, "_request", define_request, kind);
        self->takes_null = false;
        enlist(self, kind->name, "_result", define_result, kind);
    }
    enlist(self, sd_problem_type.name, "", define_type, &sd_problem_type);
    enlist(self, sd_catalog_type.name, "", define_type, &sd_catalog_type);
    self->takes_null = true;
    enlist(self, "model", "", define_models, NULL);
}

/* Writing a definition may enlist more. */
static void write_known(schemas *self) {
    sd_begin_object(self->out);
    for (size_t i = 0; i < self->count; i++) {
        self->takes_null = self->known[i].takes_null;
        sd_begin_object(sd_key(self->out, self->known[i].name));
        self->known[i].define(self, self->known[i].subject);
        sd_end_object(self->out);
    }
    sd_end_object(self->out);
}

void sd_schema_write_definitions(sd_writer *out, const char *prefix, const sd_type *const *more) {
    schemas self = {out, prefix};
    enlist_roots(&self);
    self.takes_null = false;
    for (; more && *more; more++) enlist(&self, (*more)->name, "", define_type, *more);
    write_known(&self);
}

void sd_schema_write(sd_writer *out, const char *prefix, const sd_type *type) {
    write_whole(&(schemas){out, prefix}, type, false);
}

void sd_schema_write_fields(sd_writer *out, const sd_field *fields) {
    sd_begin_object(out);
    write_properties(&(schemas){out}, fields);
    sd_end_object(out);
}

void sd_schema_write_documents(sd_writer *out) {
    schemas roots = {0};
    enlist_roots(&roots);
    sd_begin_object(out);
    for (const definition *root = roots.known; root < roots.known + roots.count; root++) {
        schemas self = {out, "#/$defs/", root->takes_null};
        sd_begin_object(sd_key(out, root->name));
        sd_write_string(sd_key(out, "$schema"), "https://json-schema.org/draft/2020-12/schema");
        sd_write_string(sd_key(out, "title"), root->name);
        root->define(&self, root->subject);
        sd_key(out, "$defs");
        write_known(&self);
        sd_end_object(out);
    }
    sd_end_object(out);
}
