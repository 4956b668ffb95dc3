/* What a listener hears while an MDP is solved. */
#include "protocol/solve.h"
#include "support/request.h"
#include "support/suite.h"

#include <string.h>

typedef struct audience {
    const char *awaited; /* the solve is cancelled at the first event with this member */
    json_t *event;
    atomic_bool cancel;
} audience;

static void hear(void *context, const char *text, size_t length) {
    audience *self = context;
    json_t *event = json_loadb(text, length, JSON_REJECT_DUPLICATES, NULL);
    ck_assert(find(event, "/elapsed_ms") && find(event, "/nodes"));
    if (self->event || !json_object_get(event, self->awaited)) {
        json_decref(event);
        return;
    }
    self->event = event;
    self->cancel = true;
}

static json_t *first_event_with(const char *awaited, json_t *request) {
    audience heard = {awaited};
    sd_host host = {.cancel = &heard.cancel, .listener = {hear, &heard}};
    char *text = json_dumps(request, 0);
    sd_writer reply = {0};
    sd_outcome outcome;
    ck_assert_int_eq(sd_solve(&sd_mdp_kind, (sd_text){text, strlen(text)}, &host, &reply, &outcome),
                     SD_OK);
    ck_assert(heard.event && outcome.stopped == SD_STOP_CANCELLED);
    ck_assert_int_eq(outcome.verdict, SD_APPROXIMATE);
    sd_writer_release(&outcome.id);
    sd_writer_release(&reply);
    free(text);
    json_decref(request);
    return heard.event;
}

/* Paying 1 a step for ever is worth 1e8, and takes far too many steps to add up. */
TEST(an_event_has_a_value_within_its_bound) {
    static const char *const ways[] = {"`algorithm`:`value_iteration`", "`algorithm`:`expectimax`",
                                       "`horizon`:1e12,`omit`:[`policies`]"};
    for (size_t i = 0; i < SD_COUNT(ways); i++) {
        json_t *event = first_event_with(
            "error_bound", parse("{`discount`:0.99999999,`start`:0,%s,`model`:{`type`:`table`,"
                                 "`transitions`:[[0,`quit`,1,1,0,true],[0,`stay`,0,1,1]]}}",
                                 ways[i]));
        double value = number_at(event, "/value");
        ck_assert_double_gt(value, 0);
        ck_assert_double_le(1 / (1 - 0.99999999) - value, number_at(event, "/error_bound"));
        expect_reply(event, i == 0 ? "{`states`:2}" : "{`action`:`stay`}");
    }
}

TEST(listing_reports_its_states) {
    json_t *event = first_event_with(
        "states",
        parse("{`discount`:0.5,`model`:{`type`:`rules`,`state`:{`x`:{`min`:0,`max`:1e9,`init`:0}},"
              "`actions`:[{`name`:`step`,`set`:{`x`:`x + 1`}}]}}"));
    ck_assert_double_gt(number_at(event, "/states"), 1);
    json_decref(event);
}
