#include "core/writer.h"
#include "protocol/solve.h"
#include "support/request.h"
#include "support/suite.h"

#include <string.h>

#define MODEL "`model`:{`type`:`graph`,`edges`:[[`a`,`b`,2]]}"
#define ROUTE MODEL ",`start`:`a`,`goal`:`b`"

static void expect_refused(const char *members, const char *pointer, const char *detail) {
    expect_refusal(solve("search", "{%s}", members), pointer, detail);
}

TEST(a_request_may_be_written_loosely) {
    expect_reply(
        solve("search", "\xef\xbb\xbf{" ROUTE ",`id`:7.0,`seed`:1e3,`params`:null,`x`:null}\r\n"),
        "{`id`:7,`status`:`optimal`,`stopped`:`finished`,`cost`:2}");
    expect_reply(solve("search",
                       "{`model`:{`type`:`graph`,`edges`:[{`to`:2,`from`:1,`cost`:null}]},"
                       "`start`:1.0,`goal`:2,`omit`:[`states`,`stats`]}"),
                 "{`cost`:1,`states`:null,`stats`:null}");
}

TEST(faults_in_the_envelope_are_named) {
    expect_refused(ROUTE ",`algoritm`:`bfs`", "/algoritm", "did you mean \"algorithm\"");
    expect_refused(ROUTE ",`algorithm`:`AStar`", "/algorithm", "did you mean \"astar\"");
    expect_refused(ROUTE ",`algorithm`:`dijkstra`", "/algorithm", "ucs");
    expect_refused(ROUTE ",`time_ms`:5", "/time_ms", "belongs in \"limits\"");
    expect_refused(ROUTE ",`limits`:{`time_ms`:`5`}", "/limits/time_ms", "got the string \"5\"");
    expect_refused(ROUTE ",`params`:{`weight`:2}", "/params/weight", "\"astar\" has");
    expect_refused(ROUTE ",`include`:[`trace`,`state_cuont`]", "/include/1", "\"state_count\"");
    expect_refused(ROUTE ",`constants`:{`n`:1}", "/constants", "no constants");
    expect_refused(ROUTE ",`a/b~`:1", "/a~1b~0", "unknown field");
    expect_refused("`model`:{`type`:`grpah`}", "/model/type", "did you mean \"graph\"");
    expect_refused("`model`:{`type`:`graph`,`edges`:[[1]]}", "/model/edges/0", "[from, to,");
    expect_refused("`type`:`graph`,`edges`:[]", "", "under \"model\"");
    expect_refused("`model`:`{}`", "/model", "inside a string");
    expect_refused("`start`:1", "/model", "required");
    expect_reply(solve("search", "{`id`:`mine`,`model`:`m9`}"), "{`status`:404,`id`:`mine`}");
}

TEST(text_that_is_not_json_gets_its_likely_cause) {
    expect_refused("'a':1", "", "double quotes");
    expect_refused("`a`:True", "", "true, false and null");
    expect_refused("`a`:[1,]", "", "no comma");
    expect_refused("\n// note\n`a`:1", "", "line 2, column 1; JSON has no comments");
    expect_refused("`a`:1,`a`:2", "", "duplicate");
    expect_refused("`a`:`\\u0000`", "", "a string may not hold \\u0000, as at column");
    expect_refused("`a`:`caf\xe9`", "", "UTF-8");
    expect_refusal(solve_text("search", ""), "", "empty");
    static char deep[100001];
    expect_refusal(solve_text("search", memset(deep, '[', sizeof deep - 1)), "", "2048");
}

TEST(a_big_request_obeys_limits_that_come_after_its_model) {
    sd_writer edges = {0};
    for (int i = 0; i < 100000; i++) sd_write_written(&edges, "[1,2]", 5);
    const char *limits[][2] = {{"`time_ms`:0", "{`stopped`:`time`,`id`:3,`algorithm`:`bfs`}"},
                               {"`memory_mb`:1", "{`stopped`:`memory`,`status`:`unknown`}"}};
    for (size_t i = 0; i < SD_COUNT(limits); i++)
        expect_reply(solve("search",
                           "{`model`:{`type`:`graph`,`edges`:[%s]},`start`:1,`goal`:2,"
                           "`algorithm`:`bfs`,`id`:3,`limits`:{%s}}",
                           sd_writer_text(&edges), limits[i][0]),
                     limits[i][1]);
    /* Parsed whole, these edges would take 20 MB. */
    expect_reply(
        solve(
            "search",
            "{`model`:{`type`:`graph`,`edges`:[%s]},`start`:1,`goal`:2,`limits`:{`memory_mb`:18}}",
            sd_writer_text(&edges)),
        "{`cost`:1}");
    sd_writer_release(&edges);
}

TEST(the_time_limit_is_found_without_a_parse) {
    const char text[] = "{\"model\":{\"limits\":{\"time_ms\":1}},\"limits\":{\"time_ms\":250}}";
    ck_assert_int_eq(sd_request_time_ms((sd_text){text, strlen(text)}), 250);
    ck_assert_int_eq(sd_request_time_ms((sd_text){text, 38}), SD_DEFAULT_TIME_MS);
}
