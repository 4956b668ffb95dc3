/* One lock guards the entries. Tables are built outside it, so two requests may build the same
 * ones, and the second keeps its own copy. An entry with users is never evicted. */
#include "search/tiles/patterns.h"

#include <pthread.h>
#include <string.h>

enum { ENTRIES = 64, SHARE_OF_PROCESS = 8 };
#define MOST_BYTES (256 * SD_MEGABYTE)

typedef struct entry {
    sd_patterns patterns; /* only its key, until it is built */
    sd_arena arena;
    double missed;
    uint64_t last_used;
    unsigned users;
} entry;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static entry entries[ENTRIES];
static uint64_t uses;

/* The least recently used entry without users, or NULL. */
static entry *victim(bool must_hold_tables) {
    entry *oldest = NULL;
    for (entry *one = entries; one < entries + ENTRIES; one++)
        if (!one->users && (one->patterns.tables || !must_hold_tables) &&
            (!oldest || one->last_used < oldest->last_used))
            oldest = one;
    return oldest;
}

static void reset(entry *one, sd_pattern_key key) {
    sd_arena_release(&one->arena);
    *one = (entry){{key}, {.budget = &sd_process_budget}};
}

/* Finds or makes the entry; NULL if all are in use. */
static entry *touch(sd_pattern_key key) {
    entry *one = entries;
    while (one < entries + ENTRIES && memcmp(&one->patterns.key, &key, sizeof key) != 0) one++;
    if (one == entries + ENTRIES && (one = victim(false))) reset(one, key);
    if (one) one->last_used = ++uses;
    return one;
}

static void trim(void) {
    size_t held = 0;
    for (size_t i = 0; i < ENTRIES; i++) held += entries[i].arena.held;
    size_t most = SD_MIN(MOST_BYTES, sd_process_budget.limit / SHARE_OF_PROCESS);
    for (entry *one; held > most && (one = victim(true));) {
        held -= one->arena.held;
        reset(one, one->patterns.key);
    }
}

static void leave(void *context) {
    pthread_mutex_lock(&lock);
    ((entry *)context)->users--;
    trim();
    pthread_mutex_unlock(&lock);
}

/* Under the lock. */
static sd_status lend(sd_run *run, entry *one, const sd_patterns **patterns) {
    if (!sd_arena_defer(&run->arena, leave, one)) return sd_run_stop(run, SD_STOP_MEMORY);
    one->users++;
    *patterns = &one->patterns;
    return SD_OK;
}

sd_status sd_patterns_find(sd_run *run, sd_pattern_key key, const sd_patterns **patterns) {
    *patterns = NULL;
    pthread_mutex_lock(&lock);
    entry *one = touch(key);
    sd_status status = one && one->patterns.tables ? lend(run, one, patterns) : SD_OK;
    pthread_mutex_unlock(&lock);
    return status;
}

static sd_status keep(sd_run *run, sd_run *building, sd_patterns *built,
                      const sd_patterns **patterns) {
    pthread_mutex_lock(&lock);
    entry *one = touch(built->key);
    bool is_shared = one && !one->patterns.tables;
    sd_status status = SD_OK;
    *patterns = built;
    if (!sd_arena_adopt(is_shared ? &one->arena : &run->arena, &building->arena)) {
        status = sd_run_stop(run, SD_STOP_MEMORY);
    } else if (is_shared) {
        one->patterns = *built;
        status = lend(run, one, patterns);
    }
    pthread_mutex_unlock(&lock);
    return status;
}

sd_status sd_patterns_obtain(sd_run *run, sd_pattern_key key, const sd_patterns **patterns) {
    SD_TRY(sd_patterns_find(run, key, patterns));
    if (*patterns) return SD_OK;
    sd_patterns *built;
    SD_TRY(SD_ALLOC(run, built, 1));
    sd_run building;
    sd_run_fork(run, &building);
    sd_status status = sd_patterns_build(&building, key, built);
    if (status == SD_OK) status = keep(run, &building, built, patterns);
    return sd_run_join(&building, status);
}

double sd_patterns_missed(sd_pattern_key key, double nodes) {
    pthread_mutex_lock(&lock);
    entry *one = touch(key);
    if (one) nodes = one->missed += nodes;
    pthread_mutex_unlock(&lock);
    return nodes;
}
