/* expr/vm/x86_encoding.h: the few x86-64 instructions that x86.c needs, as bytes. */
#pragma once
#include "expr/vm/bytecode.h"

// clang-format off
enum {
    RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_INDEX = RSP,
};

/* Opcodes. A prefix lies above bit 16, and 0x0f opens one of two bytes. */
enum {
    ADD = 0x03, OR = 0x0b, AND = 0x23, SUB = 0x2b, XOR = 0x33, CMP = 0x3b, IMUL_IMMEDIATE = 0x69,
    WITH_IMMEDIATE = 0x81, WITH_BYTE = 0x83, TEST = 0x85, STORE = 0x89, LOAD = 0x8b, LEA = 0x8d,
    SHIFT_IMMEDIATE = 0xc1, STORE_IMMEDIATE = 0xc7, SHIFT = 0xd3, UNARY = 0xf7, CMOV = 0x0f40,
    SET = 0x0f90, IMUL = 0x0faf, EXTEND_BYTE = 0x0fb6, POPCNT = 0xf30fb8, TO_XMM = 0x660f6e,
    FROM_XMM = 0x660f7e, COPY_XMM = 0x0f28, CLEAR_XMM = 0x0f57, FROM_INTEGER = 0xf20f2a,
    TO_INTEGER = 0xf20f2c, SQRTSD = 0xf20f51, ADDSD = 0xf20f58, MULSD = 0xf20f59, SUBSD = 0xf20f5c,
    MINSD = 0xf20f5d, DIVSD = 0xf20f5e, MAXSD = 0xf20f5f, CMPSD = 0xf20fc2,
};
/* Whole instructions, as the bytes lie in memory; and the variants of UNARY and of the shifts. */
enum { PUSH = 0x50, POP = 0x58, RET = 0xc3, JMP = 0xe9, JUMP_IF = 0x800f, CALL_RAX = 0xd0ff };
enum { NOT = 2, NEG, SHL, SHR };
enum {
    OVERFLOWED = 0, BELOW = 2, EQUAL = 4, UNEQUAL, SIGNED = 8, LESS = 12, AT_LEAST, AT_MOST,
    GREATER,
};
// clang-format on

typedef struct place {
    bool is_memory;
    uint8_t base, index; /* an index counts words */
    int32_t offset;
    bool is_xmm;
} place;

typedef struct assembler {
    uint8_t *next;
    const sd_program *program;
    uint32_t used, live; /* fast registers: those of the routine, and those that are read later */
    uint32_t frame;
} assembler;

static inline place reg(unsigned number) { return (place){false, (uint8_t)number}; }

static inline place memory(unsigned base, unsigned index, size_t offset) {
    return (place){true, (uint8_t)base, (uint8_t)index, (int32_t)offset};
}

static inline void put(assembler *self, int64_t value, size_t bytes) {
    for (size_t i = 0; i < bytes; i++) *self->next++ = (uint8_t)((uint64_t)value >> 8 * i);
}

static inline void encode_sized(assembler *self, bool is_wide, unsigned opcode, unsigned number,
                                place other) {
    if (opcode >> 16) put(self, opcode >> 16, 1);
    unsigned extensions = (unsigned)is_wide << 3 | number >> 3 << 2 |
                          (unsigned)other.index >> 3 << 1 | other.base >> 3;
    if (extensions) put(self, 0x40 | extensions, 1);
    if (opcode & 0xff00) put(self, 0x0f, 1);
    put(self, opcode, 1);
    bool is_near = other.offset == (int8_t)other.offset;
    bool has_index = other.is_memory && (other.index != NO_INDEX || (other.base & 7) == RSP);
    unsigned mode = !other.is_memory ? 3 : is_near ? 1 : 2;
    put(self, mode << 6 | (number & 7) << 3 | (has_index ? RSP : other.base & 7U), 1);
    if (has_index) put(self, 3 << 6 | (other.index & 7) << 3 | (other.base & 7), 1);
    if (other.is_memory) put(self, other.offset, is_near ? 1 : 4);
}

static inline void encode(assembler *self, unsigned opcode, unsigned number, place other) {
    encode_sized(self, true, opcode, number, other);
}

static inline void load(assembler *self, unsigned number, place from) {
    if (from.is_xmm) encode(self, FROM_XMM, from.base, reg(number));
    else if (from.is_memory || from.base != number) encode(self, LOAD, number, from);
}

static inline void store(assembler *self, place to, unsigned number) {
    if (to.is_xmm) encode(self, TO_XMM, to.base, reg(number));
    else if (to.is_memory || to.base != number) encode(self, STORE, number, to);
}

/* Leaves the flags alone. */
static inline void load_constant(assembler *self, unsigned number, int64_t value) {
    bool is_wide = (uint64_t)value > UINT32_MAX;
    if (is_wide || number >= R8) put(self, 0x40 | is_wide << 3 | (number >= R8), 1);
    put(self, 0xb8 | (number & 7), 1);
    put(self, value, is_wide ? 8 : 4);
}

/* The machine register that holds a value, which is `spare` if it had to be loaded. */
static inline unsigned held(assembler *self, place value, unsigned spare) {
    if (!value.is_memory && !value.is_xmm) return value.base;
    load(self, spare, value);
    return spare;
}

static inline void with_immediate(assembler *self, unsigned opcode, place target, int64_t value) {
    bool is_byte = value == (int8_t)value;
    encode(self, is_byte ? WITH_BYTE : WITH_IMMEDIATE, opcode >> 3, target);
    put(self, value, is_byte ? 1 : 4);
}

static inline void load_xmm(assembler *self, unsigned xmm, place from) {
    if (!from.is_xmm) encode(self, TO_XMM, xmm, from);
    else if (from.base != xmm) encode_sized(self, false, COPY_XMM, xmm, from);
}

/* A place that an instruction on reals can read, which may be xmm1. */
static inline place real_operand(assembler *self, place from) {
    if (from.is_xmm || from.is_memory) return from;
    load_xmm(self, 1, from);
    return (place){.base = 1, .is_xmm = true};
}

static inline void push_or_pop(assembler *self, unsigned opcode, unsigned number) {
    if (number >= R8) put(self, 0x41, 1);
    put(self, opcode | (number & 7), 1);
}
