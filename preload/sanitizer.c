/* LeakSanitizer's interface, which test suites call. Without leaks=1 it does nothing. */
#include <stdlib.h>

#include "interpose.h"

#include "leaks/bookkeeping.h"
#include "process/checks.h"
#include "start/startup.h"

EXPORT void do_leak_check(void) __asm__("__lsan_do_leak_check");
EXPORT int do_recoverable_leak_check(void) __asm__("__lsan_do_recoverable_leak_check");
EXPORT void ignore_object(const void *block) __asm__("__lsan_ignore_object");
EXPORT void disable(void) __asm__("__lsan_disable");
EXPORT void enable(void) __asm__("__lsan_enable");
EXPORT void register_root_region(const void *start,
                                 size_t size) __asm__("__lsan_register_root_region");
EXPORT void unregister_root_region(const void *start,
                                   size_t size) __asm__("__lsan_unregister_root_region");

/* In place of the check at exit. */
void do_leak_check(void)
{
    const int status = checks_judge_leaks(library_enter_alone());
    if (status)
        exit(status);
}

int do_recoverable_leak_check(void)
{
    return checks_run_now(library_enter_alone());
}

void ignore_object(const void *block)
{
    if (library_enter() && checks_are_on())
        bookkeeping_keep((uintptr_t)block);
}

void disable(void)
{
    bookkeeping_begin_exemption();
}

void enable(void)
{
    bookkeeping_end_exemption();
}

static void set_root(const void *start, size_t size, bool is_root)
{
    struct thread *self = library_enter_alone();
    if (self && checks_are_on() && size)
        checks_set_root(self, range_at((uintptr_t)start, size), is_root);
}

void register_root_region(const void *start, size_t size)
{
    set_root(start, size, true);
}

void unregister_root_region(const void *start, size_t size)
{
    set_root(start, size, false);
}
