/* Our own work leaves copies of a block's address in dead frames and scratch registers. A later
 * frame that covers them without writing would hide the block's loss. */
#ifndef GLEANER_OS_WIPE_H
#define GLEANER_OS_WIPE_H

/* Clears the scratch registers and the stack just below the caller's frame, and returns `result`.
 * As a tail call it clears that frame too. */
__attribute__((visibility("hidden"))) void *os_wipe_traces(void *result);

/* Makes the calling function save its callers' registers itself, and pass none of them further
 * down. For a function that has a frame pointer. */
static inline __attribute__((always_inline)) void os_shed_registers(void)
{
    __asm__ volatile(".irp name, rbx, r12, r13, r14, r15; xor %%\\name, %%\\name; .endr"
                     :
                     :
                     : "rbx", "r12", "r13", "r14", "r15", "cc");
}

#endif
