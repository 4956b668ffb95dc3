#include "core/trace.h"

sd_writer *sd_trace_open(sd_trace *trace, const char *event) {
    trace->truncated = trace->count == SD_TRACE_MAX_EVENTS || trace->events.failed ||
                       trace->events.length >= SD_TRACE_MAX_BYTES;
    if (trace->truncated) return NULL;
    trace->count++;
    sd_begin_object(&trace->events);
    sd_write_string(sd_key(&trace->events, "event"), event);
    return &trace->events;
}

void sd_trace_end(sd_run *run) {
    sd_trace *trace = run->trace;
    sd_end_object(&trace->events);
    if (trace->events.failed) trace->truncated = true;
    else trace->whole_length = trace->events.length;
}

bool sd_trace_has_room(sd_run *run) {
    run->trace->truncated |= run->trace->events.length >= SD_TRACE_MAX_BYTES;
    return !run->trace->truncated;
}
