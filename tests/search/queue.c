/* The frontier, with its buckets, ring, chains and heap, against a list that is scanned. */
#include "oracle.h"
#include "search/frontier.h"

enum { OPERATIONS = 1500 };

/* By `style`: small steps, exact ties, near ties, or keys that leap either way. */
static double draw_key(sd_random *random, int style, double last) {
    switch (style) {
    case 0: return last + sd_random_unit(random);
    case 1: return floor(last) + 0.5 * roll(random, 4);
    case 2: return last + roll(random, 2) + 1e-9 * (roll(random, 40) - 20);
    default: return last + (sd_random_unit(random) - 0.3) * pow(10, roll(random, 24) - 4);
    }
}

SEEDED_TEST(a_frontier_gives_the_least_key_and_keeps_ties_in_order, 200) {
    static double keys[OPERATIONS]; /* by id; NaN once taken */
    sd_error error;
    sd_run run;
    sd_run_init(&run, &error);
    sd_frontier frontier = {.latest_first = roll(random, 2)};
    bool uses_buckets = roll(random, 2);
    uint32_t count = 0, id;
    double last = 0;
    sd_queue_set_step(&frontier.rest, pow(10, roll(random, 7) - 3));
    while (count < OPERATIONS || !sd_frontier_is_empty(&frontier)) {
        if (count < OPERATIONS && (sd_frontier_is_empty(&frontier) || roll(random, 5) < 3)) {
            keys[count] = draw_key(random, seed % 5 < 4 ? seed % 5 : roll(random, 4), last);
            EXPECT(!sd_frontier_push(&run, &frontier, keys[count], count, uses_buckets), "stopped");
            count++;
            continue;
        }
        uint32_t best = 0;
        for (uint32_t i = 1; i < count; i++)
            if (isnan(keys[best]) || keys[i] < keys[best] ||
                (frontier.latest_first && keys[i] == keys[best]))
                best = i;
        EXPECT(!sd_frontier_pop(&run, &frontier, &last, &id), "stopped");
        EXPECT(id == best && last == keys[id], "seed %d: %u came before %u", seed, id, best);
        keys[id] = NAN;
    }
    for (id = 0; id < count; id++) EXPECT(isnan(keys[id]), "seed %d: %u was lost", seed, id);
    sd_run_release(&run);
}
