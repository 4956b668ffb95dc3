/* Statements, labels, and the finished program. */
#include "expr/vm/coder.h"

enum {
    MAX_INSTRUCTIONS = 1 << 21,
    MAX_BRANCHING = 1 << 14, /* instructions of one statement: branches can repeat shared work */
    MAX_REMEMBERED = 512,    /* terms kept in registers from one statement to the next */
    TABULATING_STEPS = 400000,
    LIFTING_STEPS = 2000000,
    CHEAP = 12,
    /* Translating costs about as much as interpreting this many instructions, and then some for
     * each of the program's own. */
    WARM_UP = 20000,
    WARM_UP_EACH = 6,
};
#define COMPILE_MEMORY (256 * SD_MEGABYTE)

enum { GIVE_UP_LABEL, RETURN_LABEL };

void sd_compile_fork(sd_run *run, sd_run *slice) {
    sd_run_fork(run, slice);
    slice->budget.limit = SD_MIN(sd_memory_left(run) / 2, COMPILE_MEMORY);
    if (run->deadline != SD_NEVER) slice->deadline -= SD_MAX(0, run->deadline - sd_clock_now()) / 2;
}

sd_status sd_coder_open(sd_terms *terms, sd_coder **coder) {
    SD_TRY(SD_ALLOC(terms->run, *coder, 1));
    **coder = (sd_coder){terms->run, terms, .tabulating_left = TABULATING_STEPS,
                         .lifting_left = LIFTING_STEPS};
    return SD_OK;
}

bool sd_coder_check(sd_coder *coder, sd_status status) {
    coder->failed |= status != SD_OK || coder->terms->failed;
    return !coder->failed;
}

uint32_t sd_coder_emit(sd_coder *coder, sd_instruction instruction, bool gives_value) {
    if (gives_value) instruction.to = coder->registers++;
    coder->usual_cost += coder->chance;
    if (coder->code.count >= MAX_INSTRUCTIONS)
        sd_coder_check(coder, sd_run_stop(coder->run, SD_STOP_MEMORY));
    if (sd_coder_check(coder, sd_tick(coder->run, 2)))
        sd_coder_check(coder, SD_PUSH(coder->run, coder->code, instruction));
    return instruction.to;
}

uint32_t sd_coder_new_label(sd_coder *coder) {
    sd_coder_check(coder, SD_PUSH(coder->run, coder->labels, (sd_code_label){UINT32_MAX}));
    return (uint32_t)coder->labels.count - 1;
}

void sd_coder_emit_jump(sd_coder *coder, sd_instruction jump, uint32_t label) {
    if (coder->failed) return;
    sd_code_label *target = &coder->labels.items[label];
    target->first_use = SD_MIN(target->first_use, (uint32_t)coder->code.count);
    double taken = coder->chance * (jump.code == SD_CODE_JUMP ? 1
                                    : label == GIVE_UP_LABEL  ? 0
                                                              : 0.5);
    target->chance += taken;
    coder->chance -= taken;
    if (jump.code == SD_CODE_BRANCH) coder->usual_cost += taken * SD_WORTH_A_BRANCH;
    jump.place = label;
    sd_coder_emit(coder, jump, false);
}

/* Forgets the terms that were not ready at `time`. */
static void forget_since(sd_coder *coder, uint32_t time) {
    while (coder->computed.count > 0 &&
           coder->computed.items[coder->computed.count - 1].time > time)
        coder->notes.items[coder->computed.items[--coder->computed.count].term].location = 0;
}

void sd_coder_place_label(sd_coder *coder, uint32_t label) {
    if (coder->failed) return;
    coder->labels.items[label].place = (uint32_t)coder->code.count;
    coder->chance += coder->labels.items[label].chance;
    forget_since(coder, coder->labels.items[label].first_use);
}

static void forget_unused(sd_coder *coder) {
    size_t kept = 0;
    for (size_t i = 0; i < coder->computed.count; i++) {
        sd_term_notes *notes = &coder->notes.items[coder->computed.items[i].term];
        if (notes->was_reused && kept < MAX_REMEMBERED / 2)
            coder->computed.items[kept++] = coder->computed.items[i];
        else notes->location = 0;
        notes->was_reused = false;
    }
    coder->computed.count = kept;
}

static void begin_statement(sd_coder *coder) {
    if (coder->computed.count > MAX_REMEMBERED) forget_unused(coder);
    coder->statement_starts = coder->registers;
    coder->branching_ends = coder->code.count + MAX_BRANCHING;
}

static sd_instruction plain(sd_code code) {
    return sd_instruction_of(code, SD_NO_REGISTER, SD_NO_OPERAND);
}

sd_routine sd_code_begin(sd_coder *coder) {
    forget_since(coder, 0);
    coder->labels.count = coder->registers = 0;
    coder->chance = 1;
    coder->usual_cost = 0;
    sd_coder_new_label(coder);
    sd_coder_new_label(coder);
    sd_coder_check(coder,
                   SD_PUSH(coder->run, coder->entries, (sd_entry){(uint32_t)coder->code.count}));
    return (sd_routine)coder->entries.count - 1;
}

void sd_code_end(sd_coder *coder) {
    sd_coder_place_label(coder, RETURN_LABEL);
    sd_coder_emit(coder, plain(SD_CODE_RETURN), false);
    sd_coder_place_label(coder, GIVE_UP_LABEL);
    sd_coder_emit(coder, plain(SD_CODE_GIVE_UP), false);
    if (coder->failed) return;
    sd_entry *entry = &coder->entries.items[coder->entries.count - 1];
    entry->length = (uint32_t)coder->code.count - entry->start;
    sd_instruction *code = coder->code.items + entry->start;
    uint64_t steps = entry->length;
    for (uint32_t i = 0; i < entry->length; i++) {
        if (code[i].code == SD_CODE_BRANCH || code[i].code == SD_CODE_JUMP)
            code[i].place = coder->labels.items[code[i].place].place - entry->start;
        if (code[i].code == SD_CODE_COPY) steps += code[i].place;
    }
    entry->work = (uint32_t)SD_MIN(steps / 32, UINT32_MAX);
    sd_coder_check(coder, sd_bytecode_assign_registers(coder->run, code, entry, coder->registers));
}

double sd_code_usual_cost(const sd_coder *coder) { return coder->usual_cost; }

void sd_code_give_up_if(sd_coder *coder, sd_term test) {
    begin_statement(coder);
    sd_coder_lower_branch(coder, test, true, GIVE_UP_LABEL, true);
}

void sd_code_return_if(sd_coder *coder, sd_term test) {
    begin_statement(coder);
    sd_coder_lower_branch(coder, test, true, RETURN_LABEL, false);
}

sd_code_block sd_code_if(sd_coder *coder, sd_term test) {
    sd_code_block block = {sd_coder_new_label(coder)};
    begin_statement(coder);
    sd_coder_lower_branch(coder, test, false, block.label, false);
    return block;
}

void sd_code_end_if(sd_coder *coder, sd_code_block block) {
    sd_coder_place_label(coder, block.label);
}

bool sd_code_is_cheap(sd_coder *coder, sd_term term) {
    return sd_coder_take_notes(coder) &&
           sd_coder_added_cost(coder, sd_coder_improve(coder, term), CHEAP) < CHEAP;
}

static void emit_to_stream(sd_coder *coder, sd_code code, unsigned stream, size_t place,
                           sd_term value) {
    begin_statement(coder);
    sd_instruction instruction =
        sd_instruction_of(code, SD_NO_REGISTER, sd_coder_lower(coder, value));
    instruction.detail = (uint8_t)stream;
    instruction.place = (uint32_t)place;
    sd_coder_emit(coder, instruction, false);
}

void sd_code_store(sd_coder *coder, unsigned stream, size_t offset, size_t size, sd_term value) {
    emit_to_stream(coder, size == 4 ? SD_CODE_STORE_HALF : SD_CODE_STORE, stream, offset, value);
}

void sd_code_advance(sd_coder *coder, unsigned stream, sd_term bytes) {
    emit_to_stream(coder, SD_CODE_ADVANCE, stream, 0, bytes);
}

void sd_code_copy(sd_coder *coder, uint32_t count) {
    emit_to_stream(coder, SD_CODE_COPY, 1, count, SD_FALSE);
}

void sd_code_patch(sd_coder *coder, uint32_t first, uint32_t count, sd_term index, sd_term mask,
                   sd_term bits) {
    begin_statement(coder);
    sd_operand replacement = sd_coder_lower(coder, bits);
    uint32_t replaced = sd_coder_lower_to_register(coder, mask);
    sd_instruction patch =
        sd_instruction_of(SD_CODE_PATCH, sd_coder_lower_index(coder, index, count), replacement);
    patch.c = replaced;
    patch.place = first;
    sd_coder_emit(coder, patch, false);
}

static sd_status keep(sd_run *run, const void *items, size_t size, const void *slot) {
    char *copy;
    SD_TRY(SD_ALLOC(run, copy, size));
    if (size > 0) memcpy(copy, items, size);
    memcpy((void *)slot, &copy, sizeof copy);
    return SD_OK;
}

#define KEEP(run, vec, pointer)                                                                    \
    keep(run, (vec).items, (vec).count * sizeof *(vec).items, &(pointer))

sd_status sd_coder_finish(sd_coder *coder, sd_run *run, sd_program **program) {
    if (!sd_coder_check(coder, SD_OK)) return SD_STOPPED;
    sd_program *made;
    SD_TRY(SD_ALLOC(run, made, 1));
    SD_TRY(KEEP(run, coder->code, made->code));
    SD_TRY(KEEP(run, coder->entries, made->entries));
    SD_TRY(KEEP(run, coder->terms->numbers, made->numbers));
    made->entry_count = (uint32_t)coder->entries.count;
    made->length = (uint32_t)coder->code.count;
    made->warm_up = WARM_UP + WARM_UP_EACH * (int64_t)made->length;
    if (!sd_arena_defer(&run->arena, sd_program_unmap, made))
        return sd_run_stop(run, SD_STOP_MEMORY);
    *program = made;
    return SD_OK;
}
