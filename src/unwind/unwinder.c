#include "unwind/unwinder.h"

#include "arch/peek.h"
#include "base/compiler.h"
#include "glibc/module.h"
#include "unwind/expression.h"

enum { WORD = sizeof(uintptr_t), MOST_FRONTIER_STEPS = 32 };
enum {
    FRAME_REGISTERS = 1 << CFI_RETURN_ADDRESS | 1 << CFI_STACK_POINTER | 1 << CFI_FRAME_POINTER
};

static const int preserved[] = {CFI_PRESERVED};

bool unwinder_find_row(uintptr_t address, struct cfi_row *row)
{
    struct module module;
    return module_find(address, &module) && module.unwind_table &&
           cfi_find_row(module.unwind_table, address, row);
}

static bool is_saved_at(struct cfi_rule rule, int64_t depth)
{
    return rule.kind == CFI_AT_OFFSET && rule.offset == -depth;
}

struct frame_rule unwinder_simplify(const struct cfi_row *row)
{
    const struct cfi_rule cfa = row->cfa, frame_pointer = row->of[CFI_FRAME_POINTER];
    if (row->of[CFI_RETURN_ADDRESS].kind == CFI_UNDEFINED)
        return (struct frame_rule){.kind = RULE_OUTERMOST};
    const bool is_plain_call = !row->is_signal_frame && cfa.kind == CFI_IS_REGISTER &&
                               is_saved_at(row->of[CFI_RETURN_ADDRESS], WORD) &&
                               row->of[CFI_STACK_POINTER].kind == CFI_UNCHANGED;
    if (is_plain_call && cfa.base == CFI_FRAME_POINTER && cfa.offset == 2 * WORD &&
        is_saved_at(frame_pointer, 2 * WORD))
        return (struct frame_rule){.kind = RULE_FRAME_POINTER};
    if (is_plain_call && cfa.base == CFI_STACK_POINTER && cfa.offset >= WORD &&
        cfa.offset < 1 << RULE_SIZE_BITS) {
        if (frame_pointer.kind == CFI_UNCHANGED)
            return (struct frame_rule){RULE_FIXED_SIZE, (uint32_t)cfa.offset, 0};
        if (frame_pointer.kind == CFI_AT_OFFSET && frame_pointer.offset < 0 &&
            frame_pointer.offset >= -UINT16_MAX)
            return (struct frame_rule){RULE_FIXED_SIZE, (uint32_t)cfa.offset,
                                       (uint16_t)-frame_pointer.offset};
    }
    return (struct frame_rule){.kind = RULE_IRREGULAR};
}

static bool load(uintptr_t address, uintptr_t *value)
{
    return address >= PAGE_BYTES && peek_word(address, value);
}

/* For any rule but CFI_UNCHANGED. */
static bool apply(const struct cfi_rule *rule, const struct registers *callee, uintptr_t cfa,
                  uintptr_t *value)
{
    switch (rule->kind) {
    case CFI_AT_OFFSET:
        return load(cfa + (uintptr_t)rule->offset, value);
    case CFI_IS_OFFSET:
        *value = cfa + (uintptr_t)rule->offset;
        return true;
    case CFI_IS_REGISTER:
        if (!registers_get(callee, rule->base, value))
            return false;
        *value += (uintptr_t)rule->offset;
        return true;
    case CFI_AT_EXPRESSION:
        return expression_evaluate(rule->expression, callee, cfa, value) && load(*value, value);
    case CFI_IS_EXPRESSION:
        return expression_evaluate(rule->expression, callee, cfa, value);
    default:
        return false;
    }
}

/* The caller may be lower down, on another stack. One in the same place would be met for ever. */
static bool enter_caller(const struct cfi_row *row, struct registers *registers)
{
    const struct registers callee = *registers;
    uintptr_t cfa = 0;
    if (!apply(&row->cfa, &callee, 0, &cfa) || row->of[CFI_RETURN_ADDRESS].kind == CFI_UNCHANGED)
        return false;
    registers->of[CFI_STACK_POINTER] = cfa;
    for (size_t i = 0; i < CFI_REGISTERS; i++) {
        if (row->of[i].kind == CFI_UNCHANGED)
            continue;
        registers->known &= ~(1U << i);
        registers->known |= (uint32_t)apply(&row->of[i], &callee, cfa, &registers->of[i]) << i;
    }
    registers->of[CFI_RETURN_ADDRESS] += row->is_signal_frame;
    const uint32_t needed = 1 << CFI_RETURN_ADDRESS | 1 << CFI_STACK_POINTER;
    return (registers->known & needed) == needed &&
           registers->of[CFI_STACK_POINTER] != callee.of[CFI_STACK_POINTER];
}

bool unwinder_step(const struct cfi_row *row, struct frame *frame)
{
    /* An expression that asks for the instruction pointer means the one that its row is for. */
    struct registers registers = {{[CFI_RETURN_ADDRESS] = frame->return_address - 1,
                                   [CFI_STACK_POINTER] = frame->stack_pointer,
                                   [CFI_FRAME_POINTER] = frame->frame_pointer},
                                  FRAME_REGISTERS};
    if (!enter_caller(row, &registers))
        return false;
    *frame = (struct frame){registers.of[CFI_RETURN_ADDRESS], registers.of[CFI_STACK_POINTER], 0};
    registers_get(&registers, CFI_FRAME_POINTER, &frame->frame_pointer);
    return true;
}

static struct frontier frontier_at(const struct registers *registers)
{
    struct frontier frontier = {.stack_pointer = registers->of[CFI_STACK_POINTER]};
    for (size_t i = 0; i < COUNT_OF(preserved); i++)
        frontier.registers[i] = registers->of[preserved[i]];
    return frontier;
}

static bool is_ending(const struct way_out *way, uintptr_t function)
{
    for (size_t i = 0; i < COUNT_OF(way->functions); i++)
        if (way->functions[i] == function)
            return true;
    return false;
}

struct frontier unwinder_find_frontier(const struct way_out *way, bool or_our_caller)
{
    struct registers registers = {.known = FRAME_REGISTERS};
    for (size_t i = 0; i < COUNT_OF(preserved); i++)
        registers.known |= 1U << preserved[i];
    registers_read_own(registers.of);
    struct frontier frontier = {0};
    for (int steps = 0; steps < MOST_FRONTIER_STEPS; steps++) {
        struct cfi_row row;
        if (!unwinder_find_row(registers.of[CFI_RETURN_ADDRESS] - 1, &row) ||
            !enter_caller(&row, &registers))
            break;
        const uintptr_t address = registers.of[CFI_RETURN_ADDRESS];
        const bool is_own = range_contains(way->own_code, address);
        if (is_ending(way, row.function) || (or_our_caller && !is_own && !frontier.stack_pointer))
            frontier = frontier_at(&registers);
        if (!is_own && !range_contains(way->libc, address))
            break;
    }
    return frontier;
}
