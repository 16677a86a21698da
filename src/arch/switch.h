/* A call on another stack. Unwinders go on from there to the caller's. */
#ifndef GLEANER_ARCH_SWITCH_H
#define GLEANER_ARCH_SWITCH_H

#include <stdint.h>

/* `top` is a multiple of 16. */
__attribute__((visibility("hidden"))) void call_on_stack(void (*body)(void *data), void *data,
                                                         uintptr_t top);

#endif
