/* Making lists. */
#include "expr/eval/loops.h"

enum { MAX_LIST_LENGTH = 1 << 28 };

sd_status sd_eval_collect(sd_eval *eval, sd_collector *collector, sd_value item, sd_term when) {
    if (collector->count == collector->capacity) {
        if (collector->count == MAX_LIST_LENGTH) return sd_run_stop(eval->run, SD_STOP_MEMORY);
        sd_collector grown = *collector;
        grown.capacity = SD_MAX(4, 2 * collector->capacity);
        SD_TRY(SD_SCRATCH(eval, grown.items, grown.capacity));
        SD_TRY(SD_SCRATCH(eval, grown.present, grown.capacity));
        for (uint32_t i = 0; i < grown.count; i++) {
            SD_TRY(sd_tick(eval->run, 1));
            grown.items[i] = collector->items[i];
            grown.present[i] = collector->present[i];
        }
        *collector = grown;
    }
    collector->items[collector->count] = item;
    collector->present[collector->count++] = when;
    collector->has_conditions |= when != SD_TRUE;
    return sd_tick(eval->run, 1);
}

static sd_status list_value(sd_eval *eval, sd_list items, sd_value *list) {
    sd_list *kept;
    SD_TRY(SD_SCRATCH(eval, kept, 1));
    *kept = items;
    *list = (sd_value){SD_SORT_LIST, .list = kept};
    return SD_OK;
}

static sd_list list_of(const sd_collector *collector) {
    return (sd_list){collector->count, false, collector->items,
                     collector->has_conditions ? collector->present : NULL};
}

sd_status sd_eval_collected(sd_eval *eval, const sd_collector *collector, sd_value *list) {
    return list_value(eval, list_of(collector), list);
}

typedef struct gatherer {
    sd_consumer base;
    sd_collector collector;
} gatherer;

static sd_status take_item(sd_eval *eval, sd_consumer *base, sd_value item, sd_term when) {
    return sd_eval_collect(eval, &((gatherer *)base)->collector, item, when);
}

sd_status sd_eval_gather(sd_eval *eval, const sd_node *node, sd_value *list) {
    gatherer self = {{take_item, true}};
    SD_TRY(sd_eval_consume(eval, node, &self.base));
    return sd_eval_collected(eval, &self.collector, list);
}

sd_status sd_eval_items(sd_eval *eval, const sd_node *node, sd_value collection, sd_list *items) {
    if (collection.sort == SD_SORT_LIST) {
        *items = *collection.list;
        return SD_OK;
    }
    gatherer self = {{take_item, true}};
    SD_TRY(sd_eval_consume_value(eval, node, collection, &self.base));
    *items = list_of(&self.collector);
    return SD_OK;
}

sd_status sd_eval_fixed_items(sd_eval *eval, const sd_node *node, sd_value collection,
                              sd_list *items) {
    SD_TRY(sd_eval_items(eval, node, collection, items));
    return items->present ? sd_eval_unsupported(eval, node, "the length of this list") : SD_OK;
}

sd_status sd_eval_concatenate(sd_eval *eval, const sd_node *node, sd_value a, sd_value b,
                              sd_value *list) {
    gatherer self = {{take_item, true}};
    SD_TRY(sd_eval_consume_value(eval, node, a, &self.base));
    SD_TRY(sd_eval_consume_value(eval, node, b, &self.base));
    return sd_eval_collected(eval, &self.collector, list);
}

static sd_status as_known_integer(sd_eval *eval, const sd_node *node, const char *what,
                                  sd_value *value) {
    SD_TRY(sd_eval_as_integer(eval, node, value));
    return value->is_term ? sd_eval_unsupported(eval, node, what) : SD_OK;
}

sd_status sd_eval_repeat(sd_eval *eval, const sd_node *node, sd_value items, sd_value times,
                         sd_value *list) {
    gatherer self = {{take_item, true}};
    SD_TRY(as_known_integer(eval, node, "how often a list is repeated", &times));
    for (int64_t i = 0; i < times.integer && (i == 0 || self.collector.count > 0); i++)
        SD_TRY(sd_eval_consume_value(eval, node, items, &self.base));
    return sd_eval_collected(eval, &self.collector, list);
}

/* As in Python, a negative bound counts from the end, and a bound past an end is that end. */
static sd_status slice_bound(sd_eval *eval, const sd_node *node, uint32_t length, uint32_t *bound) {
    if (!node) return SD_OK;
    sd_value value;
    SD_TRY(sd_eval_node(eval, node, &value));
    SD_TRY(as_known_integer(eval, node, "the bound of a slice", &value));
    int64_t place = value.integer < 0 ? value.integer + length : value.integer;
    *bound = (uint32_t)SD_MAX(0, SD_MIN(place, (int64_t)length));
    return SD_OK;
}

sd_status sd_eval_slice(sd_eval *eval, const sd_node *node, sd_value *list) {
    sd_list items;
    SD_TRY(sd_eval_node(eval, node->children[0], list));
    if (sd_value_is_scalar(*list) || list->sort == SD_SORT_OBJECT)
        return sd_eval_refuse(eval, node, "%s cannot be sliced", sd_sort_name(list->sort));
    SD_TRY(sd_eval_fixed_items(eval, node, *list, &items));
    uint32_t start = 0, stop = items.count;
    SD_TRY(slice_bound(eval, node->children[1], items.count, &start));
    SD_TRY(slice_bound(eval, node->children[2], items.count, &stop));
    sd_list part =
        start < stop ? (sd_list){stop - start, false, items.items + start} : (sd_list){0};
    return list_value(eval, part, list);
}
