#include "game/attempt.h"

#include "core/parallel.h"

/* A search this small is over before threads would pay. */
enum { SOLO_NODES = 20000 };

typedef struct race {
    const sd_game *game;
    const sd_attempt *attempt;
    sd_game_answer *answer; /* member 0's */
    atomic_bool is_won;
    sd_game_answer start, winner; /* for the other members */
} race;

static sd_status run_solver(const sd_game *game, sd_run *run, const sd_attempt *attempt,
                            sd_game_answer *answer) {
    sd_game forked;
    SD_TRY(sd_game_fork(game, run, &forked));
    return attempt->solver(&forked, attempt->table, attempt->settings, answer);
}

static sd_status run_member(sd_run *run, unsigned member, void *context) {
    race *shared = context;
    if (member == 0) return run_solver(shared->game, run, shared->attempt, shared->answer);
    sd_game game;
    sd_game_answer answer;
    SD_TRY(sd_game_fork(shared->game, run, &game));
    SD_TRY(sd_game_answer_init(&game, &answer));
    sd_game_answer_copy(&game, &shared->start, &answer);
    SD_TRY(
        shared->attempt->solver(&game, shared->attempt->table, shared->attempt->settings, &answer));
    if (!atomic_exchange(&shared->is_won, true))
        sd_game_answer_copy(&game, &answer, &shared->winner);
    return SD_OK;
}

static sd_status run_race(const sd_game *game, sd_run *run, const sd_attempt *attempt,
                          sd_game_answer *answer) {
    race shared = {game, attempt, answer};
    SD_TRY(sd_game_answer_init(game, &shared.start));
    SD_TRY(sd_game_answer_init(game, &shared.winner));
    sd_game_answer_copy(game, answer, &shared.start);
    sd_status status = sd_race(run, run->threads, run_member, &shared);
    if (shared.is_won) sd_game_answer_copy(game, &shared.winner, answer);
    return status;
}

/* One thread begins. A shared table cannot grow, so the others then race in legs, each as long as
 * the table has room for. Every leg starts afresh, and the table takes it quickly to where the last
 * one ended. */
static sd_status run_team(const sd_game *game, sd_run *run, const sd_attempt *attempt,
                          sd_game_answer *answer) {
    sd_table *table = attempt->table;
    if (run->threads == 1 || !table || attempt->most_nodes)
        return run_solver(game, run, attempt, answer);
    for (bool is_solo = !table->is_shared;; is_solo = false) {
        sd_run leg;
        sd_run_fork(run, &leg);
        uint64_t length = SD_MAX(is_solo ? attempt->solo_nodes : (uint64_t)table->room, SOLO_NODES);
        bool is_last = length >= leg.node_limit;
        if (!is_last) leg.node_limit = length;
        sd_status status = (is_solo ? run_solver : run_race)(game, &leg, attempt, answer);
        if (status != SD_STOPPED || is_last || leg.stopped != SD_STOP_NODES)
            return sd_run_join(&leg, status);
        sd_run_join(&leg, SD_OK);
        SD_TRY(sd_table_share(table));
    }
}

sd_status sd_game_attempt(const sd_game *game, sd_attempt *attempt, double share,
                          sd_game_answer *answer) {
    sd_run slice;
    sd_run_fork(game->world->run, &slice);
    if (share < 1) {
        int64_t now = sd_clock_now();
        slice.deadline = now + (int64_t)(share * (double)(slice.deadline - now));
        slice.node_limit = (uint64_t)(share * (double)slice.node_limit);
        if (attempt->most_nodes) slice.node_limit = SD_MIN(slice.node_limit, attempt->most_nodes);
    }
    sd_status status = run_team(game, &slice, attempt, answer);
    attempt->is_finished = status == SD_OK;
    return share < 1 ? sd_run_join_slice(&slice, status) : sd_run_join(&slice, status);
}
