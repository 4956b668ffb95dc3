#include "model/csp/spelling.h"

#include "core/suggest.h"

#include <string.h>

enum {
    SHORTEST_WORD = 4,
    MOST_STRANGERS = 256 /* rows that are looked into; more are plainly meant */
};

static bool is_on_offer(sd_run *run, const sd_scope *scope, int64_t symbol) {
    for (size_t i = 0; i < scope->variables.count; i++, run->fuel--)
        if (scope->variables.items[i]->values &&
            sd_variable_holds(scope->variables.items[i], symbol))
            return true;
    return false;
}

/* Short names, and names with digits, are often one edit apart by design: "XL" and "XXL", "v1" and
 * "v2". */
static bool is_word(const char *text) {
    return strlen(text) >= SHORTEST_WORD && !strpbrk(text, "0123456789");
}

static sd_status check_string(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                              int64_t symbol, uint32_t row) {
    sd_suggestion suggestion = {.typed = sd_scope_symbol_text(eval->scope, symbol).text};
    if (is_on_offer(eval->run, eval->scope, symbol)) return SD_OK;
    for (uint32_t i = 0; i < variable->value_count; i++) {
        if (variable->values[i] < SD_FIRST_SYMBOL) continue;
        const char *value = sd_scope_symbol_text(eval->scope, variable->values[i]).text;
        SD_TRY(sd_tick(eval->run, 8));
        if (is_word(value) && !strpbrk(suggestion.typed, "0123456789"))
            sd_suggest_offer(&suggestion, value);
    }
    if (!suggestion.best || suggestion.distance > 1) return SD_OK;
    return sd_eval_refuse(eval, node,
                          "row %u of this table has \"%.60s\" for %.60s, which no variable can be; "
                          "did you mean \"%.60s\"? If not, leave that row out",
                          row, suggestion.typed, variable->name, suggestion.best);
}

sd_status sd_csp_check_spelling(sd_eval *eval, const sd_node *node, const sd_variable *variable,
                                const sd_list *rows, uint32_t column) {
    for (uint32_t row = 0, strangers = 0; row < rows->count && strangers < MOST_STRANGERS; row++) {
        sd_list cells;
        SD_TRY(sd_tick(eval->run, 2));
        SD_TRY(sd_eval_items(eval, node, rows->items[row], &cells));
        sd_value cell = cells.items[column];
        if (cell.sort != SD_SORT_SYMBOL || sd_variable_holds(variable, cell.integer)) continue;
        strangers++;
        SD_TRY(check_string(eval, node, variable, cell.integer, row));
    }
    return SD_OK;
}
