#include "interpose.h"

#include <dlfcn.h>

extern struct next_symbol first_symbol[] __asm__("__start_gleaner_next")
    __attribute__((visibility("hidden")));
extern struct next_symbol symbols_end[] __asm__("__stop_gleaner_next")
    __attribute__((visibility("hidden")));

static long missing_function(void)
{
    return with_errno(-ENOSYS);
}

void *find_in_libc(const char *name)
{
    void *address = dlsym(RTLD_NEXT, name);
    if (!address)
        dlerror(); /* the program would find it */
    return address;
}

void *next_look_up(struct next_symbol *symbol)
{
    void *address = find_in_libc(symbol->name);
    if (!address)
        address = (void *)missing_function;
    symbol->address = address;
    return address;
}

void next_look_up_all(void)
{
    for (struct next_symbol *symbol = first_symbol; symbol != symbols_end; symbol++)
        next_look_up(symbol);
}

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
