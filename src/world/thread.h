/* The record of each of the program's threads, and the list of them.
 *
 * A thread registers when it starts, first allocates, first makes a wrapped call or first takes a
 * signal. Its record is reused only once the kernel says that it is gone, since a thread goes on
 * calling free after its last destructor. */
#ifndef GLEANER_WORLD_THREAD_H
#define GLEANER_WORLD_THREAD_H

#include "heap/cache.h"
#include "os/lock.h"
#include "os/signal.h"
#include "os/unwinder.h"
#include "world/withheld.h"

/* The state word, which the thread and the marker both compare and swap. */
enum {
    THREAD_SAFE = 1,    /* in a safe region: it counts as stopped, and is never signalled */
    THREAD_HELD = 2,    /* it may not leave that region, or the next one that it enters */
    THREAD_ASKED = 4,   /* it was signalled, and answers by entering one */
    THREAD_SENDING = 8, /* the signal is not on its way yet */
    THREAD_WARNED = 16, /* the signal found it computing, and let it go on to malloc or free */
    THREAD_TICK = 32,   /* the bits from here up count signals */
};

/* The system call that a thread is making or about to make. */
struct region {
    struct system_call call;
    const os_sigset *wait_mask; /* the signal mask while it waits, as with sigsuspend; or NULL */
    uintptr_t stack;            /* the caller's stack pointer; 0 when there is no call */
};

/* A signal of the program's that came at a bad moment. All others are blocked meanwhile. */
struct deferred_signal {
    siginfo_t info; /* si_signo is 0 when there is none */
    os_sigset blocked_for_it, mask_on_arrival;
};

enum { SIGNAL_STACK_BYTES = 192 * 1024 };

struct thread {
    char signal_stack[SIGNAL_STACK_BYTES];

    /* Shared with the marker. */
    _Atomic pid_t tid; /* 0 while the record is unused */
    struct thread *next_unused;
    _Atomic uint32_t state;
    uint32_t handshake;          /* the last one that reached it; under the list's lock */
    _Atomic uint64_t grace_ends; /* while THREAD_WARNED: when it is signalled again */
    struct region region;
    struct {
        uintptr_t stack_pointer;  /* valid while THREAD_SAFE */
        uintptr_t interrupted_at; /* the stack pointer that our outermost handler found */
        struct frontier frontier; /* while it waits for a leak check; or zero */
        uintptr_t thread_pointer, segment_base;
        stack_t alternate_stack; /* the program's; the kernel knows only signal_stack */
        struct deferred_signal deferred;
        struct withheld withheld;
    } roots;
    struct range stack; /* its own, if known and not switched away from: see stacks.h */

    /* For the thread and its signal handlers. */
    volatile unsigned busy;     /* depth of thread_begin_busy */
    volatile unsigned handling; /* depth of our own signal handlers */
    unsigned faults_while_busy; /* handlers of the program's that run over our locks */
    volatile bool interrupted;  /* something came while it was busy */
    volatile char selector;     /* of its dispatch trap */
    bool trap_on;
    bool trap_stuck;        /* a seccomp filter forbids turning it off */
    uint32_t waited_in;     /* the last cycle that made it wait */
    bool spawning;          /* inside pthread_create, whose thread will register at once */
    unsigned forking, lent; /* depths: of fork's preparations, of vfork children on this record */
    bool awaits_libc_fork;  /* it has prepared for a fork, which libc has yet to make or to end */
    os_sigset blocked_for_fork, blocked_for_loan;
    volatile os_sigset hidden;   /* see masks.h */
    volatile os_sigset admitted; /* see faults.h */
    os_sigset *resume_mask; /* while it is handling: the mask that it goes on with afterwards */
    os_sigset raw_mask;     /* the last that it set by syscall(), perhaps with the handshake */
    bool has_just_blocked_handshake; /* by its last trapped change of the mask */
    volatile unsigned handlers_run;  /* of the program's */
    uint32_t handler_keys;           /* the protection keys that the kernel gives to a handler */
    struct {
        bool is_on;
        const volatile char *selector;
    } own_dispatch; /* the program's */

    struct cache cache;
};

/* NULL until the thread has registered, and always in the marker's own thread. */
extern THREAD_LOCAL struct thread *current_thread;
extern THREAD_LOCAL bool is_marker_thread;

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
    atomic_signal_fence(memory_order_seq_cst);
    if (--self->busy == 0 && UNLIKELY(self->interrupted))
        thread_take_interruption(self);
}

/* The list. Its lock comes before the heap's, and is taken while busy or with signals blocked. A
 * walk without it may meet a record that is changing hands. */

extern struct lock threads_lock;
struct thread *thread_after(const struct thread *thread);
/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_THREAD(name) \
    for (struct thread *name = thread_after(NULL); (name); (name) = thread_after(name))
/* NOLINTEND(bugprone-macro-parentheses) */

/* A small number, which passes to the next thread that gets the record. */
enum { MAX_THREADS = 1 << 17 };
size_t thread_number(const struct thread *thread);

/* These three are called with the lock. */
bool thread_is_known(pid_t tid);
bool thread_reap_if_dead(struct thread *thread);
size_t threads_reap(void); /* returns how many are alive */

/* In the child of a fork, where only the caller is left. */
void thread_become_only(struct thread *self);

#endif
