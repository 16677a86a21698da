/* Steps from a frame to its caller's. These take no lock, allocate nothing and call nothing that a
 * program could have replaced. They survive a bad stack under the rules of peek.h, and need a few
 * pages of a good one. */
#ifndef GLEANER_UNWIND_UNWINDER_H
#define GLEANER_UNWIND_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "unwind/cfi.h"

/* A function that is waiting for a call to return. */
struct frame {
    uintptr_t return_address, stack_pointer, frame_pointer;
};

/* How to get from a frame to its caller's. It holds for every frame with that return address. */
enum rule_kind {
    RULE_OUTERMOST,
    RULE_FIXED_SIZE,
    RULE_FRAME_POINTER,
    RULE_IRREGULAR, /* a signal frame or a realigned stack, which only unwinder_step can cross */
    RULE_UNKNOWN,   /* no table describes the code, which may or may not keep a frame pointer */
};

enum { RULE_SIZE_BITS = 28 };

struct frame_rule {
    enum rule_kind kind;
    uint32_t bytes;               /* of a fixed size, with the return address at the top */
    uint16_t frame_pointer_depth; /* below that top, where the caller's is saved; or 0 */
};

/* The end of the live part of a stack, with the registers that a call preserves. */
struct frontier {
    uintptr_t stack_pointer;
    uintptr_t registers[CFI_PRESERVED_COUNT];
};

/* The row for the instruction at `address`, if its module has loaded one. For a frame that is the
 * byte before the return address, which is in the call even if that is its function's last. */
bool unwinder_find_row(uintptr_t address, struct cfi_row *row);

struct frame_rule unwinder_simplify(const struct cfi_row *row);

/* A caller that a signal interrupted comes out as if it had made a call of one byte. */
bool unwinder_step(const struct cfi_row *row, struct frame *frame);

/* The code that lies between the program's last call and a leak check. */
struct way_out {
    struct range own_code, libc;
    uintptr_t functions[7]; /* of libc: those that end a process, and keep nothing that matters */
};

/* Goes up the calling thread's stack while it is in that code, and finds the caller of the
 * outermost of those functions. Failing that it gives zeros, or with `or_our_caller` the innermost
 * frame that is not our own. */
struct frontier unwinder_find_frontier(const struct way_out *way, bool or_our_caller);

#endif
