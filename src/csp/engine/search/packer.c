#include "csp/engine/search/packer.h"

#include "core/random.h"
#include "csp/engine/kernel/sort.h"
#include "csp/engine/propagators/propagators.h"

enum {
    SAMPLED_ITEMS = 6, /* of a bin, for one move */
    MOST_LOTS = 1 + SAMPLED_ITEMS * (SAMPLED_ITEMS + 1) / 2,
    PARTNERS = 2,         /* bins that are tried for one move */
    STEPS_PER_ITEM = 100, /* in a round, from cold to hot */
    FULL_BIN_ODDS = 100,  /* against starting a move at one */
    ROOMY_BIN_ODDS = 3,
    NOTHING = 0, /* an item of no size */
};
#define ROOM_STRAIN 0.3F
#define HOT 0.016
#define COLD 0.005
#define GAP_STRAIN                                                                                 \
    0.1F /* when levelling, the root of the strain of a bin that is off by the gap                 \
          */

typedef struct item {
    int64_t sizes[SD_MOST_PACKINGS];
    uint32_t variable;
    uint32_t bin, next, previous; /* the items of a bin form a ring */
    uint32_t feuds;               /* where its own start */
} item;

typedef struct bin {
    int64_t room[SD_MOST_PACKINGS];
    uint32_t first; /* NOTHING if it is empty */
} bin;

/* Up to two items that move together. */
typedef struct lot {
    int64_t sizes[SD_MOST_PACKINGS];
    uint32_t items[2];
} lot;

typedef struct trade {
    float relief;
    uint32_t partner;
    lot given, taken;
} trade;

struct sd_packer {
    sd_run *run;
    const sd_csp_problem *problem;
    sd_packing packing; /* the first */
    uint32_t dimensions;
    float scales[SD_MOST_PACKINGS]; /* make the largest capacity 1 */
    sd_random random;
    item *items;     /* from 1, and one more to end the feuds */
    uint32_t *ids;   /* of the items, by variable */
    sd_keyed *feuds; /* the constraints that keep items apart, or pin one; by item */
    bin *bins;
    uint32_t open;     /* so many bins, from the first, may be used */
    uint32_t needed;   /* no packing takes fewer */
    uint32_t overfull; /* how many bins are */
    int64_t gap;       /* by how much more they could fall at most */
    uint64_t steps, work;
};

static uint32_t below(sd_packer *self, uint32_t bound) {
    return (uint32_t)sd_random_below(&self->random, bound);
}

static uint32_t item_of(const sd_packer *self, uint32_t node) {
    return node < self->problem->model->variable_count ? self->ids[node] : NOTHING;
}

static bool is_overfull(const sd_packer *self, const bin *own) {
    for (uint32_t i = 0; i < self->dimensions; i++)
        if (own->room[i] < 0) return true;
    return false;
}

static void add_load(sd_packer *self, const item *own, int64_t sign) {
    bin *holder = &self->bins[own->bin];
    self->overfull -= is_overfull(self, holder);
    for (uint32_t i = 0; i < self->dimensions; i++) holder->room[i] -= sign * own->sizes[i];
    self->overfull += is_overfull(self, holder);
}

static void insert(sd_packer *self, uint32_t id, uint32_t into) {
    item *own = &self->items[id];
    bin *holder = &self->bins[into];
    if (holder->first == NOTHING) holder->first = own->previous = id;
    own->bin = into;
    own->next = holder->first;
    own->previous = self->items[holder->first].previous;
    self->items[own->previous].next = self->items[own->next].previous = id;
    add_load(self, own, 1);
}

static void move(sd_packer *self, uint32_t id, uint32_t into) {
    if (id == NOTHING) return;
    const item *own = &self->items[id];
    bin *holder = &self->bins[own->bin];
    self->items[own->previous].next = own->next;
    self->items[own->next].previous = own->previous;
    if (holder->first == id) holder->first = own->next == id ? NOTHING : own->next;
    add_load(self, own, -1);
    insert(self, id, into);
}

/* Whether a constraint keeps an item out of a bin, or apart from one there that is not `leaving`.
 */
static bool meets_foe(sd_packer *self, uint32_t id, uint32_t into, const lot *leaving) {
    const sd_csp_node *nodes = self->problem->model->nodes;
    for (uint32_t at = self->items[id].feuds; at < self->items[id + 1].feuds; at++) {
        const sd_csp_node *feud = &nodes[self->feuds[at].id];
        bool is_met = false;
        self->work += feud->count;
        for (const uint32_t *node = feud->operands; node < feud->operands + feud->count; node++) {
            uint32_t foe = item_of(self, *node);
            if (foe != NOTHING)
                is_met |= self->items[foe].bin == into && foe != leaving->items[0] &&
                          foe != leaving->items[1];
            else if (nodes[*node].op == SD_CSP_CONSTANT)
                is_met |= nodes[*node].min.integer == self->packing.values[into];
        }
        if (is_met != (feud->op == SD_CSP_EQUAL)) return true;
    }
    return false;
}

static bool may_enter(sd_packer *self, uint32_t id, uint32_t into, const lot *leaving) {
    return id == NOTHING || (sd_csp_domain_has(&self->problem->domains[self->items[id].variable],
                                               self->packing.values[into]) &&
                             !meets_foe(self, id, into, leaving));
}

static bool may_replace(sd_packer *self, const lot *own, uint32_t into, const lot *leaving) {
    return may_enter(self, own->items[0], into, leaving) &&
           may_enter(self, own->items[1], into, leaving);
}

/* The first open bin that an item fits (when levelling, the roomiest), else the one that it
 * overfills least, else SD_NO_ID. */
static uint32_t find_bin(sd_packer *self, uint32_t id) {
    uint32_t best = SD_NO_ID;
    uint64_t work = self->work;
    float least = INFINITY;
    for (uint32_t into = 0; into < self->open && (least > 0 || self->packing.is_levelled); into++) {
        const int64_t *room = self->bins[into].room;
        float excess = 0;
        for (uint32_t i = 0; i < self->dimensions; i++)
            excess += self->scales[i] * (float)SD_MAX(self->items[id].sizes[i] - room[i], 0);
        bool is_better = excess < least || (self->packing.is_levelled && excess == least &&
                                            room[0] > self->bins[best].room[0]);
        if (is_better && may_enter(self, id, into, &(lot){0})) least = excess, best = into;
    }
    (void)sd_tick(self->run, (int64_t)(self->open + self->work - work));
    return best;
}

/* Lists the empty lot, and those of some of a bin's items; of others the next time. */
SD_INLINE uint32_t list_lots(sd_packer *self, uint32_t of, lot lots[MOST_LOTS],
                             uint32_t dimensions) {
    uint32_t count = 1, singles[SAMPLED_ITEMS + 1] = {0}, first = self->bins[of].first, id = first;
    lots[0] = (lot){0};
    for (uint32_t taken = 1; taken <= SAMPLED_ITEMS && id != NOTHING; taken++) {
        const item *own = &self->items[id];
        singles[taken] = count;
        for (const uint32_t *single = singles; single < singles + taken; single++, count++) {
            lots[count].items[0] = id;
            lots[count].items[1] = lots[*single].items[0];
            for (uint32_t i = 0; i < dimensions; i++)
                lots[count].sizes[i] = own->sizes[i] + lots[*single].sizes[i];
        }
        self->bins[of].first = own->next;
        id = own->next == first ? NOTHING : own->next;
    }
    return count;
}

SD_INLINE float strain(int64_t room, float scale, bool levels) {
    float share = (float)room * scale;
    if (levels) return share * share;
    return sqrtf(SD_MAX(-share, share * (ROOM_STRAIN * ROOM_STRAIN)));
}

/* Whether a trade would leave the two bins as they are, or as each other is. */
static bool is_idle(const sd_packer *self, const lot *given, const lot *taken, int64_t room_gap) {
    int64_t shift = given->sizes[0] - taken->sizes[0], size = self->items[given->items[0]].sizes[0];
    if (self->dimensions > 1) return given->items[0] == taken->items[0];
    if (shift != 0) return shift == room_gap;
    return size == self->items[taken->items[0]].sizes[0] ||
           size == self->items[taken->items[1]].sizes[0];
}

SD_INLINE void improve_trade(sd_packer *self, uint32_t from, const lot *offers,
                             uint32_t offer_count, uint32_t partner, trade *best,
                             uint32_t dimensions, bool levels) {
    lot returns[MOST_LOTS];
    uint32_t return_count = list_lots(self, partner, returns, dimensions);
    const int64_t *own = self->bins[from].room, *other = self->bins[partner].room;
    float before = 0;
    for (uint32_t i = 0; i < dimensions; i++)
        before += strain(own[i], self->scales[i], levels && i == 0) +
                  strain(other[i], self->scales[i], levels && i == 0);
    for (const lot *given = offers; given < offers + offer_count; given++)
        for (const lot *taken = returns; taken < returns + return_count; taken++) {
            float relief = before;
            for (uint32_t i = 0; i < dimensions; i++) {
                int64_t shift = given->sizes[i] - taken->sizes[i];
                relief -= strain(own[i] + shift, self->scales[i], levels && i == 0) +
                          strain(other[i] - shift, self->scales[i], levels && i == 0);
            }
            if (relief > best->relief && !is_idle(self, given, taken, other[0] - own[0]) &&
                may_replace(self, given, partner, taken) && may_replace(self, taken, from, given))
                *best = (trade){relief, partner, *given, *taken};
        }
    self->work += 16 + offer_count * return_count * dimensions;
}

/* An overfull bin is the likeliest, and a full one the least likely. */
static uint32_t pick_bin(sd_packer *self) {
    for (;; self->work += 2) {
        uint32_t id = below(self, self->open);
        const bin *own = &self->bins[id];
        if (is_overfull(self, own) || !below(self, own->room[0] ? ROOMY_BIN_ODDS : FULL_BIN_ODDS))
            return id;
    }
}

SD_INLINE void step(sd_packer *self, uint32_t dimensions, bool levels) {
    lot offers[MOST_LOTS];
    uint32_t from = pick_bin(self), offer_count = list_lots(self, from, offers, dimensions);
    uint64_t round = (uint64_t)STEPS_PER_ITEM * self->packing.item_count;
    double heat = COLD + (HOT - COLD) * (double)(++self->steps % round) / (double)round;
    trade best = {(float)(heat * log(1 - sd_random_unit(&self->random)))};
    for (int i = 0; i < PARTNERS; i++) {
        uint32_t partner = below(self, self->open);
        if (partner != from)
            improve_trade(self, from, offers, offer_count, partner, &best, dimensions, levels);
    }
    for (int i = 0; i < 2; i++) {
        move(self, best.given.items[i], best.partner);
        move(self, best.taken.items[i], from);
    }
}

static void cut_capacities(sd_packer *self, int64_t cut) {
    self->overfull = 0;
    for (bin *own = self->bins; own < self->bins + self->open; own++) {
        own->room[0] -= cut;
        self->overfull += is_overfull(self, own);
    }
    self->gap -= cut;
    self->scales[0] = GAP_STRAIN / (float)(SD_MAX(self->gap, 0) + 1);
}

static void overfill_fullest_bin(sd_packer *self) {
    int64_t least = INT64_MAX;
    for (const bin *own = self->bins; own < self->bins + self->open; own++)
        least = SD_MIN(least, own->room[0]);
    cut_capacities(self, least + 1);
}

static void empty_last_bin(sd_packer *self) {
    do self->open--;
    while (self->bins[self->open].first == NOTHING);
    if (!self->problem->optimises) self->open = 0;
    for (const bin *last = &self->bins[self->open];
         !sd_packer_is_spent(self) && last->first != NOTHING && !self->run->halted;) {
        uint32_t into = find_bin(self, last->first);
        if (into == SD_NO_ID) self->needed = self->open + 1;
        else move(self, last->first, into);
    }
}

/* Writes the packing, and asks for a better one. */
static void take_packing(sd_packer *self, sd_csp_value *values) {
    for (item *own = self->items + 1; own <= self->items + self->packing.item_count; own++)
        values[own->variable].integer = self->packing.values[own->bin];
    if (self->packing.is_levelled) overfill_fullest_bin(self);
    else empty_last_bin(self);
    self->steps = 0;
    self->work += self->packing.item_count;
}

bool sd_packer_is_spent(const sd_packer *packer) {
    return packer->open < packer->needed || packer->gap < 0;
}

bool sd_packer_run(sd_packer *packer, uint64_t *work, uint64_t work_limit, sd_csp_value *values) {
    bool has_found = false;
    while (*work < work_limit && !sd_packer_is_spent(packer)) {
        bool is_whole = packer->overfull == 0;
        packer->work = 1;
        if (is_whole) take_packing(packer, values);
        else if (packer->packing.is_levelled) step(packer, packer->dimensions, true);
        else if (packer->dimensions == 1) step(packer, 1, false);
        else step(packer, packer->dimensions, false);
        has_found |= is_whole;
        *work += packer->work;
        if (sd_tick(packer->run, (int64_t)packer->work / 4) != SD_OK) break;
    }
    return has_found;
}

int64_t sd_packer_least_last_bin(const sd_packer *packer) {
    return packer->packing.values[SD_MIN(packer->needed, packer->packing.bin_count) - 1];
}

static uint32_t count_needed(sd_packer *self, const sd_packing *packing) {
    int64_t total = 0;
    uint32_t filled = 0;
    uint64_t work = 0;
    for (uint32_t i = 0; i < packing->item_count; i++) total += packing->sizes[i];
    for (; filled < packing->bin_count && total > 0; filled++) total -= packing->capacities[filled];
    uint32_t needed =
        sd_packing_bins_needed(packing->sizes, packing->item_count, packing->largest, &work);
    (void)sd_tick(self->run, (int64_t)work);
    return SD_MAX(filled, needed);
}

/* Whether a packing is of the same bins, and of some of the items. */
static bool is_dimension(const sd_packer *self, const sd_packing *packing) {
    bool is_alike = packing->has_set_sizes && packing->bin_count == self->packing.bin_count;
    for (uint32_t i = 0; is_alike && i < packing->item_count; i++)
        is_alike = self->ids[packing->variables[i]] != NOTHING;
    for (uint32_t i = 0; is_alike && i < packing->bin_count; i++)
        is_alike = packing->values[i] == self->packing.values[i];
    return is_alike;
}

static void add_dimension(sd_packer *self, const sd_packing *packing) {
    for (uint32_t i = 0; i < packing->item_count; i++)
        self->items[self->ids[packing->variables[i]]].sizes[self->dimensions] = packing->sizes[i];
    for (uint32_t i = 0; i < packing->bin_count; i++)
        self->bins[i].room[self->dimensions] = packing->capacities[i];
    uint32_t needed = count_needed(self, packing);
    self->scales[self->dimensions++] = 1 / (float)packing->largest;
    self->needed = SD_MAX(self->needed, needed);
}

static sd_status list_feuds(sd_packer *self) {
    const sd_csp_model *model = self->problem->model;
    SD_VEC(sd_keyed) feuds = {0};
    for (uint32_t i = 0; i < model->constraint_count; i++) {
        const sd_csp_node *own = &model->nodes[model->constraints[i].node];
        bool pins = own->op == SD_CSP_EQUAL && model->nodes[own->operands[1]].op == SD_CSP_CONSTANT;
        if (own->op != SD_CSP_NOT_EQUAL && own->op != SD_CSP_ALL_DIFFERENT && !pins) continue;
        SD_TRY(sd_tick(self->run, 8 * (int64_t)own->count));
        for (uint32_t j = 0; j < own->count; j++) {
            sd_keyed feud = {item_of(self, own->operands[j]), model->constraints[i].node};
            SD_TRY(SD_PUSH(self->run, feuds, feud));
            self->items[feud.key + 1].feuds++;
        }
    }
    SD_TRY(sd_sort_keyed(self->run, self->feuds = feuds.items, feuds.count));
    for (uint32_t id = 0; id <= self->packing.item_count; id++)
        self->items[id + 1].feuds += self->items[id].feuds;
    return SD_OK;
}

sd_status sd_packer_init(sd_run *run, const sd_csp_problem *problem, const sd_packings *packings,
                         uint64_t seed, sd_packer **packer) {
    const sd_packing *first = &packings->items[0];
    sd_packer *self;
    *packer = NULL;
    if (packings->count == 0 || !first->has_set_sizes) return SD_OK;
    SD_TRY(SD_ALLOC(run, self, 1));
    *self = (sd_packer){run, problem, *first, .random = sd_random_seed(run->seed, seed),
                        .open = first->bin_count};
    SD_TRY(SD_ALLOC(run, self->items, first->item_count + 2));
    SD_TRY(SD_ALLOC(run, self->bins, first->bin_count));
    SD_TRY(SD_ALLOC(run, self->ids, problem->model->variable_count));
    for (uint32_t id = 1; id <= first->item_count; id++) {
        self->items[id] = (item){.variable = first->variables[id - 1], .bin = SD_NO_ID};
        self->ids[first->variables[id - 1]] = id;
    }
    for (uint32_t i = 0; i < packings->count; i++)
        if (is_dimension(self, &packings->items[i])) add_dimension(self, &packings->items[i]);
    SD_TRY(list_feuds(self));
    for (uint32_t id = 1; id <= first->item_count && !run->halted; id++) {
        uint32_t into = find_bin(self, id);
        if (into == SD_NO_ID) return SD_OK;
        insert(self, id, into);
    }
    if (self->packing.is_levelled) {
        self->gap = sd_packing_most_cut(first);
        cut_capacities(self, 0);
    }
    *packer = self;
    return sd_run_poll(run);
}
