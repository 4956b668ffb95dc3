#include "csp/textbook/bags.h"

#include <string.h>

enum { MOST_DENSE = 1 << 16, MOST_DENSE_COUNTS = 1 << 14, MOST_ENTRIES = 1 << 30 };

typedef struct place {
    uint32_t position; /* in the ordering */
    uint32_t bag, level;
    uint32_t seen_in; /* the last bag found to hold it, plus 1 */
    uint32_t reach;   /* of its factors, as of a bag */
    const sd_csp_arcs *arcs;
} place;

typedef struct builder {
    sd_run *run;
    sd_csp_layout *layout;
    const sd_csp_ordering *ordering;
    place *places; /* by variable */
} builder;

static sd_status prepend(sd_run *run, const sd_csp_arcs **list, sd_csp_arc arc) {
    sd_csp_arcs *link;
    SD_TRY(SD_ALLOC(run, link, 1));
    *link = (sd_csp_arcs){arc, *list};
    *list = link;
    return SD_OK;
}

static uint32_t last_of(const builder *b, const uint32_t *variables, size_t count) {
    uint32_t last = variables[0];
    for (size_t i = 1; i < count; i++)
        if (b->places[variables[i]].position > b->places[last].position) last = variables[i];
    b->run->fuel -= (int64_t)count;
    return last;
}

static bool is_conditioned(const builder *b, uint32_t variable) {
    return b->places[variable].position < b->ordering->conditioned;
}

/* A factor belongs to the last of its variables. */
static sd_status deal_factors(builder *b) {
    const sd_csp_network *network = &b->layout->network;
    for (size_t f = 0; f < network->factors.count; f++) {
        sd_csp_factor *factor = &network->factors.items[f];
        if (factor->arity == 0) continue;
        uint32_t owner = last_of(b, factor->scope, factor->arity), open = 0;
        uint32_t *reach = &b->places[owner].reach;
        for (uint32_t i = 0; i < factor->arity; i++) {
            if (!is_conditioned(b, factor->scope[i])) open++;
            else *reach = SD_MAX(*reach, b->places[factor->scope[i]].position + 1);
        }
        uint32_t position = 0;
        while (factor->scope[position] != owner) position++;
        SD_TRY(sd_tick(b->run, 2));
        SD_TRY(prepend(b->run,
                       open == 1 ? &b->layout->marginals[owner].arcs : &b->places[owner].arcs,
                       sd_csp_arc_of(factor, position)));
    }
    return SD_OK;
}

/* A variable whose separator is all of a bag joins that bag; in a forest each has its own. */
static sd_status form_bags(builder *b) {
    sd_csp_layout *layout = b->layout;
    for (uint32_t i = b->ordering->conditioned; i < layout->network.model->variable_count; i++) {
        uint32_t v = b->ordering->order[i], id = layout->bag_count;
        const sd_csp_ids *separator = &b->ordering->separators[v];
        SD_TRY(sd_tick(b->run, 1));
        if (separator->count > 0 && !b->ordering->is_forest) {
            uint32_t parent = b->places[last_of(b, separator->items, separator->count)].bag;
            if (layout->bags[parent].count == separator->count) id = parent;
        }
        sd_csp_bag *bag = &layout->bags[id];
        if (id == layout->bag_count) {
            bag->count = bag->shared = (uint32_t)separator->count;
            layout->bag_count++;
        }
        bag->reach = SD_MAX(bag->reach, b->places[v].reach);
        b->places[v].bag = id;
        b->places[v].level = bag->count++;
    }
    return SD_OK;
}

/* With no constraint, every entry is sure to be filled. */
static void size_message(const builder *b, sd_csp_bag *bag) {
    double space = 1;
    for (uint32_t i = 0; i < bag->shared; i++)
        space *= b->layout->network.variables[bag->levels[i].variable].size;
    bag->keys.words = (bag->shared + 1) / 2;
    const sd_csp_problem *problem = b->layout->network.problem;
    bag->has_gaps = problem->model->constraint_count > 0;
    double most = !bag->has_gaps ? MOST_ENTRIES : problem->counts ? MOST_DENSE_COUNTS : MOST_DENSE;
    bag->space = bag->shared <= 1 || space <= most ? (size_t)space : 0;
}

/* Gives a separator's level the constraints of its variable that lie within the separator. */
static sd_status add_filters(builder *b, uint32_t id, sd_csp_level *level) {
    b->places[level->variable].seen_in = id + 1;
    for (const sd_csp_arcs *link = b->places[level->variable].arcs; link; link = link->next) {
        const sd_csp_factor *factor = link->arc.factor;
        bool is_within = factor->constrains;
        SD_TRY(sd_tick(b->run, factor->arity));
        for (uint32_t i = 0; i < factor->arity && is_within; i++)
            is_within = is_conditioned(b, factor->scope[i]) ||
                        b->places[factor->scope[i]].seen_in == id + 1;
        if (is_within) SD_TRY(prepend(b->run, &level->arcs, link->arc));
    }
    return SD_OK;
}

static sd_status open_bag(builder *b, uint32_t id, const sd_csp_ids *separator,
                          uint32_t *positions) {
    sd_csp_bag *bag = &b->layout->bags[id];
    SD_TRY(SD_ALLOC(b->run, bag->levels, bag->count));
    for (uint32_t i = 0; i < bag->shared; i++)
        positions[i] = b->places[separator->items[i]].position;
    sd_csp_sort_ids(positions, bag->shared);
    for (uint32_t i = 0; i < bag->shared; i++) {
        bag->levels[i] = (sd_csp_level){b->ordering->order[positions[i]], .only_filters = true};
        SD_TRY(add_filters(b, id, &bag->levels[i]));
    }
    if (bag->shared > 1) {
        const place *last = &b->places[bag->levels[bag->shared - 1].variable];
        sd_csp_level *parent = &b->layout->bags[last->bag].levels[last->level];
        bag->sibling = parent->children;
        parent->children = bag;
    }
    if (bag->shared == 1) bag->parent = &b->layout->bags[b->places[separator->items[0]].bag];
    size_message(b, bag);
    return SD_OK;
}

static sd_status allocate_marginal(builder *b, uint32_t v) {
    const sd_csp_network *network = &b->layout->network;
    sd_csp_marginal *marginal = &b->layout->marginals[v];
    uint32_t size = network->variables[v].size;
    if (network->problem->counts && !is_conditioned(b, v))
        return SD_ALLOC(b->run, marginal->ways, size);
    if (!network->problem->optimises) return SD_OK;
    SD_TRY(SD_ALLOC(b->run, marginal->costs, size + SD_CSP_COST_BLOCK));
    return SD_ALLOC(b->run, marginal->added, SD_MIN(size, 64) + SD_CSP_COST_BLOCK);
}

static sd_status fill_levels(builder *b) {
    sd_csp_layout *layout = b->layout;
    uint32_t *positions;
    SD_TRY(SD_ALLOC(b->run, positions, b->ordering->width));
    for (uint32_t i = 0; i < layout->network.model->variable_count; i++) {
        uint32_t v = b->ordering->order[i];
        const place *at = &b->places[v];
        sd_csp_level level = {v, .arcs = at->arcs};
        SD_TRY(sd_tick(b->run, 4));
        SD_TRY(allocate_marginal(b, v));
        if (i < b->ordering->conditioned) {
            layout->conditioned[i] = level;
            continue;
        }
        sd_csp_bag *bag = &layout->bags[at->bag];
        if (!bag->levels) SD_TRY(open_bag(b, at->bag, &b->ordering->separators[v], positions));
        bag->levels[at->level] = level;
    }
    return SD_OK;
}

/* A separator's levels come in the same order in the bag above. */
static void note_strides(const builder *b, sd_csp_bag *bag, const sd_csp_bag *of, int which) {
    size_t stride = 1;
    for (uint32_t i = of->shared, level = bag->count; i-- > 0 && of->space;) {
        uint32_t v = of->levels[i].variable;
        while (bag->levels[--level].variable != v) continue;
        bag->levels[level].strides[which] = (uint32_t)stride;
        stride *= b->layout->network.variables[v].size;
    }
}

static sd_status set_strides(const builder *b, sd_csp_bag *bag) {
    const sd_csp_bag *child = bag->levels[bag->count - 1].children;
    note_strides(b, bag, bag, SD_OWN_ENTRY);
    for (int i = SD_CHILD_ENTRIES; child && i < SD_TRACKED_ENTRIES; i++, child = child->sibling)
        note_strides(b, bag, child, i);
    return sd_tick(b->run, bag->count);
}

/* A trace shows the whole of each pass. */
static sd_status choose_lasting(const builder *b) {
    sd_csp_bag *first = b->layout->bags, *end = first + b->layout->bag_count;
    for (uint32_t i = b->layout->bag_count; i-- > 0;) {
        sd_csp_bag *bag = first + i;
        if (b->run->trace) bag->reach = b->ordering->conditioned;
        if (bag->parent) bag->parent->reach = SD_MAX(bag->parent->reach, bag->reach);
    }
    for (sd_csp_bag *bag = first; bag < end; bag++) {
        if (!bag->parent || bag->parent->reach <= SD_MAX(bag->reach, b->ordering->fixed)) continue;
        const sd_csp_variable *shared = &b->layout->network.variables[bag->levels[0].variable];
        SD_TRY(sd_tick(b->run, shared->words));
        SD_TRY(SD_ALLOC(b->run, bag->all_ranks, shared->words));
        memcpy(bag->all_ranks, shared->present, shared->words * sizeof *shared->present);
    }
    return SD_OK;
}

sd_status sd_csp_layout_init(sd_run *run, const sd_csp_problem *problem,
                             const sd_csp_ordering *ordering, sd_csp_layout *layout) {
    uint32_t count = problem->model->variable_count;
    builder b = {run, layout, ordering};
    *layout = (sd_csp_layout){.ordering = ordering};
    SD_TRY(sd_csp_network_init(run, problem, problem->optimises, &layout->network));
    SD_TRY(SD_ALLOC(run, layout->conditioned, ordering->conditioned));
    SD_TRY(SD_ALLOC(run, layout->marginals, count));
    SD_TRY(SD_ALLOC(run, layout->bags, count));
    SD_TRY(SD_ALLOC(run, b.places, count));
    for (uint32_t i = 0; i < count; i++) {
        SD_TRY(sd_tick(run, 1));
        b.places[ordering->order[i]].position = i;
    }
    SD_TRY(deal_factors(&b));
    SD_TRY(form_bags(&b));
    SD_TRY(fill_levels(&b));
    for (uint32_t i = 0; i < layout->bag_count; i++) SD_TRY(set_strides(&b, &layout->bags[i]));
    return choose_lasting(&b);
}
