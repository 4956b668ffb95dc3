/* What a `set` writes. */
#include "model/rules/walk.h"

static sd_status to_whole(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                          sd_value *value) {
    sd_value real = sd_eval_to_real(eval, *value);
    sd_value ok = sd_calc(eval, SD_OP_REAL_EQ, sd_calc_with(eval, SD_OP_FLOOR, real, 0), real);
    SD_TRY(SD_REQUIRE(eval, node, ok, real.is_term,
                      "%.60s holds integers, so it cannot be %.15g; use // to divide, or round()",
                      variable->name, real.real));
    return sd_eval_to_integer(eval, node, real, value);
}

sd_status sd_convert_to_cell(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                             sd_value *value) {
    bool holds_text = variable->sort == SD_SORT_SYMBOL || variable->sort == SD_SORT_LABEL;
    if (holds_text && (value->sort == SD_SORT_SYMBOL || value->sort == SD_SORT_LABEL)) return SD_OK;
    if (!sd_value_is_scalar(*value) || value->sort == SD_SORT_SYMBOL ||
        variable->sort == SD_SORT_SYMBOL)
        return sd_eval_refuse(eval, node, "a cell of %.60s holds %s, not %s", variable->name,
                              sd_sort_name(variable->sort), sd_sort_name(value->sort));
    SD_TRY(sd_eval_as_number(eval, node, value));
    if (variable->sort == SD_SORT_REAL) { /* adding 0 makes -0 and 0 one state */
        *value = sd_calc(eval, SD_OP_REAL_ADD, sd_eval_to_real(eval, *value), sd_value_real(0));
        return SD_OK;
    }
    if (sd_value_is_real(*value)) SD_TRY(to_whole(eval, node, variable, value));
    sd_value ok =
        holds_text ? sd_calc_with(eval, SD_OP_LT, *value, SD_FIRST_SYMBOL) : sd_value_bool(true);
    return SD_REQUIRE(eval, node, ok, value->is_term, "%.60s cannot be so large", variable->name);
}

static sd_status check_agreement(sd_eval *eval, const sd_write *earlier, const sd_write *write) {
    if (earlier->layer != write->layer) return SD_OK;
    const sd_variable *variable = write->packing->variable;
    sd_value same = sd_calc(eval, variable->sort == SD_SORT_REAL ? SD_OP_REAL_EQ : SD_OP_EQ,
                            earlier->value, write->value);
    if (sd_condition_of(same) == SD_TRUE) return SD_OK;
    sd_value clash = sd_calc(eval, SD_OP_EQ, earlier->offset, write->offset);
    clash = sd_calc(eval, SD_OP_AND, clash, sd_truth_of(earlier->when_in_layer));
    sd_value ok = sd_not(eval, sd_calc(eval, SD_OP_AND, clash, sd_not(eval, same)));
    return SD_REQUIRE(
        eval, write->node, ok, eval->terms != NULL,
        "%s is set to two different values; to let the later win, make \"set\" an array of objects",
        sd_variable_cell_name(variable, (uint32_t)write->offset.integer).text);
}

/* The latest write to a variable with an unknown offset, or NULL. */
static sd_write *latest_unknown(const sd_walker *walker, const sd_placement *packing) {
    uint32_t index = walker->latest_unknown_of_variable[packing->variable->index];
    sd_write *write = index < walker->writes.count ? &walker->writes.items[index] : NULL;
    return write && write->packing == packing && write->offset.is_term ? write : NULL;
}

/* The latest write to a known cell, or NULL. */
static sd_write *latest_known(const sd_walker *walker, const sd_placement *packing,
                              int64_t offset) {
    uint32_t index = walker->latest_of_cell[packing->variable->first_cell + offset];
    sd_write *write = index < walker->writes.count ? &walker->writes.items[index] : NULL;
    return write && write->packing == packing && !write->offset.is_term &&
                   write->offset.integer == offset
               ? write
               : NULL;
}

static sd_term either(sd_eval *eval, sd_term a, sd_term b) {
    return sd_condition_of(sd_calc(eval, SD_OP_OR, sd_truth_of(a), sd_truth_of(b)));
}

static sd_status merge(sd_eval *eval, sd_write *earlier, sd_write write) {
    SD_TRY(check_agreement(eval, earlier, &write));
    SD_TRY(sd_eval_select(eval, write.node, sd_truth_of(write.when), write.value, earlier->value,
                          &write.value));
    if (earlier->layer == write.layer)
        write.when_in_layer = either(eval, earlier->when_in_layer, write.when);
    write.when = either(eval, earlier->when, write.when);
    *earlier = write;
    return SD_OK;
}

static sd_status add_write(sd_walker *walker, sd_write write) {
    sd_eval *eval = &walker->eval;
    const sd_variable *variable = write.packing->variable;
    if (write.offset.is_term || latest_unknown(walker, write.packing)) {
        SD_TRY(sd_tick(eval->run, (int64_t)walker->writes.count));
        for (size_t i = 0; i < walker->writes.count; i++)
            if (walker->writes.items[i].packing == write.packing)
                SD_TRY(check_agreement(eval, &walker->writes.items[i], &write));
    } else {
        sd_write *earlier = latest_known(walker, write.packing, write.offset.integer);
        if (earlier) return merge(eval, earlier, write);
    }
    uint32_t index = (uint32_t)walker->writes.count;
    if (write.offset.is_term) walker->latest_unknown_of_variable[variable->index] = index;
    else walker->latest_of_cell[variable->first_cell + write.offset.integer] = index;
    return SD_PUSH(eval->run, walker->writes, write);
}

/* Sets a cell, or an array from a list of its shape or from one value. */
static sd_status write_place(sd_walker *walker, sd_write write, sd_array_view place,
                             sd_value value) {
    sd_eval *eval = &walker->eval;
    SD_TRY(sd_tick(eval->run, 1));
    if (place.depth == place.variable->rank) {
        SD_TRY(sd_convert_to_cell(eval, write.node, place.variable, &value));
        write.offset = place.offset;
        write.reach = sd_eval_known_range(eval, place.offset);
        write.value = value;
        return add_write(walker, write);
    }
    uint32_t count = place.variable->shape[place.depth];
    if (!sd_value_is_scalar(value)) {
        sd_value length;
        SD_TRY(sd_eval_length(eval, write.node, value, &length));
        sd_value ok = sd_calc_with(eval, SD_OP_EQ, length, count);
        SD_TRY(SD_REQUIRE(eval, write.node, ok, length.is_term,
                          "expected %u items, as the shape of %.60s says, got %lld", count,
                          place.variable->name, (long long)length.integer));
    }
    for (uint32_t i = 0; i < count; i++) {
        sd_array_view part = place;
        sd_value item = value;
        SD_TRY(sd_view_narrow(eval, write.node, sd_value_int(i), &part));
        if (!sd_value_is_scalar(value))
            SD_TRY(sd_eval_index(eval, write.node, value, sd_value_int(i), &item));
        SD_TRY(write_place(walker, write, part, item));
    }
    return SD_OK;
}

typedef struct turn {
    const sd_setting *setting;
    uint32_t layer;
} turn;

static sd_status write_binding(sd_eval *eval, sd_term when, void *context) {
    sd_walker *walker = (sd_walker *)eval;
    const turn *self = context;
    sd_array_view place;
    sd_value value;
    SD_TRY(sd_eval_place(eval, self->setting->target->root, &place));
    SD_TRY(sd_eval_node(eval, self->setting->value->root, &value));
    sd_write write = {&walker->rules->layout.packings[place.variable->index],
                      self->setting->value->root, .when = when, .layer = self->layer,
                      .when_in_layer = when};
    return write_place(walker, write, place, value);
}

/* An outcome's layers are numbered apart from its action's. */
static sd_status write_effect(sd_walker *walker, const sd_effect *effect, bool is_outcome) {
    for (size_t i = 0; i < effect->settings.count; i++) {
        turn self = {&effect->settings.items[i], 2 * effect->settings.items[i].layer + is_outcome};
        const sd_loops *loops = &self.setting->loops;
        if (loops->first) SD_TRY(sd_eval_bindings(&walker->eval, loops, write_binding, &self));
        else SD_TRY(write_binding(&walker->eval, SD_TRUE, &self));
    }
    return SD_OK;
}

static sd_status check_domain(sd_eval *eval, sd_write *write) {
    const sd_variable *variable = write->packing->variable;
    if (eval->terms) {
        sd_value holds;
        SD_TRY(sd_layout_encode(eval, write->packing, write->value, &write->code, &holds));
        sd_value leaves = sd_calc(eval, SD_OP_AND, sd_not(eval, holds), sd_truth_of(write->when));
        return sd_eval_fail_when(eval, sd_condition_of(leaves));
    }
    if (sd_variable_holds(variable, write->value.integer)) return SD_OK;
    sd_status status =
        sd_eval_refuse(eval, write->node, "%s cannot be ",
                       sd_variable_cell_name(variable, (uint32_t)write->offset.integer).text);
    sd_explain_cell(eval->run->error, eval->scope, variable, write->value.integer);
    return status;
}

sd_status sd_walk_writes(sd_walker *walker, const sd_visit *outcome) {
    walker->writes.count = 0;
    sd_eval_forget_next(&walker->eval);
    SD_TRY(write_effect(walker, &outcome->rule->own, false));
    if (outcome->outcome) SD_TRY(write_effect(walker, outcome->outcome, true));
    for (size_t i = 0; i < walker->writes.count; i++) {
        SD_TRY(sd_tick(walker->eval.run, 1));
        SD_TRY(check_domain(&walker->eval, &walker->writes.items[i]));
    }
    return SD_OK;
}

void sd_walk_apply_writes(const sd_walker *walker, sd_word *next) {
    memcpy(next, walker->state, walker->rules->layout.words * sizeof *next);
    for (size_t i = 0; i < walker->writes.count; i++) {
        const sd_write *write = &walker->writes.items[i];
        sd_layout_pack_cell(write->packing, (uint32_t)write->offset.integer, write->value.integer,
                            next);
    }
}

sd_status sd_walk_overlay_writes(sd_walker *walker, const sd_variable *variable, sd_value offset,
                                 sd_value *value) {
    sd_eval *eval = &walker->eval;
    SD_TRY(sd_tick(eval->run, (int64_t)walker->writes.count));
    for (size_t i = 0; i < walker->writes.count; i++) {
        const sd_write *write = &walker->writes.items[i];
        if (write->packing->variable != variable) continue;
        sd_value hits = sd_calc(eval, SD_OP_AND, sd_calc(eval, SD_OP_EQ, offset, write->offset),
                                sd_truth_of(write->when));
        SD_TRY(sd_eval_select(eval, write->node, hits, write->value, *value, value));
    }
    if (variable->sort <= SD_SORT_INT) value->sort = (uint8_t)variable->sort;
    if (variable->sort == SD_SORT_BOOL) *value = sd_calc_with(eval, SD_OP_NE, *value, 0);
    return SD_OK;
}
