/* expr/vm/bytecode.h: the instructions. Registers hold 64 bits. Jumps only go forward.
 * An instruction reads the registers `a` and `c`, and `b`, which is a register or an immediate. */
#pragma once
#include "expr/program.h"

/* Codes below these are the operations of op.h: `to = a op b`. */
typedef enum sd_code {
    SD_CODE_MOVE = SD_OP_CONSTANT, /* to = b */
    SD_CODE_ARGUMENT,              /* to = the routine's argument */
    SD_CODE_CELL,                  /* to = cells[place] */
    SD_CODE_CELL_AT,               /* to = cells[place + a] */
    SD_CODE_TABLE,                 /* to = numbers[place + a] */
    SD_CODE_CONFINE,               /* to = a if 0 <= a < b else 0 */
    SD_CODE_COMPARE,               /* to = a relates to b as `detail` says */
    SD_CODE_SELECT,                /* to = b if a else c */
    SD_CODE_BRANCH,                /* go to `place` if a relates to b as `detail` says */
    SD_CODE_JUMP,                  /* go to `place` */
    SD_CODE_STORE,                 /* b goes `place` bytes into stream `detail` */
    SD_CODE_STORE_HALF,            /* the same, with the low half of b */
    SD_CODE_ADVANCE,               /* stream `detail` moves on b bytes */
    SD_CODE_COPY,                  /* `place` cells go to stream 1 */
    SD_CODE_PATCH,                 /* in word `place + a` of stream 1, b replaces the bits c */
    SD_CODE_RETURN,
    SD_CODE_GIVE_UP,
} sd_code;

/* A relation is the set of outcomes for which it holds. */
enum { SD_IF_LESS = 1, SD_IF_EQUAL = 2, SD_IF_GREATER = 4, SD_IF_ANY = 7 };

#define SD_NO_REGISTER UINT32_MAX
enum {
    /* Machine code keeps the first registers in the processor's own. */
    SD_INTEGER_REGISTERS = 10,
    SD_FAST_REGISTERS = 18, /* the rest of these take the results of operations that give reals */
    SD_MAX_REGISTERS = 8192,
};

typedef struct sd_instruction {
    uint8_t code, detail;
    bool is_immediate;
    uint32_t to, a, c, place;
    int64_t b;
} sd_instruction;

/* registers.c: renumbers one routine's `count` registers, each numbered as it was first written,
 * into as few as it needs at once. Stops the run if that is too many. */
sd_status sd_bytecode_assign_registers(sd_run *run, sd_instruction *code, sd_entry *entry,
                                       uint32_t count);

/* native.c: frees the machine code of an sd_program. */
void sd_program_unmap(void *program);

typedef SD_VEC(uint8_t) sd_bytes;

/* x86.c: appends a routine as machine code that may be moved. Call it only if SD_HAS_NATIVE. */
sd_status sd_bytecode_translate(sd_run *run, const sd_program *program, sd_entry entry,
                                sd_bytes *out);
#if defined(__x86_64__) && !defined(_WIN32)
#define SD_HAS_NATIVE 1
#else
#define SD_HAS_NATIVE 0
#endif
