#include "threads/handshake.h"

#include "glibc/descriptors.h"
#include "os/clock.h"
#include "os/proc.h"
#include "os/task.h"
#include "signals/actions.h"
#include "threads/region.h"
#include "threads/scribe.h"
#include "threads/trap.h"
#include "threads/worker.h"

/* A signal is lost if glibc's first pthread_create replaces our handler just then. */
#define RESEND_AFTER (5 * MILLISECOND)
#define FIRST_LOOK_AFTER (50 * MICROSECOND)

/* A thread that is computing may take this long to reach a call, while no other waits for it. */
#define LONGEST_GRACE (250 * MILLISECOND)

/* A thread that the signal finds computing is given this long to reach a call. */
#define GRACE (40 * MICROSECOND)
#define GRACE_IS_OVER FOREVER

static _Atomic uint32_t answers, resumptions; /* futexes */
static _Atomic uint64_t waiting_since;        /* when this stop first kept a thread waiting; or 0 */
static _Atomic unsigned threads_mid_stride;   /* stopped, and not at a call */
static _Atomic unsigned handlers_mid_stride;  /* running, or left by a jump; begun outside a call */
static atomic_bool all_are_stopped;

/* Under the list's lock. */
static uint32_t current_handshake;
static bool stopping;
static size_t last_answered;

/* The thread enters a region by swapping the same word, so it is either safe already and gets no
 * signal, or it learns that one is coming and takes it first. */
static void ask(struct thread *thread)
{
    ASSERT(lock_is_held(&threads_lock));
    uint32_t state = thread->handshake.word, next;
    do {
        next = state | (stopping ? THREAD_PAUSED : 0);
        if (!(state & THREAD_SAFE))
            next = (next | THREAD_ASKED | THREAD_SENDING) + THREAD_TICK;
    } while (!atomic_compare_exchange_weak(&thread->handshake.word, &state, next));

    if (next & THREAD_SENDING) {
        os_interrupt_thread(thread->tid);
        thread->handshake.word &= ~(uint32_t)THREAD_SENDING;
        os_wake_all(&thread->handshake.word);
    }
    thread->handshake.last = current_handshake;
}

void handshake_admit(struct thread *self)
{
    ASSERT(lock_is_held(&threads_lock));
    self->handshake.last = current_handshake;
    self->handshake.word = stopping ? THREAD_PAUSED | THREAD_ASKED : 0;
}

static bool grace_has_ended(struct thread *thread)
{
    const uint64_t ends = thread->handshake.grace_ends, now = os_now();
    if (now < ends || (!waiting_since && now - ends < LONGEST_GRACE))
        return false;
    thread->handshake.grace_ends = GRACE_IS_OVER;
    return true;
}

enum pass { PASS_COUNT, PASS_REAP, PASS_RESEND };

static size_t count_unanswered(enum pass pass)
{
    size_t unanswered = 0, answered = 0;
    lock_acquire(&threads_lock);
    FOR_EACH_THREAD (thread) {
        if (thread->handshake.last != current_handshake)
            ask(thread);
        if (!(thread->handshake.word & THREAD_ASKED)) {
            answered++;
            continue;
        }
        if (pass != PASS_COUNT && thread_reap_if_dead(thread))
            continue;
        if (thread->handshake.word & THREAD_WARNED ? grace_has_ended(thread) : pass == PASS_RESEND)
            ask(thread);
        unanswered++;
    }
    last_answered = answered;
    lock_release(&threads_lock);
    return unanswered;
}

struct census {
    pid_t marker;
    size_t unknown;
};

/* The signal makes a thread register. Sent under the lock, it cannot arrive after that. */
static void greet_if_unknown(pid_t tid, void *data)
{
    struct census *census = data;
    lock_acquire(&threads_lock);
    if (tid != census->marker && tid != scribe_tid() && !thread_is_known(tid) &&
        !proc_task_is_inert(tid)) {
        os_interrupt_thread(tid);
        census->unknown++;
    }
    lock_release(&threads_lock);
}

/* Threads that are stopped can neither end nor make others. So if the kernel counts no more than
 * those and ours, there is no need to list them, which takes a microsecond for each. */
static bool all_threads_are_stopped(void)
{
    return stopping && proc_count_tasks() == last_answered + is_worker_thread + (scribe_tid() != 0);
}

static bool all_threads_are_known(void)
{
    struct census census = {.marker = os_tid()};
    if (proc_visit_tasks(greet_if_unknown, &census))
        return census.unknown == 0;
    lock_acquire(&threads_lock);
    size_t alive = threads_reap();
    bool known = descriptors_number_at_most(alive);
    lock_release(&threads_lock);
    return known;
}

static bool reach_every_thread(bool stop, uint64_t timeout, bool is_awaited)
{
    ASSERT(lock_none_is_held() && !all_are_stopped);
    actions_claim(SIGNAL_HANDSHAKE);
    lock_acquire(&threads_lock);
    current_handshake++;
    stopping = stop;
    waiting_since = is_awaited ? os_now() : 0;
    lock_release(&threads_lock);

    uint64_t start = os_now(), next_look = FIRST_LOOK_AFTER;
    bool resent = false, is_felt = is_awaited;
    for (enum pass pass = PASS_COUNT;;) {
        const uint32_t seen = answers;
        /* Counted twice, since a thread may register while the tasks are being listed. */
        if (!count_unanswered(pass) && (all_threads_are_stopped() ||
                                        (all_threads_are_known() && !count_unanswered(PASS_COUNT))))
            return true;

        if (!is_felt && waiting_since) {
            is_felt = true;
            start = os_now();
            next_look = FIRST_LOOK_AFTER;
        }
        uint64_t waited = os_now() - start;
        if (waited > timeout + (is_felt ? 0 : 2 * LONGEST_GRACE))
            return false;
        pass = PASS_COUNT;
        if (waited >= next_look) {
            next_look = waited + waited / 2;
            pass = PASS_REAP;
            if (waited >= RESEND_AFTER && !resent) {
                resent = true;
                pass = PASS_RESEND;
                actions_claim(SIGNAL_HANDSHAKE);
            }
        } else if (!os_spin(&answers, seen)) {
            os_wait(&answers, seen, next_look - waited);
        }
    }
}

bool threads_handshake(uint64_t timeout)
{
    return reach_every_thread(false, timeout, true);
}

bool threads_stop(uint64_t timeout, bool is_awaited)
{
    all_are_stopped = reach_every_thread(true, timeout, is_awaited);
    if (!all_are_stopped)
        threads_resume();
    return all_are_stopped;
}

uint64_t threads_stopped_at(void)
{
    atomic_compare_exchange_strong(&waiting_since, &(uint64_t){0}, os_now());
    return waiting_since;
}

void threads_resume(void)
{
    lock_acquire(&threads_lock);
    all_are_stopped = false;
    stopping = false;
    FOR_EACH_THREAD (thread)
        thread->handshake.word &= ~(uint32_t)THREAD_PAUSED;
    lock_release(&threads_lock);
    resumptions++;
    os_wake_all(&resumptions);
}

bool handshake_hold(struct thread *thread)
{
    ASSERT(lock_is_held(&threads_lock) && !stopping);
    uint32_t state = thread->handshake.word;
    return thread->tid && (state & (THREAD_SAFE | THREAD_ASKED)) == THREAD_SAFE &&
           atomic_compare_exchange_strong(&thread->handshake.word, &state,
                                          state | THREAD_PAUSED | THREAD_DORMANT);
}

void handshake_let_go(struct thread *thread, bool is_dormant)
{
    ASSERT(lock_is_held(&threads_lock) && (thread->handshake.word & THREAD_PAUSED));
    thread->handshake.word &= ~(uint32_t)(THREAD_PAUSED | (is_dormant ? 0 : THREAD_DORMANT));
    resumptions++;
    os_wake_all(&resumptions);
}

bool handshake_any_handler_mid_stride(void)
{
    return handlers_mid_stride;
}

void handshake_note_signal(struct thread *self)
{
    if (self->handshake.word & THREAD_DORMANT)
        self->handshake.word &= ~(uint32_t)THREAD_DORMANT;
}

static bool any_thread_is_parked(void)
{
    FOR_EACH_THREAD (thread)
        if ((thread->handshake.word & THREAD_SAFE) && !thread->region.open.stack)
            return true;
    return false;
}

/* One that is waiting for a CPU would count as stopped again, at the very same instruction. The
 * wait for a handler is short, since it may have been left by a jump. */
bool threads_let_run(uint64_t timeout)
{
    ASSERT(!all_are_stopped);
    for (uint64_t slept = 0, nap = FIRST_LOOK_AFTER; threads_mid_stride; slept += nap) {
        if (slept > timeout)
            return false;
        nap = max_size(nap, slept / 4);
        os_sleep(nap);
    }
    const uint64_t end = os_now() + RESEND_AFTER;
    do
        os_sleep(FIRST_LOOK_AFTER);
    while ((handlers_mid_stride || any_thread_is_parked()) && os_now() < end);
    return true;
}

/* Delivers the handshake's signal now, if it is pending, rather than in the call or after exec. */
static void take_handshake_signal(void)
{
    os_sigset mask = os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGNAL_HANDSHAKE));
    if (mask & SIGNAL_BIT(SIGNAL_HANDSHAKE))
        os_sigmask(SIG_BLOCK, SIGNAL_BIT(SIGNAL_HANDSHAKE));
}

/* Answers a handshake if there is one, and adds `added` to the state. Does neither, and returns
 * false, if it finds `obstacle` there. */
static inline bool answer(struct thread *self, uint32_t added, uint32_t obstacle)
{
    for (;;) {
        uint32_t state = self->handshake.word;
        if (UNLIKELY(state & THREAD_SENDING)) {
            if (!os_spin(&self->handshake.word, state))
                os_wait(&self->handshake.word, state, FOREVER);
            continue;
        }
        if (state & obstacle)
            return false;
        if (UNLIKELY(state & THREAD_ASKED))
            take_handshake_signal();
        uint32_t next = (state & ~(uint32_t)(THREAD_ASKED | THREAD_WARNED)) | added;
        if (!atomic_compare_exchange_strong(&self->handshake.word, &state, next))
            continue;
        if (UNLIKELY(state & THREAD_ASKED)) {
            answers++;
            os_wake_all(&answers);
        }
        return true;
    }
}

static void wait_for_resumption(uint32_t seen)
{
    if (atomic_compare_exchange_strong(&waiting_since, &(uint64_t){0}, os_now())) {
        answers++;
        os_wake_all(&answers);
    }
    if (!os_spin(&resumptions, seen))
        os_wait(&resumptions, seen, FOREVER);
}

void handshake_become_safe(struct thread *self)
{
    ASSERT(self == current_thread);
    answer(self, THREAD_SAFE, 0);
}

void handshake_become_running(struct thread *self)
{
    ASSERT(self == current_thread);
    for (;;) {
        const uint32_t seen = resumptions;
        uint32_t state = self->handshake.word;
        if (!(state & THREAD_SAFE))
            break;
        if (UNLIKELY(state & THREAD_PAUSED))
            wait_for_resumption(seen);
        else if (atomic_compare_exchange_strong(&self->handshake.word, &state,
                                                state & ~(uint32_t)(THREAD_SAFE | THREAD_DORMANT)))
            break;
    }
    trap_follow(self);
}

/* At just any instruction a pointer may be in pieces, as in a swap that goes byte by byte. At a
 * call it is whole, so the thread is given a moment to reach malloc, free or the kernel. A
 * handshake that stops nobody is answered in passing. Only the marker ends that grace: signals
 * queue, and so a thread that had no CPU for a while takes several in a row. */
void handshake_answer_mid_stride(struct thread *self)
{
    ASSERT(self->masks.handling && !self->busy);
    if (answer(self, 0, THREAD_PAUSED)) {
        handshake_become_running(self);
    } else if (!(self->handshake.word & THREAD_WARNED)) {
        cache_shut_fast_paths();
        self->handshake.grace_ends = os_now() + GRACE;
        self->handshake.word |= THREAD_WARNED;
    } else if (self->handshake.grace_ends == GRACE_IS_OVER) {
        threads_mid_stride++;
        region_park(self);
        threads_mid_stride--;
    }
}

void handshake_note_handler_mid_stride(bool begins)
{
    handlers_mid_stride += begins ? 1U : -1U;
}

/* SI_USER is the one kind of signal that RLIMIT_SIGPENDING cannot refuse. */
void handshake_queue_own_signal(void)
{
    os_signal_thread(os_tid(), &(siginfo_t){.si_signo = SIGNAL_HANDSHAKE, .si_code = SI_USER});
}

bool threads_are_stopped(void)
{
    return all_are_stopped;
}

bool threads_stopped_mid_stride(void)
{
    ASSERT(all_are_stopped);
    return threads_mid_stride || handlers_mid_stride;
}

void handshake_reset(struct thread *self)
{
    all_are_stopped = false;
    stopping = false;
    threads_mid_stride = 0;
    if (self)
        self->handshake.word = 0;
}
