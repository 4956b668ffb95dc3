#include "protocol/problem.h"

const sd_type sd_problem_type = {
    SD_FORM_OBJECT,
    "problem",
    "An error, as an RFC 9457 problem document.",
    .fields = SD_FIELDS(
        {"title", &sd_string, "The HTTP status in words.", .required = true},
        {"status", &sd_integer, "The HTTP status.", .required = true},
        {"detail", &sd_string, "What is wrong, and often how to mend it.", .required = true},
        {"pointer", &sd_string, "A JSON Pointer to the culprit; empty for the whole request."},
        {"column", &sd_integer, "The place in an expression, from 1."},
        {"id", &sd_label_type, "The request's `id`."}),
};

unsigned sd_http_status(sd_status status) {
    static const unsigned codes[] = {
        [SD_OK] = 200,        [SD_STOPPED] = 200,   [SD_MALFORMED] = 400,   [SD_INVALID] = 422,
        [SD_NOT_FOUND] = 404, [SD_TOO_LARGE] = 413, [SD_UNAVAILABLE] = 503, [SD_INTERNAL] = 500,
    };
    return codes[status];
}

static const char *title(unsigned http_status) {
    switch (http_status) {
    case 400: return "Bad Request";
    case 401: return "Unauthorized";
    case 403: return "Forbidden";
    case 404: return "Not Found";
    case 405: return "Method Not Allowed";
    case 413: return "Content Too Large";
    case 415: return "Unsupported Media Type";
    case 422: return "Unprocessable Content";
    case 429: return "Too Many Requests";
    case 503: return "Service Unavailable";
    default: return "Internal Server Error";
    }
}

void sd_problem_write(sd_writer *out, unsigned http_status, const sd_error *error,
                      const sd_writer *id) {
    sd_begin_object(out);
    sd_write_string(sd_key(out, "title"), title(http_status));
    sd_write_int(sd_key(out, "status"), http_status);
    sd_write_string(sd_key(out, "detail"), error->detail);
    if (*error->pointer || http_status == 400 || http_status == 422)
        sd_write_string(sd_key(out, "pointer"), error->pointer);
    if (error->column) sd_write_int(sd_key(out, "column"), error->column);
    if (id && id->length && !id->failed) sd_write_written(sd_key(out, "id"), id->text, id->length);
    sd_end_object(out);
}
