/* protocol/check.h: validates JSON against its declaration. What has passed can be read with
 * value.h and no further tests of type or range. */
#pragma once
#include "protocol/reader.h"

sd_status sd_check(sd_reader *reader, const json_t *json, const sd_type *type, const sd_path *at);
/* Checks an object whose fields come from two lists, either of which may be NULL. */
sd_status sd_check_fields(sd_reader *reader, const json_t *json, const sd_field *fields,
                          const sd_field *more, const sd_path *at);
/* Refuses `json`: "expected <expected>, got <what it is>". */
sd_status sd_expected(sd_run *run, const json_t *json, const char *expected, const sd_path *at);
