#include "model/world.h"

#include <stdio.h>

sd_shown_state sd_state_show(sd_world *world, const sd_word *state) {
    sd_shown_state shown;
    sd_writer out = {.budget = &sd_process_budget};
    world->ops->write_state(world, state, &out);
    int room = (int)(sizeof shown.text - sizeof "...");
    snprintf(shown.text, sizeof shown.text, "%.*s%s", room, sd_writer_text(&out),
             out.length > (size_t)room ? "..." : "");
    sd_writer_release(&out);
    return shown;
}
