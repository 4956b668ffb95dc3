/* core/suggest.h: "did you mean". Offer each known name, then add the closest to an error. */
#pragma once
#include "core/status.h"

typedef struct sd_suggestion {
    const char *typed;
    const char *best; /* NULL until a name is close enough; it must outlive the suggestion */
    size_t distance;
} sd_suggestion;

void sd_suggest_offer(sd_suggestion *suggestion, const char *name);
/* Appends `; did you mean "best"?` to the detail, if there is a best. */
void sd_suggest_append(const sd_suggestion *suggestion, sd_error *error);
