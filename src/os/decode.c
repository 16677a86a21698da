#include "os/decode.h"

#include <string.h>

#include "os/peek.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_REGISTER };
enum { LOOK_BACK = 48, LONGEST_INSTRUCTION = 15, LARGEST_NUMBER = 511 };

/* An instruction that a compiler might put between loading the number and making the call. It
 * changes at most one general register. */
struct load {
    size_t length; /* 0 if the bytes are no such thing */
    unsigned target, source;
    long constant; /* or -1 */
};

struct operands {
    size_t length;    /* of the ModRM byte and the address that follows it */
    unsigned reg, rm; /* rm is NO_REGISTER for memory */
};

static struct operands decode_operands(const uint8_t *code, unsigned rex)
{
    const unsigned mode = *code >> 6, base = *code & 7, reg = (*code >> 3 & 7) | (rex & 4) << 1;
    if (mode == 3)
        return (struct operands){1, reg, base | (rex & 1) << 3};
    const bool indexed = base == RSP;
    const unsigned address = indexed ? code[1] & 7 : base;
    const size_t displacement = mode == 1 ? 1 : mode == 2 || address == RBP ? 4 : 0;
    return (struct operands){1 + indexed + displacement, reg, NO_REGISTER};
}

static bool is_among(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

/* `code` follows the prefixes. */
static struct load decode_opcode(const uint8_t *code, unsigned rex)
{
    uint32_t immediate;
    if ((*code & 0xf8) == 0xb8) { /* mov $immediate, register */
        memcpy(&immediate, code + 1, sizeof immediate);
        return (struct load){rex & 8 ? 9 : 5, (*code & 7) | (rex & 1) << 3, NO_REGISTER, immediate};
    }
    const size_t escaped = *code == 0x0f;
    const struct operands operands = decode_operands(code + escaped + 1, rex);
    const size_t length = escaped + 1 + operands.length;
    if (escaped) {
        if (is_among(code[1], "\xb6\xb7\xbe\xbf")) /* movzx and movsx */
            return (struct load){length, operands.reg, NO_REGISTER, -1};
        /* nop, and what moves or clears a vector register */
        bool harmless = is_among(code[1], "\x1f\x10\x11\x28\x29\x57\x6c\x6e\x6f\x7f\xd6\xef");
        return (struct load){harmless ? length : 0, NO_REGISTER, NO_REGISTER, -1};
    }
    switch (*code) {
    case 0xc7: /* mov $immediate, rm */
        memcpy(&immediate, code + length, sizeof immediate);
        return (struct load){length + 4, operands.rm, NO_REGISTER, immediate};
    case 0x89: /* mov reg, rm */
        return (struct load){length, operands.rm, operands.reg, -1};
    case 0x8b: /* mov or movslq rm, reg */
    case 0x63:
        return (struct load){length, operands.reg, operands.rm, -1};
    case 0x8d: /* lea */
        return (struct load){length, operands.reg, NO_REGISTER, -1};
    case 0x31: /* xor reg, rm */
        return (struct load){length, operands.rm, NO_REGISTER,
                             operands.reg == operands.rm ? 0 : -1};
    case 0x01: /* add or sub reg, rm */
    case 0x29:
        return (struct load){length, operands.rm, NO_REGISTER, -1};
    case 0x83: /* arithmetic with a small constant */
        return (struct load){length + 1, operands.rm, NO_REGISTER, -1};
    default:
        return (struct load){0};
    }
}

static struct load decode_load(const uint8_t *code)
{
    const size_t vector = is_among(*code, "\x66\xf2\xf3"), rex = (code[vector] & 0xf0) == 0x40;
    if (vector && code[vector + rex] != 0x0f)
        return (struct load){0};
    struct load load = decode_opcode(code + vector + rex, rex ? code[vector] : 0);
    if (load.length)
        load.length += vector + rex;
    return load;
}

/* The call leaves all but these as they were, and the context has them. */
static long value_after_call(const ucontext_t *context, unsigned name)
{
    static const int places[NO_REGISTER + 1] = {
        [RAX] = -1,      [RCX] = -1,        [RDX] = REG_RDX, [RBX] = REG_RBX, [RSP] = -1,
        [RBP] = REG_RBP, [RSI] = REG_RSI,   [RDI] = REG_RDI, [R8] = REG_R8,   [R9] = REG_R9,
        [R10] = REG_R10, [R11] = -1,        [R12] = REG_R12, [R13] = REG_R13, [R14] = REG_R14,
        [R15] = REG_R15, [NO_REGISTER] = -1};
    return places[name] < 0 ? -1 : (long)(uint32_t)context->uc_mcontext.gregs[places[name]];
}

/* The number, if `code` loads it and then only loads other registers up to `end`; or -1. */
static long number_loaded_by(const ucontext_t *context, const uint8_t *code, const uint8_t *end)
{
    const struct load first = decode_load(code);
    if (!first.length || first.target != RAX)
        return -1;
    for (code += first.length; code < end;) {
        const struct load next = decode_load(code);
        if (!next.length || next.target == RAX ||
            (next.target == first.source && next.target != NO_REGISTER))
            return -1;
        code += next.length;
    }
    if (code != end)
        return -1;
    return first.constant >= 0 ? first.constant : value_after_call(context, first.source);
}

long decode_call_number(const ucontext_t *context)
{
    enum { SYSCALL_LENGTH = 2 };
    uint8_t code[LOOK_BACK + LONGEST_INSTRUCTION] = {0};
    const char *call = (const char *)context->uc_mcontext.gregs[REG_RIP] - SYSCALL_LENGTH;
    size_t known = LOOK_BACK;
    while (known && !os_copy(code + LOOK_BACK - known, call - known, known))
        known--; /* the call is at the start of a mapping */

    for (size_t start = LOOK_BACK; start-- > LOOK_BACK - known;) {
        /* Read from after its prefix, an instruction names other registers. */
        if (start && (code[start - 1] & 0xf0) == 0x40 &&
            decode_load(code + start - 1).length == decode_load(code + start).length + 1)
            continue;
        long number = number_loaded_by(context, code + start, code + LOOK_BACK);
        if (number >= 0 && number <= LARGEST_NUMBER)
            return number;
    }
    return -1;
}
