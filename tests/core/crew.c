/* A crew does each part once, loop after loop, and stops with its run. */
#include "core/crew.h"
#include "support/suite.h"

#include <unistd.h>

enum { PARTS = 64, MEMBERS = 3 };

static int64_t count_visit(void *context, unsigned member, size_t part) {
    ((unsigned *)context)[part] += member < MEMBERS;
    return 1;
}

TEST(a_crew_of_threads_does_each_part_once) {
    sd_error error;
    sd_run run;
    sd_crew *crew;
    unsigned visits[PARTS] = {0};
    sd_run_init(&run, &error);
    ck_assert_int_eq(sd_crew_open(&run, MEMBERS, &crew), SD_OK);
    for (unsigned loop = 1; loop <= 2000; loop++) {
        if (loop % 500 == 0) usleep(2000); /* long enough for the helpers to sleep */
        EXPECT(sd_crew_share(&run, crew, PARTS, count_visit, visits) == SD_OK, "loop %u", loop);
        for (size_t part = 0; part < PARTS; part++) EXPECT(visits[part] == loop, "loop %u", loop);
    }
    sd_run_release(&run);
}

static int64_t idle(void *context, unsigned member, size_t part) { return 100; }

TEST(a_crew_of_threads_stops_on_time) {
    sd_error error;
    sd_run run;
    sd_crew *crew;
    sd_run_init(&run, &error);
    run.deadline = run.started + 5 * SD_MILLISECOND;
    ck_assert_int_eq(sd_crew_open(&run, MEMBERS, &crew), SD_OK);
    ck_assert_int_eq(sd_crew_share(&run, crew, SIZE_MAX / 2, idle, NULL), SD_STOPPED);
    ck_assert_int_eq(run.stopped, SD_STOP_TIME);
    sd_run_release(&run);
}
