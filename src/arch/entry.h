/* The labels and routines of entry.S, for this folder and src/os. */
#ifndef GLEANER_ARCH_ENTRY_H
#define GLEANER_ARCH_ENTRY_H

#include "arch/context.h"

#pragma GCC visibility push(hidden)

extern const char os_exempt_start[], os_exempt_end[];
extern const char os_window_start[], os_window_end[];

void os_sigreturn(void);
long os_clone(unsigned long flags, uintptr_t stack, _Atomic uint32_t *tid, uintptr_t tls,
              void (*body)(void *top_of_stack));
_Noreturn void os_jump_to_frame(void *frame, ucontext_t *context, os_handler handler,
                                os_sigset mask, os_frame_body body);

#pragma GCC visibility pop

#endif
