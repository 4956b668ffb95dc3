/* The `mnk` model's declaration, and its JSON to an sd_mnk. */
#include "model/mnk.h"
#include "protocol/registry.h"
#include "protocol/value.h"

static sd_status read_mnk(sd_reader *reader, const json_t *json, const sd_path *at, void **data) {
    sd_mnk *mnk;
    SD_TRY(SD_ALLOC(reader->run, mnk, 1));
    mnk->width = (int)sd_int(sd_get(json, "width"));
    mnk->height = (int)sd_int(sd_get(json, "height"));
    mnk->k = (int)sd_int(sd_get(json, "k"));
    mnk->gravity = json_is_true(sd_get(json, "gravity"));
    if (mnk->width * mnk->height > SD_MNK_MAX_CELLS)
        return sd_invalid(reader->run, SD_KEY(at, "height"),
                          "a board has at most %d cells, and %d by %d is %d", SD_MNK_MAX_CELLS,
                          mnk->width, mnk->height, mnk->width * mnk->height);
    *data = mnk;
    return SD_OK;
}

static sd_status compile(sd_run *run, void *data) { return sd_mnk_compile(run, data); }

static sd_status open_mnk(sd_run *run, const void *data, sd_world **world) {
    return sd_mnk_open(run, data, world);
}

const sd_model_type sd_mnk_type = {
    "mnk",
    "Two players take turns to place a stone, and the first with `k` in a row wins: tic-tac-toe, "
    "Connect Four, gomoku. Player 0 starts. A state is `board[y][x]`, from the top left: 1 for "
    "player 0, -1 for player 1 and 0 if empty.",
    SD_FIELDS(
        {"width", SD_INTEGER(1, SD_MNK_MAX_SIDE), "Columns.", .required = true},
        {"height", SD_INTEGER(1, SD_MNK_MAX_SIDE), "Rows. A board has at most 1,024 cells.",
         .required = true},
        {"k", SD_INTEGER(1, SD_MNK_MAX_SIDE), "This many or more in a row wins.", .required = true},
        {"gravity", &sd_boolean,
         "Stones fall to the lowest empty cell, and an action is a column rather than "
         "`[x, y]`.",
         "false"}),
    .kinds = SD_KINDS(&sd_game_kind),
    .read = read_mnk,
    .compile = compile,
    .open = open_mnk,
};
