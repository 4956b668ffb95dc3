#include "support/suite.h"

#include <stdlib.h>

enum { TIMEOUT_SECONDS = 180 };

static Suite *suite;

void suite_register(const TTest *test) {
    if (!suite) suite = suite_create("solverd");
    TCase *single = tcase_create(test->name);
    tcase_set_timeout(single, TIMEOUT_SECONDS);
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
