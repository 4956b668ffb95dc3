/* Bytecode to x86-64, one instruction at a time, for the System V calling convention.
 *
 * rdi holds the cells, and rsi and rdx the streams. rax, rcx, xmm0 and xmm1 are scratch. The fast
 * registers are the other ten, and xmm2 to xmm9; slow ones live in the frame, above a save area for
 * calls. Operations that are rare or intricate call the C that the virtual machine runs. */
#include "expr/vm/x86_encoding.h"

static const uint8_t fast[SD_INTEGER_REGISTERS] = {R8, R9, R10, R11, RBX, RBP, R12, R13, R14, R15};
static const uint8_t clobbered[] = {RDI, RSI, RDX};
enum {
    FIRST_PRESERVED = 4, /* among the fast registers */
    ARGUMENT_SLOT = SD_COUNT(clobbered),
    FIRST_REGISTER_SLOT, /* then one for each register */
    LONGEST = 384,       /* bytes for one instruction */
};

static place slot(size_t number) { return memory(RSP, NO_INDEX, 8 * number); }

static place spill_slot(int64_t number) { return slot((size_t)number + FIRST_REGISTER_SLOT); }

static place home(int64_t number) {
    if (number < SD_INTEGER_REGISTERS) return reg(fast[number]);
    if (number >= SD_FAST_REGISTERS) return spill_slot(number);
    return (place){.base = (uint8_t)(number - SD_INTEGER_REGISTERS + 2), .is_xmm = true};
}

static bool has_short_immediate(const sd_instruction *it) {
    return it->is_immediate && it->b == (int32_t)it->b;
}

/* Where `b` is for an integer instruction, which may be rcx. */
static place second(assembler *self, const sd_instruction *it) {
    if (it->is_immediate) load_constant(self, RCX, it->b);
    else if (home(it->b).is_xmm) load(self, RCX, home(it->b));
    else return home(it->b);
    return reg(RCX);
}

/* The machine register in which to build the result without losing `b`. */
static unsigned workplace(const sd_instruction *it) {
    bool overwrites_b = !it->is_immediate && it->b == it->to && it->a != it->to;
    return it->to < SD_INTEGER_REGISTERS && !overwrites_b ? fast[it->to] : RAX;
}

/* `work = work opcode b`, for ADD to CMP and IMUL. */
static void combine(assembler *self, unsigned opcode, unsigned work, const sd_instruction *it) {
    if (!has_short_immediate(it)) {
        encode(self, opcode, work, second(self, it));
    } else if (opcode == IMUL) {
        encode(self, IMUL_IMMEDIATE, work, reg(work));
        put(self, it->b, 4);
    } else {
        with_immediate(self, opcode, reg(work), it->b);
    }
}

/* Each of these returns the machine register that holds the result, or STORED. */
enum { STORED = 16 };

static unsigned arithmetic(assembler *self, unsigned opcode, const sd_instruction *it) {
    if (opcode != SUB && !it->is_immediate && it->b == it->to && it->a != it->to) {
        sd_instruction swapped = *it;
        swapped.a = it->to, swapped.b = it->a;
        return arithmetic(self, opcode, &swapped);
    }
    unsigned work = workplace(it);
    place a = home(it->a);
    if (it->code == SD_OP_ADD && has_short_immediate(it) && !a.is_memory) {
        encode(self, LEA, work, memory(a.base, NO_INDEX, (size_t)it->b));
        return work;
    }
    load(self, work, a);
    if (opcode == XOR && it->is_immediate && it->b == -1) encode(self, UNARY, NOT, reg(work));
    else combine(self, opcode, work, it);
    return work;
}

static unsigned flag(assembler *self, unsigned condition, const sd_instruction *it) {
    encode_sized(self, false, SET | condition, 0, reg(RAX));
    encode_sized(self, false, EXTEND_BYTE, workplace(it), reg(RAX));
    return workplace(it);
}

static unsigned overflow(assembler *self, unsigned opcode, const sd_instruction *it) {
    load(self, RAX, home(it->a));
    combine(self, opcode, RAX, it);
    return flag(self, OVERFLOWED, it);
}

static unsigned shift(assembler *self, unsigned direction, const sd_instruction *it) {
    unsigned work = workplace(it);
    if (!it->is_immediate) load(self, RCX, home(it->b));
    load(self, work, home(it->a));
    encode(self, it->is_immediate ? SHIFT_IMMEDIATE : SHIFT, direction, reg(work));
    if (it->is_immediate) put(self, it->b & 63, 1);
    return work;
}

static unsigned extreme(assembler *self, unsigned replaces_if, const sd_instruction *it) {
    unsigned work = workplace(it);
    place b = second(self, it);
    load(self, work, home(it->a));
    encode(self, CMP, work, b);
    encode(self, CMOV | replaces_if, work, b);
    return work;
}

/* Sets the flags, and returns the condition under which the relation holds. */
static unsigned compare(assembler *self, const sd_instruction *it) {
    static const uint8_t conditions[] = {0, LESS, EQUAL, AT_MOST, GREATER, UNEQUAL, AT_LEAST};
    if (has_short_immediate(it)) with_immediate(self, CMP, home(it->a), it->b);
    else combine(self, CMP, held(self, home(it->a), RAX), it);
    return conditions[it->detail];
}

static unsigned store_xmm(assembler *self, unsigned xmm, const sd_instruction *it) {
    place to = home(it->to);
    if (to.is_xmm) load_xmm(self, to.base, (place){.base = (uint8_t)xmm, .is_xmm = true});
    else encode(self, FROM_XMM, xmm, to);
    return STORED;
}

/* minsd and maxsd give their second operand on a tie, so they take theirs swapped. */
static unsigned real_arithmetic(assembler *self, unsigned opcode, const sd_instruction *it) {
    bool swaps = opcode == MINSD || opcode == MAXSD;
    place a = home(it->a), to = home(it->to);
    place b = opcode == SQRTSD ? a : it->is_immediate ? second(self, it) : home(it->b);
    place source = real_operand(self, swaps ? a : b);
    unsigned work = to.is_xmm && !(source.is_xmm && source.base == to.base) ? to.base : 0;
    load_xmm(self, work, swaps ? b : a);
    encode_sized(self, false, opcode, work, source);
    if (opcode != CMPSD) return store_xmm(self, work, it);
    put(self, it->code - SD_OP_REAL_EQ, 1);
    encode(self, FROM_XMM, work, reg(workplace(it)));
    with_immediate(self, AND, reg(workplace(it)), 1);
    return workplace(it);
}

/* Saves or restores what a call would lose. */
static void keep_registers(assembler *self, bool saves) {
    for (size_t i = 0; i < SD_COUNT(clobbered); i++)
        encode(self, saves ? STORE : LOAD, clobbered[i], slot(i));
    for (int i = 0; i < SD_FAST_REGISTERS; i++) {
        if (!(self->live >> i & 1) || (i >= FIRST_PRESERVED && i < SD_INTEGER_REGISTERS)) continue;
        unsigned opcode = home(i).is_xmm ? (saves ? FROM_XMM : TO_XMM) : saves ? STORE : LOAD;
        encode(self, opcode, home(i).base, spill_slot(i));
    }
}

static void prepare_call(assembler *self) { keep_registers(self, true); }

static void call(assembler *self, uintptr_t function) {
    load_constant(self, RAX, (int64_t)function);
    put(self, CALL_RAX, 2);
    keep_registers(self, false);
}

static unsigned call_real(assembler *self, double function(double), const sd_instruction *it) {
    load_xmm(self, 0, home(it->a));
    prepare_call(self);
    call(self, (uintptr_t)function);
    return store_xmm(self, 0, it);
}

#define DEFINE_HELPER(name, result)                                                                \
    static int64_t apply_##name(int64_t a, int64_t b) { return sd_op_apply(SD_OP_##name, a, b); }
#define NAME_HELPER(name, result) apply_##name,
#define EVERY_OP(X) SD_INTEGER_OPS(X) SD_MEASURING_OPS(X) SD_REAL_OPS(X) SD_MACHINE_OPS(X)
EVERY_OP(DEFINE_HELPER)

static unsigned call_helper(assembler *self, const sd_instruction *it) {
    static int64_t (*const helpers[])(int64_t, int64_t) = {EVERY_OP(NAME_HELPER)};
    prepare_call(self);
    load(self, RDI, home(it->a));
    load(self, RSI, second(self, it));
    call(self, (uintptr_t)helpers[it->code]);
    return RAX;
}

static bool has_popcnt(void) {
#if SD_HAS_NATIVE
    return __builtin_cpu_supports("popcnt");
#else
    return false;
#endif
}

static unsigned operation(assembler *self, const sd_instruction *it) {
    sd_instruction with_constant = *it;
    switch (it->code) {
    case SD_OP_ADD: return arithmetic(self, ADD, it);
    case SD_OP_SUB: return arithmetic(self, SUB, it);
    case SD_OP_MUL:
        if (!it->is_immediate || __builtin_popcountll((uint64_t)it->b) != 1)
            return arithmetic(self, IMUL, it);
        with_constant.b = __builtin_ctzll((uint64_t)it->b);
        return shift(self, SHL, &with_constant);
    case SD_OP_AND:
    case SD_OP_BIT_AND: return arithmetic(self, AND, it);
    case SD_OP_OR:
    case SD_OP_BIT_OR: return arithmetic(self, OR, it);
    case SD_OP_BIT_XOR: return arithmetic(self, XOR, it);
    case SD_OP_NOT: with_constant.b = 1; return arithmetic(self, XOR, &with_constant);
    case SD_OP_REAL_ABS: with_constant.b = INT64_MAX; return arithmetic(self, AND, &with_constant);
    case SD_OP_SHIFT_LEFT: return shift(self, SHL, it);
    case SD_OP_SHIFT_RIGHT: return shift(self, SHR, it);
    case SD_OP_MIN: return extreme(self, GREATER, it);
    case SD_OP_MAX: return extreme(self, LESS, it);
    case SD_OP_ADD_OVERFLOWS: return overflow(self, ADD, it);
    case SD_OP_SUB_OVERFLOWS: return overflow(self, SUB, it);
    case SD_OP_MUL_OVERFLOWS: return overflow(self, IMUL, it);
    case SD_OP_REAL_ADD: return real_arithmetic(self, ADDSD, it);
    case SD_OP_REAL_SUB: return real_arithmetic(self, SUBSD, it);
    case SD_OP_REAL_MUL: return real_arithmetic(self, MULSD, it);
    case SD_OP_REAL_DIV: return real_arithmetic(self, DIVSD, it);
    case SD_OP_REAL_MIN: return real_arithmetic(self, MINSD, it);
    case SD_OP_REAL_MAX: return real_arithmetic(self, MAXSD, it);
    case SD_OP_SQRT: return real_arithmetic(self, SQRTSD, it);
    case SD_OP_REAL_EQ:
    case SD_OP_REAL_LT:
    case SD_OP_REAL_LE: return real_arithmetic(self, CMPSD, it);
    case SD_OP_TO_REAL:
        encode_sized(self, false, CLEAR_XMM, 0, reg(0));
        encode(self, FROM_INTEGER, 0, home(it->a));
        return store_xmm(self, 0, it);
    case SD_OP_SIN: return call_real(self, sin, it);
    case SD_OP_COS: return call_real(self, cos, it);
    case SD_OP_TRUNCATE: encode(self, TO_INTEGER, RAX, real_operand(self, home(it->a))); return RAX;
    case SD_OP_ABS:
        load(self, RAX, home(it->a));
        encode(self, UNARY, NEG, reg(RAX));
        encode(self, CMOV | SIGNED, RAX, home(it->a));
        return RAX;
    case SD_OP_COUNT_BITS:
        if (!has_popcnt()) return call_helper(self, it);
        encode(self, POPCNT, workplace(it), home(it->a));
        return workplace(it);
    default: return call_helper(self, it);
    }
}

static unsigned computation(assembler *self, const sd_instruction *it) {
    unsigned work = workplace(it);
    switch (it->code) {
    case SD_CODE_MOVE:
        if (!it->is_immediate) return held(self, home(it->b), work);
        load_constant(self, work, it->b);
        return work;
    case SD_CODE_ARGUMENT: return held(self, slot(ARGUMENT_SLOT), work);
    case SD_CODE_CELL: return held(self, memory(RDI, NO_INDEX, 8 * (size_t)it->place), work);
    case SD_CODE_CELL_AT:
        return held(self, memory(RDI, held(self, home(it->a), RAX), 8 * (size_t)it->place), work);
    case SD_CODE_TABLE:
        load_constant(self, RCX, (int64_t)(uintptr_t)(self->program->numbers + it->place));
        return held(self, memory(RCX, held(self, home(it->a), RAX), 0), work);
    case SD_CODE_CONFINE:
        compare(self, it);
        load_constant(self, RAX, 0);
        encode(self, CMOV | BELOW, RAX, home(it->a));
        return RAX;
    case SD_CODE_COMPARE: return flag(self, compare(self, it), it);
    case SD_CODE_SELECT:
        with_immediate(self, CMP, home(it->a), 0);
        if (!it->is_immediate && it->b == it->to) work = RAX;
        load(self, work, home(it->c));
        encode(self, CMOV | UNEQUAL, work, second(self, it));
        return work;
    default: return operation(self, it);
    }
}

static void enter(assembler *self, uint32_t registers) {
    uint32_t pushed = 1; /* the return address */
    for (int i = FIRST_PRESERVED; i < SD_INTEGER_REGISTERS; i++)
        if (self->used >> i & 1) push_or_pop(self, PUSH, fast[i]), pushed++;
    uint32_t slots = FIRST_REGISTER_SLOT + registers;
    self->frame = 8 * (slots + (slots + pushed) % 2); /* a call needs 16-byte alignment */
    with_immediate(self, SUB, reg(RSP), self->frame);
    store(self, slot(ARGUMENT_SLOT), RCX);
}

static void leave(assembler *self) {
    with_immediate(self, ADD, reg(RSP), self->frame);
    for (int i = SD_INTEGER_REGISTERS; i-- > FIRST_PRESERVED;)
        if (self->used >> i & 1) push_or_pop(self, POP, fast[i]);
    put(self, RET, 1);
}

static void store_to_stream(assembler *self, const sd_instruction *it) {
    place target = memory(it->detail ? RDX : RSI, NO_INDEX, it->place);
    bool is_wide = it->code == SD_CODE_STORE;
    if (!it->is_immediate && home(it->b).is_xmm) {
        encode(self, FROM_XMM, home(it->b).base, target);
    } else if (has_short_immediate(it)) {
        encode_sized(self, is_wide, STORE_IMMEDIATE, 0, target);
        put(self, it->b, 4);
    } else {
        encode_sized(self, is_wide, STORE, held(self, second(self, it), RCX), target);
    }
}

static void patch(assembler *self, const sd_instruction *it) {
    place word = memory(RDX, held(self, home(it->a), RCX), 8 * (size_t)it->place);
    load(self, RAX, home(it->c));
    encode(self, UNARY, NOT, reg(RAX));
    encode(self, AND, RAX, word);
    store(self, word, RAX);
    if (it->is_immediate) load_constant(self, RAX, it->b);
    else load(self, RAX, home(it->b));
    encode(self, OR, RAX, word);
    store(self, word, RAX);
}

/* A jump ends with four bytes that are filled in later. */
static void effect(assembler *self, const sd_instruction *it) {
    switch (it->code) {
    case SD_CODE_BRANCH: {
        unsigned condition = compare(self, it);
        put(self, JUMP_IF | condition << 8, 6);
        return;
    }
    case SD_CODE_JUMP: put(self, JMP, 5); return;
    case SD_CODE_ADVANCE: combine(self, ADD, it->detail ? RDX : RSI, it); return;
    case SD_CODE_COPY:
        prepare_call(self);
        load(self, RSI, reg(RDI));
        load(self, RDI, reg(RDX));
        load_constant(self, RDX, 8 * (int64_t)it->place);
        call(self, (uintptr_t)memcpy);
        return;
    case SD_CODE_PATCH: patch(self, it); return;
    case SD_CODE_RETURN:
        load(self, RAX, reg(RSI));
        leave(self);
        return;
    case SD_CODE_GIVE_UP:
        load_constant(self, RAX, 0);
        leave(self);
        return;
    default: store_to_stream(self, it);
    }
}

static bool jumps(const sd_instruction *it) {
    return it->code == SD_CODE_BRANCH || it->code == SD_CODE_JUMP;
}

static uint32_t fast_bit(int64_t number) { return number < SD_FAST_REGISTERS ? 1U << number : 0; }

static sd_status assemble(sd_run *run, const sd_program *program, sd_entry entry, size_t *starts,
                          sd_bytes *out) {
    const sd_instruction *code = program->code + entry.start;
    assembler self = {.program = program};
    /* Until an instruction has its start, it has there the registers that outlive it. */
    for (uint32_t i = entry.length; i-- > 0;) {
        self.used |= fast_bit(code[i].to);
        starts[i] = self.live &= ~fast_bit(code[i].to);
        self.live |= fast_bit(code[i].a) | fast_bit(code[i].c) |
                     (code[i].is_immediate ? 0 : fast_bit(code[i].b));
    }
    for (uint32_t i = 0; i < entry.length; i++) {
        const sd_instruction *it = &code[i];
        SD_TRY(sd_tick(run, 1));
        SD_TRY(SD_RESERVE(run, *out, out->count + LONGEST));
        self.next = out->items + out->count;
        if (i == 0) enter(&self, entry.registers);
        self.live = (uint32_t)starts[i];
        starts[i] = (size_t)(self.next - out->items);
        unsigned result = STORED;
        if (it->to == SD_NO_REGISTER) effect(&self, it);
        else result = computation(&self, it);
        if (result != STORED) store(&self, home(it->to), result);
        out->count = (size_t)(self.next - out->items);
    }
    for (uint32_t i = 0; i < entry.length; i++) {
        if (!jumps(&code[i])) continue;
        self.next = out->items + starts[i + 1] - 4;
        put(&self, (int64_t)(starts[code[i].place] - starts[i + 1]), 4);
    }
    return SD_OK;
}

sd_status sd_bytecode_translate(sd_run *run, const sd_program *program, sd_entry entry,
                                sd_bytes *out) {
    size_t *starts = NULL;
    SD_TRY(SD_RESIZE(run, starts, entry.length));
    sd_status status = assemble(run, program, entry, starts, out);
    sd_block_free(starts);
    return status;
}
