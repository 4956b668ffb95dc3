/* Compiles a model that has been read, and works out what its worlds declare. */
#include "model/rules/world.h"

enum { MAX_DENSE_BITS = 40 };

/* The cost of every action, if they are all one number; or else 0. */
static double common_cost(const sd_rules *rules) {
    double common = 0;
    for (size_t i = 0; i < rules->rules.count; i++) {
        const sd_expr *cost = rules->rules.items[i].cost;
        if (cost && (cost->root->kind != SD_NODE_LITERAL || cost->root->value.sort > SD_SORT_REAL))
            return 0;
        double own = cost ? sd_number_of(cost->root->value) : 1;
        if (own <= 0 || (i > 0 && own != common)) return 0;
        common = own;
    }
    return common;
}

static sd_status compile_number(sd_run *run, sd_rules *rules, sd_compiled *compiled) {
    if (!compiled->expr) return SD_OK;
    return sd_compiled_make(run, compiled->expr, sd_eval_number, sd_walk_read_packed,
                            &rules->layout, compiled);
}

static sd_status compile_game(sd_run *run, sd_rules *rules) {
    sd_world *world = &rules->world;
    SD_TRY(compile_number(run, rules, &rules->player));
    world->utilities = (uint32_t)rules->utilities.count;
    world->has_utility_range = world->utilities > 0;
    for (uint32_t i = 0; i < world->utilities; i++) {
        sd_compiled *utility = &rules->utilities.items[i];
        SD_TRY(compile_number(run, rules, utility));
        world->has_utility_range &= utility->has_range;
        world->utility_low = i == 0 ? utility->low : fmin(world->utility_low, utility->low);
        world->utility_high = i == 0 ? utility->high : fmax(world->utility_high, utility->high);
    }
    return SD_OK;
}

sd_status sd_rules_compile(sd_run *run, sd_rules *rules) {
    const sd_layout *layout = &rules->layout;
    SD_TRY(sd_layout_make(run, &rules->scope, &rules->layout));
    SD_TRY(SD_ALLOC(run, rules->start, layout->words));
    sd_layout_pack(layout, rules->start_cells, rules->start);
    rules->world = (sd_world){&rules->ops, .words = layout->words, .step_cost = common_cost(rules)};
    if (layout->words == 1 && layout->used[0] >> MAX_DENSE_BITS == 0)
        rules->world.dense_states = layout->used[0] + 1;
    for (size_t i = 0; i < rules->rules.count; i++) {
        rules->world.has_chance |= rules->rules.items[i].outcomes.count > 0;
        rules->has_weights |= rules->rules.items[i].weight != NULL;
    }
    SD_TRY(sd_rules_code_make(run, rules, true, &rules->code));
    if (!rules->code) SD_TRY(sd_rules_code_make(run, rules, false, &rules->code));
    SD_TRY(compile_game(run, rules));
    sd_rules_choose_ops(rules);
    return SD_OK;
}

void sd_rules_describe(const sd_rules *rules, sd_writer *out) {
    int64_t bits = 0;
    for (uint32_t i = 0; i < rules->layout.words; i++)
        bits += __builtin_popcountll(rules->layout.used[i]);
    sd_write_int(sd_key(out, "state_bits"), bits);
    sd_write_bool(sd_key(out, "compiled"), rules->code != NULL);
}
