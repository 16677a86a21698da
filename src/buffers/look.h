/* Access to the memory that a system call's arguments point to, which may be anything at all.
 *
 * The kernel answers a bad address with EFAULT. A fault of ours would kill a thread that blocks
 * SIGSEGV or SIGBUS, so these ask the kernel about each page that is not plainly there.
 * Any thread or signal handler may call them. */
#ifndef GLEANER_BUFFERS_LOOK_H
#define GLEANER_BUFFERS_LOOK_H

#include "base/range.h"

/* As much of the range as can be read, from its start. */
struct range look_readable_part(struct range range);

bool look_is_string(uintptr_t start);

bool look_copy_in(void *target, uintptr_t source, size_t size);

/* For at most a page. A target in the heap may be protected, so SIGSEGV must not be blocked. */
bool look_copy_out(uintptr_t target, const void *source, size_t size);

#endif
