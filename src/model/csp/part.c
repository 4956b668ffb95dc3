#include "model/csp/part.h"

enum { SORTED_BY_INSERTION = 12 };

static const sd_csp_node *linear_cost(const sd_csp_model *model) {
    if (model->cost == SD_NO_ID || model->nodes[model->cost].op != SD_CSP_LINEAR) return NULL;
    return &model->nodes[model->cost];
}

uint32_t sd_csp_term_count(const sd_csp_model *model) {
    const sd_csp_node *sum = linear_cost(model);
    return sum ? sum->count : model->cost != SD_NO_ID;
}

sd_csp_term sd_csp_term_at(const sd_csp_model *model, uint32_t index) {
    const sd_csp_node *sum = linear_cost(model);
    return sum ? (sd_csp_term){sum->operands[index], sum->weights[index]}
               : (sd_csp_term){model->cost, 1};
}

int64_t sd_csp_cost_offset(const sd_csp_model *model) {
    const sd_csp_node *sum = linear_cost(model);
    return sum ? sum->offset : 0;
}

static void sort_by_insertion(uint32_t *ids, size_t count) {
    for (size_t i = 1; i < count; i++) {
        uint32_t id = ids[i];
        size_t place = i;
        for (; place > 0 && ids[place - 1] > id; place--) ids[place] = ids[place - 1];
        ids[place] = id;
    }
}

/* Splits at the middle of the values' range, so it goes at most 32 levels deep. */
void sd_csp_sort_ids(uint32_t *ids, size_t count) {
    if (count <= SORTED_BY_INSERTION) {
        sort_by_insertion(ids, count);
        return;
    }
    uint32_t least = UINT32_MAX, most = 0;
    for (size_t i = 0; i < count; i++) {
        least = SD_MIN(least, ids[i]);
        most = SD_MAX(most, ids[i]);
    }
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t id = ids[i];
        ids[i] = ids[below];
        ids[below] = id;
        below += id <= least + (most - least) / 2;
    }
    if (least == most) return;
    sd_csp_sort_ids(ids, below);
    sd_csp_sort_ids(ids + below, count - below);
}

sd_status sd_csp_walk_init(sd_run *run, const sd_csp_model *model, sd_csp_walk *walk) {
    *walk = (sd_csp_walk){.model = model};
    SD_TRY(SD_ALLOC(run, walk->found, model->node_count));
    return SD_ALLOC(run, walk->places, model->node_count);
}

static bool is_found(const sd_csp_walk *walk, uint32_t node) {
    return walk->places[node] < walk->count && walk->found[walk->places[node]] == node;
}

void sd_csp_walk_add(sd_csp_walk *walk, uint32_t root) {
    if (is_found(walk, root)) return;
    walk->places[root] = walk->count;
    walk->found[walk->count++] = root;
}

/* Where much of the model was found, a scan is quicker than a sort. */
static void sort_found(sd_csp_walk *walk) {
    uint32_t all = walk->model->node_count;
    if (walk->count <= 16 || walk->count < all / 64) {
        sd_csp_sort_ids(walk->found, walk->count);
        return;
    }
    for (uint32_t node = 0; node < all; node++)
        if (!is_found(walk, node)) walk->places[node] = SD_NO_ID;
    for (uint32_t node = 0, count = 0; node < all; node++)
        if (walk->places[node] != SD_NO_ID) walk->found[count++] = node;
}

sd_status sd_csp_walk_end(sd_run *run, sd_csp_walk *walk) {
    for (uint32_t i = 0; i < walk->count; i++) {
        const sd_csp_node *node = &walk->model->nodes[walk->found[i]];
        SD_TRY(sd_tick(run, 2 + (int64_t)node->count));
        for (uint32_t k = 0; k < node->count; k++) sd_csp_walk_add(walk, node->operands[k]);
    }
    sort_found(walk);
    walk->variable_count = 0;
    for (uint32_t i = 0; i < walk->count; i++) {
        walk->places[walk->found[i]] = i;
        walk->variable_count += walk->found[i] < walk->model->variable_count;
    }
    return SD_OK;
}

static sd_status copy_nodes(sd_run *run, const sd_csp_walk *walk, sd_csp_node *nodes) {
    size_t total = 0;
    uint32_t *operands;
    for (uint32_t i = 0; i < walk->count; i++) total += walk->model->nodes[walk->found[i]].count;
    SD_TRY(SD_ALLOC(run, operands, total));
    for (uint32_t i = 0; i < walk->count; i++) {
        nodes[i] = walk->model->nodes[walk->found[i]];
        SD_TRY(sd_tick(run, 1 + (int64_t)nodes[i].count));
        for (uint32_t k = 0; k < nodes[i].count; k++)
            operands[k] = walk->places[nodes[i].operands[k]];
        nodes[i].operands = operands;
        operands += nodes[i].count;
    }
    return SD_OK;
}

static sd_status sum_terms(sd_run *run, const sd_csp_walk *walk, const sd_csp_ids *terms,
                           sd_csp_node *sum) {
    uint32_t *operands;
    int64_t *weights;
    SD_TRY(SD_ALLOC(run, operands, terms->count));
    SD_TRY(SD_ALLOC(run, weights, terms->count));
    *sum = (sd_csp_node){.op = SD_CSP_LINEAR, .operands = operands, .weights = weights};
    for (; sum->count < terms->count; sum->count++) {
        sd_csp_term term = sd_csp_term_at(walk->model, terms->items[sum->count]);
        const sd_csp_node *node = &walk->model->nodes[term.node];
        operands[sum->count] = walk->places[term.node];
        weights[sum->count] = term.weight;
        sum->min.integer += term.weight * (term.weight > 0 ? node->min : node->max).integer;
        sum->max.integer += term.weight * (term.weight > 0 ? node->max : node->min).integer;
    }
    return SD_OK;
}

static sd_status copy_variables(sd_run *run, const sd_csp_walk *walk, sd_csp_model *part,
                                const uint32_t **variables) {
    const sd_csp_model *whole = walk->model;
    sd_csp_domain *domains;
    uint32_t *numbers, *originals;
    SD_TRY(SD_ALLOC(run, domains, walk->variable_count));
    SD_TRY(SD_ALLOC(run, numbers, walk->variable_count));
    SD_TRY(SD_ALLOC(run, originals, walk->variable_count));
    for (uint32_t i = 0; i < walk->variable_count; i++) {
        SD_TRY(sd_tick(run, 1));
        numbers[i] = walk->found[i];
        domains[i] = whole->domains[numbers[i]];
        originals[i] = whole->originals ? whole->originals[numbers[i]] : numbers[i];
    }
    part->variable_count = walk->variable_count;
    part->domains = domains;
    part->originals = originals;
    *variables = numbers;
    return SD_OK;
}

sd_status sd_csp_cut(sd_run *run, sd_csp_walk *walk, const sd_csp_selection *selection,
                     sd_csp_model *part, const uint32_t **variables) {
    const sd_csp_model *whole = walk->model;
    const sd_csp_ids *kept = &selection->constraints, *terms = &selection->terms;
    sd_csp_walk_begin(walk);
    for (size_t i = 0; i < selection->variables.count; i++)
        sd_csp_walk_add(walk, selection->variables.items[i]);
    for (size_t i = 0; i < kept->count; i++)
        sd_csp_walk_add(walk, whole->constraints[kept->items[i]].node);
    for (size_t i = 0; i < terms->count; i++)
        sd_csp_walk_add(walk, sd_csp_term_at(whole, terms->items[i]).node);
    SD_TRY(sd_csp_walk_end(run, walk));

    sd_csp_node *nodes;
    sd_csp_constraint *constraints;
    SD_TRY(SD_ALLOC(run, nodes, (size_t)walk->count + 1));
    SD_TRY(SD_ALLOC(run, constraints, kept->count));
    SD_TRY(copy_nodes(run, walk, nodes));
    for (size_t i = 0; i < kept->count; i++) {
        constraints[i] = whole->constraints[kept->items[i]];
        constraints[i].node = walk->places[constraints[i].node];
    }
    *part = *whole;
    part->nodes = nodes;
    part->node_count = walk->count;
    part->constraints = constraints;
    part->constraint_count = (uint32_t)kept->count;
    part->cost = SD_NO_ID;
    if (terms->count > 0 && !linear_cost(whole)) {
        part->cost = walk->places[whole->cost];
    } else if (terms->count > 0) {
        part->cost = part->node_count++;
        SD_TRY(sum_terms(run, walk, terms, &nodes[part->cost]));
    }
    return copy_variables(run, walk, part, variables);
}
