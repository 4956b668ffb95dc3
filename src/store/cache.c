/* One lock guards everything. An entry is held by the table, by its loader and by those who wait
 * for it; a build is held by its entry and by its borrowers. The last holder frees each. */
#include "store/cache.h"

#include "core/hash.h"
#include "core/thread.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

enum { BUCKETS = 4096 };
#define INDEX_WAIT (2 * SD_SECOND) /* from the start of loading */
#define WAIT_STEP (2 * SD_MILLISECOND)

typedef struct build {
    sd_model lent; /* first: a shallow copy of `model`, which leads a borrower back here */
    sd_model *model;
    unsigned holders;
} build;

typedef struct entry {
    sd_cache *cache;
    char owner[SD_OWNER_BYTES], id[SD_ID_BYTES];
    LIST_ENTRY(entry) in_bucket;
    TAILQ_ENTRY(entry) by_use;
    unsigned holders;
    bool is_listed, is_loading;
    atomic_bool is_unwanted;
    int64_t added, confirmed; /* the store had the model at the second time */
    build *build;
    sd_error *fault; /* of the loader, if it ended with no build */
} entry;

struct sd_cache {
    sd_cache_options options;
    pthread_mutex_t indexing; /* loaders index one at a time, which bounds their CPU and memory */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    LIST_HEAD(bucket, entry) buckets[BUCKETS];
    TAILQ_HEAD(, entry) by_use; /* the least recently used first */
    sd_cache_stats stats;
    unsigned loaders;
    bool is_closing;
};

static struct bucket *bucket_of(sd_cache *cache, const char *id) {
    return &cache->buckets[sd_hash_bytes(id, strlen(id)) % BUCKETS];
}

static entry *find(sd_cache *cache, sd_ref ref) {
    entry *each = LIST_FIRST(bucket_of(cache, ref.id));
    while (each && (strcmp(each->id, ref.id) != 0 || strcmp(each->owner, ref.owner) != 0))
        each = LIST_NEXT(each, in_bucket);
    if (!each) return NULL;
    TAILQ_REMOVE(&cache->by_use, each, by_use);
    TAILQ_INSERT_TAIL(&cache->by_use, each, by_use);
    return each;
}

static entry *add(sd_cache *cache, sd_ref ref) {
    entry *added = malloc(sizeof *added);
    if (!added) return NULL;
    *added = (entry){.cache = cache, .holders = 1, .is_listed = true, .added = sd_clock_now()};
    snprintf(added->owner, sizeof added->owner, "%s", ref.owner);
    snprintf(added->id, sizeof added->id, "%s", ref.id);
    LIST_INSERT_HEAD(bucket_of(cache, ref.id), added, in_bucket);
    TAILQ_INSERT_TAIL(&cache->by_use, added, by_use);
    cache->stats.models++;
    return added;
}

static size_t size_of(const entry *self) {
    return self->build ? self->build->model->arena.held : 0;
}

static void drop_build(build *self) {
    if (!self || --self->holders) return;
    sd_model_free(self->model);
    free(self);
}

static void drop_entry(entry *self) {
    if (--self->holders) return;
    drop_build(self->build);
    free(self->fault);
    free(self);
}

static void unlist(entry *self) {
    if (!self || !self->is_listed) return;
    sd_cache *cache = self->cache;
    LIST_REMOVE(self, in_bucket);
    TAILQ_REMOVE(&cache->by_use, self, by_use);
    cache->stats.models--;
    cache->stats.bytes -= size_of(self);
    self->is_listed = false;
    /* Those who wait for it still need a build, though not an index. */
    self->is_unwanted = self->build || cache->is_closing;
    drop_entry(self);
}

/* Gives an entry, which takes the model over, a new build, and makes room for it. */
static bool install(entry *self, sd_model *model) {
    sd_cache *cache = self->cache;
    build *fresh = malloc(sizeof *fresh);
    if (!fresh) {
        sd_model_free(model);
        return false;
    }
    *fresh = (build){*model, model, 1};
    if (self->is_listed) cache->stats.bytes += model->arena.held - size_of(self);
    drop_build(self->build);
    self->build = fresh;
    for (entry *old = TAILQ_FIRST(&cache->by_use), *next;
         old && cache->stats.bytes > cache->options.capacity; old = next) {
        next = TAILQ_NEXT(old, by_use);
        if (old != self && old->build) unlist(old);
    }
    pthread_cond_broadcast(&cache->changed);
    return true;
}

/* One pass of a loader. `*can_index` says whether another, with time to index, is worth making. */
static sd_status load_pass(entry *self, sd_text text, int64_t index_time, bool *can_index,
                           sd_error *error) {
    sd_cache *cache = self->cache;
    sd_run run;
    sd_run_init(&run, error);
    run.budget.limit = cache->options.model_memory;
    run.cancel = &self->is_unwanted;
    sd_model *model;
    sd_status status = sd_run_poll(&run);
    if (status == SD_OK) status = sd_model_load(&run, text, index_time, &model);
    sd_run_release(&run);
    SD_TRY(status);
    *can_index = model->type->index && cache->options.index_time > 0;
    pthread_mutex_lock(&cache->lock);
    bool is_installed = install(self, model);
    pthread_mutex_unlock(&cache->lock);
    return is_installed ? SD_OK : SD_STOPPED;
}

static void ignore(void *context, const sd_model_record *model) {}

static sd_status load_passes(entry *self, sd_writer *source, sd_error *error) {
    sd_cache *cache = self->cache;
    sd_store *store = cache->options.store;
    sd_ref ref = {self->owner, self->id};
    SD_TRY(store->ops->describe_model(store, ref, (sd_visitor){.model = ignore}, error));
    SD_TRY(store->ops->read_model(store, self->id, source, error));
    sd_text text = {source->text, source->length};
    bool can_index;
    SD_TRY(load_pass(self, text, 0, &can_index, error));
    if (!can_index) return SD_OK;
    pthread_mutex_lock(&cache->indexing);
    load_pass(self, text, cache->options.index_time, &can_index, error);
    pthread_mutex_unlock(&cache->indexing);
    return SD_OK;
}

static void *load(void *argument) {
    entry *self = argument;
    sd_cache *cache = self->cache;
    sd_writer source = {&sd_process_budget};
    sd_error error;
    sd_status status = load_passes(self, &source, &error);
    sd_writer_release(&source);

    pthread_mutex_lock(&cache->lock);
    if (status != SD_OK && status != SD_STOPPED && (self->fault = malloc(sizeof error)))
        *self->fault = error;
    if (status != SD_OK) unlist(self);
    self->is_loading = false;
    drop_entry(self);
    cache->loaders--;
    pthread_cond_broadcast(&cache->changed);
    pthread_mutex_unlock(&cache->lock);
    return NULL;
}

static entry *start_loading(sd_cache *cache, sd_ref ref) {
    entry *self = add(cache, ref);
    if (!self || !sd_thread_start(NULL, load, self)) {
        unlist(self);
        return NULL;
    }
    self->holders++;
    self->is_loading = true;
    cache->loaders++;
    cache->stats.loads++;
    return self;
}

/* Lets go of the lock while it waits. */
static sd_status await_build(entry *self, sd_run *run, const sd_path *at) {
    sd_cache *cache = self->cache;
    int64_t now = sd_clock_now(), halfway = now + (run->deadline - now) / 2;
    int64_t index_due = SD_MIN(halfway, self->added + INDEX_WAIT);
    while (self->is_loading && (!self->build || sd_clock_now() < index_due)) {
        sd_condition_wait(&cache->changed, &cache->lock, WAIT_STEP);
        pthread_mutex_unlock(&cache->lock);
        sd_status status = sd_run_poll(run);
        pthread_mutex_lock(&cache->lock);
        SD_TRY(status);
    }
    if (self->build) return SD_OK;
    if (!self->fault) return sd_run_stop(run, SD_STOP_MEMORY);
    return sd_fail(run->error, self->fault->status, self->fault->status == SD_NOT_FOUND ? at : NULL,
                   "%s", self->fault->detail);
}

/* Another node may have deleted the model. If the store is slow to say, a loader asks again. Lets
 * go of the lock meanwhile. */
static sd_status find_confirmed(sd_cache *cache, sd_run *run, sd_ref ref, int64_t asked,
                                const sd_path *at, entry **found) {
    *found = find(cache, ref);
    if (*found && (*found)->confirmed > asked) return SD_OK;
    pthread_mutex_unlock(&cache->lock);
    sd_store *store = cache->options.store;
    sd_error error;
    int64_t now = sd_clock_now();
    sd_status status = store->ops->find_model(store, ref, &error);
    pthread_mutex_lock(&cache->lock);
    *found = find(cache, ref);
    if (status == SD_OK && *found) (*found)->confirmed = SD_MAX((*found)->confirmed, now);
    if (status != SD_NOT_FOUND) return SD_OK;
    unlist(*found);
    return sd_fail(run->error, status, at, "%s", error.detail);
}

static sd_status lend(sd_cache *cache, sd_run *run, sd_ref ref, int64_t asked, const sd_path *at,
                      const sd_model **model) {
    entry *self;
    SD_TRY(find_confirmed(cache, run, ref, asked, at, &self));
    if (!self) self = start_loading(cache, ref);
    if (!self) return sd_run_stop(run, SD_STOP_MEMORY);
    self->holders++;
    sd_status status = await_build(self, run, at);
    if (status == SD_OK) {
        self->build->holders++;
        *model = &self->build->lent;
    }
    drop_entry(self);
    return status;
}

sd_status sd_cache_borrow(sd_cache *cache, sd_run *run, sd_ref ref, int64_t asked,
                          const sd_path *at, const sd_model **model) {
    pthread_mutex_lock(&cache->lock);
    sd_status status = lend(cache, run, ref, asked, at, model);
    pthread_mutex_unlock(&cache->lock);
    return status;
}

void sd_cache_return(sd_cache *cache, const sd_model *model) {
    pthread_mutex_lock(&cache->lock);
    drop_build((build *)model);
    pthread_mutex_unlock(&cache->lock);
}

sd_status sd_cache_build(sd_cache *cache, sd_run *run, sd_ref ref, sd_text text,
                         sd_writer *description) {
    pthread_mutex_lock(&cache->lock);
    entry *self = find(cache, ref);
    bool is_here = self && self->build && !self->is_loading;
    if (is_here) sd_model_describe(self->build->model, description);
    pthread_mutex_unlock(&cache->lock);
    if (is_here) return SD_OK;

    sd_model *model;
    run->budget.limit = cache->options.model_memory;
    SD_TRY(sd_model_load(run, text, cache->options.index_time, &model));
    sd_model_describe(model, description);

    pthread_mutex_lock(&cache->lock);
    unlist(find(cache, ref));
    self = add(cache, ref);
    if (!self) sd_model_free(model);
    else if (!install(self, model)) unlist(self);
    pthread_mutex_unlock(&cache->lock);
    return SD_OK;
}

void sd_cache_forget(sd_cache *cache, sd_ref ref) {
    pthread_mutex_lock(&cache->lock);
    unlist(find(cache, ref));
    pthread_mutex_unlock(&cache->lock);
}

sd_cache_stats sd_cache_read_stats(sd_cache *cache) {
    pthread_mutex_lock(&cache->lock);
    sd_cache_stats stats = cache->stats;
    pthread_mutex_unlock(&cache->lock);
    return stats;
}

sd_cache *sd_cache_new(sd_cache_options options) {
    sd_cache *cache = calloc(1, sizeof *cache);
    if (!cache) return NULL;
    cache->options = options;
    pthread_mutex_init(&cache->indexing, NULL);
    pthread_mutex_init(&cache->lock, NULL);
    sd_condition_init(&cache->changed);
    TAILQ_INIT(&cache->by_use);
    return cache;
}

void sd_cache_free(sd_cache *cache) {
    if (!cache) return;
    pthread_mutex_lock(&cache->lock);
    cache->is_closing = true;
    while (!TAILQ_EMPTY(&cache->by_use)) unlist(TAILQ_FIRST(&cache->by_use));
    while (cache->loaders) pthread_cond_wait(&cache->changed, &cache->lock);
    pthread_mutex_unlock(&cache->lock);
    free(cache);
}
