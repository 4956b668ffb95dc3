#include "model/csp/bulk.h"

#include "expr/tree.h"
#include "model/csp/evaluate.h"
#include "model/csp/lanes.h"

#include <string.h>

static uint32_t make_item(sd_csp_builder *builder, const sd_csp_lanes *lanes, uint32_t lane) {
    if (lanes->term_count == 1)
        return sd_csp_make_view(builder, (uint32_t)lanes->terms[0].cells[lane],
                                lanes->terms[0].weights[lane], lanes->offsets[lane]);
    sd_csp_sum sum = sd_csp_sum_begin(builder);
    sd_csp_sum_add_constant(builder, &sum, lanes->offsets[lane]);
    for (uint32_t term = 0; term < lanes->term_count; term++)
        sd_csp_sum_add(builder, &sum, (uint32_t)lanes->terms[term].cells[lane],
                       lanes->terms[term].weights[lane]);
    return sd_csp_sum_end(builder, &sum);
}

sd_status sd_csp_ground_in_bulk(sd_eval *eval, const sd_expr *requirement, sd_csp_builder *builder,
                                uint32_t *node) {
    sd_csp_long_list list;
    sd_csp_lanes lanes;
    uint32_t *operands = NULL, count = 0;
    *node = SD_NO_ID;
    SD_TRY(sd_csp_open_long_list(eval, requirement, &list));
    if (list.count == 0) return SD_OK;
    SD_TRY(SD_RESIZE(eval->run, operands, list.count));
    builder->at = requirement->at;
    while (count < list.count && sd_csp_read_lanes(&list, count, &lanes))
        for (uint32_t lane = 0; lane < lanes.count; lane++)
            operands[count++] = make_item(builder, &lanes, lane);
    uint8_t op = (uint8_t)requirement->root->function->tag;
    if (count == list.count)
        *node = sd_csp_make(builder, (sd_csp_node){op, .count = count, operands});
    sd_block_free(operands);
    return builder->status;
}

sd_status sd_csp_confirm_in_bulk(sd_eval *eval, const sd_expr *requirement, bool *holds) {
    sd_csp_long_list list;
    sd_csp_lanes lanes;
    int64_t *values = NULL;
    uint32_t count = 0;
    SD_TRY(sd_csp_open_long_list(eval, requirement, &list));
    if (list.count == 0) return SD_OK;
    SD_TRY(SD_RESIZE(eval->run, values, 2 * (size_t)list.count));
    for (; count < list.count && sd_csp_read_lanes(&list, count, &lanes); count += lanes.count)
        memcpy(values + count, lanes.offsets, lanes.count * sizeof *values);
    if (count == list.count)
        SD_TRY(sd_csp_test_list(eval->run, (sd_csp_op)requirement->root->function->tag, values,
                                count, holds));
    sd_block_free(values);
    return SD_OK;
}
