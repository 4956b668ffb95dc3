#include "expr/scope.h"

#include "expr/parse/lexer.h"

void sd_scope_init(sd_scope *scope, const sd_scope *parent) {
    *scope = (sd_scope){.parent = parent, .first_symbol = SD_FIRST_SYMBOL};
    if (!parent) return;
    scope->functions = parent->functions;
    scope->slot_count = parent->slot_count;
    scope->first_symbol = parent->first_symbol + (int64_t)parent->symbols.list.count;
    scope->declared_symbols = parent->declared_symbols;
}

const sd_name *sd_scope_find_global(const sd_scope *scope, const char *name, size_t length) {
    for (; scope; scope = scope->parent) {
        uint32_t id = sd_labels_find(&scope->index, (sd_label){name, (int64_t)length});
        if (id != SD_NO_ID) return &scope->names.items[id];
    }
    return NULL;
}

const sd_name *sd_scope_find(const sd_scope *scope, const char *name, size_t length) {
    for (size_t i = scope->locals.count; i-- > 0;) {
        const sd_name *local = &scope->locals.items[i];
        if (strncmp(local->text, name, length) == 0 && !local->text[length]) return local;
    }
    return sd_scope_find_global(scope, name, length);
}

sd_status sd_scope_add_name(sd_run *run, sd_scope *scope, sd_name name, const sd_path *at) {
    static const char *const meanings[] = {"a constant", "a variable", "a definition"};
    sd_label label = {name.text, (int64_t)strlen(name.text)};
    SD_TRY(sd_lexer_check_name(run, name.text, at));
    const sd_name *taken = sd_scope_find_global(scope, label.text, (size_t)label.number);
    if (taken)
        return sd_invalid(run, at, "the name %s is already %s", sd_label_show(label).text,
                          meanings[taken->meaning]);
    uint32_t id;
    SD_TRY(SD_RESERVE(run, scope->names, scope->names.count + 1));
    SD_TRY(sd_labels_add(run, &scope->index, label, &id));
    name.text = scope->index.list.items[id].text;
    return SD_PUSH(run, scope->names, name);
}

sd_status sd_scope_add_constant(sd_run *run, sd_scope *scope, const char *name, sd_value value,
                                const sd_path *at) {
    return sd_scope_add_name(run, scope, (sd_name){name, SD_MEANS_CONSTANT, .constant = value}, at);
}

sd_status sd_scope_add_variable(sd_run *run, sd_scope *scope, const char *name, const sd_path *at,
                                sd_variable **variable) {
    SD_TRY(SD_ALLOC(run, *variable, 1));
    sd_variable *added = *variable;
    SD_TRY(
        sd_scope_add_name(run, scope, (sd_name){name, SD_MEANS_VARIABLE, .variable = added}, at));
    added->name = scope->names.items[scope->names.count - 1].text;
    added->index = (uint32_t)scope->variables.count;
    SD_TRY(sd_copy_path(run, at, &added->at));
    return SD_PUSH(run, scope->variables, added);
}

sd_status sd_scope_place_variable(sd_run *run, sd_scope *scope, sd_variable *variable) {
    uint64_t cells = 1;
    for (uint32_t i = 0; i < variable->rank && cells <= SD_MAX_CELLS; i++)
        cells *= variable->shape[i];
    if (cells > SD_MAX_CELLS - scope->cell_count)
        return sd_invalid(run, variable->at, "the variables have more than %u cells together",
                          SD_MAX_CELLS);
    variable->first_cell = scope->cell_count;
    variable->cell_count = (uint32_t)cells;
    scope->cell_count += variable->cell_count;
    return SD_OK;
}

const sd_variable *sd_scope_find_variable(const sd_scope *scope, const char *name) {
    const sd_name *found = sd_scope_find_global(scope, name, strlen(name));
    return found && found->meaning == SD_MEANS_VARIABLE ? found->variable : NULL;
}

const sd_variable *sd_scope_variable_of(const sd_scope *scope, uint32_t cell) {
    if (cell >= scope->cell_count) return NULL;
    size_t low = 0, high = scope->variables.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (scope->variables.items[middle]->first_cell <= cell) low = middle;
        else high = middle;
    }
    return scope->variables.items[low];
}

int64_t sd_scope_find_symbol(const sd_scope *scope, sd_label text) {
    for (; scope; scope = scope->parent) {
        uint32_t id = sd_labels_find(&scope->symbols, text);
        if (id != SD_NO_ID) return scope->first_symbol + id;
    }
    return -1;
}

static sd_status spell(sd_run *run, sd_scope *scope, sd_label text, sd_list *letters) {
    size_t length = (size_t)text.number;
    sd_value *items;
    SD_TRY(SD_ALLOC(run, items, length));
    *letters = (sd_list){.is_constant = true, .items = items};
    for (size_t start = 0, end; start < length; start = end) {
        SD_TRY(sd_tick(run, 1));
        for (end = start + 1; end < length && sd_is_continuation(text.text[end]);) end++;
        int64_t letter;
        SD_TRY(sd_scope_add_symbol(run, scope,
                                   (sd_label){text.text + start, (int64_t)(end - start)}, &letter));
        items[letters->count++] = sd_value_symbol(letter);
    }
    return SD_OK;
}

sd_status sd_scope_add_symbol(sd_run *run, sd_scope *scope, sd_label text, int64_t *symbol) {
    *symbol = sd_scope_find_symbol(scope, text);
    if (*symbol >= 0) return SD_OK;
    uint32_t id;
    sd_list *letters;
    SD_TRY(SD_ALLOC(run, letters, 1));
    SD_TRY(SD_PUSH(run, scope->letters, letters));
    SD_TRY(sd_labels_add(run, &scope->symbols, text, &id));
    *symbol = scope->first_symbol + id;
    return spell(run, scope, text, letters);
}

static const sd_scope *owner_of(const sd_scope *scope, int64_t symbol) {
    while (symbol < scope->first_symbol) scope = scope->parent;
    return scope;
}

sd_label sd_scope_symbol_text(const sd_scope *scope, int64_t symbol) {
    scope = owner_of(scope, symbol);
    return scope->symbols.list.items[symbol - scope->first_symbol];
}

const sd_list *sd_scope_letters(const sd_scope *scope, int64_t symbol) {
    scope = owner_of(scope, symbol);
    return scope->letters.items[symbol - scope->first_symbol];
}
