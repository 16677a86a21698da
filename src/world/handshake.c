#include "world/handshake.h"

#include "os/proc.h"
#include "os/task.h"
#include "world/actions.h"
#include "world/world.h"

/* A signal is lost if glibc's first pthread_create replaces our handler just then. */
#define RESEND_AFTER (5 * MILLISECOND)
#define FIRST_LOOK_AFTER (50 * MICROSECOND)

/* A thread that is computing may take this long to reach a call, while no other waits for it. */
#define LONGEST_GRACE (250 * MILLISECOND)

struct world world;

/* Under the list's lock. */
static uint32_t current_handshake;
static bool stopping;

/* Dressed as a timer's, which exec discards. Any other would kill the new program, if it was sent
 * during an exec that no wrapper or trap saw. */
void handshake_signal(pid_t tid)
{
    os_signal_thread(tid, &(siginfo_t){.si_signo = SIGNAL_HANDSHAKE, .si_code = SI_TIMER});
}

/* The thread enters a region by swapping the same word, so it is either safe already and gets no
 * signal, or it learns that one is coming and takes it first. */
static void ask(struct thread *thread)
{
    uint32_t state = thread->state, next;
    do {
        next = state | (stopping ? THREAD_HELD : 0);
        if (!(state & THREAD_SAFE))
            next = (next | THREAD_ASKED | THREAD_SENDING) + THREAD_TICK;
    } while (!atomic_compare_exchange_weak(&thread->state, &state, next));

    if (next & THREAD_SENDING) {
        handshake_signal(thread->tid);
        thread->state &= ~(uint32_t)THREAD_SENDING;
        os_wake_all(&thread->state);
    }
    thread->handshake = current_handshake;
}

void handshake_admit(struct thread *thread)
{
    thread->handshake = current_handshake;
    thread->state = stopping ? THREAD_HELD | THREAD_ASKED : 0;
}

static bool grace_has_ended(struct thread *thread)
{
    const uint64_t ends = thread->grace_ends, now = os_now();
    if (now < ends || (!world.waiting_since && now - ends < LONGEST_GRACE))
        return false;
    thread->grace_ends = FOREVER;
    return true;
}

enum pass { PASS_COUNT, PASS_REAP, PASS_RESEND };

static size_t count_unanswered(enum pass pass)
{
    size_t unanswered = 0;
    lock_acquire(&threads_lock);
    FOR_EACH_THREAD (thread) {
        if (thread->handshake != current_handshake)
            ask(thread);
        if (!(thread->state & THREAD_ASKED) || (pass != PASS_COUNT && thread_reap_if_dead(thread)))
            continue;
        if (thread->state & THREAD_WARNED ? grace_has_ended(thread) : pass == PASS_RESEND)
            ask(thread);
        unanswered++;
    }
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
    if (tid != census->marker && !thread_is_known(tid) && !proc_task_is_inert(tid)) {
        handshake_signal(tid);
        census->unknown++;
    }
    lock_release(&threads_lock);
}

static bool all_threads_are_known(void)
{
    struct census census = {.marker = os_tid()};
    if (proc_visit_tasks(greet_if_unknown, &census))
        return census.unknown == 0;
    lock_acquire(&threads_lock);
    size_t alive = threads_reap();
    bool known = world.libc_thread_count && *world.libc_thread_count <= alive;
    lock_release(&threads_lock);
    return known;
}

static bool reach_every_thread(bool stop, uint64_t timeout, bool is_awaited)
{
    actions_claim(SIGNAL_HANDSHAKE);
    lock_acquire(&threads_lock);
    current_handshake++;
    stopping = stop;
    world.waiting_since = is_awaited ? os_now() : 0;
    lock_release(&threads_lock);

    uint64_t start = os_now(), next_look = FIRST_LOOK_AFTER;
    bool resent = false, is_felt = is_awaited;
    for (enum pass pass = PASS_COUNT;;) {
        uint32_t answers = world.answers;
        /* Counted twice, since a thread may register while the tasks are being listed. */
        if (!count_unanswered(pass) && all_threads_are_known() && !count_unanswered(PASS_COUNT))
            return true;

        if (!is_felt && world.waiting_since) {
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
        } else if (!os_spin(&world.answers, answers)) {
            os_wait(&world.answers, answers, next_look - waited);
        }
    }
}

bool world_handshake(uint64_t timeout)
{
    return reach_every_thread(false, timeout, true);
}

bool world_stop(uint64_t timeout, bool is_awaited)
{
    if (reach_every_thread(true, timeout, is_awaited))
        return true;
    world_resume();
    return false;
}

uint64_t world_stopped_at(void)
{
    atomic_compare_exchange_strong(&world.waiting_since, &(uint64_t){0}, os_now());
    return world.waiting_since;
}

void world_resume(void)
{
    lock_acquire(&threads_lock);
    stopping = false;
    FOR_EACH_THREAD (thread)
        thread->state &= ~(uint32_t)THREAD_HELD;
    lock_release(&threads_lock);
    world.resumptions++;
    os_wake_all(&world.resumptions);
}

static bool any_thread_is_parked(void)
{
    FOR_EACH_THREAD (thread)
        if ((thread->state & THREAD_SAFE) && !thread->region.stack)
            return true;
    return false;
}

void world_let_run(void)
{
    const uint64_t end = os_now() + RESEND_AFTER;
    for (bool parked = true; parked && os_now() < end;) {
        parked = any_thread_is_parked();
        os_wait(&world.resumptions, world.resumptions, FIRST_LOOK_AFTER);
    }
}

void handshake_reset(void)
{
    stopping = false;
    world.trap_wanted = false;
    world.threads_mid_stride = 0;
}
