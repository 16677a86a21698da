/* The program is about to open a library or look up a name, and so to search for symbols in an
 * order of its own. See binding/binding.h, and arch/exports/passing.h for how these are called. */
#include "interpose.h"

#include "arch/exports/passing.h"
#include "binding/binding.h"
#include "profile/sampler.h"
#include "start/startup.h"

extern const char own_start[] __asm__("__ehdr_start") __attribute__((visibility("hidden")));
extern const char own_code_end[] __asm__("_etext") __attribute__((visibility("hidden")));

static struct next_symbol next_dlopen = {.name = "dlopen"}, next_dlmopen = {.name = "dlmopen"},
                          next_dlsym = {.name = "dlsym"}, next_dlvsym = {.name = "dlvsym"};

/* Not NEXT, which needs dlsym. The first answer stands, since libc's names may lead to ours later.
 */
static void *find(struct next_symbol *symbol)
{
    void *unknown = NULL;
    if (!symbol->address)
        atomic_compare_exchange_strong(&symbol->address, &unknown, dynamic_find_next(symbol->name));
    return symbol->address;
}

/* Another library's constructor may get here before ours has run. */
static void redirect_all(struct thread *self)
{
    static atomic_bool is_done;
    if (is_done)
        return;
    next_look_up_all();
    find(&next_dlopen), find(&next_dlmopen), find(&next_dlsym), find(&next_dlvsym);
    binding_redirect_all(self);
    is_done = true;
}

/* NULL if the call is one of our own, which wants libc as it is. */
static struct thread *enter_from(uintptr_t caller)
{
    const struct range own_code = {(uintptr_t)own_start, (uintptr_t)own_code_end};
    return range_contains(own_code, caller) ? NULL : library_enter();
}

/* Whatever its flags: the handle leads to libc as well. */
static void prepare_to_open(uintptr_t caller)
{
    struct thread *self = enter_from(caller);
    if (self)
        redirect_all(self);
}

/* A wrapper that asks for malloc has none yet, and must not be called back by a failing dlsym of
 * ours. So that question redirects the allocator alone. */
static void prepare_to_look_up(uintptr_t caller, const char *name)
{
    struct thread *self = enter_from(caller);
    if (!self)
        return;
    if (binding_is_allocator_name(name)) {
        binding_note_look_up(caller);
        binding_redirect_allocator(self);
    } else if (binding_is_wrapped_name(name)) {
        redirect_all(self);
    }
}

void *before_dlopen(uintptr_t caller)
{
    prepare_to_open(caller);
    return find(&next_dlopen);
}

void *before_dlmopen(uintptr_t caller)
{
    prepare_to_open(caller);
    return find(&next_dlmopen);
}

void *before_dlsym(uintptr_t caller, const char *name)
{
    prepare_to_look_up(caller, name);
    return find(&next_dlsym);
}

void *before_dlvsym(uintptr_t caller, const char *name)
{
    prepare_to_look_up(caller, name);
    return find(&next_dlvsym);
}

/* Another module may take its addresses. */
EXPORT int dlclose(void *handle)
{
    const int result = NEXT(dlclose)(handle);
    sampler_forget_addresses();
    return result;
}
