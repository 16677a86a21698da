/* From a wrapper to the function that it hides, under the rules of a system call. */
#include <gnu/libc-version.h>

#include "interpose.h"
#include "os/module.h"

static struct range libc_code;

static __attribute__((constructor)) void find_libc(void)
{
    struct module libc;
    if (module_find((uintptr_t)gnu_get_libc_version(), &libc))
        libc_code = libc.range;
}

static long call_function(const struct system_call *call, void *function)
{
    long (*typed)(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t) = function;
    const uintptr_t *given = call->arguments;
    return typed(given[0], given[1], given[2], given[3], given[4], given[5]);
}

/* The library's constructor has found libc, unless this is called before it. */
static bool is_foreign(const void *function)
{
    return libc_code.end && !range_contains(libc_code, (uintptr_t)function);
}

long forward(void *function, const struct system_call *call, const sigset_t *wait_mask)
{
    const struct request request = {.self = runtime_enter_alone(),
                                    .call = *call,
                                    .wait_mask = (const os_sigset *)wait_mask,
                                    .body = call_function,
                                    .data = function,
                                    .body_is_foreign = is_foreign(function)};
    const long result = request.self ? calls_make(&request) : calls_make_unrecorded(&request);
    return result == CALL_NOT_MADE ? call_function(call, function) : result;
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
