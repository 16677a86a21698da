#include "os/decode.h"

#include <string.h>

#include "os/peek.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_REGISTER };
enum { LOOK_BACK = 48, LONGEST_INSTRUCTION = 15, LARGEST_NUMBER = 511 };

/* An instruction that sets one register and does nothing else. */
struct load {
    size_t length; /* 0 if the bytes are no such thing */
    unsigned target, source;
    long constant; /* or -1 */
};

static struct load decode_load(const uint8_t *code)
{
    const size_t rex = (code[0] & 0xf0) == 0x40;
    const unsigned prefix = rex ? code[0] : 0, opcode = code[rex], modrm = code[rex + 1];
    const unsigned mode = modrm >> 6, base = modrm & 7;
    const unsigned reg = (modrm >> 3 & 7) | (prefix & 4) << 1, rm = base | (prefix & 1) << 3;
    uint32_t immediate;

    if ((opcode & 0xf8) == 0xb8) { /* mov $immediate, register */
        memcpy(&immediate, code + rex + 1, sizeof immediate);
        return (struct load){rex + (prefix & 8 ? 9 : 5), (opcode & 7) | (prefix & 1) << 3,
                             NO_REGISTER, immediate};
    }
    if (opcode == 0xc7 && modrm >> 3 == 0x18) { /* the same, sign-extended */
        memcpy(&immediate, code + rex + 2, sizeof immediate);
        return (struct load){rex + 6, rm, NO_REGISTER, immediate};
    }
    if (opcode == 0x89 && mode == 3) /* mov reg, rm */
        return (struct load){rex + 2, rm, reg, -1};
    if (opcode == 0x31 && mode == 3) /* xor reg, rm */
        return (struct load){rex + 2, rm, NO_REGISTER, reg == rm ? 0 : -1};
    if (opcode != 0x8b && opcode != 0x8d && opcode != 0x63) /* mov, lea or movslq rm, reg */
        return (struct load){0};
    const bool indexed = mode != 3 && base == RSP;
    const unsigned address = indexed ? code[rex + 2] & 7 : base;
    size_t displacement = mode == 1 ? 1 : mode == 2 || (mode == 0 && address == RBP) ? 4 : 0;
    return (struct load){rex + 2 + indexed + displacement, reg, mode == 3 ? rm : NO_REGISTER, -1};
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
        if (!next.length || next.target == RAX || next.target == first.source)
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
