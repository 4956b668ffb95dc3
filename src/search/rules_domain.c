/* A world of rules has no shape that a search could know of in advance. */
#include "search/domain.h"

const sd_domain sd_rules_domain = {.goals_are_expressions = true};
