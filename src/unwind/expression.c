#include "unwind/expression.h"

#include <dwarf.h>

#include "base/compiler.h"
#include "unwind/reader.h"

struct evaluation {
    struct reader code; /* whose failure stands for any other */
    const struct registers *registers;
    uintptr_t stack[16];
    size_t depth;
};

static bool require(struct evaluation *state, bool condition)
{
    state->code.failed = state->code.failed || !condition;
    return condition;
}

static void push(struct evaluation *state, uintptr_t value)
{
    if (require(state, state->depth < COUNT_OF(state->stack)))
        state->stack[state->depth++] = value;
}

static uintptr_t pop(struct evaluation *state)
{
    return require(state, state->depth > 0) ? state->stack[--state->depth] : 0;
}

static uintptr_t pick(struct evaluation *state, size_t below_top)
{
    return require(state, below_top < state->depth) ? state->stack[state->depth - 1 - below_top]
                                                    : 0;
}

static uintptr_t register_and_offset(struct evaluation *state, uint64_t number)
{
    uintptr_t value;
    require(state, registers_get(state->registers, number, &value));
    return value + (uintptr_t)reader_sleb128(&state->code);
}

static uintptr_t load(struct evaluation *state, size_t bytes)
{
    const uintptr_t address = pop(state);
    struct reader memory = {.rest = {address, address + bytes}, .failed = bytes > sizeof address};
    const uintptr_t value = reader_unsigned(&memory, min_size(bytes, sizeof address));
    require(state, !memory.failed);
    return value;
}

/* The opcodes go through the sizes 1, 2, 4 and 8, each unsigned and then signed. */
static uintptr_t constant(struct evaluation *state, uint64_t opcode)
{
    const uint64_t variant = opcode - DW_OP_const1u;
    const size_t bytes = (size_t)1 << (variant / 2);
    return variant % 2 ? (uintptr_t)reader_signed(&state->code, bytes)
                       : reader_unsigned(&state->code, bytes);
}

static uintptr_t combine(struct evaluation *state, uint64_t opcode)
{
    const uintptr_t right = pop(state), left = pop(state);
    switch (opcode) {
    case DW_OP_plus:
        return left + right;
    case DW_OP_minus:
        return left - right;
    case DW_OP_mul:
        return left * right;
    case DW_OP_and:
        return left & right;
    case DW_OP_or:
        return left | right;
    case DW_OP_xor:
        return left ^ right;
    case DW_OP_shl:
        return right < 64 ? left << right : 0;
    case DW_OP_shr:
        return right < 64 ? left >> right : 0;
    case DW_OP_eq:
        return left == right;
    case DW_OP_ne:
        return left != right;
    case DW_OP_lt:
        return (intptr_t)left < (intptr_t)right;
    case DW_OP_le:
        return (intptr_t)left <= (intptr_t)right;
    case DW_OP_gt:
        return (intptr_t)left > (intptr_t)right;
    case DW_OP_ge:
        return (intptr_t)left >= (intptr_t)right;
    default:
        return require(state, false);
    }
}

/* Carries out an operation that leaves a result, and returns that. */
static uintptr_t compute(struct evaluation *state, uint64_t opcode)
{
    if (opcode >= DW_OP_lit0 && opcode <= DW_OP_lit31)
        return opcode - DW_OP_lit0;
    if (opcode >= DW_OP_breg0 && opcode <= DW_OP_breg31)
        return register_and_offset(state, opcode - DW_OP_breg0);
    if (opcode >= DW_OP_const1u && opcode <= DW_OP_const8s)
        return constant(state, opcode);
    switch (opcode) {
    case DW_OP_constu:
        return reader_uleb128(&state->code);
    case DW_OP_consts:
        return (uintptr_t)reader_sleb128(&state->code);
    case DW_OP_bregx:
        return register_and_offset(state, reader_uleb128(&state->code));
    case DW_OP_deref:
        return load(state, sizeof(uintptr_t));
    case DW_OP_deref_size:
        return load(state, reader_unsigned(&state->code, 1));
    case DW_OP_dup:
        return pick(state, 0);
    case DW_OP_over:
        return pick(state, 1);
    case DW_OP_pick:
        return pick(state, reader_unsigned(&state->code, 1));
    case DW_OP_plus_uconst:
        return pop(state) + reader_uleb128(&state->code);
    case DW_OP_neg:
        return -pop(state);
    case DW_OP_not:
        return ~pop(state);
    default:
        return combine(state, opcode);
    }
}

bool expression_evaluate(struct range expression, const struct registers *registers,
                         uintptr_t first, uintptr_t *result)
{
    struct evaluation state = {{.rest = expression}, registers, {first}, 1};
    while (reader_has_more(&state.code)) {
        const uint64_t opcode = reader_unsigned(&state.code, 1);
        if (opcode == DW_OP_drop)
            pop(&state);
        else if (opcode != DW_OP_nop)
            push(&state, compute(&state, opcode));
    }
    *result = pop(&state);
    return !state.code.failed;
}
