#include "support/suite.h"

#include <stdlib.h>
#include <string.h>

enum { TIMEOUT_SECONDS = 180 };

static Suite *suite;

void suite_register(const TTest *test) {
    if (!suite) suite = suite_create("solverd");
    TCase *single = tcase_create(test->name);
    tcase_set_timeout(single, TIMEOUT_SECONDS);
    if (strstr(test->name, "thread") || strstr(test->file, "/server/") ||
        strstr(test->file, "/store/"))
        tcase_set_tags(single, "threads");
    tcase_add_test(single, test);
    suite_add_tcase(suite, single);
}

int main(void) {
    SRunner *runner = srunner_create(suite);
    srunner_run_all(runner, CK_ENV);
    int failed = srunner_ntests_failed(runner);
    srunner_free(runner);
    return failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
