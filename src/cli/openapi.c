/* `solverd openapi`. */
#include "cli/command.h"
#include "server/server.h"

#include <stdio.h>
#include <stdlib.h>

static int print_openapi(void *settings, char **operands) {
    sd_writer document = {0};
    sd_openapi_write(&document);
    bool is_printed = !document.failed && puts(sd_writer_text(&document)) != EOF && !fflush(stdout);
    sd_writer_release(&document);
    return is_printed ? EXIT_SUCCESS : sd_complain(SD_EXIT_FAILURE, "cannot write the document");
}

const sd_command sd_openapi_command = {
    .name = "openapi",
    .summary = "print the API as an OpenAPI 3.1 document",
    .help = "Prints what a server answers at /openapi.json.",
    .run = print_openapi,
};
