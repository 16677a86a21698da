/* From a wrapper to the function that it hides, under the rules of a system call. */
#include "interpose.h"

static long call_function(const struct system_call *call, void *function)
{
    long (*typed)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = function;
    const uintptr_t *given = call->arguments;
    return typed(given[0], given[1], given[2], given[3], given[4], given[5]);
}

long forward(void *function, const struct system_call *call, const sigset_t *wait_mask)
{
    struct thread *self = runtime_enter_alone();
    if (!self)
        return call_function(call, function);
    return calls_make(&(struct request){.self = self,
                                        .call = *call,
                                        .wait_mask = (const os_sigset *)wait_mask,
                                        .body = call_function,
                                        .data = function});
}

/* A call that must run in place is left to libc, outside any region, where the trap still sees it.
 */
long forward_raw(const struct system_call *call)
{
    struct thread *self = runtime_enter_alone();
    long result = self ? calls_make_raw(self, call, NULL) : CALL_NOT_MADE;
    if (result != CALL_NOT_MADE)
        return with_errno(result);
    long (*next)(long, ...) = NEXT_ADDRESS("syscall");
    const uintptr_t *given = call->arguments;
    return next(call->number, given[0], given[1], given[2], given[3], given[4], given[5]);
}
