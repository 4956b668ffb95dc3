/* csp/engine/kernel/domain.h: reading the values of a variable, and keeping them in step with its
 * bounds. Values are known by rank, from 0 in ascending order. */
#pragma once
#include "csp/engine/kernel/kernel.h"

static inline uint32_t words_for(size_t bits) { return (uint32_t)((bits + 63) / 64); }
static inline uint64_t bit(uint32_t index) { return UINT64_C(1) << (index & 63); }
static inline bool has_bit(const uint64_t *set, uint32_t index) {
    return set[index / 64] >> (index & 63) & 1;
}
static inline uint32_t lowest_bit(uint64_t word) { return (uint32_t)__builtin_ctzll(word); }

static inline sd_flag flag_of(const sd_domain *domain, uint32_t rank) {
    return domain->first + 2 * rank;
}

static inline int64_t value_of(const sd_domain *domain, uint32_t rank) {
    return sd_csp_domain_at(&domain->values, rank);
}

/* How many values are below `value`. */
static inline uint32_t rank_of(const sd_domain *domain, int64_t value) {
    return (uint32_t)sd_csp_domain_rank(&domain->values, value);
}

static inline bool is_alive(const sd_domain *domain, uint32_t rank) {
    return has_bit(domain->alive, rank);
}

/* The first living rank from `rank` on, or the count. */
static inline uint32_t next_alive(const sd_domain *domain, uint32_t rank) {
    for (; rank < domain->count; rank = (rank | 63) + 1) {
        uint64_t rest = domain->alive[rank / 64] >> (rank & 63);
        if (rest) return rank + lowest_bit(rest);
    }
    return domain->count;
}

/* One more than the last living rank below `end`, or 0. */
static inline uint32_t end_of_alive(const sd_domain *domain, uint32_t end) {
    for (; end > 0; end = (end - 1) & ~63U) {
        uint64_t rest = domain->alive[(end - 1) / 64] << (-end & 63);
        if (rest) return end - (uint32_t)__builtin_clzll(rest);
    }
    return 0;
}

#define SD_EACH_ALIVE(rank, domain)                                                                \
    for (uint32_t rank = next_alive(domain, 0); rank < (domain)->count;                            \
         rank = next_alive(domain, rank + 1))

/* The variable's own domain, or NULL. */
static inline sd_domain *domain_of(const sd_kernel *kernel, sd_side side) {
    return kernel->lists[side].rank == SD_NO_ID ? kernel->lists[side].domain : NULL;
}

/* The even side of the variable that a flag belongs to, or else of the side's own. */
static inline sd_side owner_of(const sd_kernel *kernel, sd_side side) {
    return kernel->lists[side].domain ? kernel->lists[side].domain->side : side & ~1U;
}

/* A view of a variable that has a domain. */
typedef struct sd_choice {
    sd_domain *domain;
    sd_view view;
} sd_choice;

static inline int64_t choice_value(sd_choice choice, uint32_t rank) {
    int64_t value = value_of(choice.domain, rank);
    return choice.view.offset + (choice.view.side & 1 ? -value : value);
}

/* The rank at which the view takes `value`, or SD_NO_ID. */
static inline uint32_t choice_rank(sd_choice choice, sd_wide value) {
    int64_t own =
        clamp_bound(choice.view.side & 1 ? choice.view.offset - value : value - choice.view.offset);
    return sd_csp_domain_has(&choice.domain->values, own) ? rank_of(choice.domain, own) : SD_NO_ID;
}

/* Raised if the view takes `value`. */
static inline sd_flag choice_flag(sd_choice choice, sd_wide value) {
    uint32_t rank = choice_rank(choice, value);
    return rank == SD_NO_ID ? SD_FLAG_FALSE : flag_of(choice.domain, rank);
}

/* The rank whose flag was raised before `time`, or SD_NO_ID. */
static inline uint32_t chosen_at(const sd_kernel *kernel, const sd_domain *domain, uint32_t time) {
    if (domain->size != 1) return SD_NO_ID;
    uint32_t rank = next_alive(domain, 0);
    return was_true(kernel, raised(flag_of(domain, rank)), time) ? rank : SD_NO_ID;
}

/* Each follows up one event, and returns false on a conflict. */
bool sd_domain_on_choice(sd_kernel *kernel, const sd_domain *domain, uint32_t rank);
bool sd_domain_on_bound(sd_kernel *kernel, const sd_domain *domain, sd_side side);
/* The value is already out of `alive`. */
bool sd_domain_on_removal(sd_kernel *kernel, const sd_domain *domain, uint32_t rank);

void sd_domain_explain(sd_kernel *kernel, sd_literal literal, sd_reason reason, uint32_t time);
