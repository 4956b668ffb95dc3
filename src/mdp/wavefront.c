/* A state's value depends mostly on earlier states, but a little on the next few. A plain sweep
 * carries each such correction one step back and then through all the later states; the front waits
 * for them instead, so a state is backed up a few dozen times, in cache, and never again. */
#include "mdp/methods.h"

#include <string.h>

enum { BLOCK = 16, LEAST_ADVANCE_SHARE = 64 };

typedef struct wavefront {
    sd_run *run;
    const sd_bellman *problem;
    sd_estimate *estimate;
    uint32_t blocks;
    /* The blocks that read block b are readers[first_reader[b] .. first_reader[b + 1]). */
    uint32_t *first_reader, *readers;
    uint32_t *reach; /* by block: the last that it, or any before it, reads */
    double *pending; /* by block: a bound on how far its successors have moved since its backup */
} wavefront;

static uint32_t first_entry_of(const sd_sparse *sparse, uint32_t block) {
    return sparse->first_entry[sparse->first_choice[SD_MIN(block * BLOCK, sparse->states)]];
}

/* Counts the readers of each block or, once they have room, lists them. */
static sd_status scan_reads(wavefront *self, uint32_t *latest_reader) {
    const sd_sparse *sparse = &self->problem->sparse;
    memset(latest_reader, 0xff, self->blocks * sizeof *latest_reader);
    for (uint32_t block = 0, reach = 0; block < self->blocks; block++) {
        uint32_t first = first_entry_of(sparse, block), end = first_entry_of(sparse, block + 1);
        for (uint32_t i = first; i < end; i++) {
            uint32_t read = sparse->target[i] / BLOCK;
            if (latest_reader[read] == block) continue;
            latest_reader[read] = block;
            reach = SD_MAX(reach, read);
            if (self->readers) self->readers[self->first_reader[read + 1]++] = block;
            else self->first_reader[read + 2]++;
        }
        self->reach[block] = reach;
        SD_TRY(sd_tick(self->run, 1 + (end - first) / 2));
    }
    return SD_OK;
}

static sd_status link_blocks(wavefront *self) {
    uint32_t *latest_reader;
    SD_TRY(SD_ALLOC(self->run, latest_reader, self->blocks));
    SD_TRY(SD_ALLOC(self->run, self->first_reader, (size_t)self->blocks + 2));
    SD_TRY(SD_ALLOC(self->run, self->reach, self->blocks));
    SD_TRY(scan_reads(self, latest_reader));
    for (uint32_t block = 0; block < self->blocks; block++)
        self->first_reader[block + 2] += self->first_reader[block + 1];
    SD_TRY(SD_ALLOC(self->run, self->readers, self->first_reader[self->blocks + 1]));
    return scan_reads(self, latest_reader);
}

static sd_status back_up_block(wavefront *self, uint32_t block) {
    const sd_sparse sparse = self->problem->sparse;
    double *values = self->estimate->values, moved = 0, magnitude = 0;
    uint32_t first = block * BLOCK, end = SD_MIN(first + BLOCK, sparse.states);
    for (uint32_t state = first; state < end; state++) {
        double best = -INFINITY;
        for (uint32_t c = sparse.first_choice[state]; c < sparse.first_choice[state + 1]; c++) {
            double q = sparse.reward[c] + sd_mdp_expect(&sparse, c, values);
            best = SD_MAX(best, q);
        }
        moved = SD_MAX(moved, fabs(best - values[state]));
        magnitude = SD_MAX(magnitude, fabs(best));
        values[state] = best;
    }
    self->pending[block] = 0;
    if (moved > 2 * DBL_EPSILON * magnitude)
        for (uint32_t i = self->first_reader[block]; i < self->first_reader[block + 1]; i++)
            self->pending[self->readers[i]] += moved;
    return sd_count_backups(self->run, end - first,
                            first_entry_of(&sparse, block + 1) - first_entry_of(&sparse, block));
}

/* One pass over the blocks from `*rear` to before `front`; moves `*rear` to the first that the next
 * pass may have to back up. */
static sd_status pass(wavefront *self, uint32_t *rear, uint32_t front) {
    uint32_t next_rear = front;
    for (uint32_t block = *rear; block < front; block++) {
        if (self->pending[block] <= self->estimate->target) continue;
        SD_TRY(back_up_block(self, block));
        for (uint32_t i = self->first_reader[block]; i < self->first_reader[block + 1]; i++) {
            if (self->readers[i] >= next_rear) break;
            if (self->pending[self->readers[i]] > self->estimate->target)
                next_rear = self->readers[i];
        }
    }
    SD_TRY(sd_tick(self->run, 1 + (front - *rear) / 4));
    *rear = next_rear;
    return SD_OK;
}

static sd_status propagate(wavefront *self, double most_sweeps) {
    SD_TRY(link_blocks(self));
    SD_TRY(SD_ALLOC(self->run, self->pending, self->blocks));
    for (uint32_t block = 0; block < self->blocks; block++) self->pending[block] = INFINITY;
    double most_backups = most_sweeps * self->problem->sparse.states;
    for (uint32_t rear = 0, front = 0; rear < self->blocks;) {
        if (front == self->blocks && (double)self->run->nodes > most_backups) return SD_OK;
        uint32_t least = front + 1 + (front - rear) / LEAST_ADVANCE_SHARE;
        front = self->reach[self->reach[SD_MIN(front, self->blocks - 1)]] + 1;
        front = SD_MIN(SD_MAX(front, least), self->blocks);
        SD_TRY(pass(self, &rear, front));
    }
    self->estimate->is_settled = true;
    return SD_OK;
}

sd_status sd_wavefront(sd_run *run, const sd_bellman *problem, double most_sweeps,
                       sd_estimate *estimate) {
    sd_run scratch;
    sd_run_fork(run, &scratch);
    estimate->method = "wavefront";
    wavefront self = {&scratch, problem, estimate, (problem->sparse.states + BLOCK - 1) / BLOCK};
    return sd_run_join(&scratch, propagate(&self, most_sweeps));
}
