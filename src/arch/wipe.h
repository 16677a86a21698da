/* Dead frames and scratch registers keep copies of a block's address. A later frame that covers one
 * without writing to it would hide the block's loss. So we leave no copies, and cover none. */
#ifndef GLEANER_ARCH_WIPE_H
#define GLEANER_ARCH_WIPE_H

/* Clears the scratch registers and the stack just below the caller's frame, and returns `result`.
 * As a tail call it clears that frame too. */
__attribute__((visibility("hidden"))) void *wipe_traces(void *result);

/* Clears the stack alone, and needs no frame. It must not be used where the red zone is. */
static inline __attribute__((always_inline)) void wipe_before_call(void)
{
    __asm__ volatile("call wipe_stack" : : : "xmm0", "cc", "memory");
}

#endif
