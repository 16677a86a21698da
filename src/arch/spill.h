/* Calls a function with the caller's registers stored on the stack, where a scan finds them. */
#ifndef GLEANER_ARCH_SPILL_H
#define GLEANER_ARCH_SPILL_H

#include <stdint.h>

/* `stack_pointer` is the lowest address that holds anything of the caller's. */
long call_spilled(long (*body)(void *data, uintptr_t stack_pointer), void *data);

/* Names the function to call when cancellation or an exception unwinds out of such a body. */
void spill_on_unwinding(void (*cleanup)(void));

#endif
