/* expr/program.h: terms as code. A program is a set of routines, each of which reads cells and
 * writes to two streams of memory. Routines have no loops, so their time is bounded by their
 * length.
 *
 * A routine describes no error. It gives up, and its caller asks the interpreter (eval.h), which
 * either has the answer or can say exactly what is wrong.
 *
 * A program starts as bytecode. Once it has run for long enough to pay for it, it is translated to
 * machine code where that is possible. It may be shared by threads. */
#pragma once
#include "expr/term.h"

typedef uint32_t sd_routine;

/* The cell that stands for a routine's `argument`. */
#define SD_ARGUMENT_CELL UINT32_MAX

/* Returns where stream 0 ended, or NULL if it gives up. */
typedef char *sd_native_fn(const uint64_t *cells, void *stream0, void *stream1, int64_t argument);

typedef struct sd_entry {
    uint32_t start, length;
    uint32_t registers;
    uint32_t work; /* for sd_tick */
} sd_entry;

typedef struct sd_program {
    _Atomic(sd_native_fn *const *) native; /* one for each routine, or NULL */
    const sd_entry *entries;
    uint32_t entry_count, length;
    const struct sd_instruction *code;
    const int64_t *numbers;
    _Atomic int64_t warm_up; /* instructions to run before translating; a racy count will do */
    atomic_bool is_claimed;  /* by the one thread that tries to translate it */
    void *mapping;
    size_t mapping_size;
} sd_program;

char *sd_program_interpret(sd_run *run, sd_program *program, sd_routine routine,
                           const uint64_t *cells, void *stream0, void *stream1, int64_t argument);
/* Translates now, if no thread has tried. Returns whether there is machine code. */
bool sd_program_translate(sd_run *run, sd_program *program);

/* Runs a routine, as sd_native_fn says. It uses up fuel, so the caller's next tick sees it. */
SD_INLINE char *sd_program_run(sd_run *run, sd_program *program, sd_routine routine,
                               const uint64_t *cells, void *stream0, void *stream1,
                               int64_t argument) {
    sd_native_fn *const *native = atomic_load_explicit(&program->native, memory_order_acquire);
    run->fuel -= program->entries[routine].work;
    if (SD_LIKELY(native)) return native[routine](cells, stream0, stream1, argument);
    return sd_program_interpret(run, program, routine, cells, stream0, stream1, argument);
}

/* Writes routines. As with terms, a failure is sticky, and sd_coder_finish reports it. */
typedef struct sd_coder sd_coder;

/* A part of a routine that may be skipped. */
typedef struct sd_code_block {
    uint32_t label;
} sd_code_block;

/* Works in `terms->run`, whose limits are the limits of the program's size. */
sd_status sd_coder_open(sd_terms *terms, sd_coder **coder);
/* Makes the program in `run`. SD_STOPPED may come from either run. */
sd_status sd_coder_finish(sd_coder *coder, sd_run *run, sd_program **program);

sd_routine sd_code_begin(sd_coder *coder);
void sd_code_end(sd_coder *coder);
/* A guess at the time that one run of the latest routine takes, in instructions. */
double sd_code_usual_cost(const sd_coder *coder);
void sd_code_give_up_if(sd_coder *coder, sd_term test);
void sd_code_return_if(sd_coder *coder, sd_term test);
sd_code_block sd_code_if(sd_coder *coder, sd_term test);
void sd_code_end_if(sd_coder *coder, sd_code_block block);
/* Writes what is to happen under guard `index`, of which `rest` is still to be tested. */
typedef sd_status sd_guarded_fn(void *context, uint32_t index, sd_term rest);
/* Calls `write` for each guard in turn, within blocks for the tests that neighbours share. */
sd_status sd_code_guarded(sd_coder *coder, const sd_term *guards, uint32_t count,
                          sd_guarded_fn *write, void *context);
/* Whether a term takes so few instructions here that a branch around it would not pay. */
bool sd_code_is_cheap(sd_coder *coder, sd_term term);

/* A value that rests on a long sum, with a part for each of some cells. Routine `finish + 1 + i`
 * writes the part of cell `first_cell + i`, and `finish` writes the value, given their total. */
typedef struct sd_parts {
    uint32_t first_cell, count;
    sd_routine finish;
} sd_parts;

/* Call this last, after a routine that wrote `term`. Leaves `parts` alone unless they would pay. */
sd_status sd_code_in_parts(sd_coder *coder, sd_term term, sd_parts *parts);

/* Writes 4 or 8 bytes, `offset` bytes into a stream. */
void sd_code_store(sd_coder *coder, unsigned stream, size_t offset, size_t size, sd_term value);
/* Moves a stream on by a number of bytes. */
void sd_code_advance(sd_coder *coder, unsigned stream, sd_term bytes);
/* Copies the first `count` cells to stream 1. */
void sd_code_copy(sd_coder *coder, uint32_t count);
/* In word `first + index` of stream 1, one of `count`, replaces the bits under `mask`. */
void sd_code_patch(sd_coder *coder, uint32_t first, uint32_t count, sd_term index, sd_term mask,
                   sd_term bits);

/* Starts `slice`, a child of `run` in which to ground and write a program. When its limits are
 * reached the job is too large to compile, and sd_run_join_slice lets it be interpreted. */
void sd_compile_fork(sd_run *run, sd_run *slice);
