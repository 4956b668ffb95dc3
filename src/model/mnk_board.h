/* model/mnk_board.h: an m-n-k position of any size, for searches that play and take back moves.
 * It counts each player's stones in every line, and from that keeps the threats, the evaluation,
 * how much each cell matters, bounds on the score, and the position's symmetric images.
 *
 * A line is open to a player while the other has no stone in it. A threat is an empty cell that
 * would complete a line. */
#pragma once
#include "model/mnk.h"

enum { SD_MNK_SYMMETRIES = 8, SD_MNK_NO_CELL = -1 };

/* What the lines open to one player add up to, at a cell. */
typedef union sd_mnk_prospect {
    struct {
        int32_t gain;     /* in worth, from a stone here; 0 if no open line passes */
        int16_t finishes; /* lines that lack only one stone */
        int16_t forces;   /* lines that lack two */
    };
    uint64_t packed; /* none is ever negative, so one addition updates all three */
} sd_mnk_prospect;

typedef struct sd_mnk_side {
    uint8_t *stones;                   /* in each line */
    sd_mnk_prospect *prospects;        /* at each cell; only those of empty cells have meaning */
    int32_t open[SD_MNK_MAX_SIDE + 2]; /* how many open lines have so many stones */
    int32_t worth;
} sd_mnk_side;

typedef struct sd_mnk_board {
    const sd_mnk *mnk;
    int stones;
    sd_mnk_side sides[2];
    sd_mnk_prospect shares[SD_MNK_MAX_SIDE + 2]; /* of one open line, by its stones */
    bool *is_playable;
    bool *is_empty;
    /* The lines through cell c are `lines[first_line[c]]` up to `lines[first_line[c + 1]]`. */
    uint32_t *first_line;
    uint16_t *lines;
    int symmetries;
    uint16_t *image_of; /* of cell c under symmetry s, at `c * SD_MNK_SYMMETRIES + s` */
    sd_word images[SD_MNK_SYMMETRIES][2 * SD_MNK_MAX_PLANE]; /* the first is the position itself */
} sd_mnk_board;

/* Starts with no stones. */
sd_status sd_mnk_board_init(sd_run *run, const sd_mnk *mnk, sd_mnk_board *board);
void sd_mnk_board_load(sd_mnk_board *board, const sd_word *state);
void sd_mnk_board_play(sd_mnk_board *board, int cell);
void sd_mnk_board_take_back(sd_mnk_board *board, int cell);

/* The symmetry whose image stands for all of them. */
int sd_mnk_board_canonical(const sd_mnk_board *board);
/* The cell that `symmetry` takes to `image`. */
int sd_mnk_board_source(const sd_mnk_board *board, int symmetry, int image);

/* Counts a player's playable threats, up to 2, and gives one of them. */
int sd_mnk_board_threats(const sd_mnk_board *board, int player, int *cell);
/* Without gravity: a cell at which the player would make two threats, or SD_MNK_NO_CELL. */
int sd_mnk_board_fork(const sd_mnk_board *board, int player);
/* A score (sd_mnk_win_score) that the player cannot pass. */
int sd_mnk_board_ceiling(const sd_mnk_board *board, int player);
/* The balance of worth for the player to move. */
int sd_mnk_board_evaluate(const sd_mnk_board *board);

/* How much a playable cell matters to the player to move. At 0 and without gravity, no line through
 * it is open, and any other move is at least as good. */
static inline int32_t sd_mnk_board_urgency(const sd_mnk_board *board, int cell) {
    int mover = board->stones & 1;
    return 4 * board->sides[mover].prospects[cell].gain +
           3 * board->sides[1 - mover].prospects[cell].gain;
}
