/* Dead frames and scratch registers keep copies of a block's address. A later frame that covers one
 * without writing to it would hide the block's loss. So we leave no copies, and cover none. */
#ifndef GLEANER_ARCH_WIPE_H
#define GLEANER_ARCH_WIPE_H

#include <stddef.h>
#include <stdint.h>

/* Clears the scratch registers and the stack just below the caller's frame, and returns `result`.
 * As a tail call it clears that frame too. */
__attribute__((visibility("hidden"))) void *wipe_traces(void *result);

/* Clears the stack alone, and needs no frame. It must not be used where the red zone is. */
static inline __attribute__((always_inline)) void wipe_before_call(void)
{
    __asm__ volatile("call wipe_stack" : : : "xmm0", "cc", "memory");
}

/* Like memmove towards lower addresses. That would leave them in vector registers, which a program
 * may never use, and which show only when a signal stops it: as lost blocks that are reached again.
 */
static inline void copy_addresses(uintptr_t *target, const volatile uintptr_t *source, size_t count)
{
    for (size_t i = 0; i < count; i++)
        target[i] = source[i];
}

#endif
