/* DWARF's call frame information, as .eh_frame and .debug_frame hold it. For each instruction it
 * gives a row of rules, which say where the registers of the function's caller are.
 *
 * These keep no state, and survive any bytes at all under the rules of peek.h. */
#ifndef GLEANER_UNWIND_CFI_H
#define GLEANER_UNWIND_CFI_H

#include "arch/registers.h"
#include "base/range.h"

/* The CFA, or canonical frame address, is the stack pointer as it was before the call. */
struct cfi_rule {
    enum {
        CFI_UNCHANGED,
        CFI_UNDEFINED,
        CFI_AT_OFFSET, /* from the CFA */
        CFI_IS_OFFSET,
        CFI_IS_REGISTER, /* `base`, plus the offset */
        CFI_AT_EXPRESSION,
        CFI_IS_EXPRESSION,
    } kind;
    uint64_t base;
    int64_t offset;
    struct range expression;
};

struct cfi_row {
    struct cfi_rule cfa, of[CFI_REGISTERS];
    uintptr_t function;   /* where it starts */
    bool is_signal_frame; /* its caller was interrupted, and made no call */
};

struct cfi_section {
    struct range bytes;
    uintptr_t address; /* of the first byte, in the same terms as the addresses of the code */
    bool is_debug_frame;
};

/* Visits each function's entry, which is named by its offset in the section. */
typedef void (*cfi_visitor)(struct range code, size_t entry, void *data);
void cfi_visit(const struct cfi_section *section, cfi_visitor visit, void *data);

/* Fails unless that entry covers the address. */
bool cfi_read_row(const struct cfi_section *section, size_t entry, uintptr_t address,
                  struct cfi_row *row);

/* The same for a loaded .eh_frame, given the index that linkers write to .eh_frame_hdr. */
bool cfi_find_row(uintptr_t index, uintptr_t address, struct cfi_row *row);

#endif
