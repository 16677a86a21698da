/* libunwind, behind accessors of our own, so that it takes no lock of the loader's, keeps no
 * descriptor and survives a bad stack. Its owner provides the locking. */
#ifndef GLEANER_OS_UNWINDER_H
#define GLEANER_OS_UNWINDER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "os/memory.h"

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
};

struct frame_rule {
    uint32_t kind : 2;
    uint32_t bytes : 30;          /* of a fixed size, with the return address at the top */
    uint16_t frame_pointer_depth; /* below that top, where the caller's is saved; or 0 */
};

/* The end of the live part of a stack, with the registers that a call preserves. */
struct frontier {
    uintptr_t stack_pointer;
    uintptr_t registers[6];
};

/* Calls dlopen, and so malloc. RTLD_LOCAL, or its _Unwind_* would take over C++ exceptions. The
 * rest may be called only once this has returned true. */
bool unwinder_load(void);

struct frame_rule unwinder_learn(const struct frame *frame);
bool unwinder_step(struct frame *frame);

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
