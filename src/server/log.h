/* server/log.h: JSON lines on standard error. A thread of the log's own writes them, so a reader
 * that stalls loses lines and stalls nothing else.
 *
 *     sd_write_int(sd_key(sd_log_begin("info", "listening"), "port"), port);
 *     sd_log_end();
 */
#pragma once
#include "core/writer.h"

bool sd_log_start(void);
/* Writes what is left, but waits at most a second. */
void sd_log_stop(void);

/* Locks the log until sd_log_end, and returns the line for more members. */
sd_writer *sd_log_begin(const char *level, const char *event);
void sd_log_end(void);
/* A whole line, with one more member. */
void sd_log(const char *level, const char *event, const char *key, const char *value);
uint64_t sd_log_dropped(void);
