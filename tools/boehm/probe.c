/* Preloaded into a program that was written for libgc, this logs libgc's pauses and changes nothing
 * else. It does not link libgc, since the program's children may have no use for that.
 *
 * libgc has room for one callback. The probe takes it, and calls the program's from its own. */
#include <errno.h>
#include <stdbool.h>

#include "libgc.h"
#include "pauses.h"

static _Atomic GC_on_collection_event_proc program_callback;

static void on_event(GC_EventType event)
{
    pauses_note(event);
    const GC_on_collection_event_proc callback = program_callback;
    if (callback)
        callback(event);
}

/* The second search finds a libgc that was opened with RTLD_LOCAL. */
static void *find_setter(void)
{
    static const char name[] = "GC_set_on_collection_event";
    void *setter = dlsym(RTLD_NEXT, name);
    void *library = setter ? NULL : dlopen("libgc.so.1", RTLD_LAZY | RTLD_NOLOAD);
    if (library)
        setter = dlsym(library, name);
    if (!setter)
        dlerror();
    return setter;
}

/* A library's constructor may call the probe before this has run, or libgc may be opened later. */
static __attribute__((constructor)) void attach(void)
{
    static atomic_bool is_attached;
    const int saved_errno = errno;
    void *setter = is_attached ? NULL : find_setter();
    if (setter && !atomic_exchange(&is_attached, true)) {
        pauses_open_log();
        (__extension__(__typeof__(&GC_set_on_collection_event)) setter)(on_event);
    }
    errno = saved_errno;
}

EXPORT void GC_set_on_collection_event(GC_on_collection_event_proc callback)
{
    program_callback = callback;
    attach();
}

EXPORT GC_on_collection_event_proc GC_get_on_collection_event(void)
{
    return program_callback;
}
