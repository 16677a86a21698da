/* The frame that the kernel builds for a signal handler, and the interrupted context in it.
 * For signal handlers. */
#ifndef GLEANER_ARCH_CONTEXT_H
#define GLEANER_ARCH_CONTEXT_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <ucontext.h>

#include "arch/call.h"
#include "base/range.h"

typedef uint64_t os_sigset;
typedef void (*os_handler)(int number, siginfo_t *info, void *context);

/* Makes a call from a handler under the mask `during`, and then sets the mask `after`. Returns
 * CALL_NOT_MADE if a nested handler took the call back with context_withdraw_call. */
enum { CALL_NOT_MADE = -512 };
long os_perform_unmasked(const struct system_call *call, const os_sigset *during,
                         const os_sigset *after);

/* The interrupted context that a handler is given. */

uintptr_t context_instruction_pointer(const ucontext_t *context);
uintptr_t context_stack_pointer(const ucontext_t *context);
os_sigset *context_mask(ucontext_t *context);
bool context_faulted_on_write(const ucontext_t *context);

/* The kernel puts the address of a thread's last fault into every later frame, where one of the
 * barrier's would keep its block. */
void context_forget_last_fault(ucontext_t *context);

/* Whether the context is in os_perform_unmasked, under the mask `during`. */
bool context_is_unmasked(const ucontext_t *context);
void context_withdraw_call(ucontext_t *context);

/* The kernel gives every handler the same protection keys, and keeps the context's in the frame. */
uint32_t context_protection_keys(const ucontext_t *context);

/* For a context just past a system call instruction: */

struct system_call context_call(const ucontext_t *context, long number);
long context_result(const ucontext_t *context);
void context_set_result(ucontext_t *context, long result);
void context_repeat_call(ucontext_t *context, long number);
void context_divert_to_sigreturn(ucontext_t *context);

/* Whether the context has just come out of a system call that no handler has claimed. A handler
 * claims the call that its signal may have cut short, so that a later one leaves it so. */
bool context_follows_call(const ucontext_t *context);
void context_claim_call(ucontext_t *context);

/* Whether the kernel has moved the context back to make an interrupted call again. Its result is
 * then the call's number. */
bool context_will_restart_call(const ucontext_t *context);
void context_step_over_call(ucontext_t *context);

/* Where the kernel puts the handler's arguments and saved registers. */

siginfo_t *frame_info(ucontext_t *context);

/* Makes the handler return without being trapped, whoever set its action last. */
void frame_take_over(ucontext_t *context);

/* The top of the free part of the interrupted stack. */
uintptr_t frame_room(const ucontext_t *context);

/* Copies a frame to the top of `stack`. Returns NULL if it does not fit or the stack is bad. */
ucontext_t *frame_copy(const ucontext_t *context, struct range stack);

/* Runs `body` directly below a frame, as if the kernel had called it, and then returns to the
 * frame's context. */
typedef void (*os_frame_body)(ucontext_t *context, os_handler handler, os_sigset mask);
_Noreturn void frame_enter(ucontext_t *context, os_frame_body body, os_handler handler,
                           os_sigset mask);

#endif
