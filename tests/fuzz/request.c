/* Any bytes as a request: of the kind in $SOLVERD_FUZZ_KIND, or else of each kind in turn. */
#include "protocol/problem.h"
#include "protocol/solve.h"

#include <stdio.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_kind(const sd_kind *kind, sd_text request) {
    sd_host host = {.max_time_ms = 10, .max_memory = 64 * SD_MEGABYTE};
    sd_writer reply = {0};
    sd_outcome outcome;
    sd_status status = sd_solve(kind, request, &host, &reply, &outcome);
    if (status != SD_OK)
        sd_problem_write(&reply, sd_http_status(status), &outcome.error, &outcome.id);
    json_t *json = json_loadb(reply.text, reply.length, JSON_REJECT_DUPLICATES, NULL);
    if (!json || status == SD_INTERNAL) {
        fprintf(stderr, "a bad %s reply: %s\n", kind->name, sd_writer_text(&reply));
        abort();
    }
    json_decref(json);
    sd_writer_release(&reply);
    sd_writer_release(&outcome.id);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *only = getenv("SOLVERD_FUZZ_KIND");
    const sd_kind *kind;
    for (size_t i = 0; (kind = sd_kind_at(i)); i++)
        if (!only || kind == sd_kind_find(only))
            try_kind(kind, (sd_text){(const char *)data, size});
    return 0;
}
