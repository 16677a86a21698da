/* Timers for programs that were linked before glibc 2.3.3. Their timer_t is an int, and numbers
 * the entries of a list in libc. */
#include <time.h>

#include "interpose.h"

#include "roots/entrusted.h"
#include "start/startup.h"

/* The complement keeps these timers apart from those that go by the kernel's numbers. */
static void keep(int timer, uintptr_t word)
{
    if (library_enter() && timer >= 0)
        entrusted_to_timer(~timer, word);
}

static __attribute__((used)) int create_timer(clockid_t clock, struct sigevent *event, int *timer)
{
    __typeof__(&create_timer) next = NEXT_ADDRESS_OF("timer_create", "GLIBC_2.2.5");
    const int result = next(clock, event, timer);
    if (result == 0 && event)
        keep(*timer, (uintptr_t)event->sigev_value.sival_ptr);
    return result;
}
OLD_VERSION(timer_create, "GLIBC_2.2.5", create_timer);

static __attribute__((used)) int delete_timer(int timer)
{
    __typeof__(&delete_timer) next = NEXT_ADDRESS_OF("timer_delete", "GLIBC_2.2.5");
    keep(timer, 0); /* first, since its number can come back */
    return next(timer);
}
OLD_VERSION(timer_delete, "GLIBC_2.2.5", delete_timer);
