/* The upward pass of the dynamic program. */
#include "core/trace.h"
#include "csp/textbook/walk.h"

/* Copies nothing while at most one factor is more than 1. */
static sd_status include(program *p, const sd_count **ways, const sd_count *factor) {
    if (sd_count_is_one(*ways)) *ways = factor;
    else if (!sd_count_is_one(factor)) {
        if (*ways != &p->product) SD_TRY(sd_count_set(p->run, &p->product, *ways));
        *ways = &p->product;
        return sd_count_multiply(p->run, &p->product, factor);
    }
    return SD_OK;
}

/* Adds the ways of the bag's current assignment to `total`. */
static sd_status add_ways(program *p, const sd_csp_bag *bag, sd_count *total) {
    static const sd_count one = {1};
    const sd_count *ways = &one;
    for (const sd_csp_level *level = bag->levels + bag->shared; level < bag->levels + bag->count;
         level++) {
        uint32_t v = level->variable;
        SD_TRY(include(p, &ways, &p->layout.marginals[v].ways[p->network->variables[v].rank]));
        for (const sd_csp_bag *child = level->children; child; child = child->sibling)
            SD_TRY(include(p, &ways, &child->ways.items[entry_of(p, child)]));
    }
    return sd_count_add(p->run, total, ways);
}

static sd_status add_sparse_entry(program *p, sd_csp_bag *bag, size_t *entry) {
    uint32_t id;
    SD_TRY(sd_state_table_add(p->run, &bag->keys, key_of(p, bag), &id));
    *entry = id;
    if (id < bag->costs.count) return SD_OK;
    if (p->problem->counts) SD_TRY(SD_PUSH(p->run, bag->ways, (sd_count){0}));
    return SD_PUSH(p->run, bag->costs, SD_CSP_BROKEN);
}

/* Of the costs at some bits, which are often all of the lowest. */
SD_INLINE int64_t least_of(const int64_t *costs, uint64_t bits) {
    int64_t least = SD_CSP_BROKEN, other = least;
    for (; (bits & 15) == 15; bits >>= 4, costs += 4) {
        least = SD_MIN(least, SD_MIN(costs[0], costs[1]));
        other = SD_MIN(other, SD_MIN(costs[2], costs[3]));
    }
    SD_EACH_BIT(bit, bits) least = SD_MIN(least, costs[bit]);
    return SD_MIN(least, other);
}

SD_INLINE sd_status count_nodes(sd_run *run, uint32_t count) {
    run->nodes += SD_MIN(count - 1, run->node_limit - run->nodes);
    return sd_count_node(run);
}

/* Adds to `total` the ways with each untried rank of the bag's last level. */
SD_INLINE sd_status count_ways(program *p, const sd_csp_bag *bag, const sd_csp_level *last,
                               sd_count *total) {
    const sd_count *own = p->layout.marginals[last->variable].ways;
    bool is_alone = bag->count == bag->shared + 1 && !last->children;
    if (is_alone && !p->has_long_counts) {
        uint64_t sum = 0;
        SD_EACH_BIT(bit, last->untried) sum += own[64 * (last->next_word - 1) + bit].small;
        total->small += sum;
        return SD_OK;
    }
    SD_EACH_BIT(bit, last->untried) {
        uint32_t rank = p->network->variables[last->variable].rank =
            64 * (last->next_word - 1) + bit;
        SD_TRY(is_alone ? sd_count_add(p->run, total, &own[rank]) : add_ways(p, bag, total));
    }
    return SD_OK;
}

SD_INLINE sd_status forget_ways(program *p, sd_count *ways, size_t count) {
    for (size_t i = 0; ways && i < count; i++) {
        if (i % 4096 == 4095) SD_TRY(sd_tick(p->run, 4096));
        sd_count_clear(&ways[i]);
    }
    return SD_OK;
}

static sd_status clear_message(program *p, sd_csp_bag *bag) {
    SD_TRY(sd_tick(p->run, 1 + (int64_t)SD_MAX(bag->space, bag->costs.count) / 4));
    SD_TRY(forget_ways(p, bag->ways.items, bag->ways.count));
    if (!bag->space) sd_state_table_release(&bag->keys);
    if (!bag->costs.items && bag->space) {
        if (p->problem->counts) SD_TRY(SD_ALLOC(p->run, bag->ways.items, bag->space));
        SD_TRY(SD_ALLOC(p->run, bag->costs.items, bag->space + SD_CSP_COST_BLOCK));
    }
    bag->costs.count = bag->space;
    bag->ways.count = p->problem->counts ? bag->space : 0;
    for (size_t i = 0; i < bag->space; i++) {
        if (i % 4096 == 4095) SD_TRY(sd_tick(p->run, 1024));
        bag->costs.items[i] = SD_CSP_BROKEN;
    }
    return SD_OK;
}

static void trace_bag(const program *p, const sd_csp_bag *bag) {
    sd_writer *step = p->layout.ordering->is_forest ? NULL : sd_trace_begin(p->run, "bag");
    if (!step) return;
    const char *const keys[] = {"variables", "separator"};
    for (int k = 0; k < 2; k++) {
        sd_begin_array(sd_key(step, keys[k]));
        for (uint32_t i = 0; i < (k ? bag->shared : bag->count); i++)
            sd_csp_write_variable(step, p->network->model, bag->levels[i].variable);
        sd_end_array(step);
    }
    int64_t allowed = 0;
    for (size_t i = 0; i < bag->costs.count; i++) allowed += bag->costs.items[i] != SD_CSP_BROKEN;
    sd_write_int(sd_key(step, "allowed"), allowed);
    sd_trace_end(p->run);
}

/* Takes a message on one variable into its marginal: a revision of the arc from parent to child. */
static sd_status absorb(program *p, sd_csp_bag *bag) {
    uint32_t parent = bag->levels[0].variable, child = bag->levels[1].variable;
    sd_writer *step = p->run->trace ? sd_csp_trace_arc(p->network, parent, &child, 1) : NULL;
    const sd_csp_variable *variable = &p->network->variables[parent];
    const sd_csp_marginal *marginal = &p->layout.marginals[parent];
    for (uint32_t word = 0; word < variable->words; word++) {
        uint64_t before = variable->present[word];
        apply_entries(bag, 64 * word, sd_csp_word_size(variable, word), &variable->present[word],
                      marginal->costs ? marginal->costs + 64 * word : NULL);
        if (step)
            sd_csp_trace_removed(p->network, step, parent, word, before & ~variable->present[word]);
    }
    if (step) sd_csp_end_arc(p->network, step);
    for (uint32_t rank = 0; rank < bag->ways.count; rank++) {
        if (rank % 4096 == 4095) SD_TRY(sd_tick(p->run, 4096));
        SD_TRY(sd_count_multiply(p->run, &marginal->ways[rank], &bag->ways.items[rank]));
    }
    return bag->all_ranks || !p->has_long_counts ? SD_OK
                                                 : forget_ways(p, bag->ways.items, bag->ways.count);
}

/* Walks over all the bag's levels but the last, which is taken a word at a time. `size` is as for
 * open_word. */
SD_INLINE sd_status fill(program *p, sd_csp_bag *bag, uint32_t size, bool optimises, bool is_dense,
                         bool *is_solvable) {
    walk w = {bag->levels, bag->count - 1};
    sd_csp_level last = bag->levels[w.count];
    int64_t sums[64];
    bool counts = !optimises && p->problem->counts, wants_one = !optimises && !counts;
    for (*is_solvable = false;;) {
        bool found;
        SD_TRY(next_assignment(p, &w, &found));
        if (!found) return SD_OK;
        const uint32_t *entries = entries_so_far(&w);
        size_t entry = entries[SD_OWN_ENTRY];
        for (last.next_word = 0; 64 * last.next_word < size;) {
            SD_TRY(open_word(p, &last, size, entries, optimises ? sums : NULL));
            if (!last.untried) continue;
            int64_t cost = optimises ? cost_so_far(&w) + least_of(sums, last.untried) : 0;
            if (!is_dense) SD_TRY(add_sparse_entry(p, bag, &entry));
            SD_TRY(count_nodes(p->run, wants_one ? 1 : sd_csp_count_bits(last.untried)));
            bag->costs.items[entry] = SD_MIN(bag->costs.items[entry], cost);
            if (counts) SD_TRY(count_ways(p, bag, &last, &bag->ways.items[entry]));
            *is_solvable = true;
            if (!wants_one) continue;
            w.depth = bag->shared;
            break;
        }
    }
}

/* Dense messages over short domains are the most numerous, and have instances of their own. */
static sd_status fill_message(program *p, sd_csp_bag *bag, bool *is_solvable) {
    uint32_t size = p->network->variables[bag->levels[bag->count - 1].variable].size;
    if (bag->space && size <= SD_CSP_COST_BLOCK)
        return p->problem->optimises ? fill(p, bag, SD_CSP_COST_BLOCK, true, true, is_solvable)
                                     : fill(p, bag, SD_CSP_COST_BLOCK, false, true, is_solvable);
    return fill(p, bag, size, p->problem->optimises, bag->space, is_solvable);
}

/* Leaves the bag fresh, unless it has no solution. */
static sd_status send_message(program *p, sd_csp_bag *bag) {
    sd_csp_variable *first = &p->network->variables[bag->levels[0].variable];
    uint64_t *present = first->present;
    SD_TRY(clear_message(p, bag));
    p->answer->stats.propagations++;
    if (bag->all_ranks) first->present = bag->all_ranks;
    sd_status status = fill_message(p, bag, &bag->is_fresh);
    first->present = present;
    SD_TRY(status);
    for (const sd_csp_level *level = bag->levels + bag->shared;
         level < bag->levels + bag->count && p->has_long_counts; level++) {
        SD_TRY(forget_ways(p, p->layout.marginals[level->variable].ways,
                           p->network->variables[level->variable].size));
        for (sd_csp_bag *child = level->children; child; child = child->sibling)
            SD_TRY(forget_ways(p, child->ways.items, child->ways.count));
    }
    if (p->run->trace) trace_bag(p, bag);
    return SD_OK;
}

/* Node consistency, given the conditioned variables. */
static sd_status start_marginal(program *p, uint32_t v) {
    const sd_csp_variable *variable = &p->network->variables[v];
    const sd_csp_marginal *marginal = &p->layout.marginals[v];
    bool is_narrowed = false;
    SD_TRY(forget_ways(p, marginal->ways, variable->size));
    for (uint32_t word = 0; word < variable->words; word++) {
        uint32_t count = sd_csp_word_size(variable, word);
        uint64_t ranks = sd_csp_full_word(variable, word);
        int64_t *sums = marginal->costs ? marginal->costs + 64 * word : NULL;
        SD_TRY(sd_tick(p->run, count));
        for (uint32_t i = 0; sums && i < count; i++) sums[i] = 0;
        SD_TRY(apply_arcs(p, marginal->arcs, word, count, &ranks, sums));
        SD_EACH_BIT(bit, marginal->ways ? ranks : 0) marginal->ways[64 * word + bit].small = 1;
        variable->present[word] = ranks;
        is_narrowed |= ranks != sd_csp_full_word(variable, word);
    }
    sd_writer *step =
        is_narrowed && p->run->trace ? sd_csp_trace_arc(p->network, v, NULL, 0) : NULL;
    if (!step) return SD_OK;
    for (uint32_t word = 0; word < variable->words; word++)
        sd_csp_trace_removed(p->network, step, v, word,
                             sd_csp_full_word(variable, word) & ~variable->present[word]);
    sd_csp_end_arc(p->network, step);
    return SD_OK;
}

sd_status sd_csp_pass_up(program *p, uint32_t unchanged, outcome *total) {
    SD_TRY(sd_tick(p->run, p->layout.bag_count));
    for (sd_csp_bag *bag = p->layout.bags; bag < p->layout.bags + p->layout.bag_count; bag++) {
        bag->is_fresh &=
            bag->parent && !bag->all_ranks ? bag->parent->is_fresh : bag->reach <= unchanged;
        for (uint32_t i = bag->shared; i < bag->count && !bag->is_fresh; i++)
            SD_TRY(start_marginal(p, bag->levels[i].variable));
    }
    for (uint32_t i = p->layout.bag_count; i-- > 0;) {
        sd_csp_bag *bag = &p->layout.bags[i];
        if (!bag->is_fresh) SD_TRY(send_message(p, bag));
        if (bag->parent && !bag->parent->is_fresh) SD_TRY(absorb(p, bag));
        if (!bag->is_fresh) total->cost = SD_CSP_BROKEN;
        if (!bag->is_fresh) break;
        if (bag->shared > 0) continue;
        total->cost += bag->costs.items[0];
        if (p->problem->counts)
            SD_TRY(sd_count_multiply(p->run, &total->ways, &bag->ways.items[0]));
    }
    return SD_OK;
}
