/* Which of the program's memory a system call reads and writes, as syscalls/table.c describes it.
 */
#ifndef GLEANER_BUFFERS_SHAPE_H
#define GLEANER_BUFFERS_SHAPE_H

#include <stdint.h>

#include "arch/context.h"

/* What the kernel may write to. */
enum call_outputs {
    OUTPUTS_UNKNOWN, /* the call has no row */
    OUTPUTS_ANYWHERE,
    OUTPUTS_NONE,   /* worth saying for the common calls */
    OUTPUTS_FLAT,   /* where any argument points, up to the end of that block */
    OUTPUTS_NESTED, /* the same, and where the first words at argument 2 point */
    OUTPUTS_DATA,   /* its data with their envelopes; its last two arguments are flat */
    OUTPUTS_FUTEX,  /* the words at arguments 0 and 4 */
};

/* How its data are laid out, by the argument that points to them and the one after it. */
enum data_layout {
    DATA_NONE,
    DATA_BUFFER,       /* bytes, and their count */
    DATA_TYPED_BUFFER, /* the same after a long, which the count leaves out */
    DATA_VECTOR,       /* iovecs, and their count */
    DATA_MESSAGE,      /* a msghdr */
    DATA_MESSAGES,     /* mmsghdrs, and their count */
};

struct call_shape {
    enum call_outputs outputs : 8;
    enum data_layout layout : 8;
    uint8_t data_argument;
};

/* A call that a thread is making or is about to make. */
struct open_call {
    struct system_call call;
    struct call_shape shape;
    const os_sigset *wait_mask; /* the signal mask while it waits, as with sigsuspend; or NULL */
    uintptr_t stack;            /* the caller's stack pointer; 0 when there is no call */
};

#endif
