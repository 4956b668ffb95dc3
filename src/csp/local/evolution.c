/* A genome holds a gene for each variable that is in no order (its value's rank, or a real), and
 * then the items of each order. */
#include "core/trace.h"
#include "csp/local/search.h"

enum { PATIENT_GENERATIONS = 500, PATIENCE_FACTOR = 3 };

typedef struct evolution {
    sd_local_search *search;
    SD_VEC(uint32_t) loose; /* the variable of each leading gene */
    sd_genetic genetic;
    sd_local_score *scores;
    double price; /* of a conflict: above any difference of cost in the first generation */
} evolution;

static sd_status describe_genome(evolution *self, sd_genome_shape *shape) {
    sd_local_search *search = self->search;
    sd_run *run = search->run;
    for (size_t i = 0; i < search->movable.count; i++) {
        SD_TRY(sd_tick(run, 1));
        if (search->orders.seats[search->movable.items[i]].order == SD_NO_ID)
            SD_TRY(SD_PUSH(run, self->loose, search->movable.items[i]));
    }
    sd_gene_order *orders;
    SD_TRY(SD_ALLOC(run, orders, search->orders.list.count));
    *shape = (sd_genome_shape){NULL, self->loose.count, orders, search->orders.list.count};
    for (size_t i = 0; i < shape->order_count; i++) {
        orders[i] = (sd_gene_order){shape->length, search->orders.list.items[i].size};
        shape->length += orders[i].count;
    }
    sd_gene *genes;
    SD_TRY(SD_ALLOC(run, genes, shape->length));
    for (size_t i = 0; i < self->loose.count; i++) {
        const sd_csp_domain *domain = &search->state.problem->domains[self->loose.items[i]];
        SD_TRY(sd_tick(run, 1));
        genes[i] = domain->size ? (sd_gene){0, (double)(domain->size - 1), true}
                                : sd_local_real_range(domain);
    }
    shape->genes = genes;
    return SD_OK;
}

static void encode(const evolution *self, double *genome) {
    const sd_local_search *search = self->search;
    for (size_t i = 0; i < self->loose.count; i++) {
        const sd_csp_domain *domain = &search->state.problem->domains[self->loose.items[i]];
        sd_csp_value value = search->state.values[self->loose.items[i]];
        *genome++ = domain->size ? (double)sd_csp_domain_rank(domain, value.integer) : value.real;
    }
    for (size_t i = 0; i < search->orders.list.count; i++)
        for (uint32_t position = 0; position < search->orders.list.items[i].size; position++)
            *genome++ = search->orders.list.items[i].items[position];
}

static sd_status express(evolution *self, const double *genome) {
    sd_local_search *search = self->search;
    for (size_t i = 0; i < self->loose.count; i++, genome++) {
        const sd_csp_domain *domain = &search->state.problem->domains[self->loose.items[i]];
        sd_csp_value *value = &search->state.values[self->loose.items[i]];
        if (domain->size)
            value->integer = sd_csp_domain_at(domain, SD_MIN((uint64_t)*genome, domain->size - 1));
        else value->real = *genome;
    }
    for (size_t i = 0; i < search->orders.list.count; i++) {
        sd_local_order *order = &search->orders.list.items[i];
        for (uint32_t position = 0; position < order->size; position++) {
            SD_TRY(sd_tick(search->run, 1));
            sd_local_order_swap(order, position, order->positions[(size_t)*genome++]);
        }
    }
    return sd_local_load_orders(search);
}

static sd_status score_generation(evolution *self) {
    sd_local_search *search = self->search;
    sd_genetic *genetic = &self->genetic;
    double least = INFINITY, most = -INFINITY;
    for (size_t i = genetic->scored; i < genetic->size; i++) {
        SD_TRY(sd_count_node(search->run));
        SD_TRY(express(self, sd_genetic_genome(genetic, i)));
        SD_TRY(sd_local_offer(search, true));
        if (sd_csp_has_enough(search->answer)) return SD_OK;
        self->scores[i] = sd_local_score_now(search);
        least = fmin(least, self->scores[i].cost);
        most = fmax(most, self->scores[i].cost);
    }
    if (genetic->generation == 0) self->price = fmin(1 + most - least, 1e200);
    for (size_t i = genetic->scored; i < genetic->size; i++)
        genetic->fitness[i] =
            -self->scores[i].cost - self->price * (double)self->scores[i].conflicts;
    return SD_OK;
}

static sd_status trace_generation(evolution *self) {
    sd_run *run = self->search->run;
    const sd_genetic *genetic = &self->genetic;
    if (!run->trace || run->trace->truncated) return SD_OK;
    size_t fittest = 0;
    for (size_t i = 1; i < genetic->size; i++)
        if (genetic->fitness[i] > genetic->fitness[fittest]) fittest = i;
    if (!sd_csp_has_enough(self->search->answer))
        SD_TRY(express(self, sd_genetic_genome(genetic, fittest)));
    sd_writer *event = sd_trace_begin(run, "generation");
    if (event) sd_local_end_event(self->search, event);
    return SD_OK;
}

static sd_status evolve(sd_local_search *search) {
    evolution self = {search};
    sd_genome_shape shape;
    SD_TRY(describe_genome(&self, &shape));
    SD_TRY(sd_genetic_start(search->run, &search->params.genetic, &shape, &self.genetic));
    SD_TRY(SD_ALLOC(search->run, self.scores, self.genetic.size));
    encode(&self, sd_genetic_genome(&self.genetic, 0)); /* the hint, if there is one */
    for (;;) {
        search->answer->stats.generations++;
        SD_TRY(score_generation(&self));
        SD_TRY(trace_generation(&self));
        if (sd_local_is_done(search, PATIENT_GENERATIONS * self.genetic.size, PATIENCE_FACTOR))
            return SD_OK;
        SD_TRY(sd_genetic_breed(search->run, &self.genetic));
    }
}

sd_status sd_local_genetic(sd_run *run, const sd_csp_problem *problem, sd_csp_answer *answer) {
    return sd_local_solve(run, problem, answer, sd_local_start_random, evolve);
}
