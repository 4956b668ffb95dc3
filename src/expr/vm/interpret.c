/* The virtual machine: the portable way to run a program, and the oracle of its machine code. */
#include "expr/vm/bytecode.h"

static bool relates(unsigned relation, int64_t a, int64_t b) {
    return relation >> ((a >= b) + (a > b)) & 1;
}

// clang-format off
#define OPERATION(name, result) \
    case SD_OP_##name: r[next->to] = sd_op_apply(SD_OP_##name, r[next->a], b); break;
// clang-format on

static char *interpret(const sd_program *program, const sd_instruction *code, const uint64_t *cells,
                       char *streams[2], int64_t argument) {
    int64_t r[SD_MAX_REGISTERS];
    for (const sd_instruction *next = code;; next++) {
        int64_t b = *(next->is_immediate ? &next->b : &r[next->b]);
        switch (next->code) {
            SD_INTEGER_OPS(OPERATION)
            SD_MEASURING_OPS(OPERATION)
            SD_REAL_OPS(OPERATION)
            SD_MACHINE_OPS(OPERATION)
        case SD_CODE_MOVE: r[next->to] = b; break;
        case SD_CODE_ARGUMENT: r[next->to] = argument; break;
        case SD_CODE_CELL: r[next->to] = (int64_t)cells[next->place]; break;
        case SD_CODE_CELL_AT: r[next->to] = (int64_t)cells[next->place + r[next->a]]; break;
        case SD_CODE_TABLE: r[next->to] = program->numbers[next->place + r[next->a]]; break;
        case SD_CODE_CONFINE:
            r[next->to] = (uint64_t)r[next->a] < (uint64_t)b ? r[next->a] : 0;
            break;
        case SD_CODE_COMPARE: r[next->to] = relates(next->detail, r[next->a], b); break;
        case SD_CODE_SELECT: r[next->to] = r[next->a] ? b : r[next->c]; break;
        case SD_CODE_BRANCH:
            if (relates(next->detail, r[next->a], b)) next = code + next->place - 1;
            break;
        case SD_CODE_JUMP: next = code + next->place - 1; break;
        case SD_CODE_STORE: memcpy(streams[next->detail] + next->place, &b, 8); break;
        case SD_CODE_STORE_HALF:
            memcpy(streams[next->detail] + next->place, &(uint32_t){(uint32_t)b}, 4);
            break;
        case SD_CODE_ADVANCE: streams[next->detail] += b; break;
        case SD_CODE_COPY: memcpy(streams[1], cells, next->place * sizeof *cells); break;
        case SD_CODE_PATCH: {
            uint64_t *word = (uint64_t *)streams[1] + next->place + r[next->a];
            *word = (*word & ~(uint64_t)r[next->c]) | (uint64_t)b;
            break;
        }
        case SD_CODE_RETURN: return streams[0];
        default: return NULL;
        }
    }
}

char *sd_program_interpret(sd_run *run, sd_program *program, sd_routine routine,
                           const uint64_t *cells, void *stream0, void *stream1, int64_t argument) {
    sd_entry entry = program->entries[routine];
    run->fuel -= entry.length / 4;
    int64_t warm_up = atomic_load_explicit(&program->warm_up, memory_order_relaxed);
    if (warm_up > 0) {
        atomic_store_explicit(&program->warm_up, warm_up - entry.length, memory_order_relaxed);
        if (warm_up <= entry.length) sd_program_translate(run, program);
    }
    return interpret(program, program->code + entry.start, cells, (char *[]){stream0, stream1},
                     argument);
}
