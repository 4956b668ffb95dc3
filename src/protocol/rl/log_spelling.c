/* Finds a logged state or action that stray spaces have split in two. */
#include "protocol/rl/task.h"

#include <string.h>

static sd_status refuse(sd_run *run, const char *one, const char *other, const char *nouns) {
    return sd_invalid(run, SD_KEY(NULL, "experience"),
                      "%s and %s are different %s: if they are one, spell it one way; if not, "
                      "rename either",
                      one, other, nouns);
}

static bool has_key(const json_t *object, sd_label label) {
    return json_object_getn(object, label.text, (size_t)label.number);
}

/* A checkpoint knows the first `known` labels, and those that are keys of its `weights`. */
static sd_status check_labels(sd_run *run, const sd_labels *labels, size_t known,
                              const json_t *weights, const char *nouns) {
    for (size_t id = 0; id < labels->list.count; id++) {
        sd_label label = labels->list.items[id], rest = sd_label_trim(label);
        SD_TRY(sd_tick(run, 1));
        uint32_t twin = rest.number < label.number ? sd_labels_find(labels, rest) : SD_NO_ID;
        if (twin == SD_NO_ID || SD_MAX(id, twin) < known) continue;
        if (!has_key(weights, label) || !has_key(weights, rest))
            return refuse(run, sd_label_show(label).text,
                          sd_label_show(labels->list.items[twin]).text, nouns);
    }
    return SD_OK;
}

sd_status sd_rl_check_values(sd_run *run, const sd_labels *values) {
    return check_labels(run, values, 0, NULL, "values");
}

/* Whether one state's JSON is another's with more at the end of its last text or list. */
static bool extends(sd_label from, sd_label to) {
    int64_t stem = from.number;
    while (stem > 0 && strchr("]}", from.text[stem - 1])) stem--;
    bool is_text = stem > 0 && from.text[stem - 1] == '"';
    return (is_text || (stem < from.number && from.text[stem] == ']')) && to.number > from.number &&
           memcmp(from.text, to.text, (size_t)(stem - is_text)) == 0;
}

/* Where most steps add to the end of the state, as in typing, spaces are meant. */
static sd_status find_typing(sd_run *run, const sd_experience *experience, const sd_labels *texts,
                             bool *is_typing) {
    size_t growing = 0;
    for (size_t i = 0; i < experience->steps.count; i++) {
        const sd_logged *step = &experience->steps.items[i];
        sd_label from = texts->list.items[*sd_state_table_get(&experience->states, step->state)];
        sd_label to = texts->list.items[*sd_state_table_get(&experience->states, step->next)];
        SD_TRY(sd_tick(run, 1 + from.number / 64));
        growing += extends(from, to);
    }
    *is_typing = 2 * growing > experience->steps.count;
    return SD_OK;
}

static sd_status check_states(sd_world *world, const sd_logged_texts *texts, size_t known) {
    for (size_t i = 0; i < texts->padded.count; i++) {
        sd_label trimmed = texts->trimmed.list.items[i];
        sd_word state = texts->padded.items[i], twin = sd_labels_find(&texts->exact, trimmed);
        SD_TRY(sd_tick(world->run, 4 + trimmed.number / 16));
        if (twin != SD_NO_ID && SD_MAX(state, twin) >= known)
            return refuse(world->run, sd_state_show(world, &state).text,
                          sd_state_show(world, &twin).text, "states");
    }
    return SD_OK;
}

sd_status sd_rl_check_spelling(sd_call *call, size_t known_states, size_t known_actions) {
    const sd_rl_task *task = call->task;
    const sd_environment *environment = &task->training.environment;
    const sd_logged_texts *texts = sd_rl_logged_texts(environment->world);
    bool is_typing = false;
    if (environment->has_dynamics) return SD_OK; /* the model has judged each label */
    if (texts) SD_TRY(find_typing(call->run, &task->experience, &texts->exact, &is_typing));
    if (is_typing) return SD_OK;
    if (texts) SD_TRY(check_states(environment->world, texts, known_states));
    const json_t *weights = json_object_get(sd_get(call->request, "initial"), "weights");
    return check_labels(call->run, &environment->names, known_actions,
                        task->engine.is_linear ? weights : NULL, "actions");
}
