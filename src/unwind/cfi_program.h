/* The instructions in a function's entry, which build its rows one from another. For cfi.c. */
#ifndef GLEANER_UNWIND_CFI_PROGRAM_H
#define GLEANER_UNWIND_CFI_PROGRAM_H

#include "unwind/cfi.h"
#include "unwind/reader.h"

/* A function's entry, with what it takes from its common entry. */
struct cfi_entry {
    const struct cfi_section *section;
    struct range code, initial_instructions, instructions;
    uint64_t code_factor, data_factor; /* of distances in the code, and of offsets */
    uint64_t encoding;                 /* of addresses */
    bool is_augmented, is_signal_frame;
};

/* Reads an address of code from within that entry. */
uintptr_t cfi_read_address(const struct cfi_entry *entry, struct reader *reader);

/* Runs the instructions as far as the row for `address`. */
bool cfi_run_program(const struct cfi_entry *entry, uintptr_t address, struct cfi_row *row);

#endif
