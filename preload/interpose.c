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
