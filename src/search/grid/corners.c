#include "search/grid/corners.h"

static const sd_tally *tally_of(const sd_corners *corners, sd_spot spot) {
    return &corners->tallies[(uint32_t)spot.y * corners->stops->rows.pitch + (uint32_t)spot.x / 64];
}

/* Of the stops from `first` on, keeps the subgoals, with their numbers and distances. */
static void keep_subgoals(sd_lookout *self, size_t first) {
    const sd_corners *corners = self->corners;
    sd_end *kept = self->seen.items + first;
    for (const sd_end *stop = kept; stop < self->seen.items + self->seen.count; stop++) {
        sd_spot spot = sd_spot_unpack(stop->node);
        kept->node = stop->node;
        kept += tally_of(corners, spot)->bits >> spot.x % 64 & 1;
    }
    self->seen.count = (size_t)(kept - self->seen.items);
    for (sd_end *end = self->seen.items + first; end < kept; end++) {
        sd_spot spot = sd_spot_unpack(end->node);
        const sd_tally *near = tally_of(corners, spot);
        uint32_t after = (uint32_t)__builtin_popcountll(near->bits << (63 - spot.x % 64));
        *end = sd_lookout_end(self, near->before + after - 1, spot);
    }
}

/* Notes a stop by its packed spot, if it `counts`. Which it does is too hard to foresee for a
 * branch. */
SD_INLINE sd_status note(sd_lookout *self, sd_spot stop, bool counts) {
    SD_TRY(SD_RESERVE(self->run, self->seen, self->seen.count + 1));
    self->seen.items[self->seen.count].node = sd_spot_pack(stop);
    self->seen.count += counts;
    return SD_OK;
}

SD_INLINE int32_t scan(const sd_stops *view, sd_spot at, int dx, int dy, int32_t limit) {
    return dx ? sd_bitmap_scan(&view->rows, at.x, at.y, dx, limit)
              : sd_bitmap_scan(&view->columns, at.y, at.x, dy, limit);
}

/* Looks straight from `at`, no further than `*clear` cells. A stop there narrows the view. */
SD_INLINE sd_status look_straight(sd_lookout *self, const sd_stops *view, sd_spot at, int dx,
                                  int dy, int32_t *clear) {
    if (*clear == 0) return SD_OK;
    int32_t distance = scan(view, at, dx, dy, *clear);
    bool narrows = distance <= *clear;
    *clear = SD_MIN(*clear, distance - 1);
    return note(self, (sd_spot){at.x + distance * dx, at.y + distance * dy}, narrows);
}

/* Notes the first stop of either slant in a straight line. */
SD_INLINE sd_status look_ahead(sd_lookout *self, int dx, int dy) {
    sd_spot at = self->from;
    int32_t one = scan(&self->corners->stops[SD_BACKSLASH], at, dx, dy, INT32_MAX);
    int32_t other = scan(&self->corners->stops[SD_SLASH], at, dx, dy, one),
            distance = SD_MIN(one, other);
    return note(self, (sd_spot){at.x + distance * dx, at.y + distance * dy}, true);
}

/* Walks the first leg into a quarter of the plane, looking along the second from each cell. */
SD_INLINE sd_status look_into(sd_lookout *self, int dx, int dy, unsigned slants) {
    const sd_grid *grid = self->grid;
    int slant = dx == dy ? SD_BACKSLASH : SD_SLASH, step = grid->has_diagonals ? dx : 0;
    if (!(slants >> slant & 1)) return SD_OK;
    const sd_stops *view = &self->corners->stops[slant];
    sd_spot at = self->from;
    int32_t across = scan(view, at, dx, 0, INT32_MAX) - 1,
            along = scan(view, at, 0, dy, INT32_MAX) - 1;
    for (int32_t left = step ? INT32_MAX : along; left > 0; left--) {
        if (step && !(across && along) &&
            !(grid->moves[sd_grid_cell(grid, at)] >> sd_direction_of(dx, dy) & 1))
            break;
        at = (sd_spot){at.x + step, at.y + dy};
        if (sd_bitmap_has(&view->rows, at.x, at.y)) {
            SD_TRY(note(self, at, true));
            break;
        }
        SD_TRY(look_straight(self, view, at, dx, 0, &across));
        if (step) SD_TRY(look_straight(self, view, at, 0, dy, &along));
    }
    return sd_tick(self->run, 1 + abs(at.y - self->from.y));
}

sd_status sd_look_around(sd_lookout *lookout, sd_spot from, unsigned slants) {
    size_t first = lookout->seen.count;
    lookout->from = from;
    SD_TRY(note(lookout, from, true));
    SD_TRY(look_ahead(lookout, 1, 0));
    SD_TRY(look_ahead(lookout, -1, 0));
    SD_TRY(look_ahead(lookout, 0, 1));
    SD_TRY(look_ahead(lookout, 0, -1));
    SD_TRY(look_into(lookout, 1, 1, slants));
    SD_TRY(look_into(lookout, -1, 1, slants));
    SD_TRY(look_into(lookout, 1, -1, slants));
    SD_TRY(look_into(lookout, -1, -1, slants));
    keep_subgoals(lookout, first);
    return SD_OK;
}

/* The cells of word `i` that have a convex corner to the east in the line of word `east`, or to the
 * west in the line of word `west`. */
static uint64_t off_corners(const uint64_t *floor, size_t i, size_t east, size_t west) {
    if (!floor[i]) return 0;
    return floor[i] & ((floor[east] & sd_bits_after(floor, i) & ~sd_bits_after(floor, east)) |
                       (floor[west] & sd_bits_before(floor, i) & ~sd_bits_before(floor, west)));
}

sd_status sd_corners_find(sd_run *run, const sd_grid *grid, size_t most, sd_corners *corners) {
    sd_bitmap floor;
    SD_TRY(sd_bitmap_of_floor(run, grid, &floor));
    for (int slant = 0; slant < SD_SLANTS; slant++)
        SD_TRY(sd_bitmap_like(run, &floor, &corners->stops[slant].rows));
    size_t pitch = floor.pitch, words = pitch * floor.lines;
    SD_TRY(SD_ALLOC(run, corners->tallies, words));
    for (size_t i = 0; i < words && corners->spots.count <= most; i++) {
        uint64_t backslash = off_corners(floor.words, i, i - pitch, i + pitch);
        uint64_t slash = off_corners(floor.words, i, i + pitch, i - pitch),
                 bits = backslash | slash;
        SD_TRY(sd_tick(run, 1));
        corners->stops[SD_BACKSLASH].rows.words[i] = ~floor.words[i] | backslash;
        corners->stops[SD_SLASH].rows.words[i] = ~floor.words[i] | slash;
        corners->tallies[i] = (sd_tally){bits, (uint32_t)corners->spots.count};
        for (; bits; bits &= bits - 1) {
            sd_spot spot = {(int32_t)(i % pitch * 64) + __builtin_ctzll(bits),
                            (int32_t)(i / pitch)};
            SD_TRY(SD_PUSH(run, corners->spots, sd_spot_pack(spot)));
        }
    }
    sd_block_free(floor.words);
    for (sd_stops *view = corners->stops; view < corners->stops + SD_SLANTS; view++)
        SD_TRY(sd_bitmap_transpose(run, &view->rows, &view->columns));
    return SD_OK;
}

unsigned sd_corners_slants(const sd_corners *corners, sd_spot spot) {
    unsigned slants = 0;
    for (unsigned slant = 0; slant < SD_SLANTS; slant++)
        slants |= (unsigned)sd_bitmap_has(&corners->stops[slant].rows, spot.x, spot.y) << slant;
    return slants;
}
