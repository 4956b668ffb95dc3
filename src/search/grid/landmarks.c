#include "search/grid/landmarks.h"

#include "search/wave.h"

#include <math.h>

enum {
    FARTHEST = 1 << 30, /* a greater distance is cut to this, which keeps the bound consistent */
    WINDING = 32,       /* how many times the grid's span a route may be before that happens */
    CACHE_LINE = 64,
};

typedef struct survey {
    sd_run *run;
    const sd_grid *grid;
    sd_landmarks *landmarks;
    sd_cells region;
    int32_t *distances;
    int32_t *remoteness; /* from the nearest landmark so far */
    sd_wave wave;
} survey;

static sd_status find_largest_region(survey *self) {
    bool *is_marked = self->landmarks->is_covered;
    uint32_t size = sd_grid_size(self->grid), seed = 0;
    size_t largest = 0;
    for (uint32_t cell = 0; cell < size; cell++) {
        if (is_marked[cell] || !self->grid->moves[cell]) continue;
        self->region.count = 0;
        SD_TRY(sd_grid_flood(self->run, self->grid, cell, is_marked, &self->region));
        if (self->region.count > largest) largest = self->region.count, seed = cell;
    }
    memset(is_marked, 0, size);
    self->region.count = 0;
    return sd_grid_flood(self->run, self->grid, seed, is_marked, &self->region);
}

/* Moves are legal both ways, but cost what the cell entered does. */
static sd_status measure(survey *self, uint32_t landmark, bool is_outward) {
    const sd_grid *grid = self->grid;
    double scale = 1 / self->landmarks->unit;
    for (size_t i = 0; i < self->region.count; i++)
        self->distances[self->region.items[i]] = FARTHEST;
    self->distances[landmark] = 0;
    self->wave = (sd_wave){0};
    sd_queue_set_step(&self->wave.rest, grid->greatest_cost * scale / 4);
    SD_TRY(sd_wave_push(self->run, &self->wave, 0, landmark));
    while (!sd_wave_is_empty(&self->wave)) {
        uint32_t cell;
        SD_TRY(sd_tick(self->run, 2));
        SD_TRY(sd_wave_pop(self->run, &self->wave, &cell));
        int32_t here = self->distances[cell];
        if (here < self->wave.key) continue;
        for (unsigned moves = grid->moves[cell]; moves; moves &= moves - 1) {
            unsigned direction = (unsigned)__builtin_ctz(moves);
            uint32_t next = sd_grid_step(grid, cell, direction);
            int32_t distance =
                here + (int32_t)(sd_grid_cost(grid, is_outward ? next : cell, direction) * scale);
            if (distance >= self->distances[next]) continue;
            self->distances[next] = distance;
            SD_TRY(sd_wave_push(self->run, &self->wave, distance, next));
        }
    }
    sd_wave_release(&self->wave);
    return SD_OK;
}

/* Takes the latest distances into account, and returns the cell farthest from all landmarks. */
static uint32_t most_remote(survey *self, bool is_first) {
    uint32_t best = self->region.items[0];
    for (size_t i = 0; i < self->region.count; i++) {
        uint32_t cell = self->region.items[i];
        int32_t distance = self->distances[cell], *remoteness = &self->remoteness[cell];
        *remoteness = is_first ? distance : SD_MIN(*remoteness, distance);
        if (*remoteness > self->remoteness[best]) best = cell;
    }
    return best;
}

/* With one cost, distances are the same both ways, and a second lane needs no second search. */
static sd_status fill_lanes(survey *self) {
    bool is_symmetric = self->grid->least_cost == self->grid->greatest_cost;
    SD_TRY(measure(self, self->region.items[0], true));
    uint32_t landmark = most_remote(self, true);
    size_t count = self->landmarks->lane_count;
    for (size_t lane = 0; lane < count; lane++) {
        bool is_outward = lane % 2 == 0;
        if (is_outward || !is_symmetric) SD_TRY(measure(self, landmark, is_outward));
        for (uint32_t cell = 0; cell < sd_grid_size(self->grid); cell++) {
            SD_TRY(sd_tick(self->run, 1));
            self->landmarks->lanes[cell * count + lane] =
                self->distances[cell] * (is_outward ? 1 : -1);
        }
        if (!is_outward) landmark = most_remote(self, lane == 1);
    }
    return SD_OK;
}

sd_status sd_landmarks_build(sd_run *run, const sd_grid *grid, size_t lane_count,
                             const sd_landmarks **landmarks) {
    survey self = {run, grid};
    uint32_t size = sd_grid_size(grid);
    char *bytes;
    SD_TRY(SD_ALLOC(run, self.landmarks, 1));
    SD_TRY(SD_ALLOC(run, self.landmarks->is_covered, size));
    SD_TRY(SD_ALLOC(run, bytes, size * lane_count * sizeof(int32_t) + CACHE_LINE));
    self.landmarks->lanes = (int32_t *)(bytes + -(uintptr_t)bytes % CACHE_LINE);
    self.landmarks->lane_count = lane_count;
    double longest = grid->greatest_cost * (grid->width + grid->height) * WINDING;
    self.landmarks->unit = exp2(ceil(log2(SD_MAX(longest, 1e-200) / FARTHEST)));
    SD_TRY(SD_RESIZE(run, self.distances, size));
    SD_TRY(SD_RESIZE(run, self.remoteness, size));
    SD_TRY(find_largest_region(&self));
    SD_TRY(fill_lanes(&self));
    sd_block_free(self.distances);
    sd_block_free(self.remoteness);
    SD_VEC_FREE(self.region);
    *landmarks = self.landmarks;
    return SD_OK;
}
