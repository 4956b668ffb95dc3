/* Finds bin packing in sums of comparisons. A row `sum(size[i] * (bin[i] == b)) <= room` limits
 * the value b. The first such row of each value make up one packing, the second ones another, and
 * so on; an item's size is the least that it has in any bin that it may go to. */
#include "csp/engine/compile/compiler.h"
#include "csp/engine/kernel/sort.h"

enum { MOST_PACKINGS = 4, MOST_CELLS = 1 << 18, LARGEST_SIZE = 1 << 30 };

/* The flag's value, if it is a positive flag of a domain. */
static bool value_behind(const sd_kernel *kernel, sd_flag flag, int64_t *value) {
    const sd_side_lists *lists = &kernel->lists[flag];
    if (lists->rank == SD_NO_ID || (flag & 1)) return false;
    *value = value_of(lists->domain, lists->rank);
    return true;
}

static bool limits_value(const sd_kernel *kernel, const sd_row *row, int64_t *value) {
    bool sizes_differ = false;
    if (row->guard != SD_FLAG_TRUE || row->limit > LARGEST_SIZE ||
        !value_behind(kernel, row->terms[0].side, value))
        return false;
    for (uint32_t i = 0; i < row->count; i++) {
        int64_t own;
        if (!value_behind(kernel, row->terms[i].side, &own) || own != *value ||
            row->terms[i].weight > LARGEST_SIZE)
            return false;
        sizes_differ |= row->terms[i].weight != row->terms[0].weight;
    }
    return sizes_differ;
}

/* `bins` has each value with its row. `weights` is by variable of the kernel, and all zero. */
static void post_packing(sd_kernel *kernel, const sd_keyed *bins, uint32_t count,
                         int64_t *weights) {
    sd_item *items;
    int64_t *capacities;
    uint32_t item_count = 0;
    size_t domains = kernel->domains.count;
    if (count < 2 || domains * count > MOST_CELLS || !SD_NEW(kernel, items, domains) ||
        !SD_NEW(kernel, capacities, count))
        return;
    for (uint32_t bin = 0; bin < count; bin++) {
        const sd_row *row = &kernel->rows.items[bins[bin].id];
        capacities[bin] = (int64_t)row->limit;
        for (uint32_t i = 0; i < row->count; i++)
            weights[row->terms[i].side / 2] = row->terms[i].weight;
    }
    for (size_t i = 0; i < domains; i++) {
        sd_item item = {kernel->domains.items[i], LARGEST_SIZE};
        for (uint32_t rank = 0; rank < item.domain->count; rank++) {
            sd_flag flag = flag_of(item.domain, rank);
            if (!is_false(kernel, raised(flag))) item.size = SD_MIN(item.size, weights[flag / 2]);
            weights[flag / 2] = 0;
        }
        if (item.size == 0 || !SD_NEW(kernel, item.flags, count)) continue;
        for (uint32_t bin = 0; bin < count; bin++)
            item.flags[bin] = choice_flag((sd_choice){item.domain}, bins[bin].key);
        items[item_count++] = item;
    }
    if (item_count > count) sd_post_packing(kernel, items, item_count, capacities, count);
}

void sd_presolve_bins(sd_compiler *compiler) {
    sd_kernel *kernel = compiler->kernel;
    sd_keyed *rows, *bins;
    int64_t *weights, value;
    uint32_t count = 0;
    if (!SD_NEW(kernel, rows, kernel->rows.count)) return;
    for (uint32_t id = 0; id < kernel->rows.count; id++)
        if (limits_value(kernel, &kernel->rows.items[id], &value))
            rows[count++] = (sd_keyed){value, id};
    if (count < 2 || !SD_NEW(kernel, bins, count) ||
        !SD_NEW(kernel, weights, kernel->side_count / 2))
        return;
    sd_sort_keyed(rows, count);
    for (uint32_t packing = 0; packing < MOST_PACKINGS && may_go_on(compiler); packing++) {
        uint32_t bin_count = 0;
        for (uint32_t i = 0, first = 0; i < count; i++) {
            if (rows[i].key != rows[first].key) first = i;
            if (i - first == packing) bins[bin_count++] = rows[i];
        }
        post_packing(kernel, bins, bin_count, weights);
    }
}
