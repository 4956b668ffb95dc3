#include "model/mnk_board.h"

/* The player to move is a stone ahead of its count, so its lines are worth more. */
enum { MOVER_WEIGHT = 5, WAITER_WEIGHT = 4 };

/* Adds to a side, or takes from it (`count` 1 or -1), an open line that holds `stones`. Returns the
 * change to the prospects of the line's cells. */
SD_INLINE uint64_t account(const sd_mnk_board *board, sd_mnk_side *side, int stones, int count) {
    side->open[stones] += count;
    side->worth += count * board->mnk->worth[stones];
    return (uint64_t)count * board->shares[stones].packed;
}

SD_INLINE void spread(const sd_mnk *mnk, sd_mnk_side *side, uint32_t line, uint64_t change) {
    sd_mnk_line way = mnk->lines.items[line];
    sd_mnk_prospect *at = side->prospects + way.first;
    for (size_t i = 0, end = (size_t)mnk->k * way.step; i < end; i += way.step)
        at[i].packed += change;
}

/* Puts a stone down (`count` 1) or takes it up (-1). */
SD_INLINE void change(sd_mnk_board *board, int player, int cell, int count) {
    const sd_mnk *mnk = board->mnk;
    sd_mnk_side *own = &board->sides[player], *other = &board->sides[1 - player];
    for (uint32_t i = board->first_line[cell], end = board->first_line[cell + 1]; i < end; i++) {
        uint32_t line = board->lines[i];
        int without = own->stones[line] - (count < 0), theirs = other->stones[line];
        own->stones[line] = (uint8_t)(without + (count > 0));
        if (theirs == 0)
            spread(mnk, own, line,
                   account(board, own, without, -count) + account(board, own, without + 1, count));
        if (without == 0) spread(mnk, other, line, account(board, other, theirs, -count));
    }
    for (int symmetry = 0; symmetry < board->symmetries; symmetry++) {
        unsigned image = board->image_of[cell * SD_MNK_SYMMETRIES + symmetry];
        board->images[symmetry][(unsigned)player * mnk->plane + image / 64] ^= (sd_word)1
                                                                               << image % 64;
    }
    board->stones += count;
    board->is_empty[cell] = board->is_playable[cell] = count < 0;
    if (mnk->gravity) board->is_playable[cell + 1] = count > 0 && board->is_empty[cell + 1];
}

void sd_mnk_board_play(sd_mnk_board *board, int cell) { change(board, board->stones & 1, cell, 1); }

void sd_mnk_board_take_back(sd_mnk_board *board, int cell) {
    change(board, (board->stones - 1) & 1, cell, -1);
}

void sd_mnk_board_load(sd_mnk_board *board, const sd_word *state) {
    const sd_mnk *mnk = board->mnk;
    for (int count = -1; count <= 1; count += 2) {
        for (int cell = 0; cell < mnk->span; cell++) {
            for (int player = 0; player < 2; player++) {
                int wanted = sd_mnk_owns(mnk, state, player, cell);
                if (wanted - sd_mnk_owns(mnk, board->images[0], player, cell) == count)
                    change(board, player, cell, count);
            }
        }
    }
    for (int cell = 0; cell < mnk->span; cell++)
        board->is_playable[cell] =
            board->is_empty[cell] && (!mnk->gravity || cell == 0 || !board->is_empty[cell - 1]);
}

static sd_status index_lines(sd_run *run, sd_mnk_board *board) {
    const sd_mnk *mnk = board->mnk;
    SD_TRY(SD_ALLOC(run, board->first_line, (size_t)mnk->span + 1));
    SD_TRY(SD_ALLOC(run, board->lines, mnk->lines.count * (size_t)mnk->k));
    const sd_mnk_line *lines = mnk->lines.items;
    for (size_t i = 0; i < mnk->lines.count; i++)
        for (int j = 0; j < mnk->k; j++) board->first_line[lines[i].first + j * lines[i].step]++;
    for (int cell = 0; cell < mnk->span; cell++)
        board->first_line[cell + 1] += board->first_line[cell];
    for (size_t i = 0; i < mnk->lines.count; i++)
        for (int j = 0; j < mnk->k; j++)
            board->lines[--board->first_line[lines[i].first + j * lines[i].step]] = (uint16_t)i;
    return SD_OK;
}

/* A symmetry's bits say whether to flip x, to flip y, and then to swap the two. */
static void map_cell(sd_mnk_board *board, int x, int y) {
    const sd_mnk *mnk = board->mnk;
    uint16_t *images = board->image_of + sd_mnk_cell(mnk, x, y) * SD_MNK_SYMMETRIES;
    for (int symmetry = 0; symmetry < board->symmetries; symmetry++) {
        int u = symmetry & 1 ? mnk->width - 1 - x : x, v = symmetry & 2 ? mnk->height - 1 - y : y;
        images[symmetry] =
            (uint16_t)(symmetry & 4 ? sd_mnk_cell(mnk, v, u) : sd_mnk_cell(mnk, u, v));
    }
}

sd_status sd_mnk_board_init(sd_run *run, const sd_mnk *mnk, sd_mnk_board *board) {
    size_t span = (size_t)mnk->span;
    *board = (sd_mnk_board){.mnk = mnk};
    board->symmetries = mnk->gravity ? 2 : mnk->width == mnk->height ? 8 : 4;
    SD_TRY(index_lines(run, board));
    SD_TRY(SD_ALLOC(run, board->is_playable, span));
    SD_TRY(SD_ALLOC(run, board->is_empty, span));
    SD_TRY(SD_ALLOC(run, board->image_of, span * SD_MNK_SYMMETRIES));
    for (int x = 0; x < mnk->width; x++) {
        for (int y = 0; y < mnk->height; y++) {
            map_cell(board, x, y);
            board->is_empty[sd_mnk_cell(mnk, x, y)] = true;
            board->is_playable[sd_mnk_cell(mnk, x, y)] = !mnk->gravity || y == mnk->height - 1;
        }
    }
    for (int stones = 0; stones < mnk->k; stones++)
        board->shares[stones] = (sd_mnk_prospect){{mnk->worth[stones + 1] - mnk->worth[stones],
                                                   stones == mnk->k - 1, stones == mnk->k - 2}};
    for (sd_mnk_side *side = board->sides; side < board->sides + 2; side++) {
        SD_TRY(SD_ALLOC(run, side->stones, mnk->lines.count));
        SD_TRY(SD_ALLOC(run, side->prospects, span));
        for (uint32_t line = 0; line < mnk->lines.count; line++)
            spread(mnk, side, line, account(board, side, 0, 1));
    }
    return SD_OK;
}

int sd_mnk_board_canonical(const sd_mnk_board *board) {
    uint32_t last = 2 * board->mnk->plane - 1;
    int least = 0;
    for (int symmetry = 1; symmetry < board->symmetries; symmetry++) {
        const sd_word *image = board->images[symmetry], *best = board->images[least];
        uint32_t word = 0;
        while (word < last && image[word] == best[word]) word++;
        if (image[word] < best[word]) least = symmetry;
    }
    return least;
}

int sd_mnk_board_source(const sd_mnk_board *board, int symmetry, int image) {
    static const int inverse[SD_MNK_SYMMETRIES] = {0, 1, 2, 3, 4, 6, 5, 7};
    return board->image_of[image * SD_MNK_SYMMETRIES + inverse[symmetry]];
}

int sd_mnk_board_threats(const sd_mnk_board *board, int player, int *cell) {
    const sd_mnk_side *side = &board->sides[player];
    int found = 0;
    if (side->open[board->mnk->k - 1] == 0) return 0;
    for (int i = 0; i < board->mnk->span && found < 2; i++) {
        if (!side->prospects[i].finishes || !board->is_playable[i]) continue;
        *cell = i;
        found++;
    }
    return found;
}

static bool makes_two_threats(const sd_mnk_board *board, int player, int cell) {
    const sd_mnk *mnk = board->mnk;
    int threat = SD_MNK_NO_CELL;
    for (uint32_t i = board->first_line[cell]; i < board->first_line[cell + 1]; i++) {
        uint32_t line = board->lines[i];
        if (board->sides[player].stones[line] != mnk->k - 2 ||
            board->sides[1 - player].stones[line])
            continue;
        int gap = mnk->lines.items[line].first;
        while (gap == cell || !board->is_empty[gap]) gap += mnk->lines.items[line].step;
        if (threat != SD_MNK_NO_CELL && threat != gap) return true;
        threat = gap;
    }
    return false;
}

int sd_mnk_board_fork(const sd_mnk_board *board, int player) {
    const sd_mnk *mnk = board->mnk;
    const sd_mnk_side *side = &board->sides[player];
    if (mnk->gravity || mnk->k < 2 || side->open[mnk->k - 2] < 2) return SD_MNK_NO_CELL;
    for (int cell = 0; cell < mnk->span; cell++)
        if (side->prospects[cell].forces > 1 && board->is_empty[cell] &&
            makes_two_threats(board, player, cell))
            return cell;
    return SD_MNK_NO_CELL;
}

/* Erdos and Selfridge (1973): a blocker who moves first stops every line if the chances of filling
 * each by coin tosses sum to less than 1; one who moves second, if to less than a half. */
static bool is_outweighed(const sd_mnk_board *board, int player, bool moves_first) {
    double potential = 0;
    for (int stones = 0; stones < board->mnk->k; stones++)
        potential = (potential + board->sides[player].open[stones]) / 2;
    return potential < (moves_first ? 0.5 : 1);
}

/* Whether the opponent of the player to move blocks every line by always playing on top. */
static bool is_followed(const sd_mnk_board *board, int player) {
    const sd_mnk *mnk = board->mnk;
    for (int top = mnk->height - 1; top < mnk->span; top += mnk->stride)
        for (int cell = top; cell > top - mnk->height; cell -= 2)
            if (board->is_playable[cell]) return false;
    for (size_t line = 0; line < mnk->lines.count; line++) {
        bool is_blocked = board->sides[1 - player].stones[line] > 0;
        for (int i = 0; i < mnk->k && !is_blocked; i++) {
            int cell = mnk->lines.items[line].first + i * mnk->lines.items[line].step;
            is_blocked = board->is_empty[cell] && (mnk->height - cell % mnk->stride) % 2 == 1;
        }
        if (!is_blocked) return false;
    }
    return true;
}

int sd_mnk_board_ceiling(const sd_mnk_board *board, int player) {
    const sd_mnk *mnk = board->mnk;
    bool is_mover = player == (board->stones & 1);
    int most = mnk->k - 1;
    while (most >= 0 && board->sides[player].open[most] == 0) most--;
    if (most < 0) return 0;
    if (mnk->gravity ? is_mover && is_followed(board, player)
                     : is_outweighed(board, player, is_mover))
        return 0;
    return sd_mnk_win_score(mnk->cells, board->stones + 2 * (mnk->k - most) - is_mover);
}

int sd_mnk_board_evaluate(const sd_mnk_board *board) {
    int mover = board->stones & 1;
    return board->sides[mover].worth * MOVER_WEIGHT / WAITER_WEIGHT - board->sides[1 - mover].worth;
}
