/* Finds out which system call a context has just made. The kernel does not say, since the result
 * has replaced the number, but the instructions before the call nearly always do. */
#ifndef GLEANER_ARCH_DECODE_H
#define GLEANER_ARCH_DECODE_H

#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

/* Returns -1 if it cannot tell. For a signal handler, once SIGSEGV is claimed. */
long decode_call_number(const ucontext_t *context);

/* Whether the bytes before an address could be a call instruction. */
bool decode_follows_call(uintptr_t address);

#endif
