/* server/runner.h: this node's share of the jobs. One thread claims them from the store, hands them
 * to the pool, renews their claims and progress, and saves their outcomes. An outcome that cannot
 * be saved is kept, and tried again. Thread-safe. */
#pragma once
#include "server/solver.h"

/* A job that has been claimed this often and never ended has killed its nodes. */
#define SD_MAX_TRIES 3

typedef struct sd_runner sd_runner;

typedef struct sd_runner_options {
    sd_store *store;
    sd_solver *solver;
    unsigned capacity; /* jobs at once */
    /* Called, on the runner's thread, once a job's outcome is in the store. */
    void (*job_ended)(void *context, const char *id);
    void *context;
} sd_runner_options;

typedef struct sd_runner_stats {
    unsigned running;
    int64_t backlog; /* unfinished jobs, on all nodes */
    bool is_store_up;
    uint64_t done, failed;
} sd_runner_stats;

/* NULL if there is no memory or no thread. */
sd_runner *sd_runner_new(sd_runner_options options);
/* Interrupts the jobs that still run, and gives them back to the store. */
void sd_runner_free(sd_runner *runner);

/* A job was added: look for it now, and not at the next turn. */
void sd_runner_notice_job(sd_runner *runner);
/* A job was cancelled or deleted. */
void sd_runner_notice_cancel(sd_runner *runner);
/* Claims no more jobs. */
void sd_runner_drain(sd_runner *runner);

sd_runner_stats sd_runner_read_stats(sd_runner *runner);
