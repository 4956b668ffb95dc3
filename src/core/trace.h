/* core/trace.h: an algorithm's steps, in order, up to a cap.
 *
 *     sd_writer *step = sd_trace_begin(run, "expand");
 *     if (step) {
 *         sd_write_real(sd_key(step, "g"), g);
 *         sd_trace_end(run);
 *     }
 */
#pragma once
#include "core/run.h"
#include "core/writer.h"

#define SD_TRACE_MAX_EVENTS 10000
#define SD_TRACE_MAX_BYTES (4 * SD_MEGABYTE)

typedef struct sd_trace {
    sd_writer events; /* objects, separated by commas */
    size_t count;
    size_t whole_length; /* of the events that were written in full */
    bool truncated;
} sd_trace;

sd_writer *sd_trace_open(sd_trace *trace, const char *event);

/* Returns NULL unless a trace was asked for and has room. */
SD_INLINE sd_writer *sd_trace_begin(sd_run *run, const char *event) {
    return SD_UNLIKELY(run->trace) && !run->trace->truncated ? sd_trace_open(run->trace, event)
                                                             : NULL;
}
void sd_trace_end(sd_run *run);
/* Whether the event being traced may go on. One that passes the cap truncates the trace, and must
 * not be ended. */
bool sd_trace_has_room(sd_run *run);
