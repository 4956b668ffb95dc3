#include "rl/linear/tries.h"

/* Stands for the tries of an action whose features are all 0, about which nothing can be learned.
 */
#define COUNTLESS 0x1p53

typedef struct prospect {
    double q, tries;
} prospect;

static size_t term_count(const sd_linear_learner *learner) {
    return learner->features->active + learner->features->shared_size;
}

void sd_tries_add(sd_linear_learner *learner, const sd_component *terms) {
    for (size_t i = 0; i < term_count(learner); i++)
        learner->tries.items[terms[i].index] += terms[i].value != 0;
}

static prospect prospect_of(sd_linear_learner *learner, const sd_situation *situation,
                            uint32_t option) {
    sd_component *terms = learner->to;
    sd_situation_spread(situation, option, terms);
    prospect found = {sd_dot(terms, term_count(learner), learner->weights.items), COUNTLESS};
    for (size_t i = 0; i < term_count(learner); i++)
        if (terms[i].value != 0)
            found.tries = SD_MIN(found.tries, learner->tries.items[terms[i].index]);
    return found;
}

uint32_t sd_tries_choose(sd_linear_learner *learner, const sd_situation *situation,
                         sd_random *random) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double visits = 0;
    for (uint32_t i = 0; exploration->rule == SD_EXPLORE_UCB && i < situation->options.count; i++) {
        double tries = prospect_of(learner, situation, i).tries;
        if (tries < COUNTLESS) visits += tries;
    }
    double log_visits = log(SD_MAX(visits, 1));
    sd_leader leader = SD_NO_LEADER;
    for (uint32_t i = 0; i < situation->options.count; i++) {
        prospect one = prospect_of(learner, situation, i);
        sd_leader_offer(&leader, i,
                        sd_exploration_appeal(exploration, one.q, one.tries, log_visits), random);
    }
    return leader.index;
}

double sd_tries_outlook(sd_linear_learner *learner, const sd_situation *situation) {
    const sd_exploration *exploration = &learner->training->settings.exploration;
    double best = -INFINITY;
    for (uint32_t i = 0; i < situation->options.count; i++) {
        prospect one = prospect_of(learner, situation, i);
        best = fmax(best, sd_exploration_hope(exploration, one.q, one.tries));
    }
    return best;
}
