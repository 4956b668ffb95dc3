#include "core/parallel.h"

#include "core/memory.h"
#include "core/thread.h"

typedef struct team {
    sd_member_fn *body;
    void *context;
    bool is_race;
    pthread_mutex_t gate; /* held while the threads are being made */
    bool abandoned;
    atomic_bool over;
    struct member *decider; /* the member that set `over` */
} team;

typedef struct member {
    sd_run run;
    team *team;
    unsigned index;
    sd_status status;
    pthread_t thread;
    sd_error error; /* also keeps neighbours' runs off one cache line */
} member;

static void *play(void *argument) {
    member *self = argument;
    team *shared = self->team;
    pthread_mutex_lock(&shared->gate);
    pthread_mutex_unlock(&shared->gate);
    if (shared->abandoned) return NULL;
    self->run.stack_floor = sd_stack_floor();
    self->status = shared->body(&self->run, self->index, shared->context);
    if ((self->status != SD_OK || shared->is_race) && !atomic_exchange(&shared->over, true))
        shared->decider = self;
    return NULL;
}

void sd_member_fork(sd_run *run, unsigned index, sd_error *error, atomic_bool *cancel,
                    sd_run *child) {
    sd_run_fork(run, child);
    child->error = error;
    child->cancel = cancel;
    if (index == 0) return;
    child->pacer.call = NULL;
    child->progress = NULL;
    child->trace = NULL;
}

static void enlist(sd_run *run, team *shared, member *self, unsigned index, unsigned count) {
    *self = (member){.team = shared, .index = index};
    sd_member_fork(run, index, &self->error, &shared->over, &self->run);
    self->run.threads = 1;
    self->run.node_limit /= count;
}

static sd_status run_team(sd_run *run, unsigned count, team *shared) {
    member *members = NULL;
    SD_TRY(SD_RESIZE(run, members, count));
    for (unsigned i = 0; i < count; i++) enlist(run, shared, &members[i], i, count);

    pthread_mutex_init(&shared->gate, NULL);
    pthread_mutex_lock(&shared->gate);
    unsigned started = 1;
    while (started < count && sd_thread_start(&members[started].thread, play, &members[started]))
        started++;
    shared->abandoned = started < count;
    pthread_mutex_unlock(&shared->gate);
    play(&members[0]);
    for (unsigned i = 1; i < started; i++) pthread_join(members[i].thread, NULL);
    pthread_mutex_destroy(&shared->gate);

    sd_status status = shared->decider ? shared->decider->status : SD_OK;
    if (status != SD_OK && status != SD_STOPPED) *run->error = shared->decider->error;
    for (unsigned i = 0; i < count; i++)
        sd_run_join(&members[i].run, &members[i] == shared->decider ? status : SD_OK);
    sd_block_free(members);
    return shared->abandoned ? sd_run_stop(run, SD_STOP_MEMORY) : status;
}

sd_status sd_parallel(sd_run *run, unsigned count, sd_member_fn *body, void *context) {
    return run_team(run, count, &(team){.body = body, .context = context});
}

sd_status sd_race(sd_run *run, unsigned count, sd_member_fn *body, void *context) {
    return run_team(run, count, &(team){.body = body, .context = context, .is_race = true});
}
