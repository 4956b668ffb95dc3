/* Whole genes cross at one point, real genes blend, and permutations use Davis's order crossover.
 */
#include "csp/local/genetic.h"

#include <stdlib.h>
#include <string.h>

typedef struct sd_ranked {
    double fitness;
    double share; /* of the roulette wheel, up to and including this member */
    size_t member;
} sd_ranked;

double sd_gene_random(const sd_gene *gene, sd_random *random) {
    double unit = sd_random_unit(random);
    if (!gene->whole) return gene->low * (1 - unit) + gene->high * unit;
    return fmin(gene->high, gene->low + floor(unit * (gene->high - gene->low + 1)));
}

static double clamp(const sd_gene *gene, double value) {
    return fmax(gene->low, fmin(gene->high, value));
}

static void swap(double *a, double *b) {
    double kept = *a;
    *a = *b;
    *b = kept;
}

static sd_status randomise(sd_run *run, sd_genetic *genetic, double *genome) {
    const sd_genome_shape *shape = &genetic->shape;
    for (size_t i = 0; i < shape->length; i++) {
        SD_TRY(sd_tick(run, 1));
        genome[i] = sd_gene_random(&shape->genes[i], &genetic->random);
    }
    for (size_t k = 0; k < shape->order_count; k++) {
        double *order = genome + shape->orders[k].first;
        for (size_t i = 0; i < shape->orders[k].count; i++) {
            SD_TRY(sd_tick(run, 1));
            order[i] = (double)i;
            swap(&order[i], &order[sd_random_below(&genetic->random, i + 1)]);
        }
    }
    return sd_tick(run, 1);
}

sd_status sd_genetic_start(sd_run *run, const sd_genetic_settings *settings,
                           const sd_genome_shape *shape, sd_genetic *genetic) {
    size_t size = (size_t)settings->population, genome_bytes = shape->length * sizeof(double);
    *genetic = (sd_genetic){.size = size, .settings = *settings, .shape = *shape};
    genetic->random = sd_random_seed(run->seed, 'g');
    genetic->settings.elite = SD_MIN(settings->elite, settings->population - 1);
    if (settings->mutation < 0) genetic->settings.mutation = 1 / (double)SD_MAX(shape->length, 2);
    SD_TRY(sd_alloc(run, &genetic->genomes, size, genome_bytes));
    SD_TRY(sd_alloc(run, &genetic->children, size, genome_bytes));
    SD_TRY(SD_ALLOC(run, genetic->fitness, size));
    SD_TRY(SD_ALLOC(run, genetic->ranks, size));
    SD_TRY(SD_ALLOC(run, genetic->taken, shape->length));
    for (size_t member = 0; member < size; member++)
        SD_TRY(randomise(run, genetic, sd_genetic_genome(genetic, member)));
    return SD_OK;
}

static int fitter_first(const void *left, const void *right) {
    const sd_ranked *a = left, *b = right;
    if (a->fitness != b->fitness) return a->fitness > b->fitness ? -1 : 1;
    return a->member > b->member ? -1 : 1; /* newcomers first, so that a plateau can be crossed */
}

static void rank(sd_genetic *genetic) {
    sd_ranked *ranks = genetic->ranks;
    double worst = INFINITY, total = 0;
    for (size_t i = 0; i < genetic->size; i++) {
        ranks[i] = (sd_ranked){.fitness = genetic->fitness[i], .member = i};
        if (isfinite(ranks[i].fitness)) worst = fmin(worst, ranks[i].fitness);
    }
    qsort(ranks, genetic->size, sizeof *ranks, fitter_first);
    for (size_t i = 0; i < genetic->size; i++)
        ranks[i].share = total += isfinite(ranks[i].fitness) ? ranks[i].fitness - worst : 0;
}

static const double *select_parent(sd_genetic *genetic) {
    const sd_ranked *ranks = genetic->ranks;
    size_t low = 0, high = genetic->size - 1;
    if (genetic->settings.selection == SD_SELECT_BEST) {
        low = sd_random_below(&genetic->random, (genetic->size + 1) / 2);
    } else if (!isnormal(ranks[high].share)) {
        low = sd_random_below(&genetic->random, genetic->size);
    } else {
        double spin = sd_random_unit(&genetic->random) * ranks[high].share;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (ranks[middle].share > spin) high = middle;
            else low = middle + 1;
        }
    }
    return sd_genetic_genome(genetic, ranks[low].member);
}

/* The child keeps a slice of its own order, and takes the rest in the other parent's. */
static void cross_order(sd_genetic *genetic, double *child, const double *other, size_t count) {
    size_t from = sd_random_below(&genetic->random, count);
    size_t to = from + 1 + sd_random_below(&genetic->random, count - from);
    memset(genetic->taken, 0, count * sizeof *genetic->taken);
    for (size_t i = from; i < to; i++) genetic->taken[(size_t)child[i]] = true;
    for (size_t i = 0, filled = to; i < count; i++) {
        double value = other[(to + i) % count];
        if (!genetic->taken[(size_t)value]) child[filled++ % count] = value;
    }
}

/* Swaps two places, or reverses what lies between them. */
static sd_status mutate_order(sd_run *run, sd_random *random, double *order, size_t count,
                              size_t place) {
    size_t other = sd_random_below(random, count);
    size_t low = SD_MIN(place, other), high = SD_MAX(place, other);
    bool reverses = sd_random_bits(random) & 1;
    SD_TRY(sd_tick(run, 1 + (int64_t)(high - low) / 16));
    if (!reverses) swap(&order[low], &order[high]);
    for (; reverses && low < high; low++, high--) swap(&order[low], &order[high]);
    return SD_OK;
}

double sd_gene_mutate(const sd_gene *gene, double value, sd_random *random) {
    double width = gene->high - gene->low;
    if (gene->whole && width == 1) return gene->low + gene->high - value;
    if (gene->whole && (width < 16 || sd_random_bits(random) & 1))
        return sd_gene_random(gene, random);
    double smallest = gene->whole ? 1 / width : 1e-6, unit = sd_random_unit(random);
    double step = width * pow(smallest, unit * unit) * sd_random_normal(random) / 2;
    return clamp(gene, value + (gene->whole ? copysign(ceil(fabs(step)), step) : step));
}

static sd_status make_child(sd_run *run, sd_genetic *genetic, double *child) {
    const sd_genome_shape *shape = &genetic->shape;
    sd_random *random = &genetic->random;
    double mutation = genetic->settings.mutation;
    memcpy(child, select_parent(genetic), shape->length * sizeof *child);
    bool crosses = sd_random_unit(random) < genetic->settings.crossover;
    const double *other = crosses ? select_parent(genetic) : NULL;
    size_t cut = 1 + sd_random_below(random, SD_MAX(shape->length, 2) - 1), next_order = 0;

    for (size_t i = 0; i < shape->length;) {
        if (next_order < shape->order_count && shape->orders[next_order].first == i) {
            size_t count = shape->orders[next_order++].count;
            if (other) cross_order(genetic, child + i, other + i, count);
            for (size_t place = 0; place < count; place++)
                if (sd_random_unit(random) < mutation)
                    SD_TRY(mutate_order(run, random, child + i, count, place));
            i += count;
            continue;
        }
        const sd_gene *gene = &shape->genes[i];
        if (other && gene->whole && i >= cut) child[i] = other[i];
        if (other && !gene->whole)
            child[i] =
                clamp(gene, child[i] + (2 * sd_random_unit(random) - 0.5) * (other[i] - child[i]));
        if (sd_random_unit(random) < mutation) child[i] = sd_gene_mutate(gene, child[i], random);
        i++;
    }
    return SD_OK;
}

sd_status sd_genetic_breed(sd_run *run, sd_genetic *genetic) {
    size_t length = genetic->shape.length, elite = (size_t)genetic->settings.elite;
    rank(genetic);
    for (size_t i = 0; i < genetic->size; i++) {
        SD_TRY(sd_tick(run, 4 + (int64_t)length));
        double *child = genetic->children + i * length;
        if (i >= elite) SD_TRY(make_child(run, genetic, child));
        else
            memcpy(child, sd_genetic_genome(genetic, genetic->ranks[i].member),
                   length * sizeof *child);
        genetic->fitness[i] = genetic->ranks[i].fitness;
    }
    double *parents = genetic->genomes;
    genetic->genomes = genetic->children;
    genetic->children = parents;
    genetic->scored = elite;
    genetic->generation++;
    return SD_OK;
}
