#include "game/attempt.h"

#include "core/parallel.h"
#include "game/party.h"

/* A search this small is over before threads would pay. */
enum { SOLO_NODES = 4000 };

typedef struct race {
    const sd_game *game;
    const sd_attempt *attempt;
    sd_game_answer *answer; /* member 0's */
    atomic_bool is_won;
    sd_party *party;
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
    sd_memo_table table;
    SD_TRY(sd_party_join(shared->party, member, run, member ? &table : shared->attempt->table));
    if (member == 0) return run_solver(shared->game, run, shared->attempt, shared->answer);
    sd_game game;
    sd_game_answer answer;
    SD_TRY(sd_game_fork(shared->game, run, &game));
    SD_TRY(sd_game_answer_init(&game, &answer));
    sd_game_answer_copy(&game, &shared->start, &answer);
    SD_TRY(shared->attempt->solver(&game, &table, shared->attempt->settings, &answer));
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
    SD_TRY(sd_party_make(run, attempt->table, &shared.party));
    sd_status status = sd_race(run, run->threads, run_member, &shared);
    attempt->table->mate = NULL;
    attempt->table->news = (sd_memo_news){0};
    if (shared.is_won) sd_game_answer_copy(game, &shared.winner, answer);
    return status;
}

/* One thread begins. Then all start afresh, and the table takes them quickly to where it was. */
static sd_status run_team(const sd_game *game, sd_run *run, sd_attempt *attempt,
                          sd_game_answer *answer) {
    if (run->threads == 1 || !attempt->table || run->node_limit <= SOLO_NODES)
        return run_solver(game, run, attempt, answer);
    if (!attempt->is_long) {
        sd_run solo;
        sd_run_fork(run, &solo);
        solo.node_limit = SOLO_NODES;
        sd_status status = run_solver(game, &solo, attempt, answer);
        attempt->is_long = status == SD_STOPPED && solo.stopped == SD_STOP_NODES;
        if (!attempt->is_long) return sd_run_join(&solo, status);
        sd_run_join(&solo, SD_OK);
    }
    return run_race(game, run, attempt, answer);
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
