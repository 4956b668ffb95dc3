#include "csp/engine/kernel/domain.h"

static bool follow_clashes(sd_kernel *kernel, const sd_domain *domain, int64_t value,
                           sd_reason reason) {
    const uint32_t *hooks = &kernel->lists[domain->side].hooks[SD_ON_CLASH];
    const sd_hook *hook = kernel->hooks + hooks[0], *end = kernel->hooks + hooks[1];
    kernel->work += hooks[1] - hooks[0];
    sd_sieve sieve;
    sieve.count = 0;
    for (; hook < end; hook++) {
        uint64_t rank = (uint64_t)value + (uint64_t)hook->weight;
        sd_flag flag = rank < hook->other ? hook->target + 2 * (uint32_t)rank : SD_FLAG_FALSE;
        if (hook->other == 0)
            flag =
                choice_flag((sd_choice){kernel->lists[hook->target].domain}, value + hook->weight);
        if (!sift(kernel, &sieve, flag, true, reason)) return false;
    }
    return lower_sifted(kernel, &sieve, reason);
}

bool sd_domain_on_choice(sd_kernel *kernel, const sd_domain *domain, uint32_t rank) {
    sd_reason reason = because(SD_BY_FLAG, 0, flag_of(domain, rank));
    if (domain->size > 1) {
        SD_EACH_ALIVE(other, domain) {
            if (other != rank && !infer(kernel, lowered(flag_of(domain, other)), reason))
                return false;
        }
    }
    int64_t value = value_of(domain, rank);
    if (!follow_clashes(kernel, domain, value, reason)) return false;
    return infer(kernel, (sd_literal){value, domain->side}, reason) &&
           infer(kernel, (sd_literal){-value, domain->side ^ 1}, reason);
}

/* Moves the lower bound to the first living value from `rank` on. */
static bool skip_up(sd_kernel *kernel, const sd_domain *domain, uint32_t rank) {
    uint32_t next = next_alive(domain, rank);
    int64_t bound = next < domain->count ? value_of(domain, next) : domain->values.max.integer + 1;
    return infer(kernel, (sd_literal){bound, domain->side}, because(SD_BY_HOLES, 0, rank));
}

/* Moves the upper bound to the last living value below the rank `end`. */
static bool skip_down(sd_kernel *kernel, const sd_domain *domain, uint32_t end) {
    uint32_t next = end_of_alive(domain, end);
    int64_t bound = next > 0 ? value_of(domain, next - 1) : domain->values.min.integer - 1;
    return infer(kernel, (sd_literal){-bound, domain->side ^ 1}, because(SD_BY_HOLES, 0, end));
}

bool sd_domain_on_bound(sd_kernel *kernel, const sd_domain *domain, sd_side side) {
    bool is_upper = side & 1;
    uint32_t cut = rank_of(domain, is_upper ? 1 - kernel->lower[side] : kernel->lower[side]);
    uint32_t end = is_upper ? domain->count : cut;
    for (uint32_t rank = next_alive(domain, is_upper ? cut : 0); rank < end;
         rank = next_alive(domain, rank + 1))
        if (!infer(kernel, lowered(flag_of(domain, rank)), because(SD_BY_BOUND, 0, side)))
            return false;
    return is_upper ? skip_down(kernel, domain, cut) : skip_up(kernel, domain, cut);
}

bool sd_domain_on_removal(sd_kernel *kernel, const sd_domain *domain, uint32_t rank) {
    if (domain->size == 1)
        return infer(kernel, raised(flag_of(domain, next_alive(domain, 0))),
                     because(SD_BY_LAST_VALUE, 0, 0));
    if (!domain->tracks_bounds) return true;
    int64_t value = value_of(domain, rank);
    if (value == kernel->lower[domain->side]) return skip_up(kernel, domain, rank);
    if (-value == kernel->lower[domain->side ^ 1]) return skip_down(kernel, domain, rank + 1);
    return true;
}

static void premise_from(sd_kernel *kernel, const sd_domain *domain, uint32_t rank) {
    if (rank > 0) premise(kernel, (sd_literal){value_of(domain, rank - 1) + 1, domain->side});
}

static void premise_below(sd_kernel *kernel, const sd_domain *domain, uint32_t end) {
    if (end < domain->count)
        premise(kernel, (sd_literal){1 - value_of(domain, end), domain->side ^ 1});
}

static void premise_gone(sd_kernel *kernel, const sd_domain *domain, uint32_t rank, uint32_t end) {
    for (; rank < end; rank++) premise(kernel, lowered(flag_of(domain, rank)));
}

static void explain_last_value(sd_kernel *kernel, const sd_domain *domain, uint32_t rank,
                               uint32_t time) {
    sd_view view = side_view(domain->side);
    uint32_t first = SD_MIN(rank, rank_of(domain, lower_at(kernel, view, time)));
    uint32_t end = SD_MAX(rank + 1, rank_of(domain, 1 - lower_at(kernel, negated(view), time)));
    premise_from(kernel, domain, first);
    premise_below(kernel, domain, end);
    premise_gone(kernel, domain, first, rank);
    premise_gone(kernel, domain, rank + 1, end);
}

void sd_domain_explain(sd_kernel *kernel, sd_literal literal, sd_reason reason, uint32_t time) {
    const sd_domain *domain = kernel->lists[literal.side].domain;
    uint32_t rank = kernel->lists[literal.side].rank;
    if (reason.kind == SD_BY_LAST_VALUE) {
        explain_last_value(kernel, domain, rank, time);
    } else if (reason.kind == SD_BY_BOUND) {
        if (reason.data & 1) premise_below(kernel, domain, rank);
        else premise_from(kernel, domain, rank + 1);
    } else if (literal.side & 1) {
        premise_below(kernel, domain, reason.data);
        premise_gone(kernel, domain, rank_of(domain, 1 - literal.bound), reason.data);
    } else {
        premise_from(kernel, domain, reason.data);
        premise_gone(kernel, domain, reason.data, rank_of(domain, literal.bound));
    }
}
