#include "core/crew.h"

#include "core/memory.h"
#include "core/parallel.h"
#include "core/thread.h"

#include <sched.h>
#include <stdalign.h>

#define LONGEST_SPIN (SD_MILLISECOND / 2)

/* The parts that one member takes first. Having the same in every loop keeps their data in its own
 * cache. */
typedef struct share {
    alignas(64) atomic_size_t next;
    size_t end;
} share;

typedef struct loop {
    sd_part_fn *body;
    void *context;
    unsigned members;
    share shares[SD_MAX_THREADS];
} loop;

/* Takes a part from the member's own share, or else from another's. */
static bool take_part(loop *shared, unsigned member, size_t *part) {
    for (unsigned i = 0; i < shared->members; i++) {
        share *from = &shared->shares[(member + i) % shared->members];
        if (from->next < from->end && (*part = from->next++) < from->end) return true;
    }
    return false;
}

/* A helper counts itself `busy` before it reads `open`, and member 0 clears `open` before it reads
 * `busy`. So no helper holds a loop once sd_crew_share has returned. */
struct sd_crew {
    _Atomic(loop *) open;
    atomic_uint busy, news; /* `news` counts the loops, and the dismissal */
    atomic_uint enrolled, sleepers;
    atomic_bool is_dismissed;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    unsigned helpers;
    pthread_t threads[SD_MAX_THREADS];
};

static void await_change(sd_crew *crew, const atomic_uint *word, unsigned old) {
    for (int64_t began = sd_clock_now(), waited;
         (waited = sd_clock_now() - began) < LONGEST_SPIN;) {
        if (*word != old) return;
        if (waited > LONGEST_SPIN / 8) sched_yield(); /* the other may be waiting for this core */
    }
    pthread_mutex_lock(&crew->lock);
    crew->sleepers++;
    while (*word == old) pthread_cond_wait(&crew->changed, &crew->lock);
    crew->sleepers--;
    pthread_mutex_unlock(&crew->lock);
}

static void announce_change(sd_crew *crew) {
    if (crew->sleepers == 0) return;
    pthread_mutex_lock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
    pthread_mutex_unlock(&crew->lock);
}

static void *help(void *argument) {
    sd_crew *crew = argument;
    unsigned member = ++crew->enrolled;
    for (unsigned heard = crew->news; !crew->is_dismissed; heard = crew->news) {
        crew->busy++;
        loop *shared = crew->open;
        for (size_t part; shared && take_part(shared, member, &part);)
            shared->body(shared->context, member, part);
        crew->busy--;
        announce_change(crew);
        await_change(crew, &crew->news, heard);
    }
    return NULL;
}

static void dismiss(void *context) {
    sd_crew *crew = context;
    crew->is_dismissed = true;
    crew->news++;
    announce_change(crew);
    for (unsigned i = 0; i < crew->helpers; i++) pthread_join(crew->threads[i], NULL);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
}

sd_status sd_crew_open(sd_run *run, unsigned count, sd_crew **crew) {
    sd_crew *self;
    *crew = NULL;
    if (count <= 1) return SD_OK;
    SD_TRY(SD_ALLOC(run, self, 1));
    if (!sd_arena_defer(&run->arena, dismiss, self)) return sd_run_stop(run, SD_STOP_MEMORY);
    pthread_mutex_init(&self->lock, NULL);
    pthread_cond_init(&self->changed, NULL);
    while (self->helpers + 1 < count && sd_thread_start(&self->threads[self->helpers], help, self))
        self->helpers++;
    if (self->helpers > 0) *crew = self;
    return SD_OK;
}

unsigned sd_crew_size(const sd_crew *crew) { return crew ? crew->helpers + 1 : 1; }

sd_status sd_crew_share(sd_run *run, sd_crew *crew, size_t parts, sd_part_fn *body, void *context) {
    if (!crew || parts == 1) {
        for (size_t part = 0; part < parts; part++) SD_TRY(sd_tick(run, body(context, 0, part)));
        return SD_OK;
    }
    loop shared = {body, context, sd_crew_size(crew)};
    for (size_t i = 0, first = 0; i < shared.members; first = shared.shares[i++].end) {
        atomic_init(&shared.shares[i].next, first);
        shared.shares[i].end = first + (parts - first) / (shared.members - i);
    }
    sd_status status = SD_OK;
    crew->open = &shared;
    crew->news++;
    announce_change(crew);
    for (size_t part; status == SD_OK && take_part(&shared, 0, &part);)
        status = sd_tick(run, body(context, 0, part));
    for (unsigned i = 0; status != SD_OK && i < shared.members; i++)
        shared.shares[i].next = shared.shares[i].end;
    crew->open = NULL;
    for (unsigned busy; (busy = crew->busy) > 0;) await_change(crew, &crew->busy, busy);
    return status;
}
