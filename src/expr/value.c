#include "expr/value.h"

sd_status sd_list_make(sd_run *run, uint64_t count, sd_list **list, sd_value **items) {
    if (count > UINT32_MAX) return sd_run_stop(run, SD_STOP_MEMORY);
    SD_TRY(SD_ALLOC(run, *list, 1));
    SD_TRY(SD_ALLOC(run, *items, count));
    **list = (sd_list){(uint32_t)count, true, *items};
    return sd_tick(run, (int64_t)count);
}

static sd_status keep_list(sd_run *run, const sd_list **list) {
    sd_list *copy;
    sd_value *items;
    SD_TRY(sd_check_stack(run));
    SD_TRY(sd_list_make(run, (*list)->count, &copy, &items));
    for (uint32_t i = 0; i < copy->count; i++) {
        items[i] = (*list)->items[i];
        SD_TRY(sd_value_keep(run, &items[i]));
    }
    *list = copy;
    return SD_OK;
}

sd_status sd_value_keep(sd_run *run, sd_value *value) {
    if (value->sort == SD_SORT_LIST && !value->list->is_constant)
        return keep_list(run, &value->list);
    if (value->sort == SD_SORT_RANGE) {
        sd_span *copy;
        SD_TRY(SD_ALLOC(run, copy, 1));
        *copy = *value->span;
        value->span = copy;
    }
    return sd_tick(run, 1);
}

const char *sd_sort_name(sd_sort sort) {
    static const char *const names[] = {"a boolean", "an integer", "a real number",
                                        "a string",  "a number",   "a string or an integer",
                                        "a list",    "an object",  "a range",
                                        "an array",  "a list"};
    return names[sort];
}
