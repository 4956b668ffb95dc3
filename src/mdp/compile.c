/* Any world with chance to the sparse form, breadth first. O(outcomes). */
#include "core/progress.h"
#include "mdp/lister.h"
#include "mdp/mdp.h"
#include "model/gridworld.h"
#include "model/table.h"

bool sd_mdp_lists_all(const sd_world *world) {
    return sd_table_of(world) || sd_gridworld_of(world);
}

static sd_status list_all(sd_lister *lister, size_t choices, size_t entries) {
    sd_word states = lister->world->dense_states;
    SD_TRY(sd_sparse_reserve(&lister->builder, states, choices, entries));
    for (sd_word state = 0; state < states; state++) {
        SD_TRY(sd_lister_queue(lister, &state));
        if (sd_lister_is_full(lister)) SD_TRY(sd_lister_write(lister));
    }
    return sd_lister_write(lister);
}

static sd_status list_reachable(sd_lister *lister, const sd_word *starts, size_t count) {
    sd_run *run = lister->builder.run;
    sd_state_table *listed = lister->listed;
    uint32_t index;
    for (size_t i = 0; i < count; i++)
        SD_TRY(sd_state_table_add(run, listed, starts + i * listed->words, &index));
    for (index = 0; index < listed->count; index++) {
        SD_TRY(sd_count_node(run));
        SD_TRY(sd_lister_queue(lister, sd_state_table_get(listed, index)));
        if (index + 1 < listed->count && !sd_lister_is_full(lister)) continue;
        SD_TRY(sd_lister_write(lister));
        sd_writer *report = sd_progress_begin(run, false);
        if (report) sd_write_int(sd_key(report, "states"), listed->count);
    }
    return SD_OK;
}

static sd_status list_states(sd_lister *lister, const sd_word *starts, size_t count, sd_mdp *mdp) {
    const sd_table *table = sd_table_of(mdp->world);
    size_t states = mdp->world->dense_states;
    if (sd_mdp_lists_all(mdp->world)) {
        SD_TRY(table ? list_all(lister, table->rows.choices, table->rows.entries)
                     : list_all(lister, 4 * states, 12 * states));
    } else {
        lister->listed = &mdp->listed;
        SD_TRY(list_reachable(lister, starts, count));
    }
    SD_TRY(sd_sparse_finish(&lister->builder, &mdp->sparse));
    return sd_sparse_share_rows(mdp->world->run, &mdp->sparse, false);
}

sd_status sd_mdp_compile(sd_world *world, const sd_word *starts, size_t count, sd_mdp *mdp) {
    const sd_table *table = sd_table_of(world);
    *mdp = (sd_mdp){.world = world, .listed = {.words = world->words}};
    if (table && !table->has_done_rows) {
        mdp->sparse = table->rows;
        return SD_OK;
    }
    sd_lister lister = {world, .builder = {.run = world->run}};
    sd_status status = list_states(&lister, starts, count, mdp);
    sd_lister_release(&lister);
    if (status == SD_OK) return SD_OK;
    mdp->sparse = (sd_sparse){0};
    sd_sparse_release(&lister.builder.sparse);
    sd_state_table_release(&mdp->listed);
    return status;
}

sd_status sd_mdp_blame(const sd_mdp *mdp, uint32_t culprit) {
    sd_word room;
    if (culprit != SD_NO_ID)
        sd_error_append(mdp->world->run->error, ": see state %s",
                        sd_state_show(mdp->world, sd_mdp_state(mdp, culprit, &room)).text);
    return SD_INVALID;
}
