/* A model for logs that come without one. It reads and writes their states, and does nothing else.
 *
 * Usually a state is just its JSON, in one spelling. Where expressions must read it, the model is a
 * `rules` one, whose variables are inferred from the logs. */
#include "protocol/check.h"
#include "protocol/model.h"
#include "protocol/rl/task.h"

#include <stdlib.h>
#include <string.h>

typedef struct text_world {
    sd_world world;
    sd_logged_texts texts;
    sd_writer text;
    bool has_padding;          /* in some string of `text` */
    SD_VEC(const char *) keys; /* a stack of the objects being written */
} text_world;

static void write_text_state(sd_world *world, const sd_word *state, sd_writer *out) {
    sd_label text = ((text_world *)world)->texts.exact.list.items[*state];
    sd_write_written(out, text.text, (size_t)text.number);
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

/* Writes `json` with its keys in order. */
static sd_status spell(text_world *self, const json_t *json, bool trims) {
    sd_run *run = self->world.run;
    SD_TRY(sd_check_stack(run));
    SD_TRY(sd_tick(run, 2));
    if (json_is_array(json)) {
        sd_begin_array(&self->text);
        for (size_t i = 0; i < json_array_size(json); i++)
            SD_TRY(spell(self, json_array_get(json, i), trims));
        sd_end_array(&self->text);
    } else if (json_is_object(json)) {
        size_t first = self->keys.count;
        const char *key;
        json_t *value;
        json_object_foreach((json_t *)json, key, value) {
            if (!json_is_null(value)) SD_TRY(SD_PUSH(run, self->keys, key));
        }
        size_t end = self->keys.count;
        if (end > first) qsort(self->keys.items + first, end - first, sizeof key, compare_keys);
        sd_begin_object(&self->text);
        for (size_t i = first; i < end; i++) {
            key = self->keys.items[i];
            sd_key(&self->text, key);
            SD_TRY(spell(self, json_object_get(json, key), trims));
        }
        sd_end_object(&self->text);
        self->keys.count = first;
    } else if (json_is_string(json)) {
        sd_label label = sd_label_of(json), rest = sd_label_trim(label);
        self->has_padding |= rest.number < label.number;
        sd_write_label(&self->text, trims ? rest : label);
    } else if (sd_is_int(json)) {
        sd_write_int(&self->text, sd_int(json));
    } else {
        sd_write_json(&self->text, json);
    }
    return SD_OK;
}

static sd_status add_text(text_world *self, const json_t *json, bool trims, uint32_t *id) {
    sd_writer_clear(&self->text);
    self->has_padding = false;
    SD_TRY(spell(self, json, trims));
    sd_label text = {sd_writer_text(&self->text), (int64_t)self->text.length};
    if (self->text.failed) return sd_run_stop(self->world.run, SD_STOP_MEMORY);
    return sd_labels_add(self->world.run, trims ? &self->texts.trimmed : &self->texts.exact, text,
                         id);
}

static sd_status read_text_state(sd_world *world, const json_t *json, const sd_path *at,
                                 sd_word *state) {
    text_world *self = (text_world *)world;
    if (!json_is_string(json) && !sd_is_int(json) && !json_is_object(json) && !json_is_array(json))
        return sd_expected(world->run, json, "a state: a label or {variable: value}", at);
    size_t known = self->texts.exact.list.count;
    uint32_t id, trimmed;
    SD_TRY(add_text(self, json, false, &id));
    *state = id;
    if (id < known || !self->has_padding) return SD_OK;
    SD_TRY(add_text(self, json, true, &trimmed));
    if (trimmed == self->texts.padded.count) return SD_PUSH(world->run, self->texts.padded, id);
    self->texts.padded.items[trimmed] = id;
    return SD_OK;
}

const sd_logged_texts *sd_rl_logged_texts(const sd_world *world) {
    return world->ops->write_state == write_text_state ? &((const text_world *)world)->texts : NULL;
}

static void release_writer(void *writer) { sd_writer_release(writer); }

static sd_status open_text_world(sd_run *run, const void *data, sd_world **world) {
    static const sd_world_ops ops = {.write_state = write_text_state};
    text_world *self;
    SD_TRY(SD_ALLOC(run, self, 1));
    self->world = (sd_world){.ops = &ops, .run = run, .words = 1};
    self->text.budget = &run->budget;
    *world = &self->world;
    bool fits = sd_arena_defer(&run->arena, release_writer, &self->text);
    return fits ? SD_OK : sd_run_stop(run, SD_STOP_MEMORY);
}

static const sd_model_type text_type = {"logged", .open = open_text_world,
                                        .read_state = read_text_state};

/* What the logs show of a variable. */
typedef struct variable {
    size_t rank, shape[8];
    bool has_bool, has_int, has_real;
    sd_labels symbols;
} variable;

typedef struct inference {
    sd_run *run;
    sd_labels names;
    SD_VEC(variable) variables;
} inference;

static sd_status note_value(sd_run *run, variable *known, const json_t *json, size_t depth,
                            const sd_path *at) {
    SD_TRY(sd_tick(run, 1));
    if (depth < known->rank) {
        if (json_array_size(json) != known->shape[depth])
            return sd_expected(run, json, "an array of the shape that it has in the first state",
                               at);
        for (size_t i = 0; i < known->shape[depth]; i++)
            SD_TRY(note_value(run, known, json_array_get(json, i), depth + 1, SD_INDEX(at, i)));
        return SD_OK;
    }
    uint32_t id;
    if (json_is_string(json)) SD_TRY(sd_labels_add(run, &known->symbols, sd_label_of(json), &id));
    else if (json_is_boolean(json)) known->has_bool = true;
    else if (sd_is_int(json) && fabs(json_number_value(json)) <= INT32_MAX) known->has_int = true;
    else if (json_is_number(json)) known->has_real = true;
    else return sd_expected(run, json, "a number, a string, true or false", at);
    int sorts = known->has_bool + (known->has_int || known->has_real) + !!known->symbols.list.count;
    if (sorts == 1) return SD_OK;
    return sd_expected(run, json, "a value of the sort that this variable has in earlier states",
                       at);
}

static sd_status add_variable(inference *self, const char *name, const json_t *value) {
    variable added = {0};
    uint32_t id;
    for (; json_array_size(value) && added.rank < SD_COUNT(added.shape);
         value = json_array_get(value, 0))
        added.shape[added.rank++] = json_array_size(value);
    SD_TRY(sd_labels_add(self->run, &self->names, (sd_label){name, (int64_t)strlen(name)}, &id));
    return SD_PUSH(self->run, self->variables, added);
}

static sd_status note_state(inference *self, const json_t *state, const sd_path *at) {
    if (json_object_size(state) == 0)
        return sd_expected(self->run, state, "a state that expressions can read: {variable: value}",
                           at);
    bool is_first = self->variables.count == 0;
    const char *name;
    json_t *value;
    json_object_foreach((json_t *)state, name, value) {
        if (is_first) SD_TRY(add_variable(self, name, value));
        sd_label label = {name, (int64_t)strlen(name)};
        uint32_t id = sd_labels_find(&self->names, label);
        if (id == SD_NO_ID)
            return sd_labels_refuse(self->run, &self->names, label, "variable", SD_KEY(at, name));
        SD_TRY(note_value(self->run, &self->variables.items[id], value, 0, SD_KEY(at, name)));
    }
    if (json_object_size(state) == self->variables.count) return SD_OK;
    return sd_invalid(self->run, at, "this state lacks a variable that the first one has");
}

static sd_status note_logs(sd_call *call, inference *self) {
    const sd_path at = {.key = "experience"};
    sd_rows episodes = sd_rows_of(call->reader, sd_get(call->request, "experience"), &at);
    while (sd_rows_next(&episodes)) {
        sd_rows steps = sd_rows_of(call->reader, episodes.item, &episodes.at);
        while (sd_rows_next(&steps))
            for (size_t column = SD_STEP_STATE; column <= SD_STEP_NEXT; column += SD_STEP_NEXT)
                SD_TRY(note_state(self, sd_cell(steps.item, &sd_rl_step_type, column),
                                  SD_CELL(&steps.at, steps.item, &sd_rl_step_type, column)));
        SD_TRY(steps.status);
    }
    SD_TRY(episodes.status);
    for (size_t i = 0; i < self->variables.count; i++)
        SD_TRY(sd_rl_check_values(call->run, &self->variables.items[i].symbols));
    if (self->variables.count > 0) return SD_OK;
    return sd_invalid(call->run, &at, "expressions need a \"model\", or a step that shows a state");
}

static void write_variable(const variable *known, sd_writer *out) {
    const sd_labels *symbols = &known->symbols;
    sd_begin_object(out);
    if (known->rank > 0) {
        sd_begin_array(sd_key(out, "shape"));
        for (size_t i = 0; i < known->rank; i++) sd_write_int(out, (int64_t)known->shape[i]);
        sd_end_array(out);
    }
    if (symbols->list.count) {
        sd_begin_array(sd_key(out, "values"));
        for (size_t i = 0; i < symbols->list.count; i++)
            sd_write_label(out, symbols->list.items[i]);
        sd_end_array(out);
    } else if (known->has_bool || known->has_real) {
        sd_write_string(sd_key(out, "type"), known->has_bool ? "bool" : "real");
    } else {
        sd_write_int(sd_key(out, "min"), -INT32_MAX);
        sd_write_int(sd_key(out, "max"), INT32_MAX);
    }
    sd_key(out, "init");
    if (symbols->list.count) sd_write_label(out, symbols->list.items[0]);
    else if (known->has_bool) sd_write_bool(out, false);
    else sd_write_int(out, 0);
    sd_end_object(out);
}

static sd_status read_rules(sd_run *run, const inference *self, sd_writer *text, sd_model *model) {
    static const char head[] = "\"type\":\"rules\",\"actions\":[{\"name\":\"none\"}]";
    static const sd_path at = {.key = "experience"};
    sd_begin_object(text);
    sd_write_written(text, head, strlen(head));
    sd_begin_object(sd_key(text, "state"));
    for (size_t i = 0; i < self->variables.count; i++)
        write_variable(&self->variables.items[i], sd_key(text, self->names.list.items[i].text));
    sd_end_object(text);
    sd_end_object(text);
    if (text->failed) return sd_run_stop(run, SD_STOP_MEMORY);
    sd_reader reader;
    const json_t *json;
    sd_status status = sd_reader_open(&reader, run, (sd_text){text->text, text->length}, &json);
    if (status == SD_OK) status = sd_model_identify(run, json, &at, &model->type);
    if (status == SD_OK) status = sd_model_read(&reader, json, &at, model);
    sd_reader_release(&reader);
    /* The pointer leads into a model that the caller never wrote. */
    if (status == SD_INVALID) strcpy(run->error->pointer, "/experience");
    return status == SD_OK ? sd_model_compile(run, model) : status;
}

sd_status sd_rl_model_logs(sd_call *call) {
    sd_rl_task *task = call->task;
    const json_t *policy = sd_get(call->request, "policy");
    call->model = &task->log_model;
    task->log_model.type = &text_type;
    if (!sd_get(call->request, "features") && (!policy || sd_map_is_listed(policy))) return SD_OK;
    inference self = {.run = call->run};
    SD_TRY(note_logs(call, &self));
    sd_writer text = {.budget = &call->run->budget};
    sd_status status = read_rules(call->run, &self, &text, &task->log_model);
    sd_writer_release(&text);
    return status;
}
