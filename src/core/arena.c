#include "core/arena.h"

#include "core/status.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct sd_block {
    struct sd_block *next, *previous;
    sd_arena *owner;
    size_t bytes; /* this header included */
    max_align_t data[];
} sd_block;

typedef struct sd_cleanup {
    struct sd_cleanup *next;
    void (*call)(void *context);
    void *context;
} sd_cleanup;

enum { FIRST_CHUNK = 16 << 10, LARGEST_CHUNK = 256 << 10, HUGE_BLOCK = 4 << 20 };

/* Under AddressSanitizer each allocation stands alone, so that overruns are seen. */
#ifdef SD_ADDRESS_SANITIZER
enum { SHARES_CHUNK_BELOW = 0 };
#else
enum { SHARES_CHUNK_BELOW = 8 << 10 };
#endif

static sd_block *header(void *data) { return (sd_block *)data - 1; }

static void attach(sd_block *block) {
    *(block->previous ? &block->previous->next : &block->owner->blocks) = block;
    if (block->next) block->next->previous = block;
}

/* Big tables are probed at random, and huge pages spare most of their TLB misses. */
static void prefer_huge_pages(sd_block *block) {
    size_t offset = (uintptr_t)block % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)block - offset, block->bytes + offset, MADV_HUGEPAGE);
}

static void *resize(sd_arena *arena, sd_block *old, size_t data_bytes, bool zeroed) {
    size_t bytes = sizeof(sd_block) + data_bytes, old_bytes = old ? old->bytes : 0;
    size_t growth = bytes > old_bytes ? bytes - old_bytes : 0;
    if (!sd_budget_charge(arena->budget, growth)) return NULL;
    sd_block *block = zeroed ? calloc(1, bytes) : realloc(old, bytes);
    if (!block) {
        sd_budget_refund(arena->budget, growth);
        return NULL;
    }
    if (bytes < old_bytes) sd_budget_refund(arena->budget, old_bytes - bytes);
    arena->held += bytes - old_bytes;
    if (!old_bytes) *block = (sd_block){.next = arena->blocks, .owner = arena};
    block->bytes = bytes;
    attach(block);
    if (bytes >= HUGE_BLOCK) prefer_huge_pages(block);
    return block->data;
}

static bool total_bytes(size_t count, size_t size, size_t *bytes) {
    return !__builtin_mul_overflow(count, size, bytes) && *bytes < PTRDIFF_MAX / 2;
}

void *sd_arena_alloc(sd_arena *arena, size_t count, size_t size) {
    size_t bytes;
    if (!total_bytes(count, size, &bytes)) return NULL;
    if ((ptrdiff_t)bytes >= SHARES_CHUNK_BELOW) return resize(arena, NULL, bytes, true);
    size_t padded = (SD_MAX(bytes, 1) + alignof(max_align_t) - 1) & ~(alignof(max_align_t) - 1);
    if (padded > arena->room) {
        size_t chunk_size = SD_MIN(SD_MAX(2 * arena->chunk_size, FIRST_CHUNK), LARGEST_CHUNK);
        char *chunk = resize(arena, NULL, chunk_size, false);
        if (!chunk) return NULL;
        arena->next = chunk;
        arena->room = arena->chunk_size = chunk_size;
    }
    void *data = arena->next;
    arena->next += padded;
    arena->room -= padded;
    return memset(data, 0, padded);
}

void *sd_arena_resize(sd_arena *arena, void *block, size_t count, size_t size) {
    size_t bytes;
    if (!total_bytes(count, size, &bytes)) return NULL;
    if (!block) return resize(arena, NULL, bytes, true);
    return resize(header(block)->owner, header(block), bytes, false);
}

void sd_block_free(void *block) {
    if (!block) return;
    sd_block *freed = header(block);
    *(freed->previous ? &freed->previous->next : &freed->owner->blocks) = freed->next;
    if (freed->next) freed->next->previous = freed->previous;
    freed->owner->held -= freed->bytes;
    sd_budget_refund(freed->owner->budget, freed->bytes);
    free(freed);
}

bool sd_arena_defer(sd_arena *arena, void (*call)(void *context), void *context) {
    sd_cleanup *cleanup = sd_arena_alloc(arena, 1, sizeof *cleanup);
    if (!cleanup) return false;
    *cleanup = (sd_cleanup){arena->cleanups, call, context};
    arena->cleanups = cleanup;
    return true;
}

bool sd_arena_adopt(sd_arena *to, sd_arena *from) {
    /* Refund first: the two budgets may share a parent that could not hold the bytes twice. */
    size_t bytes = from->held;
    sd_budget_refund(from->budget, bytes);
    from->held = 0;
    if (!sd_budget_charge(to->budget, bytes)) {
        sd_arena_release(from);
        return false;
    }
    to->held += bytes;
    for (sd_block *block = from->blocks, *next; block; block = next) {
        next = block->next;
        *block = (sd_block){.next = to->blocks, .owner = to, .bytes = block->bytes};
        attach(block);
    }
    sd_cleanup **end = &from->cleanups;
    while (*end) end = &(*end)->next;
    *end = to->cleanups;
    to->cleanups = from->cleanups;
    *from = (sd_arena){.budget = from->budget};
    return true;
}

void sd_arena_release(sd_arena *arena) {
    for (const sd_cleanup *cleanup = arena->cleanups; cleanup; cleanup = cleanup->next)
        cleanup->call(cleanup->context);
    for (sd_block *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    sd_budget_refund(arena->budget, arena->held);
    *arena = (sd_arena){.budget = arena->budget};
}
