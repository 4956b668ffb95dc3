#include "protocol/mdp/policy.h"

#include "protocol/value.h"

#include <string.h>

const sd_type sd_policy_type = {
    SD_FORM_EITHER,
    .options =
        SD_OPTIONS(SD_BULK(SD_EITHER(SD_STATE_PAIR(&sd_label_type), &sd_label_type, &sd_null)),
                   SD_MAP(SD_EITHER(&sd_label_type, &sd_null)), &sd_expression_type),
};
const sd_type sd_states_type = {SD_FORM_ARRAY, .items = &sd_state_type, .bulk = true};

static const sd_path policy_at = {.key = "policy"};

typedef struct policy_reader {
    sd_world *world;
    sd_policy *policy;
} policy_reader;

static sd_status add_pair(void *context, const sd_word *state, const json_t *value,
                          const sd_path *at) {
    policy_reader *self = context;
    sd_policy *policy = self->policy;
    sd_run *run = self->world->run;
    uint32_t index, label;
    SD_TRY(sd_labels_add(run, &policy->labels, sd_label_of(value), &label));
    SD_TRY(sd_state_table_add(run, &policy->states, state, &index));
    if (index == policy->label_of.count) return SD_PUSH(run, policy->label_of, label);
    if (policy->label_of.items[index] == label) return SD_OK;
    return sd_invalid(run, at, "state %s already has another action",
                      sd_state_show(self->world, state).text);
}

/* An action's name without quotes is read as that of a variable or a function. */
static sd_status read_formula(sd_call *call, sd_world *world, const json_t *json,
                              sd_policy *policy) {
    sd_status status =
        sd_read_formula(call, world, json, SD_FORMULA_LABEL, &policy_at, &policy->formula);
    const char *source = json_string_value(json);
    sd_error *error = call->run->error;
    if (status != SD_INVALID || !source || !strstr(error->detail, "unknown ") ||
        strpbrk(source, "'\""))
        return status;
    sd_error_append(error, "; a policy is an expression, so an action's name needs quotes");
    if (!strchr(source, ' ')) sd_error_append(error, ": \"'%.80s'\"", source);
    return status;
}

sd_status sd_policy_read(sd_call *call, sd_world *world, sd_policy *policy) {
    const json_t *json = sd_get(call->request, "policy");
    *policy = (sd_policy){.states = {.words = world->words}};
    if (!sd_map_is_listed(json)) return read_formula(call, world, json, policy);
    return sd_each_state(call, world, "policy", add_pair, &(policy_reader){world, policy});
}

static sd_status list_legal(sd_world *world, const sd_action *legal, size_t count) {
    enum { MOST_SHOWN = 8 };
    for (size_t i = 0; i < SD_MIN(count, MOST_SHOWN); i++)
        sd_error_append(world->run->error, "%s%s", i ? ", " : "; the actions there are ",
                        sd_label_show(world->ops->action_label(world, legal[i])).text);
    if (count > MOST_SHOWN) sd_error_append(world->run->error, ", ...");
    return SD_INVALID;
}

sd_status sd_policy_choose(const sd_policy *policy, sd_world *world, const sd_word *state,
                           const sd_action *legal, size_t count, uint32_t *index) {
    uint32_t listed = sd_state_table_find(&policy->states, state);
    sd_label label;
    *index = 0;
    if (listed != SD_NO_ID) {
        label = policy->labels.list.items[policy->label_of.items[listed]];
    } else if (count == 1) {
        return SD_OK;
    } else if (policy->formula) {
        SD_TRY(policy->formula->label(policy->formula, world, state, &label));
    } else {
        sd_error_set(world->run->error, SD_INVALID, &policy_at,
                     "the policy has no action for state %s", sd_state_show(world, state).text);
        return list_legal(world, legal, count);
    }
    for (; *index < count; ++*index)
        if (sd_label_equal(label, world->ops->action_label(world, legal[*index]))) return SD_OK;
    sd_error_set(world->run->error, SD_INVALID, &policy_at, "action %s cannot be taken in state %s",
                 sd_label_show(label).text, sd_state_show(world, state).text);
    return list_legal(world, legal, count);
}
