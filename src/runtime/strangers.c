#include "runtime/strangers.h"

#include "cycle/collector.h"
#include "world/world.h"

enum { MOST_TRACKED = 64 };

/* One that is counted but has no place here never leaves. */
static _Atomic size_t count;
static _Atomic pid_t tids[MOST_TRACKED];

static void strike_off_the_dead(void)
{
    for (size_t i = 0; i < MOST_TRACKED; i++) {
        pid_t tid = tids[i];
        if (tid && os_syscall(SYS_kill, tid, 0) == -ESRCH &&
            atomic_compare_exchange_strong(&tids[i], &tid, 0))
            count--;
    }
}

void strangers_expect(struct thread *self)
{
    collector_hold(self);
    strike_off_the_dead();
    count++;
    world.has_strangers = true;
    collector_release();
}

void strangers_meet(pid_t tid)
{
    if (tid <= 0)
        count--;
    for (size_t i = 0; tid > 0 && i < MOST_TRACKED; i++)
        if (atomic_compare_exchange_strong(&tids[i], &(pid_t){0}, tid))
            return;
}

bool strangers_have_left(void)
{
    if (!world.has_strangers)
        return true;
    strike_off_the_dead();
    if (count) {
        stats_add_postponement("a task that the program made with clone shares its memory");
        return false;
    }
    world.has_strangers = false;
    if (count) /* one has been announced just now */
        world.has_strangers = true;
    return !count;
}

void strangers_forget(void)
{
    count = 0;
    world.has_strangers = false;
    for (size_t i = 0; i < MOST_TRACKED; i++)
        tids[i] = 0;
}
