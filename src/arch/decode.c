#include "arch/decode.h"

#include <string.h>

#include "arch/peek.h"

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12, R13, R14, R15, NO_REGISTER };
enum { LOOK_BACK = 48, LONGEST_INSTRUCTION = 15, LARGEST_NUMBER = 511 };
enum { OPCODE_RETURN = 0xc3, OPCODE_CALL = 0xe8 };

/* In the stack frame. A base of RAX, as in a zeroed one, stands for anywhere else. */
struct place {
    unsigned base; /* RSP or RBP */
    int8_t offset;
};

/* An instruction that a compiler might put between loading the number and making the call. It
 * changes at most one general register. */
struct load {
    size_t length; /* 0 if the bytes are no such thing */
    unsigned target, source;
    long constant;      /* or -1 */
    struct place place; /* that it reads instead */
};

struct operands {
    size_t length;    /* of the ModRM byte and the address that follows it */
    unsigned reg, rm; /* rm is NO_REGISTER for memory */
    struct place place;
};

static struct operands decode_operands(const uint8_t *code, unsigned rex)
{
    enum { SIB_OF_RSP = 0x24 };
    const unsigned mode = *code >> 6, base = *code & 7, reg = (*code >> 3 & 7) | (rex & 4) << 1;
    if (mode == 3)
        return (struct operands){.length = 1, .reg = reg, .rm = base | (rex & 1) << 3};
    const bool indexed = base == RSP;
    const unsigned address = indexed ? code[1] & 7 : base;
    const size_t displacement = mode == 1 ? 1 : mode == 2 || address == RBP ? 4 : 0;
    struct operands operands = {
        .length = 1 + indexed + displacement, .reg = reg, .rm = NO_REGISTER};
    if (mode == 1 && !(rex & 3) && (indexed ? code[1] == SIB_OF_RSP : base == RBP))
        operands.place = (struct place){base, (int8_t)code[1 + indexed]};
    return operands;
}

static bool is_among(uint8_t byte, const char *bytes)
{
    return byte && strchr(bytes, byte);
}

static struct load plain_load(size_t length, unsigned target, unsigned source, long constant)
{
    return (struct load){
        .length = length, .target = target, .source = source, .constant = constant};
}

/* `code` follows the prefixes. */
static struct load decode_opcode(const uint8_t *code, unsigned rex)
{
    uint32_t immediate;
    if ((*code & 0xf8) == 0xb8) { /* mov $immediate, register */
        memcpy(&immediate, code + 1, sizeof immediate);
        return plain_load(rex & 8 ? 9 : 5, (*code & 7) | (rex & 1) << 3, NO_REGISTER, immediate);
    }
    const size_t escaped = *code == 0x0f;
    const struct operands operands = decode_operands(code + escaped + 1, rex);
    const size_t length = escaped + 1 + operands.length;
    if (escaped) {
        if (is_among(code[1], "\xb6\xb7\xbe\xbf")) /* movzx and movsx */
            return plain_load(length, operands.reg, NO_REGISTER, -1);
        /* nop, and what moves or clears a vector register */
        bool harmless = is_among(code[1], "\x1f\x10\x11\x28\x29\x57\x6c\x6e\x6f\x7f\xd6\xef");
        return plain_load(harmless ? length : 0, NO_REGISTER, NO_REGISTER, -1);
    }
    switch (*code) {
    case 0xc7: /* mov $immediate, rm */
        memcpy(&immediate, code + length, sizeof immediate);
        return plain_load(length + 4, operands.rm, NO_REGISTER, immediate);
    case 0x89: /* mov reg, rm */
        return plain_load(length, operands.rm, operands.reg, -1);
    case 0x8b: /* mov or movslq rm, reg */
    case 0x63:
        return (struct load){length, operands.reg, operands.rm, -1, operands.place};
    case 0x8d: /* lea */
        return plain_load(length, operands.reg, NO_REGISTER, -1);
    case 0x31: /* xor reg, rm */
        return plain_load(length, operands.rm, NO_REGISTER, operands.reg == operands.rm ? 0 : -1);
    case 0x01: /* add or sub reg, rm */
    case 0x29:
        return plain_load(length, operands.rm, NO_REGISTER, -1);
    case 0x83: /* arithmetic with a small constant */
        return plain_load(length + 1, operands.rm, NO_REGISTER, -1);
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

/* An instruction that takes the number in a register, and what is still known of that moment. */
struct site {
    uint8_t code[LOOK_BACK + LONGEST_INSTRUCTION]; /* it is at LOOK_BACK */
    size_t known;                                  /* bytes before it */
    unsigned holder;
    unsigned lost; /* a bit for each register */
    uintptr_t registers[NO_REGISTER];
};

static void read_code_before(struct site *site, uintptr_t instruction)
{
    site->known = LOOK_BACK;
    while (site->known && !peek_copy(site->code + LOOK_BACK - site->known,
                                     (const char *)instruction - site->known, site->known))
        site->known--; /* it is at the start of a mapping */
}

static long value_of(const struct site *site, struct load load)
{
    uint32_t saved;
    if (load.constant >= 0)
        return load.constant;
    if (load.place.base != RAX) {
        const char *frame = (const char *)site->registers[load.place.base];
        return peek_copy(&saved, frame + load.place.offset, sizeof saved) ? (long)saved : -1;
    }
    if (load.source == NO_REGISTER || (site->lost >> load.source & 1))
        return -1;
    return (uint32_t)site->registers[load.source];
}

static bool may_spoil(struct load next, struct load first)
{
    if (first.place.base != RAX)
        return next.target == first.place.base || next.target == NO_REGISTER;
    return next.target == first.source && next.target != NO_REGISTER;
}

/* The number, if `code` loads it and then only loads other registers up to the site; or -1. */
static long number_loaded_by(const struct site *site, const uint8_t *code)
{
    const uint8_t *end = site->code + LOOK_BACK;
    const struct load first = decode_load(code);
    if (!first.length || first.target != site->holder)
        return -1;
    for (code += first.length; code < end;) {
        const struct load next = decode_load(code);
        if (!next.length || next.target == site->holder || may_spoil(next, first))
            return -1;
        code += next.length;
    }
    return code == end ? value_of(site, first) : -1;
}

static long number_at(const struct site *site)
{
    const uint8_t *code = site->code;
    for (size_t start = LOOK_BACK; start-- > LOOK_BACK - site->known;) {
        /* Read from after its prefix, an instruction names other registers. */
        if (start && (code[start - 1] & 0xf0) == 0x40 &&
            decode_load(code + start - 1).length == decode_load(code + start).length + 1)
            continue;
        long number = number_loaded_by(site, code + start);
        if (number >= 0 && number <= LARGEST_NUMBER)
            return number;
    }
    return -1;
}

/* From 2.41 on, glibc makes cancellable calls through one stub with no frame. It takes the number
 * in rsi, and then moves an argument there. */
static bool is_cancellation_stub(const struct site *site, uintptr_t next)
{
    /* mov %rsi, %rax; mov %rdx, %rdi; mov %rcx, %rsi; mov %r8, %rdx */
    static const char moves[] = "\x48\x89\xf0\x48\x89\xd7\x48\x89\xce\x4c\x89\xc2";
    uint8_t following = 0;
    return memmem(site->code, LOOK_BACK, moves, sizeof moves - 1) &&
           peek_copy(&following, (const void *)next, 1) && following == OPCODE_RETURN;
}

static long number_given_to_stub(struct site site)
{
    enum { CALL_LENGTH = 5 };
    const uint8_t *returns_to = NULL;
    uint8_t opcode = 0;
    if (!peek_copy(&returns_to, (const void *)site.registers[RSP], sizeof returns_to) ||
        !peek_copy(&opcode, returns_to - CALL_LENGTH, 1) || opcode != OPCODE_CALL)
        return -1;
    site.holder = RSI;
    site.lost |= 1 << RDI | 1 << RSI | 1 << RDX | 1 << R8 | 1 << R9 | 1 << R10;
    site.registers[RSP] += sizeof returns_to;
    read_code_before(&site, (uintptr_t)returns_to - CALL_LENGTH);
    return number_at(&site);
}

long decode_call_number(const ucontext_t *context)
{
    enum { SYSCALL_LENGTH = 2 };
    static const int names[NO_REGISTER] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                           REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                           REG_R12, REG_R13, REG_R14, REG_R15};
    const uintptr_t next = (uintptr_t)context->uc_mcontext.gregs[REG_RIP];
    struct site site = {.holder = RAX, .lost = 1 << RAX | 1 << RCX | 1 << RSP | 1 << R11};
    for (size_t i = 0; i < NO_REGISTER; i++)
        site.registers[i] = (uintptr_t)context->uc_mcontext.gregs[names[i]];
    read_code_before(&site, next - SYSCALL_LENGTH);
    return is_cancellation_stub(&site, next) ? number_given_to_stub(site) : number_at(&site);
}

/* The length of an indirect call whose opcode is followed by these two bytes, or 0 if they make it
 * another instruction. The first has the fields mod, reg and r/m; the second may be a SIB byte. */
static size_t indirect_call_length(uint8_t first, uint8_t second)
{
    enum { CALL = 2, SIB_FOLLOWS = 4, NO_BASE = 5, IN_REGISTER = 3 };
    static const size_t displacements[] = {0, 1, 4, 0};
    const unsigned mode = first >> 6;
    const bool has_sib = mode != IN_REGISTER && (first & 7) == SIB_FOLLOWS;
    const bool has_no_base = mode == 0 && ((has_sib ? second : first) & 7) == NO_BASE;
    return (first >> 3 & 7) == CALL ? 2 + has_sib + (has_no_base ? 4 : displacements[mode]) : 0;
}

bool decode_follows_call(uintptr_t address)
{
    enum { DIRECT_CALL = 0xe8, DIRECT_LENGTH = 5, INDIRECT_CALL = 0xff, LONGEST = 7 };
    uint8_t bytes[LONGEST + 1] = {0};
    /* Generated code may begin a mapping with a call, so the bytes are read from the last on. */
    for (size_t length = 1; length <= LONGEST; length++) {
        uint8_t *start = bytes + LONGEST - length;
        if (!peek_copy(start, (const void *)(address - length), 1))
            return false;
        if ((*start == DIRECT_CALL && length == DIRECT_LENGTH) ||
            (*start == INDIRECT_CALL && length > 1 &&
             indirect_call_length(start[1], start[2]) == length))
            return true;
    }
    return false;
}
