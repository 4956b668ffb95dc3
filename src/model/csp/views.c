#include "model/csp/views.h"

#include "core/memory.h"

typedef struct folder {
    sd_run *run;
    const sd_csp_model *model;
    uint32_t *numbers;             /* by node: at first, whether it is needed */
    SD_VEC(sd_csp_node) rewritten; /* the needed nodes but for variables, the last first */
} folder;

static bool is_view(const sd_csp_model *model, uint32_t id) {
    const sd_csp_node *node = &model->nodes[id];
    return id >= model->variable_count && node->op == SD_CSP_LINEAR && node->count == 1 &&
           node->weights[0] == (int32_t)node->weights[0] && node->offset == (int32_t)node->offset;
}

static bool has_views(const sd_csp_model *model, const sd_csp_node *node) {
    for (uint32_t i = 0; node->op == SD_CSP_ALL_DIFFERENT && i < node->count; i++)
        if (is_view(model, node->operands[i])) return true;
    return false;
}

/* Gives a node operands of its own, which are then needed. */
static sd_status rewrite(folder *f, sd_csp_node node) {
    uint32_t *operands;
    sd_csp_view *views = NULL;
    SD_TRY(SD_ALLOC(f->run, operands, node.count));
    if (has_views(f->model, &node)) {
        SD_TRY(SD_ALLOC(f->run, views, node.count));
        node.views = views;
    }
    for (uint32_t i = 0; i < node.count; i++) {
        SD_TRY(sd_tick(f->run, 1));
        const sd_csp_node *operand = &f->model->nodes[node.operands[i]];
        bool folds = views && is_view(f->model, node.operands[i]);
        operands[i] = folds ? operand->operands[0] : node.operands[i];
        f->numbers[operands[i]] = true;
        if (folds) views[i] = (sd_csp_view){(int32_t)operand->weights[0], (int32_t)operand->offset};
        else if (views) views[i] = (sd_csp_view){1, 0};
    }
    node.operands = operands;
    return SD_PUSH(f->run, f->rewritten, node);
}

static sd_status renumber(folder *f, sd_csp_model *folded) {
    const sd_csp_model *model = f->model;
    sd_csp_node *nodes;
    sd_csp_constraint *constraints;
    SD_TRY(SD_ALLOC(f->run, nodes, model->variable_count + f->rewritten.count));
    SD_TRY(SD_ALLOC(f->run, constraints, model->constraint_count));
    *folded = *model;
    folded->nodes = nodes;
    folded->node_count = 0;
    for (uint32_t id = 0; id < model->node_count; id++) {
        bool is_variable = id < model->variable_count;
        if (!is_variable && !f->numbers[id]) continue;
        sd_csp_node *node = &nodes[f->numbers[id] = folded->node_count++];
        *node = is_variable ? model->nodes[id] : f->rewritten.items[--f->rewritten.count];
        SD_TRY(sd_tick(f->run, 1 + (int64_t)node->count));
        uint32_t *operands = (uint32_t *)node->operands;
        for (uint32_t i = 0; i < node->count; i++) operands[i] = f->numbers[operands[i]];
    }
    for (uint32_t i = 0; i < model->constraint_count; i++)
        constraints[i] = (sd_csp_constraint){f->numbers[model->constraints[i].node],
                                             model->constraints[i].origin};
    folded->constraints = constraints;
    if (model->cost != SD_NO_ID) folded->cost = f->numbers[model->cost];
    return SD_OK;
}

sd_status sd_csp_fold_views(sd_run *run, const sd_csp_model *model, const sd_csp_model **folded) {
    bool has_any = false;
    *folded = model;
    for (uint32_t id = model->node_count; id-- > model->variable_count && !has_any;) {
        SD_TRY(sd_tick(run, 1 + (int64_t)model->nodes[id].count));
        has_any = has_views(model, &model->nodes[id]);
    }
    if (!has_any) return SD_OK;
    folder f = {run, model};
    sd_csp_model *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    SD_TRY(SD_RESIZE(run, f.numbers, model->node_count));
    for (uint32_t i = 0; i < model->constraint_count; i++)
        f.numbers[model->constraints[i].node] = true;
    if (model->cost != SD_NO_ID) f.numbers[model->cost] = true;
    for (uint32_t id = model->node_count; id-- > model->variable_count;)
        if (f.numbers[id]) SD_TRY(rewrite(&f, model->nodes[id]));
    SD_TRY(renumber(&f, made));
    sd_block_free(f.numbers);
    SD_VEC_FREE(f.rewritten);
    *folded = made;
    return SD_OK;
}
