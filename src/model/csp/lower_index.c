/* Lookups, elements and membership (lower.h). The evaluator reads `t[i][j]` at the flat place
 * `i * n + j`; here that sum is taken apart again, so that solvers see i and j. */
#include "model/csp/lower.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_AXES = 4, PADDING = 16 };

/* Index k along an axis adds `weight * (base + k)` to the flat place, or if the axis is itself
 * looked up, `weight * through[k]`. */
typedef struct axis {
    int64_t weight, base, extent;
    int64_t low; /* the least that its node can be: any index below repeats that one */
    const sd_csp_value *through;
} axis;

/* All that a table is made from, with no padding bytes: it serves as a key. */
typedef struct view {
    int64_t first, count, is_real, offset, axis_count;
    axis axes[MOST_AXES];
} view;

static axis axis_of(const sd_csp_node *node, int64_t weight) {
    int64_t min = node->min.integer, max = node->max.integer;
    int64_t base = min >= 0 && min <= max - min ? 0 : min;
    return (axis){weight, base, max - base + 1, min};
}

static double size_of(const view *v) {
    double size = 1;
    for (int64_t i = 0; i < v->axis_count; i++) size *= (double)v->axes[i].extent;
    return size;
}

/* The heaviest comes first. */
static void add_axis(view *v, uint32_t *nodes, axis added, uint32_t node) {
    int64_t place = v->axis_count++;
    for (; place > 0 && llabs(v->axes[place - 1].weight) < llabs(added.weight); place--) {
        v->axes[place] = v->axes[place - 1];
        nodes[place] = nodes[place - 1];
    }
    v->axes[place] = added;
    nodes[place] = node;
}

/* Sets `nodes` to what runs along each axis. */
static view view_of(sd_csp_lowering *l, const sd_term_node *term, uint32_t most_axes,
                    uint32_t *nodes) {
    sd_csp_builder *builder = &l->builder;
    uint32_t index = sd_csp_node_of(l, term->a);
    const sd_csp_node *sum = sd_csp_node_at(builder, index);
    view whole = {term->b, term->c, term->is_real}, v = whole;
    if (sum->op == SD_CSP_LINEAR && sum->count <= most_axes) {
        v.offset = sum->offset;
        for (uint32_t i = 0; i < sum->count; i++)
            add_axis(&v, nodes, axis_of(sd_csp_node_at(builder, sum->operands[i]), sum->weights[i]),
                     sum->operands[i]);
    } else {
        add_axis(&v, nodes, axis_of(sum, 1), index);
    }
    if (size_of(&v) <= 2.0 * term->c + PADDING) return v;
    index = sd_csp_make_clamp(builder, index, 0, term->c - 1);
    add_axis(&whole, nodes, axis_of(sd_csp_node_at(builder, index), 1), index);
    return whole;
}

/* Where the cell of this rank comes from. Any place will do for one that is out of range. */
static size_t place_of(const view *v, int64_t rank) {
    __int128 place = v->offset;
    for (int64_t i = v->axis_count; i-- > 0; rank /= v->axes[i].extent) {
        const axis *along = &v->axes[i];
        int64_t k = i > 0 ? rank % along->extent : rank;
        place += (__int128)along->weight *
                 (along->through ? along->through[k].integer : SD_MAX(along->base + k, along->low));
    }
    return (size_t)(v->first + SD_MAX(0, SD_MIN(place, v->count - 1)));
}

static sd_status make_table(sd_csp_lowering *l, const view *v) {
    sd_run *run = l->builder.run;
    size_t size = (size_t)size_of(v);
    sd_csp_table *table;
    sd_csp_value *cells;
    uint32_t *extents;
    SD_TRY(SD_ALLOC(run, table, 1));
    SD_TRY(SD_ALLOC(run, cells, size));
    SD_TRY(SD_ALLOC(run, extents, (size_t)v->axis_count));
    for (int64_t i = 0; i < v->axis_count; i++) extents[i] = (uint32_t)v->axes[i].extent;
    for (size_t i = 0; i < size; i++) {
        SD_TRY(sd_tick(l->builder.scratch, 1));
        cells[i].integer = l->terms->numbers.items[place_of(v, (int64_t)i)];
    }
    *table = (sd_csp_table){(uint32_t)v->axis_count, extents, cells};
    return SD_PUSH(l->builder.scratch, l->lookups,
                   (sd_csp_lookup){table, sd_csp_bounds_of_cells(cells, size, v->is_real)});
}

uint32_t sd_csp_lower_lookup(sd_csp_lowering *l, const sd_term_node *term) {
    sd_csp_builder *builder = &l->builder;
    uint32_t indices[MOST_AXES], id;
    view v = view_of(l, term, MOST_AXES, indices);
    const sd_csp_node *inner = sd_csp_node_at(builder, indices[0]);
    if (v.axis_count == 1 && inner->op == SD_CSP_LOOKUP && inner->count == 1) {
        v.axes[0] = (axis){v.axes[0].weight, 0, inner->table->extents[0], 0, inner->table->cells};
        indices[0] = inner->operands[0];
    }
    sd_label key = {(const char *)&v, sizeof v};
    if (!sd_csp_builder_ok(builder, sd_labels_add(builder->scratch, &l->lookup_keys, key, &id)) ||
        (id == l->lookups.count && !sd_csp_builder_ok(builder, make_table(l, &v))))
        return builder->zero;
    for (int64_t i = 0; i < v.axis_count; i++)
        indices[i] = sd_csp_make_affine(builder, indices[i], 1, -v.axes[i].base);
    const sd_csp_lookup *lookup = &l->lookups.items[id];
    return sd_csp_make_lookup(builder, lookup->table, term->is_real, lookup->bounds, indices);
}

uint32_t sd_csp_lower_element(sd_csp_lowering *l, const sd_term_node *term) {
    sd_csp_builder *builder = &l->builder;
    uint32_t index;
    view v = view_of(l, term, 1, &index);
    uint32_t count = (uint32_t)v.axes[0].extent;
    if (!sd_csp_builder_ok(builder, SD_RESERVE(builder->scratch, l->operands, (size_t)count + 1)))
        return builder->zero;
    uint32_t *operands = l->operands.items;
    operands[0] = sd_csp_make_affine(builder, index, 1, -v.axes[0].base);
    for (uint32_t k = 0; k < count; k++) {
        size_t place = place_of(&v, k);
        operands[1 + k] = term->op == SD_OP_CELL_AT
                              ? (uint32_t)place
                              : sd_csp_node_of(l, l->terms->lists.items[place]);
    }
    if (count == 1) return operands[1];
    return sd_csp_make(builder,
                       (sd_csp_node){SD_CSP_ELEMENT, term->is_real, .count = count + 1, operands});
}

/* The one set of the current `members`. */
static sd_status find_set(sd_csp_lowering *l, const sd_csp_domain **found) {
    size_t count = l->members.count, bytes = count * sizeof(int64_t);
    uint32_t id;
    SD_TRY(sd_labels_add(l->builder.scratch, &l->set_keys,
                         (sd_label){(const char *)l->members.items, (int64_t)bytes}, &id));
    if (id == l->sets.count) {
        sd_csp_domain *set;
        int64_t *values;
        SD_TRY(SD_ALLOC(l->builder.run, set, 1));
        *set = sd_csp_range(l->members.items[0], l->members.items[count - 1]);
        if (set->size > count) {
            SD_TRY(SD_ALLOC(l->builder.run, values, count));
            set->values = memcpy(values, l->members.items, bytes);
            set->size = count;
        }
        SD_TRY(SD_PUSH(l->builder.scratch, l->sets, set));
    }
    *found = l->sets.items[id];
    return SD_OK;
}

static sd_status make_test(sd_csp_lowering *l, uint32_t subject, uint32_t *test) {
    sd_csp_builder *builder = &l->builder;
    sd_csp_node node = {SD_CSP_MEMBER, .count = 1, &subject};
    if (l->members.count == 1) {
        uint32_t value = sd_csp_make_int(builder, l->members.items[0]);
        *test = sd_csp_make_binary(builder, SD_CSP_EQUAL, subject, value);
        return SD_OK;
    }
    SD_TRY(find_set(l, &node.set));
    *test = sd_csp_make(builder, node);
    return SD_OK;
}

sd_status sd_csp_merge_tests(sd_csp_lowering *l) {
    const sd_csp_builder *builder = &l->builder;
    size_t kept = 0;
    l->tests.count = 0;
    for (size_t i = 0; i < l->operands.count; i++) {
        const sd_csp_node *node = sd_csp_node_at(builder, l->operands.items[i]);
        if (node->op == SD_CSP_EQUAL && !node->compares_reals &&
            sd_csp_is_constant(builder, node->operands[1])) {
            int64_t value = sd_csp_node_at(builder, node->operands[1])->min.integer;
            SD_TRY(SD_PUSH(builder->scratch, l->tests, (sd_csp_pair){node->operands[0], value}));
        } else {
            l->operands.items[kept++] = l->operands.items[i];
        }
    }
    const sd_csp_pair *tests = l->tests.items;
    SD_TRY(sd_csp_sort_pairs(builder->scratch, l->tests.items, l->tests.count));
    for (size_t i = 0; i < l->tests.count;) {
        uint32_t subject = (uint32_t)tests[i].key;
        for (l->members.count = 0; i < l->tests.count && tests[i].key == subject; i++)
            if (l->members.count == 0 || tests[i].value != tests[i - 1].value)
                SD_TRY(SD_PUSH(builder->scratch, l->members, tests[i].value));
        SD_TRY(make_test(l, subject, &l->operands.items[kept++]));
    }
    l->operands.count = kept;
    return SD_OK;
}
