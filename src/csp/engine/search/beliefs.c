#include "csp/engine/search/beliefs.h"

#include "core/random.h"

/* Run to convergence, the estimates grow too sure. A few sweeps from noise are better. */
enum { MOST_MEMBERS = 1 << 16, SWEEPS = 4 };
#define NOISE 0.6F
#define LEAST_MASS 1e-6F

/* A flag in a set of which at most one is raised, with the set's opinion of it, as odds. */
typedef struct member {
    sd_flag flag;
    float opinion;
} member;

typedef struct set {
    member *members;
    uint64_t count; /* those past it are fixed */
    float none;     /* 1 if it may be that none is raised, else 0 */
} set;

struct sd_beliefs {
    sd_kernel *kernel;
    sd_random random;
    SD_VEC(set) sets;
    float *odds; /* by variable: the product of the opinions */
};

static sd_status add_set(sd_beliefs *self, const sd_flag *flags, sd_flag first, uint32_t count,
                         bool is_exact) {
    set added = {.none = !is_exact};
    SD_TRY(SD_ALLOC(self->kernel->run, added.members, count));
    for (uint32_t i = 0; i < count; i++) {
        sd_flag flag = flags ? flags[i] : first + 2 * i;
        if (!(flag & 1) && is_open(self->kernel, raised(flag)))
            added.members[added.count++] = (member){flag, 1};
    }
    return added.count > 1 ? SD_PUSH(self->kernel->run, self->sets, added) : SD_OK;
}

bool sd_beliefs_apply(const sd_kernel *kernel) {
    size_t members = 0, exact = 0;
    for (size_t i = 0; i < kernel->groups.count; i++) {
        members += kernel->groups.items[i].count;
        exact += kernel->groups.items[i].is_exact ? kernel->groups.items[i].count : 0;
    }
    size_t others = kernel->edges.count + kernel->clashes.count + 8 * kernel->rows.count;
    return exact > 4 * others && members <= MOST_MEMBERS;
}

sd_status sd_beliefs_init(sd_kernel *kernel, uint64_t seed, sd_beliefs **beliefs) {
    sd_beliefs *self;
    SD_TRY(SD_ALLOC(kernel->run, self, 1));
    SD_TRY(SD_ALLOC(kernel->run, self->odds, kernel->side_count / 2));
    self->kernel = kernel;
    self->random = sd_random_seed(kernel->run->seed, SD_STRATEGIES + seed);
    for (size_t i = 0; i < kernel->groups.count; i++) {
        const sd_group *group = &kernel->groups.items[i];
        SD_TRY(add_set(self, group->flags, 0, group->count, group->is_exact));
    }
    for (size_t i = 0; i < kernel->domains.count; i++)
        SD_TRY(add_set(self, NULL, kernel->domains.items[i]->first, kernel->domains.items[i]->count,
                       true));
    *beliefs = self;
    return SD_OK;
}

/* Moves the fixed flags out of the sets, and works the odds of the others out afresh. */
static void refresh(sd_beliefs *self) {
    for (set *own = self->sets.items; own < self->sets.items + self->sets.count; own++) {
        uint64_t count = own->count;
        for (uint64_t i = count; i-- > 0;) {
            member one = own->members[i];
            self->odds[one.flag / 2] = 1;
            if (!is_fixed(self->kernel, one.flag)) continue;
            own->members[i] = own->members[--count];
            own->members[count] = one;
        }
        self->kernel->work += 1 + own->count * (1 + SWEEPS);
        if (count != own->count) save(self->kernel, &own->count);
        own->count = count;
    }
    for (set *own = self->sets.items; own < self->sets.items + self->sets.count; own++)
        for (member *one = own->members; one < own->members + own->count; one++)
            self->odds[one->flag / 2] *= one->opinion =
                1 + NOISE * (float)sd_random_unit(&self->random);
}

/* A flag is as likely as the others of its set are not. */
static void update(sd_beliefs *self, const set *own) {
    float total = own->none;
    for (member *one = own->members; one < own->members + own->count; one++)
        total += self->odds[one->flag / 2] /= one->opinion;
    for (member *one = own->members; one < own->members + own->count; one++) {
        float *odds = &self->odds[one->flag / 2], rest = total - *odds;
        rest = rest > LEAST_MASS ? SD_MIN(rest, 1 / LEAST_MASS) : LEAST_MASS;
        *odds *= one->opinion = 1 / rest;
    }
}

bool sd_beliefs_choose(sd_beliefs *beliefs, sd_literal *decision) {
    const set *sets = beliefs->sets.items, *end = sets + beliefs->sets.count;
    refresh(beliefs);
    for (int sweep = 0; sweep < SWEEPS; sweep++)
        for (const set *own = sets; own < end; own++) update(beliefs, own);
    float best = 0;
    for (const set *own = sets; own < end; own++)
        for (const member *one = own->members; one < own->members + own->count; one++)
            if (beliefs->odds[one->flag / 2] > best) {
                best = beliefs->odds[one->flag / 2];
                *decision = raised(one->flag);
            }
    return best > 0;
}
