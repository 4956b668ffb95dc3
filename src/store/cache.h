/* store/cache.h: compiled forms of stored models, shared by all solves. Thread-safe.
 *
 * Past its capacity the least recently used are dropped, though never the newest. A model that is
 * wanted again is compiled on a thread of its own, first plain and then with its index, so that a
 * request with little time can go ahead without the index, and no request's limits cut it short. */
#pragma once
#include "protocol/stored.h"
#include "store/store.h"

typedef struct sd_cache sd_cache;

typedef struct sd_cache_options {
    sd_store *store;
    size_t capacity;     /* bytes */
    size_t model_memory; /* for building one model and its index */
    int64_t index_time;
} sd_cache_options;

typedef struct sd_cache_stats {
    size_t models, bytes;
    uint64_t loads;
} sd_cache_stats;

/* NULL if there is no memory. */
sd_cache *sd_cache_new(sd_cache_options options);
/* Nothing may be on loan. */
void sd_cache_free(sd_cache *cache);

/* Lends the owner's model, waiting within the run's limits if it must be compiled: for its index,
 * at most half of the time that is left, and only in the first 2 s of loading. While the store is
 * away, it lends what it has. A model that another node deleted before the time `asked` is not
 * lent; the store is consulted unless it has vouched for the model since then. */
sd_status sd_cache_borrow(sd_cache *cache, sd_run *run, sd_ref ref, int64_t asked,
                          const sd_path *at, const sd_model **model);
void sd_cache_return(sd_cache *cache, const sd_model *model);

/* Validates, compiles and indexes a model that is about to be stored, unless it is here already,
 * and writes its description. If it cannot be stored after all, forget it. */
sd_status sd_cache_build(sd_cache *cache, sd_run *run, sd_ref ref, sd_text text,
                         sd_writer *description);
/* Frees the model when its borrowers are done with it. */
void sd_cache_forget(sd_cache *cache, sd_ref ref);

sd_cache_stats sd_cache_read_stats(sd_cache *cache);
