#include "threads/sharers.h"

#include "os/syscall.h"

enum { MOST_KNOWN = 64 };

/* One that is counted but has no place here never leaves. */
static _Atomic size_t count;
static atomic_bool exist;
static _Atomic pid_t tids[MOST_KNOWN];

static void strike_off_the_dead(void)
{
    for (size_t i = 0; i < MOST_KNOWN; i++) {
        pid_t tid = tids[i];
        if (tid && os_syscall(SYS_kill, tid, 0) == -ESRCH &&
            atomic_compare_exchange_strong(&tids[i], &tid, 0))
            count--;
    }
}

void sharers_expect(void)
{
    strike_off_the_dead();
    count++;
    exist = true;
}

bool sharers_exist(void)
{
    return exist;
}

unsigned sharers_lend(struct thread *self)
{
    ASSERT(self->busy);
    return ++self->lent;
}

unsigned sharers_take_back(struct thread *self)
{
    ASSERT(self->busy && self->lent);
    return self->lent--;
}

void sharers_meet(pid_t tid)
{
    if (tid <= 0)
        count--;
    for (size_t i = 0; tid > 0 && i < MOST_KNOWN; i++)
        if (atomic_compare_exchange_strong(&tids[i], &(pid_t){0}, tid))
            return;
}

bool sharers_have_left(void)
{
    if (!exist)
        return true;
    strike_off_the_dead();
    if (count)
        return false;
    exist = false;
    if (count) /* one has been announced just now */
        exist = true;
    return !count;
}

void sharers_forget(void)
{
    count = 0;
    exist = false;
    for (size_t i = 0; i < MOST_KNOWN; i++)
        tids[i] = 0;
}
