#include "threads/thread.h"

#include "arch/cpu.h"
#include "containers/map.h"
#include "signals/actions.h"
#include "signals/alternate.h"
#include "threads/handshake.h"
#include "threads/region.h"
#include "threads/trap.h"
#include "threads/worker.h"

THREAD_LOCAL struct thread *current_thread;
struct lock threads_lock = LOCK_OF(RANK_THREADS);

static struct table records = {.capacity = MAX_THREADS * sizeof(struct thread)};
static struct map by_tid; /* to the record */
static _Atomic size_t record_count;
static struct thread *first_unused;
static size_t last_alive;

static struct thread *record(size_t index)
{
    return (struct thread *)records.base + index;
}

size_t thread_number(const struct thread *thread)
{
    return (size_t)(thread - record(0));
}

size_t threads_count_records(void)
{
    return record_count;
}

struct thread *thread_after(const struct thread *thread)
{
    enum { RECORDS_AHEAD = 8 }; /* each is on a page of its own */
    size_t count = record_count;
    for (size_t index = thread ? thread_number(thread) + 1 : 0; index < count; index++) {
        __builtin_prefetch((const void *)&record(index + RECORDS_AHEAD)->tid);
        if (record(index)->tid)
            return record(index);
    }
    return NULL;
}

bool thread_is_known(pid_t tid)
{
    ASSERT(lock_is_held(&threads_lock));
    return map_find(&by_tid, (uintptr_t)tid);
}

static void retire(struct thread *thread)
{
    ASSERT(thread->tid && thread != current_thread);
    cache_flush(&thread->cache);
    map_remove(&by_tid, (uintptr_t)thread->tid);
    thread->tid = 0;
    thread->next_unused = first_unused;
    first_unused = thread;
}

bool thread_reap_if_dead(struct thread *thread)
{
    ASSERT(lock_is_held(&threads_lock));
    if (os_task_is_alive(thread->tid))
        return false;
    retire(thread);
    return true;
}

size_t threads_reap(void)
{
    ASSERT(lock_is_held(&threads_lock));
    size_t alive = 0;
    FOR_EACH_THREAD (thread)
        alive += !thread_reap_if_dead(thread);
    return last_alive = alive;
}

/* mmap waits for every page fault that is under way, and the other newcomers would wait for it. */
static bool make_room_for_record(void)
{
    const size_t needed = (record_count + 1) * sizeof(struct thread);
    return needed <= records.mapped ||
           table_grow(&records, needed + needed / 8 - needed / 8 % sizeof(struct thread)) ||
           table_grow(&records, needed);
}

/* Reaping only once the list has doubled keeps its cost for each thread constant, and the dead in
 * proportion to the living. */
static struct thread *find_unused_record(void)
{
    ASSERT(lock_is_held(&threads_lock));
    if (!first_unused && record_count >= 2 * last_alive)
        threads_reap();
    if (!first_unused) {
        if (map_reserve(&by_tid, record_count + 1) && make_room_for_record())
            return record(record_count++);
        threads_reap();
    }
    struct thread *thread = first_unused;
    if (thread)
        first_unused = thread->next_unused;
    return thread;
}

/* The kernel may have given the tid of a dead thread that we still list to this one. */
static void take_tid(struct thread *self, pid_t tid)
{
    ASSERT(tid > 0 && !self->tid);
    const uintptr_t *dead = map_find(&by_tid, (uintptr_t)tid);
    if (dead)
        retire((struct thread *)*dead);
    *map_insert(&by_tid, (uintptr_t)tid) = (uintptr_t)self;
    self->tid = tid;
}

void thread_install_signal_stack(struct thread *self, ucontext_t *context)
{
    const stack_t ours = {.ss_sp = self->signal_stack, .ss_size = sizeof self->signal_stack};
    stack_t previous = ours;
    if (context) {
        previous = context->uc_stack;
        context->uc_stack = ours;
    } else {
        os_syscall(SYS_sigaltstack, &ours, &previous);
    }
    if (previous.ss_sp != ours.ss_sp)
        alternate_stack_adopt(&self->alternate_stack, previous);
}

struct thread *thread_register(ucontext_t *context)
{
    ASSERT(!is_worker_thread);
    os_sigset mask = os_sigmask(SIG_SETMASK, mask_of_silence());
    if (current_thread) { /* a signal came first */
        os_sigmask(SIG_SETMASK, mask);
        return current_thread;
    }

    lock_acquire(&threads_lock);
    struct thread *self = find_unused_record();
    if (self) {
        memset(&self->region, 0, offsetof(struct thread, cache) - offsetof(struct thread, region));
        self->thread_pointer = cpu_thread_pointer();
        trap_select(self, DISPATCH_TRAP);
        handshake_admit(self);
        take_tid(self, os_tid());
    }
    lock_release(&threads_lock);

    if (self) {
        current_thread = self;
        thread_install_signal_stack(self, context);
        mask_begin_handling(&self->masks, context ? context_mask(context) : &mask);
        region_park(self);
        mask_end_handling(&self->masks, false);
    }
    os_sigmask(SIG_SETMASK, mask);
    return self;
}

void thread_become_only(struct thread *self)
{
    map_remove(&by_tid, (uintptr_t)self->tid);
    self->tid = 0;
    take_tid(self, os_tid());
    os_task_show_alive();
    mask_reset(&self->masks);
}

pid_t threads_find_living(void)
{
    lock_acquire(&threads_lock);
    const pid_t living = threads_reap() ? thread_after(NULL)->tid : 0;
    lock_release(&threads_lock);
    return living;
}

void threads_at_fork(enum fork_stage stage)
{
    lock_at_fork(&threads_lock, stage);
}

void thread_take_interruption(struct thread *self)
{
    ASSERT(self == current_thread && !self->busy);
    if (self->masks.handling)
        return;
    self->interrupted = false;
    actions_claim(SIGNAL_HANDSHAKE);
    handshake_queue_own_signal();
    mask_release_withheld(&self->masks); /* the program may block the handshake */
}

unsigned thread_exchange_busy(struct thread *self, unsigned depth)
{
    ASSERT(self->masks.handling);
    const unsigned before = self->busy;
    self->busy = depth;
    return before;
}

bool thread_is_shielded(void)
{
    const struct thread *self = current_thread;
    return !self || self->busy || self->masks.handling ||
           (os_sigmask(SIG_BLOCK, 0) & SIGNAL_BIT(SIGNAL_HANDSHAKE));
}

void thread_check(const struct thread *thread)
{
    ASSERT(thread->handshake.word & THREAD_SAFE);
    ASSERT(thread->handshake.word & THREAD_PAUSED);
    ASSERT(thread->region.stack_pointer && thread->thread_pointer);
    ASSERT(!thread->lent);
    cache_check(&thread->cache);
}
