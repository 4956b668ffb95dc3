#include "csp/components.h"

typedef struct splitter {
    sd_run *run;
    const sd_csp_problem *problem;
    uint32_t term_count;
    uint32_t *leaders;
    uint32_t *homes; /* by node: a variable that it reads, or SD_NO_ID; later, its component */
} splitter;

static sd_status mark_needed(const splitter *s, bool *is_needed) {
    const sd_csp_model *model = s->problem->model;
    for (uint32_t i = 0; i < model->constraint_count; i++)
        is_needed[model->constraints[i].node] = true;
    for (uint32_t i = 0; i < s->term_count; i++) is_needed[sd_csp_term_at(model, i).node] = true;
    for (uint32_t id = model->node_count; id-- > model->variable_count;) {
        const sd_csp_node *node = &model->nodes[id];
        SD_TRY(sd_tick(s->run, 1 + (int64_t)node->count / 4));
        for (uint32_t i = 0; i < node->count && is_needed[id]; i++)
            is_needed[node->operands[i]] = true;
    }
    return SD_OK;
}

static sd_status link_variables(splitter *s) {
    const sd_csp_model *model = s->problem->model;
    bool *is_needed;
    SD_TRY(SD_ALLOC(s->run, is_needed, model->node_count));
    SD_TRY(mark_needed(s, is_needed));
    for (uint32_t v = 0; v < model->variable_count; v++) {
        SD_TRY(sd_tick(s->run, 1));
        s->homes[v] = sd_csp_is_fixed(s->problem, v) ? SD_NO_ID : v;
    }
    for (uint32_t id = model->variable_count; id < model->node_count; id++) {
        const sd_csp_node *node = &model->nodes[id];
        uint32_t home = SD_NO_ID;
        SD_TRY(sd_tick(s->run, 1));
        for (uint32_t i = 0; i < node->count && is_needed[id]; i++) {
            SD_TRY(sd_tick(s->run, 1));
            uint32_t other = s->homes[node->operands[i]];
            if (home == SD_NO_ID) home = other;
            else if (other != SD_NO_ID) sd_csp_unite(s->leaders, home, other);
        }
        s->homes[id] = home;
    }
    return SD_OK;
}

static sd_status number_components(splitter *s, uint32_t *count) {
    const sd_csp_model *model = s->problem->model;
    *count = 0;
    for (uint32_t id = 0; id < model->node_count; id++) {
        SD_TRY(sd_tick(s->run, 1));
        if (s->homes[id] == SD_NO_ID) continue;
        uint32_t leader = sd_csp_leader(s->leaders, s->homes[id]);
        s->homes[id] = leader == id ? (*count)++ : s->homes[leader];
    }
    return SD_OK;
}

/* Counts, if the list has no room yet. */
static sd_status note(const splitter *s, sd_csp_ids *list, uint32_t id) {
    if (list->items) list->items[list->count] = id;
    list->count++;
    return sd_tick(s->run, 2);
}

static sd_status deal(const splitter *s, sd_csp_selection *components) {
    const sd_csp_model *model = s->problem->model;
    for (uint32_t v = 0; v < model->variable_count; v++)
        if (s->homes[v] != SD_NO_ID) SD_TRY(note(s, &components[s->homes[v]].variables, v));
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        uint32_t home = s->homes[model->constraints[i].node];
        SD_TRY(note(s, &components[home == SD_NO_ID ? 0 : home].constraints, i));
    }
    for (uint32_t i = 0; i < s->term_count; i++) {
        uint32_t home = s->homes[sd_csp_term_at(model, i).node];
        SD_TRY(note(s, &components[home == SD_NO_ID ? 0 : home].terms, i));
    }
    return SD_OK;
}

static void give_room(sd_csp_ids *list, uint32_t **room) {
    list->items = *room;
    *room += list->count;
    list->count = 0;
}

sd_status sd_csp_split(sd_run *run, const sd_csp_problem *problem, sd_csp_selection **components,
                       uint32_t *count) {
    const sd_csp_model *model = problem->model;
    splitter s = {run, problem, problem->optimises ? sd_csp_term_count(model) : 0};
    uint32_t *room;
    SD_TRY(sd_csp_leaders_init(run, model->variable_count, &s.leaders));
    SD_TRY(SD_ALLOC(run, s.homes, model->node_count));
    SD_TRY(link_variables(&s));
    SD_TRY(number_components(&s, count));
    if (*count == 0) return SD_OK;
    SD_TRY(SD_ALLOC(run, *components, *count));
    SD_TRY(SD_ALLOC(run, room,
                    (size_t)model->variable_count + model->constraint_count + s.term_count));
    SD_TRY(deal(&s, *components));
    for (uint32_t i = 0; i < *count; i++) {
        SD_TRY(sd_tick(run, 2));
        give_room(&(*components)[i].variables, &room);
        give_room(&(*components)[i].constraints, &room);
        give_room(&(*components)[i].terms, &room);
    }
    return deal(&s, *components);
}

sd_status sd_csp_subproblem_init(sd_run *run, const sd_csp_problem *whole, sd_csp_walk *walk,
                                 const sd_csp_selection *selection, sd_csp_subproblem *sub) {
    SD_TRY(sd_csp_cut(run, walk, selection, &sub->model, &sub->variables));
    uint32_t count = sub->model.variable_count;
    sd_csp_domain *domains;
    sd_csp_value *hint = NULL;
    bool *is_hinted = NULL;
    SD_TRY(SD_ALLOC(run, domains, count));
    for (uint32_t v = 0; v < count; v++) {
        SD_TRY(sd_tick(run, 1));
        domains[v] = whole->domains[sub->variables[v]];
    }
    if (whole->hint) {
        SD_TRY(SD_ALLOC(run, hint, count));
        SD_TRY(SD_ALLOC(run, is_hinted, count));
        for (uint32_t v = 0; v < count; v++) {
            hint[v] = whole->hint[sub->variables[v]];
            is_hinted[v] = whole->is_hinted[sub->variables[v]];
        }
    }
    sub->problem =
        (sd_csp_problem){&sub->model, domains, hint, is_hinted, 1, .params = whole->params};
    return SD_OK;
}
