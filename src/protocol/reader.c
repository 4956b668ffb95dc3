/* jansson's tree takes 12 to 77 times the memory of its text. So big arrays are cut out before the
 * parse, and those that are declared bulk are later parsed a batch at a time. */
#include "protocol/reader.h"

#include "protocol/check.h"
#include "protocol/packed.h"
#include "protocol/parse.h"

#include <string.h>

enum {
    BIG_ARRAY = 64 << 10,
    BATCH_BYTES = 2 << 10, /* so that a batch's values stay in the cache */
};

typedef struct sd_batch_memory {
    sd_arena arena;
    struct sd_batch_memory *next;
    size_t nested; /* 1 + the index of the deferred array that the batch stands in for, or 0 */
} sd_batch_memory;

typedef struct cut {
    sd_text key, array;
    bool in_model;
} cut;

typedef SD_VEC(cut) cuts;

static bool is_big_array(const char *begin, const char *end) {
    return *begin == '[' && end - begin >= BIG_ARRAY;
}

/* Without escapes, the text of packed rows is their value. */
static bool is_big_and_packed(sd_text value) {
    return value.length >= BIG_ARRAY && sd_text_starts(value, "\"" SD_PACKED_PREFIX) &&
           !memchr(value.bytes, '\\', value.length);
}

/* Finds the big arrays among the members of the object at `*at`, and of its `model`. */
static sd_status find_cuts(sd_run *run, const char **at, const char *end, bool in_model,
                           cuts *found) {
    sd_text key;
    for (const char *value; *at && (value = sd_skim_key(*at, end, &key));) {
        if (!in_model && *value == '{' && sd_text_is(key, "model")) {
            *at = value;
            SD_TRY(find_cuts(run, at, end, true, found));
            if (*at && (*at = sd_skim_space(*at, end)) < end) ++*at;
            continue;
        }
        *at = sd_skim_value(value, end);
        if (*at && (is_big_array(value, *at) || is_big_and_packed(sd_text_between(value, *at))) &&
            !memchr(key.bytes, '\\', key.length))
            SD_TRY(SD_PUSH(run, *found, (cut){key, sd_text_between(value, *at), in_model}));
        SD_TRY(sd_tick(run, *at ? 1 + (*at - value) / 64 : 1));
    }
    return SD_OK;
}

static sd_status parse_around(sd_reader *reader, const cuts *found, json_t **root) {
    sd_run *run = reader->run;
    sd_text *pieces = NULL;
    SD_TRY(SD_RESIZE(run, pieces, found->count + 1));
    const char *from = reader->text.bytes;
    for (size_t i = 0; i < found->count; i++) {
        sd_text array = found->items[i].array;
        pieces[i] = sd_text_between(from, array.bytes + 1);
        from = array.bytes + array.length - 1;
    }
    pieces[found->count] = sd_text_between(from, reader->text.bytes + reader->text.length);
    SD_TRY(sd_parse(run, &reader->arena, reader->text, pieces, found->count + 1, root));
    sd_block_free(pieces);

    for (size_t i = 0; i < found->count; i++) {
        const cut *one = &found->items[i];
        const json_t *object = one->in_model ? json_object_get(*root, "model") : *root;
        json_t *stand_in = json_object_getn(object, one->key.bytes, one->key.length);
        SD_TRY(SD_PUSH(run, reader->deferred, (sd_deferred){stand_in, one->array}));
    }
    return SD_OK;
}

sd_status sd_reader_open(sd_reader *reader, sd_run *run, sd_text text, const json_t **root) {
    text = sd_skim_mark(text);
    *reader = (sd_reader){.run = run, .text = text, .arena = {.budget = &run->budget}};
    if (text.length == 0) return sd_fail(run->error, SD_MALFORMED, NULL, "not JSON: it is empty");
    cuts found = {0};
    const char *at = text.bytes;
    if (text.length >= BIG_ARRAY) SD_TRY(find_cuts(run, &at, at + text.length, false, &found));
    json_t *parsed;
    SD_TRY(parse_around(reader, &found, &parsed));
    SD_VEC_FREE(found);
    *root = parsed;
    return SD_OK;
}

void sd_reader_release(sd_reader *reader) {
    for (sd_batch_memory *batch = reader->batches; batch; batch = batch->next)
        sd_arena_release(&batch->arena);
    reader->batches = NULL;
    SD_VEC_FREE(reader->deferred);
    sd_arena_release(&reader->arena);
}

static sd_deferred *find_deferred(const sd_reader *reader, const json_t *json) {
    if (reader->deferred.count == 0 || !json || json_array_size(json)) return NULL;
    for (size_t i = 0; i < reader->deferred.count; i++)
        if (reader->deferred.items[i].stand_in == json) return &reader->deferred.items[i];
    return NULL;
}

static bool is_packable(const sd_type *type) {
    return type->form == SD_FORM_EITHER && type->options[1] == &sd_packed_type;
}

/* Short packed rows were parsed as a string, and are deferred only now. */
static sd_status resolve_string(sd_reader *reader, const json_t *json, const sd_type *type,
                                sd_deferred *deferred) {
    if (deferred && !is_packable(type))
        return sd_parse_into(reader->run, &reader->arena, reader->text, deferred->text,
                             deferred->stand_in);
    if (deferred) deferred->type = sd_type_as_bulk(type);
    if (deferred || !is_packable(type)) return SD_OK;
    return SD_PUSH(reader->run, reader->deferred,
                   (sd_deferred){(json_t *)json, .type = sd_type_as_bulk(type)});
}

sd_status sd_reader_resolve(sd_reader *reader, const json_t *json, const sd_type *type,
                            bool *is_deferred) {
    sd_deferred *deferred = find_deferred(reader, json);
    *is_deferred = false;
    if (json_is_string(json)) return resolve_string(reader, json, type, deferred);
    if (!deferred) return SD_OK;
    deferred->type = sd_type_as_bulk(type);
    *is_deferred = deferred->type != NULL;
    if (*is_deferred) return SD_OK;
    json_t *stand_in = deferred->stand_in;
    deferred->stand_in = NULL;
    return sd_parse_into(reader->run, &reader->arena, reader->text, deferred->text, stand_in);
}

sd_rows sd_rows_of(sd_reader *reader, const json_t *array, const sd_path *at) {
    sd_rows rows = {.at = {.up = at, .index = SIZE_MAX}, .reader = reader, .batch = array};
    const sd_deferred *deferred = find_deferred(reader, array);
    if (deferred) {
        rows.type = deferred->type;
        rows.is_packed = json_is_string(array);
        rows.rest = deferred->text.bytes
                        ? (sd_text){deferred->text.bytes + 1, deferred->text.length - 2}
                        : (sd_text){json_string_value(array), json_string_length(array)};
    }
    return rows;
}

/* Takes some items off `rows->rest`. A big bulk item is taken alone, and also put in `*nested`. */
static sd_text take_items(sd_rows *rows, sd_text *nested) {
    const char *begin = rows->rest.bytes, *end = begin + rows->rest.length;
    const char *item = sd_skim_space(begin, end), *taken = begin;
    bool items_are_bulk = sd_type_as_bulk(rows->type->items);
    while (taken - begin < BATCH_BYTES && !nested->bytes) {
        const char *item_end = sd_skim_value(item, end);
        if (item_end && items_are_bulk && is_big_array(item, item_end)) {
            if (taken > begin) break;
            *nested = sd_text_between(item, item_end);
        }
        taken = item_end ? sd_skim_space(item_end, end) : end;
        if (taken == end || *taken != ',' || (item = sd_skim_space(taken + 1, end)) == end) {
            taken = item = end; /* the last item, or a fault for jansson to name */
            break;
        }
    }
    rows->rest = sd_text_between(item, end);
    return sd_text_between(begin, taken);
}

static void release_batch(sd_rows *rows) {
    sd_batch_memory *memory = rows->memory;
    if (memory->nested) rows->reader->deferred.items[memory->nested - 1].stand_in = NULL;
    memory->nested = 0;
    sd_arena_release(&memory->arena);
    rows->batch = NULL;
    rows->next_in_batch = 0;
}

static sd_status parse_batch(sd_rows *rows) {
    sd_reader *reader = rows->reader;
    sd_run *run = reader->run;
    if (!rows->memory) {
        rows->memory = sd_arena_alloc(&reader->arena, 1, sizeof *rows->memory);
        if (!rows->memory) return sd_run_stop(run, SD_STOP_MEMORY);
        *rows->memory = (sd_batch_memory){{.budget = &run->budget}, reader->batches};
        reader->batches = rows->memory;
    }
    release_batch(rows);

    sd_text nested = {0}, items = take_items(rows, &nested);
    sd_text pieces[] = {{"[", 1}, items, {items.bytes + items.length, 0}, {"]", 1}};
    if (nested.bytes) {
        pieces[1] = sd_text_between(items.bytes, nested.bytes + 1);
        pieces[2] = sd_text_between(nested.bytes + nested.length - 1, items.bytes + items.length);
    }
    json_t *batch;
    SD_TRY(sd_parse(run, &rows->memory->arena, reader->text, pieces, SD_COUNT(pieces), &batch));
    if (nested.bytes) {
        SD_TRY(SD_PUSH(run, reader->deferred, (sd_deferred){json_array_get(batch, 0), nested}));
        rows->memory->nested = reader->deferred.count;
    }
    for (size_t i = 0, count = json_array_size(batch); i < count; i++)
        SD_TRY(sd_check(reader, json_array_get(batch, i), rows->type->items,
                        SD_INDEX(rows->at.up, rows->at.index + 1 + i)));
    rows->batch = batch;
    return SD_OK;
}

bool sd_rows_next(sd_rows *rows) {
    if (rows->status == SD_OK) rows->status = sd_tick(rows->reader->run, 1);
    if (rows->status == SD_OK && rows->is_packed)
        return (rows->status = sd_packed_next(rows)) == SD_OK && rows->item;
    while (rows->status == SD_OK) {
        if ((rows->item = json_array_get(rows->batch, rows->next_in_batch))) {
            rows->next_in_batch++;
            rows->at.index++;
            return true;
        }
        if (rows->rest.length == 0) break;
        int64_t began = sd_clock_now();
        rows->status = parse_batch(rows);
        rows->reader->rows_time += sd_clock_now() - began;
    }
    if (rows->memory) release_batch(rows);
    return false;
}
