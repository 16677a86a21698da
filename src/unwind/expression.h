/* DWARF's expressions, as far as the rules of call frames use them: to cross a signal frame, a
 * realigned stack, a stub of the PLT or hand-written assembly. The rules of peek.h apply. */
#ifndef GLEANER_UNWIND_EXPRESSION_H
#define GLEANER_UNWIND_EXPRESSION_H

#include "arch/registers.h"
#include "base/range.h"

struct registers {
    uintptr_t of[CFI_REGISTERS];
    uint32_t known; /* a bit for each */
};

static inline bool registers_get(const struct registers *registers, uint64_t number,
                                 uintptr_t *value)
{
    const bool is_known = number < CFI_REGISTERS && (registers->known >> number & 1);
    *value = is_known ? registers->of[number] : 0;
    return is_known;
}

/* The stack of operands begins with `first` on it. */
bool expression_evaluate(struct range expression, const struct registers *registers,
                         uintptr_t first, uintptr_t *result);

#endif
