#include "interpose.h"

#include <dlfcn.h>

#include "glibc/dynamic.h"

extern struct next_symbol first_symbol[] __asm__("__start_gleaner_next")
    __attribute__((visibility("hidden")));
extern struct next_symbol symbols_end[] __asm__("__stop_gleaner_next")
    __attribute__((visibility("hidden")));

static long missing_function(void)
{
    return with_errno(-ENOSYS);
}

/* Before glibc 2.36, RTLD_NEXT gives a name's oldest version. dlvsym would pass over a preloaded
 * library that has no versions, so dlsym chooses the module and we choose the version in it. */
static void *find_next(const char *name, const char *version)
{
    void *address = dlsym(RTLD_NEXT, name);
    struct module module;
    if (!address) {
        dlerror(); /* the program would find it */
        return NULL;
    }
    void *exact = module_find((uintptr_t)address, &module)
                      ? dynamic_find_version(&module, name, version)
                      : NULL;
    return exact ? exact : address;
}

void *find_in_libc(const char *name)
{
    return find_next(name, NULL);
}

void *next_look_up(struct next_symbol *symbol)
{
    void *address = find_next(symbol->name, symbol->version);
    if (!address)
        address = (void *)missing_function;
    /* The first answer stands: once all are known, libc's names may be redirected to ours. */
    void *known = NULL;
    return atomic_compare_exchange_strong(&symbol->address, &known, address) ? address : known;
}

void next_look_up_all(void)
{
    module_use_finder(find_in_libc("_dl_find_object"));
    for (struct next_symbol *symbol = first_symbol; symbol != symbols_end; symbol++)
        if (!symbol->address)
            next_look_up(symbol);
}
