/* From a wrapper to the function that it hides, under the rules of a system call. */
#include <gnu/libc-version.h>

#include "interpose.h"

#include "start/startup.h"
#include "syscalls/request.h"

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
bool is_neighbours(const void *function)
{
    return libc_code.end && !range_contains(libc_code, (uintptr_t)function);
}

long forward(void *function, const struct system_call *call, const sigset_t *wait_mask)
{
    const struct request request = {.self = library_enter_alone(),
                                    .call = *call,
                                    .wait_mask = (const os_sigset *)wait_mask,
                                    .body = call_function,
                                    .data = function,
                                    .body_is_neighbours = is_neighbours(function)};
    const long result = request.self ? calls_make(&request) : calls_make_unrecorded(&request);
    return result == CALL_NOT_MADE ? call_function(call, function) : result;
}

/* Those that return an address never return one whose low half is all ones. */
static long call_in_kernels_terms(const struct system_call *call, void *function)
{
    const long result = call_function(call, function);
    if ((int)result == -1)
        return -errno;
    return call->number == SYS_mmap || call->number == SYS_mremap ? result : (int)result;
}

static long call_by_number(const struct system_call *call, void *function)
{
    long (*typed)(long, ...) = function;
    const uintptr_t *given = call->arguments;
    const long result =
        typed(call->number, given[0], given[1], given[2], given[3], given[4], given[5]);
    return result == -1 ? -errno : result;
}

/* A call that must run in place is left to libc, outside any region, where the trap still sees it.
 */
static long make_raw(void *function, const struct system_call *call, region_body body)
{
    struct thread *self = library_enter_alone();
    const long result =
        self ? calls_make_raw(self, call, function, is_neighbours(function) ? body : NULL)
             : CALL_NOT_MADE;
    return with_errno(result == CALL_NOT_MADE ? body(call, function) : result);
}

long forward_raw(void *function, const struct system_call *call)
{
    return make_raw(function, call, call_in_kernels_terms);
}

long forward_numbered(const struct system_call *call)
{
    return make_raw(NEXT_ADDRESS("syscall"), call, call_by_number);
}
