/* A table comes from a breadth-first search back from the goal, in which the other tiles move for
 * free. All cells that the blank may be in are handled at once, as a bit mask for each placement,
 * and each layer is a scan in index order, so memory is read in streams. */
#include "search/tiles/patterns.h"

#include <string.h>

enum { MOST_IN_GROUP = 8, NODES_A_PLACEMENT = 12 };

typedef struct builder {
    sd_run *run;
    const sd_tiles *tiles;
    uint64_t all, not_left, not_right; /* masks of cells */
    uint32_t count, strides[MOST_IN_GROUP];
    size_t size;
    uint8_t *table;
    uint8_t *seen, *layer, *next; /* masks, of 2, 4 or 8 bytes */
} builder;

SD_INLINE uint64_t load(const uint8_t *masks, size_t index, size_t bytes) {
    if (bytes == 2) return ((const uint16_t *)masks)[index];
    return bytes == 4 ? ((const uint32_t *)masks)[index] : ((const uint64_t *)masks)[index];
}

SD_INLINE void store(uint8_t *masks, size_t index, size_t bytes, uint64_t mask) {
    if (bytes == 2) ((uint16_t *)masks)[index] = (uint16_t)mask;
    else if (bytes == 4) ((uint32_t *)masks)[index] = (uint32_t)mask;
    else ((uint64_t *)masks)[index] = mask;
}

SD_INLINE uint64_t around(const builder *self, uint64_t cells) {
    uint32_t width = self->tiles->width;
    return (cells & self->not_left) >> 1 | (cells & self->not_right) << 1 | cells >> width |
           cells << width;
}

SD_INLINE void expand(const builder *self, uint32_t index, uint64_t blanks, size_t bytes) {
    uint32_t cells[MOST_IN_GROUP], radix = self->tiles->cells;
    uint64_t open = self->all;
    for (uint32_t i = 0, rest = index; i < self->count; i++) {
        cells[i] = radix == 16 ? rest % 16 : rest % radix;
        rest = radix == 16 ? rest / 16 : rest / radix;
        open ^= UINT64_C(1) << cells[i];
    }
    for (uint64_t before = 0; blanks != before;) {
        before = blanks;
        blanks |= around(self, blanks) & open;
    }
    store(self->seen, index, bytes, load(self->seen, index, bytes) | blanks);
    for (uint32_t i = 0; i < self->count; i++) {
        uint64_t vacated = UINT64_C(1) << cells[i];
        for (uint64_t to = around(self, vacated) & blanks; to; to &= to - 1) {
            uint32_t moved = index + ((uint32_t)__builtin_ctzll(to) - cells[i]) * self->strides[i];
            store(self->next, moved, bytes, load(self->next, moved, bytes) | vacated);
        }
    }
}

SD_INLINE sd_status search_layers(builder *self, size_t bytes) {
    size_t in_word = sizeof(uint64_t) / bytes;
    for (uint32_t depth = 0, grew = true; grew; depth++) {
        grew = false;
        for (size_t first = 0; first < self->size; first += in_word) {
            if (first % 256 == 0) SD_TRY(sd_tick(self->run, 256));
            uint64_t word;
            memcpy(&word, self->layer + first * bytes, sizeof word);
            if (!word) continue;
            for (size_t index = first; index < first + in_word; index++) {
                uint64_t seen = load(self->seen, index, bytes);
                uint64_t blanks = load(self->layer, index, bytes) & ~seen;
                store(self->layer, index, bytes, 0);
                if (!blanks) continue;
                if (!seen) self->table[index] = (uint8_t)SD_MIN(depth, UINT8_MAX);
                expand(self, (uint32_t)index, blanks, bytes);
                grew = true;
            }
        }
        uint8_t *emptied = self->layer;
        self->layer = self->next;
        self->next = emptied;
    }
    return SD_OK;
}

static sd_status fill_table(builder *self, uint32_t home_index, uint32_t blank) {
    const sd_tiles *tiles = self->tiles;
    for (uint32_t cell = 0; cell < tiles->cells; cell++) {
        self->all |= UINT64_C(1) << cell;
        self->not_left |= (uint64_t)(cell % tiles->width != 0) << cell;
        self->not_right |= (uint64_t)((cell + 1) % tiles->width != 0) << cell;
    }
    size_t bytes = tiles->cells <= 16 ? 2 : tiles->cells <= 32 ? 4 : 8;
    size_t room = self->size * bytes + sizeof(uint64_t);
    SD_TRY(SD_ALLOC(self->run, self->seen, room));
    SD_TRY(SD_ALLOC(self->run, self->layer, room));
    SD_TRY(SD_ALLOC(self->run, self->next, room));
    store(self->layer, home_index, bytes, UINT64_C(1) << blank);
    return bytes == 2   ? search_layers(self, 2)
           : bytes == 4 ? search_layers(self, 4)
                        : search_layers(self, 8);
}

static sd_status add_group(sd_run *run, const sd_tiles *tiles, const sd_tile *homes, uint32_t count,
                           sd_patterns *patterns) {
    sd_run scratch;
    builder self = {&scratch, tiles, .count = count, .size = 1};
    uint32_t home_index = 0, group = patterns->group_count++;
    for (uint32_t i = 0; i < count; i++) {
        self.strides[i] = (uint32_t)self.size;
        patterns->members[homes[i]] = (sd_pattern_member){group, self.strides[i]};
        home_index += homes[i] * self.strides[i];
        self.size *= tiles->cells;
    }
    SD_TRY(SD_ALLOC(run, self.table, self.size));
    patterns->tables[group] = self.table;
    if (count > 1) {
        sd_run_fork(run, &scratch);
        return sd_run_join(&scratch, fill_table(&self, home_index, patterns->key.blank));
    }
    for (uint32_t cell = 0; cell < tiles->cells; cell++)
        self.table[cell] = (uint8_t)SD_MIN(sd_tiles_distance(tiles, cell, homes[0]), UINT8_MAX);
    return sd_tick(run, tiles->cells);
}

/* Lists the tiles' homes so that neighbours in the list are close: the top row, then strips two
 * cells wide from the right, down and up by turns. In sixes from the end, on a 4 by 4 board, this
 * is Korf and Felner's 6-6-3. */
static void list_homes(const sd_tiles *tiles, uint32_t blank, sd_tile *homes) {
    for (uint32_t x = 0; x < tiles->width; x++)
        if (x != blank) *homes++ = (sd_tile)x;
    for (uint32_t done = 0; done < tiles->width; done += 2) {
        for (uint32_t row = 1; row < tiles->height; row++) {
            uint32_t y = done % 4 ? tiles->height - row : row;
            for (uint32_t back = done; back < SD_MIN(done + 2, tiles->width); back++) {
                uint32_t cell = (y + 1) * tiles->width - 1 - back;
                if (cell != blank) *homes++ = (sd_tile)cell;
            }
        }
    }
}

sd_status sd_patterns_build(sd_run *run, sd_pattern_key key, sd_patterns *patterns) {
    sd_tiles tiles = sd_tiles_make(key.width, key.height);
    sd_tile homes[SD_TILES_MAX_CELLS];
    list_homes(&tiles, key.blank, homes);
    *patterns = (sd_patterns){key};
    SD_TRY(SD_ALLOC(run, patterns->members, tiles.cells));
    SD_TRY(SD_ALLOC(run, patterns->tables, tiles.cells));
    for (uint32_t left = tiles.cells - 1; left > 0;) {
        uint32_t count = SD_MIN(left, key.group_size);
        left -= count;
        SD_TRY(add_group(run, &tiles, homes + left, count, patterns));
    }
    return SD_OK;
}

double sd_patterns_cost(sd_pattern_key key) {
    uint32_t cells = key.width * key.height, full_groups = (cells - 1) / key.group_size;
    double placements = full_groups;
    for (uint32_t i = 0; i < key.group_size; i++) placements *= cells - i;
    return placements * NODES_A_PLACEMENT;
}
