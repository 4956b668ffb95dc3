/* One lock guards the pool and its tasks' places. A task is fresh (not started), seated, parked
 * (its thread sleeps) or standing (it runs with no seat). One that has left `fresh` but has no
 * thread yet is in `ready`, and for each of those a thread is sure to come looking. */
#include "server/pool.h"

#include "core/thread.h"
#include "server/allocator.h"

#include <stdlib.h>

#define QUANTUM (2 * SD_MILLISECOND)
#define TURN_INTERVAL (10 * SD_MILLISECOND)
#define PHASE (25 * SD_MILLISECOND)
#define STUCK_AFTER (10 * SD_MILLISECOND)
#define TRIM_AFTER (50 * SD_MILLISECOND)
#define SPARE_THREAD_LIFE (10 * SD_SECOND)
enum { LEVEL_GROWTH = 8 };

typedef TAILQ_HEAD(task_list, sd_task) task_list;

struct sd_pool {
    pthread_mutex_t lock;
    pthread_cond_t has_work, thread_ended;
    task_list fresh, parked, ready, running;
    atomic_uint fresh_count;
    unsigned parked_count, ready_count, stuck_count;
    unsigned seats, free_seats;
    unsigned threads, sleepers, wakeups, seekers; /* seekers will look at `ready` before sleeping */
    uint64_t arrivals;
    int64_t last_turn;
    bool is_closing;
};

static void *work(void *argument);

static bool is_overdue(const sd_task *task, int64_t now) {
    return task->cancel || now >= task->deadline;
}

/* Makes sure that a thread will come for one more ready task. */
static bool find_thread(sd_pool *pool) {
    if (pool->seekers > pool->ready_count) return true;
    if (pool->sleepers > 0) {
        pool->sleepers--;
        pool->wakeups++;
        pthread_cond_signal(&pool->has_work);
    } else if (sd_thread_start(NULL, work, pool)) {
        pool->threads++;
    } else {
        return false;
    }
    pool->seekers++;
    return true;
}

/* Lets a fresh or parked task run. False if it needs a thread and there is none. */
static bool let_run(sd_pool *pool, sd_task *task, enum sd_task_place place) {
    if (task->place == SD_TASK_PARKED) {
        TAILQ_REMOVE(&pool->parked, task, link);
        TAILQ_INSERT_TAIL(&pool->running, task, link);
        pool->parked_count--;
        pthread_cond_signal(task->wake);
    } else {
        if (!find_thread(pool)) return false;
        TAILQ_REMOVE(&pool->fresh, task, link);
        TAILQ_INSERT_TAIL(&pool->ready, task, link);
        pool->fresh_count--;
        pool->ready_count++;
    }
    task->place = place;
    task->reviewed = SD_NEVER; /* until its thread is under way */
    pool->free_seats -= place == SD_TASK_SEATED;
    return true;
}

static unsigned level_of(const sd_task *task) {
    unsigned level = 0;
    for (int64_t bound = QUANTUM * LEVEL_GROWTH; task->service >= bound; bound *= LEVEL_GROWTH)
        level++;
    return level;
}

static sd_task *best_parked(const sd_pool *pool, int64_t now) {
    bool is_memory_short = sd_process_budget.used > sd_process_budget.limit / 2 &&
                           pool->parked_count > 2 * pool->seats;
    bool is_by_arrival = is_memory_short || now / PHASE % 2;
    unsigned last_level = is_by_arrival ? 1 : UINT32_MAX, best_level = 0;
    sd_task *best = NULL;
    for (sd_task *task = TAILQ_FIRST(&pool->parked); task; task = TAILQ_NEXT(task, link)) {
        unsigned level = SD_MIN(level_of(task), last_level);
        if (best && (level > best_level || (level == best_level && task->arrival > best->arrival)))
            continue;
        best = task;
        best_level = level;
    }
    return best;
}

static void fill_seats(sd_pool *pool) {
    while (pool->free_seats > 0 && pool->fresh_count + pool->parked_count > 0) {
        int64_t now = pool->parked_count ? sd_clock_now() : 0;
        sd_task *task = TAILQ_FIRST(&pool->parked);
        if (task && now - pool->last_turn >= TURN_INTERVAL) {
            pool->last_turn = now;
            task->safe_until = now + QUANTUM;
        } else if (pool->fresh_count && let_run(pool, TAILQ_FIRST(&pool->fresh), SD_TASK_SEATED)) {
            continue;
        } else if (!(task = best_parked(pool, now))) {
            return;
        }
        let_run(pool, task, SD_TASK_SEATED);
    }
}

static void stand_up(sd_pool *pool, sd_task *task) {
    pool->free_seats += task->place == SD_TASK_SEATED;
    pool->stuck_count -= task->is_stuck;
    task->is_stuck = false;
    task->place = SD_TASK_STANDING;
}

/* The task competes for a seat with all that wait, and often wins its own back at once. */
static void compete(sd_pool *pool, sd_task *task) {
    pthread_cond_t wake = PTHREAD_COND_INITIALIZER;
    stand_up(pool, task);
    task->place = SD_TASK_PARKED;
    task->wake = &wake;
    TAILQ_REMOVE(&pool->running, task, link);
    TAILQ_INSERT_TAIL(&pool->parked, task, link);
    pool->parked_count++;
    fill_seats(pool);
    while (task->place == SD_TASK_PARKED) pthread_cond_wait(&wake, &pool->lock);
    pthread_cond_destroy(&wake);
}

static void pace(void *context, int64_t now) {
    sd_task *task = context;
    sd_pool *pool = task->pool;
    if (now < task->safe_until || is_overdue(task, now)) return;
    if (now < task->next_review && !pool->fresh_count) return;
    pthread_mutex_lock(&pool->lock);
    task->service += now - task->reviewed;
    compete(pool, task);
    task->reviewed = sd_clock_now();
    task->next_review = task->reviewed + QUANTUM;
    pthread_mutex_unlock(&pool->lock);
}

/* Called, and returns, with the lock held and this thread counted among the seekers. */
static void run_task(sd_pool *pool, sd_task *task) {
    TAILQ_REMOVE(&pool->ready, task, link);
    TAILQ_INSERT_TAIL(&pool->running, task, link);
    pool->ready_count--;
    pool->seekers--;
    int64_t started = task->reviewed = sd_clock_now();
    task->safe_until = task->place == SD_TASK_SEATED ? started + QUANTUM : 0;
    pthread_mutex_unlock(&pool->lock);
    task->run(task);

    pthread_mutex_lock(&pool->lock);
    TAILQ_REMOVE(&pool->running, task, link);
    stand_up(pool, task);
    pool->free_seats += task->extra_seats;
    /* What a long task freed would otherwise stay with this thread's heap, of no use to others. */
    bool trims = task->service >= TRIM_AFTER && sd_allocator_has_surplus();
    pool->seekers += !trims;
    fill_seats(pool);
    pthread_mutex_unlock(&pool->lock);
    task->ended(task);
    if (trims) sd_allocator_trim();
    pthread_mutex_lock(&pool->lock);
    pool->seekers += trims;
}

/* Returns false if the thread should end instead. */
static bool await_work(sd_pool *pool) {
    pool->seekers--;
    pool->sleepers++;
    bool is_needed = true;
    while (!pool->wakeups && !pool->is_closing && is_needed)
        is_needed = sd_condition_wait(&pool->has_work, &pool->lock, SPARE_THREAD_LIFE) ||
                    pool->threads <= pool->seats;
    bool is_woken = pool->wakeups > 0;
    if (is_woken) pool->wakeups--;
    else pool->sleepers--;
    return is_woken;
}

static void *work(void *argument) {
    sd_pool *pool = argument;
    pthread_mutex_lock(&pool->lock);
    do {
        while (pool->ready_count) run_task(pool, TAILQ_FIRST(&pool->ready));
    } while (await_work(pool));
    pool->threads--;
    pthread_cond_signal(&pool->thread_ended);
    pthread_mutex_unlock(&pool->lock);
    return NULL;
}

void sd_pool_submit(sd_pool *pool, sd_task *task) {
    task->pool = pool;
    task->place = SD_TASK_FRESH;
    task->service = task->next_review = 0;
    task->extra_seats = 0;
    pthread_mutex_lock(&pool->lock);
    task->arrival = pool->arrivals++;
    TAILQ_INSERT_TAIL(&pool->fresh, task, link);
    pool->fresh_count++;
    pthread_mutex_unlock(&pool->lock);
}

void sd_pool_dispatch(sd_pool *pool) {
    if (!pool->fresh_count) return;
    pthread_mutex_lock(&pool->lock);
    fill_seats(pool);
    pthread_mutex_unlock(&pool->lock);
}

static void release_overdue(sd_pool *pool, task_list *list, int64_t now) {
    for (sd_task *task = TAILQ_FIRST(list), *next; task; task = next) {
        next = TAILQ_NEXT(task, link);
        if (is_overdue(task, now)) let_run(pool, task, SD_TASK_STANDING);
    }
}

/* On an overloaded machine every task looks stuck, so only so many are passed over. */
static void unseat_stuck(sd_pool *pool, int64_t now) {
    for (sd_task *task = TAILQ_FIRST(&pool->running); task; task = TAILQ_NEXT(task, link)) {
        if (pool->fresh_count + pool->parked_count == 0 || pool->stuck_count > pool->seats) return;
        if (task->place != SD_TASK_SEATED || now - task->reviewed < STUCK_AFTER) continue;
        stand_up(pool, task);
        task->is_stuck = true;
        pool->stuck_count++;
    }
}

void sd_pool_tick(sd_pool *pool, int64_t now) {
    pthread_mutex_lock(&pool->lock);
    unseat_stuck(pool, now);
    fill_seats(pool);
    release_overdue(pool, &pool->parked, now);
    release_overdue(pool, &pool->fresh, now);
    pthread_mutex_unlock(&pool->lock);
}

sd_pacer sd_task_pacer(sd_task *task) { return (sd_pacer){pace, task}; }

unsigned sd_task_widen(sd_task *task, unsigned wanted) {
    sd_pool *pool = task->pool;
    pthread_mutex_lock(&pool->lock);
    /* One seat always stays among those that can be given up. */
    unsigned spare = pool->free_seats - (pool->free_seats && task->place != SD_TASK_SEATED);
    unsigned taken = SD_MIN(wanted - 1 - SD_MIN(task->extra_seats, wanted - 1), spare);
    pool->free_seats -= taken;
    task->extra_seats += taken;
    pthread_mutex_unlock(&pool->lock);
    return SD_MIN(wanted, 1 + task->extra_seats);
}

sd_pool_stats sd_pool_read_stats(sd_pool *pool) {
    pthread_mutex_lock(&pool->lock);
    sd_pool_stats stats = {pool->seats, pool->seats - pool->free_seats,
                           pool->fresh_count + pool->parked_count};
    pthread_mutex_unlock(&pool->lock);
    return stats;
}

sd_pool *sd_pool_new(unsigned seats) {
    sd_pool *pool = malloc(sizeof *pool);
    if (!pool) return NULL;
    *pool = (sd_pool){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .thread_ended = PTHREAD_COND_INITIALIZER,
        .fresh = TAILQ_HEAD_INITIALIZER(pool->fresh),
        .parked = TAILQ_HEAD_INITIALIZER(pool->parked),
        .ready = TAILQ_HEAD_INITIALIZER(pool->ready),
        .running = TAILQ_HEAD_INITIALIZER(pool->running),
        .seats = seats,
        .free_seats = seats,
        .threads = 1,
        .seekers = 1,
    };
    sd_condition_init(&pool->has_work);
    if (sd_thread_start(NULL, work, pool)) return pool;
    free(pool);
    return NULL;
}

void sd_pool_free(sd_pool *pool) {
    if (!pool) return;
    pthread_mutex_lock(&pool->lock);
    pool->is_closing = true;
    fill_seats(pool);
    pthread_cond_broadcast(&pool->has_work);
    while (pool->threads) pthread_cond_wait(&pool->thread_ended, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
    free(pool);
}
