#include "protocol/mdp/listing.h"

const sd_type sd_listed_states_type = {SD_FORM_ARRAY, .items = &sd_state_type};
const sd_type sd_listed_values_type = {SD_FORM_ARRAY, .items = &sd_number};
const sd_type sd_listed_policy_type = {SD_FORM_ARRAY, .items = SD_EITHER(&sd_label_type, &sd_null)};
const sd_type sd_listed_q_values_type = {
    SD_FORM_ARRAY, .items = SD_ARRAY(SD_ROW({"action", &sd_label_type, .required = true},
                                            {"q", &sd_number, .required = true}))};

static void write_states(sd_writer *out, const sd_listing *listing) {
    sd_world *world = listing->world;
    sd_begin_array(out);
    for (sd_word i = 0; i < listing->count; i++)
        world->ops->write_state(world, listing->states ? listing->states + i * world->words : &i,
                                out);
    sd_end_array(out);
}

void sd_write_values(sd_writer *out, const sd_listing *listing) {
    sd_begin_array(out);
    for (size_t i = 0; i < listing->count; i++) sd_write_real(out, listing->values[i]);
    sd_end_array(out);
}

void sd_write_action(sd_writer *out, sd_world *world, sd_action action) {
    if (action == SD_NO_ACTION) sd_write_null(out);
    else sd_write_label(out, world->ops->action_label(world, action));
}

static void write_actions(sd_writer *out, sd_world *world, const sd_action *actions, size_t count) {
    sd_begin_array(out);
    for (size_t i = 0; i < count; i++) sd_write_action(out, world, actions[i]);
    sd_end_array(out);
}

void sd_write_q_values(sd_writer *out, const sd_listing *listing) {
    sd_begin_array(out);
    for (size_t state = 0; state < listing->count; state++) {
        sd_begin_array(out);
        for (uint32_t i = listing->first_choice[state]; i < listing->first_choice[state + 1]; i++) {
            if (listing->action[i] == SD_NO_ACTION) continue;
            sd_begin_array(out);
            sd_write_action(out, listing->world, listing->action[i]);
            sd_write_real(out, listing->q[i]);
            sd_end_array(out);
        }
        sd_end_array(out);
    }
    sd_end_array(out);
}

void sd_listing_write(sd_call *call, const sd_listing *listing) {
    if (sd_result(call, "states")) write_states(call->out, listing);
    if (listing->values && sd_result(call, "values")) sd_write_values(call->out, listing);
    if (listing->policy && sd_result(call, "policy"))
        write_actions(call->out, listing->world, listing->policy, listing->count);
    if (listing->q && sd_result(call, "q_values")) sd_write_q_values(call->out, listing);
}
