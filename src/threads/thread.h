/* The record of each of the program's threads, and the list of them.
 *
 * A thread registers when it starts, first allocates, first makes a wrapped call or first takes a
 * signal. Its record is reused only once the kernel says that it is gone, since a thread goes on
 * calling free after its last destructor. */
#ifndef GLEANER_THREADS_THREAD_H
#define GLEANER_THREADS_THREAD_H

#include "buffers/shape.h"
#include "os/lock.h"
#include "signals/masks.h"
#include "spans/cache.h"
#include "unwind/unwinder.h"

/* The state word, which the thread and the marker both compare and swap. */
enum {
    THREAD_SAFE = 1,     /* in a safe region: it counts as stopped, and is never signalled */
    THREAD_PAUSED = 2,   /* it may not leave that region, or the next one that it enters */
    THREAD_ASKED = 4,    /* it was signalled, and answers by entering one */
    THREAD_SENDING = 8,  /* the signal is not on its way yet */
    THREAD_WARNED = 16,  /* the signal found it computing, and let it go on to malloc or free */
    THREAD_DORMANT = 32, /* it has done nothing since the marker set this */
    THREAD_TICK = 64,    /* the bits from here up count signals */
};

struct handshake_state {
    _Atomic uint32_t word;
    uint32_t last;               /* the last one that reached it; under the list's lock */
    _Atomic uint64_t grace_ends; /* while THREAD_WARNED: when it is signalled again */
};

struct region {
    struct open_call open;
    uintptr_t stack_pointer, segment_base; /* valid while THREAD_SAFE */
};

struct trap {
    volatile char selector;
    bool is_on;
    bool is_stuck; /* a seccomp filter forbids turning it off */
};

/* A signal of the program's that came at a bad moment. All others are blocked meanwhile. */
struct deferred_signal {
    siginfo_t info; /* si_signo is 0 when there is none */
    os_sigset blocked_for_it, mask_on_arrival;
};

/* What our outermost signal handler found. */
struct arrival {
    uintptr_t stack_pointer;
    uint32_t keys; /* the protection keys that the kernel gives to a handler */
};

/* The program's handlers on this thread. */
struct handlers {
    volatile unsigned begun;
    unsigned over_our_locks; /* those that are running for a fault while it was busy */
};

/* profile/sampler.h explains these. */
enum { SAMPLING_LANES = 256 };
struct lane {
    uint32_t bytes_to_point;
    uint32_t mean; /* by which that point was placed; 0 if it is none */
};

enum { SIGNAL_STACK_BYTES = 192 * 1024 };

/* Each member is written by the one file that its comment names, as tools/check-layers makes sure.
 * Only the thread itself and its handlers use the parts from `trap` on, unless it is stopped. */
struct thread {
    char signal_stack[SIGNAL_STACK_BYTES];
    _Atomic pid_t tid;                 /* threads/thread; 0 while the record is unused */
    struct thread *next_unused;        /* threads/thread */
    struct handshake_state handshake;  /* threads/handshake */
    struct region region;              /* threads/region */
    struct trap trap;                  /* threads/trap */
    uintptr_t thread_pointer;          /* threads/thread */
    volatile unsigned busy;            /* threads/thread; the depth of thread_begin_busy */
    volatile bool interrupted;         /* threads/thread; something came while it was busy */
    unsigned lent;                     /* threads/sharers; to so many children of vfork */
    struct masks masks;                /* signals/masks */
    stack_t alternate_stack;           /* signals/alternate; the kernel knows only signal_stack */
    struct deferred_signal deferred;   /* delivery/delivery */
    struct arrival arrival;            /* delivery/delivery */
    struct handlers handlers;          /* delivery/handler */
    struct range stack;                /* roots/stacks; its own, unless it has switched away */
    _Atomic uintptr_t stack_depth;     /* roots/stacks; a recent stack pointer, or 0 */
    struct range allotment;            /* roots/stacks; what libc mapped for that, or empty */
    struct frontier frontier;          /* roots/stacks; zero unless it waits for a leak check */
    struct lane lanes[SAMPLING_LANES]; /* profile/sampler */
    struct cache cache;                /* spans/cache */
};

/* NULL until the thread has registered, and always in a thread of ours (threads/worker.h). */
extern THREAD_LOCAL struct thread *current_thread;

/* Registers the calling thread; `context` is what a calling signal handler interrupted. Returns
 * NULL when there is no memory. */
struct thread *thread_register(ucontext_t *context);

static inline struct thread *thread_self(void)
{
    return LIKELY(current_thread) ? current_thread : thread_register(NULL);
}

static inline struct range thread_signal_stack(const struct thread *thread)
{
    return range_at((uintptr_t)thread->signal_stack, sizeof thread->signal_stack);
}

/* Makes signal_stack the kernel's alternate stack, now or on the return to `context`. One that the
 * program has set behind our back becomes its virtual one. */
void thread_install_signal_stack(struct thread *self, ucontext_t *context);

/* While a thread is busy it is not stopped and runs none of the program's signal handlers, so it
 * may hold the collector's locks. It must not wait for long. */
void thread_take_interruption(struct thread *self);

static inline void thread_begin_busy(struct thread *self)
{
    self->busy++;
    atomic_signal_fence(memory_order_seq_cst);
}

static inline void thread_end_busy(struct thread *self)
{
    ASSERT(self->busy);
    atomic_signal_fence(memory_order_seq_cst);
    if (--self->busy == 0 && UNLIKELY(self->interrupted))
        thread_take_interruption(self);
}

/* For a signal handler that has put something off until the thread is no longer busy. */
static inline void thread_note_interruption(struct thread *self)
{
    self->interrupted = true;
}

/* Sets the depth, around a handler of the program's for a fault. Returns what it was. */
unsigned thread_exchange_busy(struct thread *self, unsigned depth);

/* For assertions: whether no handler of the program's can run on the calling thread, or stop it. */
bool thread_is_shielded(void);

/* For the checking build, while the thread is stopped. */
void thread_check(const struct thread *thread);

/* The list. Its lock is for this folder, and is taken while busy or with signals blocked. A walk
 * without it may meet a record that is changing hands. */

extern struct lock threads_lock;
struct thread *thread_after(const struct thread *thread);
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_THREAD(name) \
    for (struct thread *name = thread_after(NULL); (name); (name) = thread_after(name))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A small number, which passes to the next thread that gets the record. */
enum { MAX_THREADS = 1 << 17 };
size_t thread_number(const struct thread *thread);
size_t threads_count_records(void); /* all numbers are below this */

/* These three are called with the lock. */
bool thread_is_known(pid_t tid);
bool thread_reap_if_dead(struct thread *thread);
size_t threads_reap(void); /* returns how many are alive */

/* Reaps, under the lock. Returns one of the program's threads, or 0 if all have ended. */
pid_t threads_find_living(void);

void threads_at_fork(enum fork_stage stage);

/* In the child of a fork, where only the caller is left. */
void thread_become_only(struct thread *self);

#endif
