/* csp/local/genetic.h: a generational genetic algorithm over genomes of numbers (Holland, 1975).
 * It knows nothing of constraints or of learning: its caller scores each generation.
 *
 *     sd_genetic_start(run, &settings, &shape, &genetic);
 *     for (;;) {
 *         for (i = genetic.scored; i < genetic.size; i++)
 *             genetic.fitness[i] = score(sd_genetic_genome(&genetic, i));
 *         sd_genetic_breed(run, &genetic);
 *     }
 *
 * It proves nothing, and keeps no record of the best: the caller does. */
#pragma once
#include "core/memory.h"
#include "core/random.h"

typedef enum sd_genetic_selection {
    SD_SELECT_BEST,     /* parents come evenly from the fitter half */
    SD_SELECT_ROULETTE, /* in proportion to fitness above the generation's worst */
} sd_genetic_selection;

typedef struct sd_genetic_settings {
    int64_t population; /* 2 or more */
    sd_genetic_selection selection;
    int64_t elite;    /* how many of the fittest pass on unchanged; cut to population - 1 */
    double crossover; /* the chance that a child has two parents */
    double mutation;  /* the chance that a gene mutates; if negative, one gene a child on average */
} sd_genetic_settings;

/* A gene lies in [low, high], which are finite. A whole gene from 0 to 1 is a bit. */
typedef struct sd_gene {
    double low, high;
    bool whole;
} sd_gene;

double sd_gene_random(const sd_gene *gene, sd_random *random);
/* Takes steps of every scale, so that a search can both explore and settle. */
double sd_gene_mutate(const sd_gene *gene, double value, sd_random *random);

/* Genes [first, first + count) hold each of 0 to count - 1 once; their sd_gene is not read. */
typedef struct sd_gene_order {
    size_t first, count;
} sd_gene_order;

typedef struct sd_genome_shape {
    const sd_gene *genes;
    size_t length;
    const sd_gene_order *orders; /* ascending and apart */
    size_t order_count;
} sd_genome_shape;

typedef struct sd_genetic {
    size_t size;     /* of the population */
    size_t scored;   /* the first so many are the elite, which keep their last fitness */
    double *fitness; /* higher is better; -INFINITY is allowed, NaN is not */
    uint64_t generation;

    sd_genetic_settings settings;
    sd_genome_shape shape;
    sd_random random;
    double *genomes, *children;
    struct sd_ranked *ranks;
    bool *taken;
} sd_genetic;

/* Makes a random first generation from the run's seed; the caller may overwrite some of it, with a
 * warm start. The arrays of `shape` must outlive `genetic`. */
sd_status sd_genetic_start(sd_run *run, const sd_genetic_settings *settings,
                           const sd_genome_shape *shape, sd_genetic *genetic);
/* Replaces a scored generation with the next. */
sd_status sd_genetic_breed(sd_run *run, sd_genetic *genetic);

static inline double *sd_genetic_genome(const sd_genetic *genetic, size_t member) {
    return genetic->genomes + member * genetic->shape.length;
}
