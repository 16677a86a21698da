#include "threads/aside.h"

#include "arch/switch.h"
#include "os/syscall.h"
#include "signals/alternate.h"
#include "threads/sharers.h"

/* Were a thread to leave the stack that the kernel uses for its signals, the next one would be
 * delivered on top of its frames. That stack is ours, unless the program has just set one unseen.
 */
static bool is_on_signal_stack(const struct thread *self, uintptr_t stack_pointer)
{
    if (range_contains(thread_signal_stack(self), stack_pointer))
        return true;
    stack_t known = {0};
    if (UNLIKELY(alternate_stack_holds(&self->alternate_stack, stack_pointer)))
        os_syscall(SYS_sigaltstack, NULL, &known);
    return known.ss_flags & SS_ONSTACK;
}

/* The signal stack is idle while the thread is elsewhere, and a signal that comes while the thread
 * is on it nests. The work takes the lower half: a later signal frame is scanned, and has holes
 * through which the addresses that the work left behind would show. */
void aside_run(const struct thread *self, void (*body)(void *data), void *data)
{
    ASSERT(self == current_thread);
    if (!self || (sharers_exist() && sharers_include_caller(self)) ||
        is_on_signal_stack(self, (uintptr_t)__builtin_frame_address(0))) {
        body(data);
        return;
    }
    const struct range stack = thread_signal_stack(self);
    call_on_stack(body, data, align_down(stack.start + range_size(stack) / 2, 16));
}
