/* core/arena.h: memory that is freed together, and charged to a budget, slack included.
 * Plain allocations never move. A block can be resized or freed early.
 * No locking: an arena belongs to one thread at a time. It must not be copied while in use. */
#pragma once
#include "core/budget.h"

#include <stdalign.h>

typedef struct sd_arena {
    sd_budget *budget;
    struct sd_block *blocks;
    struct sd_cleanup *cleanups;
    char *next; /* the unused end of the newest chunk */
    size_t room;
    size_t chunk_size;
    size_t held; /* bytes charged */
} sd_arena;

/* Returns `count` zeroed items, aligned for any type; NULL only if they do not fit. */
void *sd_arena_alloc(sd_arena *arena, size_t count, size_t size);
/* The same for a few bytes that need no zeroing, and quicker. */
static inline void *sd_arena_take(sd_arena *arena, size_t bytes) {
    if (bytes >= arena->room) return sd_arena_alloc(arena, 1, bytes);
    size_t padded = (bytes + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    arena->room -= padded;
    arena->next += padded;
    return arena->next - padded;
}
/* With `block` NULL, returns a new zeroed block. Otherwise resizes it, in the arena that owns it,
 * leaving added bytes unset. Returns NULL, changing nothing, if it does not fit. */
void *sd_arena_resize(sd_arena *arena, void *block, size_t count, size_t size);
/* Frees a block that came from sd_arena_resize. Harmless on NULL. */
void sd_block_free(void *block);
/* Has `call` run just before the arena's memory is freed. False if that does not fit. */
bool sd_arena_defer(sd_arena *arena, void (*call)(void *context), void *context);
/* Moves all that `from` holds, and its charge, to `to`. If the charge does not fit, frees it all
 * and returns false. */
bool sd_arena_adopt(sd_arena *to, sd_arena *from);
/* Frees everything and refunds the budget. The arena can be used again. */
void sd_arena_release(sd_arena *arena);
