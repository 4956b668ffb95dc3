/* Linear scan (Poletto and Sarkar, 1999). As jumps only go forward, a register is live from its
 * first write to its last read. When the fast ones run out, the longest-lived value gives way. */
#include "expr/vm/bytecode.h"

typedef struct life {
    uint32_t start, end;
    uint32_t assigned;
    bool is_real;
    uint32_t next_to_end; /* among the slow ones that end at one instruction */
} life;

static void find_lives(const sd_instruction *code, uint32_t length, life *lives) {
    for (uint32_t i = 0, count = 0; i < length; i++) {
        if (code[i].to == count)
            lives[count++] = (life){i, .is_real = sd_op_gives_real(code[i].code)};
        if (code[i].to != SD_NO_REGISTER) lives[code[i].to].end = i;
        if (code[i].a != SD_NO_REGISTER) lives[code[i].a].end = i;
        if (code[i].c != SD_NO_REGISTER) lives[code[i].c].end = i;
        if (!code[i].is_immediate) lives[code[i].b].end = i;
    }
}

static void assign_fast(life *lives, uint32_t count) {
    life *holders[SD_FAST_REGISTERS] = {0};
    for (life *value = lives; value < lives + count; value++) {
        uint32_t chosen = value->is_real ? SD_INTEGER_REGISTERS : 0;
        for (uint32_t i = chosen; i < (value->is_real ? SD_FAST_REGISTERS : SD_INTEGER_REGISTERS);
             i++) {
            if (holders[i] && holders[i]->end <= value->start) holders[i] = NULL;
            if (holders[chosen] && (!holders[i] || holders[i]->end > holders[chosen]->end))
                chosen = i;
        }
        value->assigned = SD_NO_REGISTER;
        if (holders[chosen] && holders[chosen]->end <= value->end) continue;
        if (holders[chosen]) holders[chosen]->assigned = SD_NO_REGISTER;
        holders[chosen] = value;
        value->assigned = chosen;
    }
}

/* `endings` has a zero for each instruction. Lists hold a register's number plus 1. */
static void assign_slow(life *lives, uint32_t count, uint32_t *endings, sd_entry *entry) {
    uint32_t idle = 0, time = 0, slow_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        for (; time < lives[i].start; time++)
            for (uint32_t ended = endings[time], next; ended; ended = next) {
                next = lives[ended - 1].next_to_end;
                lives[ended - 1].next_to_end = idle;
                idle = ended;
            }
        if (lives[i].assigned == SD_NO_REGISTER) {
            lives[i].assigned = idle ? lives[idle - 1].assigned : SD_FAST_REGISTERS + slow_count++;
            if (idle) idle = lives[idle - 1].next_to_end;
            lives[i].next_to_end = endings[lives[i].end];
            endings[lives[i].end] = i + 1;
        }
        entry->registers = SD_MAX(entry->registers, lives[i].assigned + 1);
    }
}

static uint32_t renumbered(const life *lives, uint32_t number) {
    return number == SD_NO_REGISTER ? number : lives[number].assigned;
}

sd_status sd_bytecode_assign_registers(sd_run *run, sd_instruction *code, sd_entry *entry,
                                       uint32_t count) {
    life *lives = NULL;
    size_t room_for_endings = entry->length * sizeof(uint32_t) / sizeof *lives + 1;
    SD_TRY(SD_RESIZE(run, lives, count + room_for_endings));
    find_lives(code, entry->length, lives);
    assign_fast(lives, count);
    assign_slow(lives, count, (uint32_t *)(lives + count), entry);
    for (sd_instruction *instruction = code; instruction < code + entry->length; instruction++) {
        instruction->to = renumbered(lives, instruction->to);
        instruction->a = renumbered(lives, instruction->a);
        instruction->c = renumbered(lives, instruction->c);
        if (!instruction->is_immediate) instruction->b = lives[instruction->b].assigned;
    }
    sd_block_free(lives);
    if (entry->registers > SD_MAX_REGISTERS) return sd_run_stop(run, SD_STOP_MEMORY);
    return sd_tick(run, entry->length);
}
