#include "core/memory.h"

#include <string.h>

static sd_status store(sd_run *run, void *slot, void *memory) {
    if (!memory) return sd_run_stop(run, SD_STOP_MEMORY);
    memcpy(slot, &memory, sizeof memory);
    return SD_OK;
}

sd_status sd_alloc(sd_run *run, void *slot, size_t count, size_t size) {
    return store(run, slot, sd_arena_alloc(&run->arena, count, size));
}

sd_status sd_resize(sd_run *run, void *slot, size_t count, size_t size) {
    void *block;
    memcpy(&block, slot, sizeof block);
    return store(run, slot, sd_arena_resize(&run->arena, block, count, size));
}

sd_status sd_grow(sd_run *run, void *slot, size_t *capacity, size_t wanted, size_t size) {
    /* Unused room is charged too, so big arrays grow in smaller steps. */
    size_t step = *capacity * size < 16 * SD_MEGABYTE ? *capacity : *capacity / 4;
    size_t grown = SD_MAX(wanted, *capacity + SD_MAX(step, 4));
    SD_TRY(sd_resize(run, slot, grown, size));
    *capacity = grown;
    return SD_OK;
}

sd_status sd_copy_text(sd_run *run, const char *text, size_t length, const char **copy) {
    char *bytes;
    SD_TRY(SD_ALLOC(run, bytes, length + 1));
    *copy = memcpy(bytes, text, length);
    return SD_OK;
}

sd_status sd_copy_path(sd_run *run, const sd_path *path, const sd_path **copy) {
    for (; path; path = path->up) {
        sd_path *frame;
        SD_TRY(SD_ALLOC(run, frame, 1));
        frame->index = path->index;
        if (path->key) SD_TRY(sd_copy_text(run, path->key, strlen(path->key), &frame->key));
        *copy = frame;
        copy = &frame->up;
    }
    *copy = NULL;
    return SD_OK;
}
