#include "search/tiles/puzzle.h"

#include "core/progress.h"

enum { FLIP_X = 1, FLIP_Y = 2, TRANSPOSE = 4, MOST_VIEWS = 2 };

/* How the tables see one tile. */
typedef struct tile_view {
    const uint8_t *table;
    uint32_t *index; /* its group's, now */
    uint32_t stride;
} tile_view;

typedef struct cell {
    tile_view *tile; /* MOST_VIEWS of them */
    uint32_t seen_as[MOST_VIEWS];
    struct cell *next[SD_TILES_MOVES + 1]; /* its neighbours, then NULL */
    uint8_t moves[SD_TILES_MOVES];
} cell;

typedef struct searcher {
    sd_run *run;
    sd_puzzle_search *search;
    uint32_t weight, bound, next_bound; /* on SD_UNIT_WEIGHT * g + weight * h */
    uint32_t longest;
    uint32_t estimates[MOST_VIEWS];
    unsigned view_count;
} searcher;

static uint32_t transform(const sd_tiles *tiles, unsigned symmetry, uint32_t at) {
    uint32_t x = at % tiles->width, y = at / tiles->width;
    if (symmetry & FLIP_X) x = tiles->width - 1 - x;
    if (symmetry & FLIP_Y) y = tiles->height - 1 - y;
    return symmetry & TRANSPOSE ? x * tiles->width + y : y * tiles->width + x;
}

static unsigned symmetry_count(const sd_tiles *tiles) {
    return tiles->width == tiles->height ? 8 : 4;
}

sd_pattern_key sd_puzzle_key(const sd_puzzle *puzzle, uint32_t group_size) {
    const sd_tiles *tiles = puzzle->tiles;
    sd_pattern_key key = {tiles->width, tiles->height, puzzle->blank_home, group_size};
    for (unsigned symmetry = 1; symmetry < symmetry_count(tiles); symmetry++)
        key.blank = SD_MIN(key.blank, transform(tiles, symmetry, puzzle->blank_home));
    return key;
}

typedef bool descend_fn(searcher *self, cell *blank, const cell *came_from, uint32_t depth,
                        uint32_t first, uint32_t second);

/* True to unwind: a solution, or a limit. `first` and `second` are the views' estimates. */
SD_INLINE bool descend(descend_fn *again, unsigned views, searcher *self, cell *blank,
                       const cell *came_from, uint32_t depth, uint32_t first, uint32_t second) {
    if (first == 0) {
        self->search->slides.count = depth;
        return self->search->is_found = true;
    }
    if (sd_count_node(self->run) != SD_OK || sd_check_stack(self->run) != SD_OK) return true;

    /* All look-ups come before any branch on them, so that their cache misses overlap. */
    uint32_t indices[SD_TILES_MOVES][MOST_VIEWS], estimates[SD_TILES_MOVES][MOST_VIEWS];
    unsigned ways[SD_TILES_MOVES], count = 0;
    for (unsigned way = 0; blank->next[way]; way++) {
        const cell *from = blank->next[way];
        if (from == came_from) continue;
        for (unsigned v = 0; v < views; v++) {
            const tile_view *tile = &from->tile[v];
            indices[count][v] =
                *tile->index + (blank->seen_as[v] - from->seen_as[v]) * tile->stride;
            estimates[count][v] =
                (v ? second : first) + tile->table[indices[count][v]] - tile->table[*tile->index];
        }
        ways[count++] = way;
    }
    for (unsigned i = 0; i < count; i++) {
        uint32_t estimate = SD_MAX(estimates[i][0], estimates[i][views - 1]);
        uint32_t priority = SD_UNIT_WEIGHT * (depth + 1) + self->weight * estimate;
        if (priority > self->bound) {
            self->next_bound = SD_MIN(self->next_bound, priority);
            continue;
        }
        if (depth + 1 + estimate > self->longest) continue;
        cell *from = blank->next[ways[i]];
        tile_view *tile = blank->tile = from->tile;
        uint32_t before[MOST_VIEWS];
        for (unsigned v = 0; v < views; v++)
            before[v] = *tile[v].index, *tile[v].index = indices[i][v];
        if (again(self, from, blank, depth + 1, estimates[i][0], estimates[i][views - 1])) {
            if (self->search->is_found) self->search->slides.items[depth] = blank->moves[ways[i]];
            return true;
        }
        for (unsigned v = 0; v < views; v++) *tile[v].index = before[v];
        from->tile = tile;
    }
    return false;
}

#define DESCEND(name, views)                                                                       \
    static bool name(searcher *self, cell *blank, const cell *came_from, uint32_t depth,           \
                     uint32_t first, uint32_t second) {                                            \
        return descend(name, views, self, blank, came_from, depth, first, second);                 \
    }
DESCEND(descend_in_one_view, 1)
DESCEND(descend_in_two_views, 2)

static sd_status add_view(searcher *self, const sd_puzzle *puzzle, const sd_patterns *patterns,
                          unsigned symmetry, cell *cells) {
    const sd_tiles *tiles = puzzle->tiles;
    unsigned view = self->view_count++;
    uint32_t *indices;
    SD_TRY(SD_ALLOC(self->run, indices, patterns->group_count));
    for (uint32_t at = 0; at < tiles->cells; at++) {
        cells[at].seen_as[view] = transform(tiles, symmetry, at);
        if (at == puzzle->blank) continue;
        sd_pattern_member member = patterns->members[transform(tiles, symmetry, puzzle->homes[at])];
        cells[at].tile[view] =
            (tile_view){patterns->tables[member.group], &indices[member.group], member.stride};
        indices[member.group] += cells[at].seen_as[view] * member.stride;
    }
    for (uint32_t group = 0; group < patterns->group_count; group++)
        self->estimates[view] += patterns->tables[group][indices[group]];
    return SD_OK;
}

static sd_status lay_out(searcher *self, const sd_puzzle *puzzle, const sd_patterns *patterns,
                         cell *cells) {
    const sd_tiles *tiles = puzzle->tiles;
    tile_view *tile_views;
    SD_TRY(SD_ALLOC(self->run, tile_views, tiles->cells * MOST_VIEWS));
    for (uint32_t at = 0; at < tiles->cells; at++) {
        cells[at].tile = tile_views + at * MOST_VIEWS;
        for (sd_action move = 0, count = 0; move < SD_TILES_MOVES; move++) {
            uint32_t next = sd_tiles_neighbour(tiles, at, move);
            if (next == SD_NO_ID) continue;
            cells[at].next[count] = &cells[next];
            cells[at].moves[count++] = (uint8_t)move;
        }
    }
    unsigned wanted = patterns->key.group_size > 1 ? MOST_VIEWS : 1;
    for (unsigned symmetry = 0; symmetry < symmetry_count(tiles) && self->view_count < wanted;
         symmetry++)
        if (transform(tiles, symmetry, puzzle->blank_home) == patterns->key.blank)
            SD_TRY(add_view(self, puzzle, patterns, symmetry, cells));
    return SD_OK;
}

sd_status sd_puzzle_deepen(sd_run *run, const sd_puzzle *puzzle, const sd_patterns *patterns,
                           sd_puzzle_search *search) {
    searcher self = {run, search, search->weight, .longest = search->longest};
    cell *cells;
    SD_TRY(SD_ALLOC(run, cells, puzzle->tiles->cells));
    SD_TRY(lay_out(&self, puzzle, patterns, cells));
    descend_fn *start = self.view_count == 1 ? descend_in_one_view : descend_in_two_views;
    bool is_exact = search->weight == SD_UNIT_WEIGHT;
    self.bound = SD_MAX(search->weight * SD_MAX(self.estimates[0], self.estimates[1]),
                        SD_UNIT_WEIGHT * search->least);
    search->is_found = false;
    for (;; self.bound = self.next_bound) {
        if (is_exact) search->least = self.bound / SD_UNIT_WEIGHT;
        if (self.bound > search->weight * search->longest) return SD_OK;
        sd_writer *report = sd_progress_begin(run, true);
        if (report) sd_write_int(sd_key(report, "bound"), search->least);
        self.next_bound = UINT32_MAX;
        if (start(&self, &cells[puzzle->blank], NULL, 0, self.estimates[0], self.estimates[1]))
            return search->is_found ? SD_OK : SD_STOPPED;
    }
}
