/* What the program's threads and the marker share, and the calls down to later layers. */
#ifndef GLEANER_WORLD_WORLD_H
#define GLEANER_WORLD_WORLD_H

#include "world/thread.h"

/* Programs cannot block, catch or wait for glibc's own signals through libc. */
enum { SIGNAL_HANDSHAKE = SIGNAL_SETXID };

/* Each is called with the thread busy or inside a signal handler. */
struct world_hooks {
    /* Returns whether the fault was the write barrier's, and has been dealt with. */
    bool (*fault)(uintptr_t address);

    /* Keeps what a call may write to writable. */
    void (*pin)(const struct region *region);

    /* Opens every page, until the marker has shaken hands again. */
    void (*lapse)(void);
    /* A thread could not turn its dispatch trap on. */
    void (*trap_failed)(void);

    /* A signal is about to end the process. The thread is not busy. */
    void (*dying)(struct thread *self, int signal);

    /* As signal_make_call. */
    long (*trapped)(struct thread *self, const struct system_call *call, ucontext_t *context);
};

struct world {
    struct world_hooks hooks;
    const unsigned *libc_thread_count; /* glibc's own count, or NULL */
    bool shuts_fast_paths;             /* every allocation is to be seen */
    atomic_bool trap_wanted;           /* each thread follows this as it leaves a region */
    atomic_bool has_strangers; /* tasks that share our memory but have no TLS of their own */
    atomic_bool cannot_defer;  /* a seccomp filter forbids what routing a signal takes */
    _Atomic unsigned threads_mid_stride;   /* stopped, and not at a call */
    _Atomic unsigned handlers_mid_stride;  /* running, or left by a jump; begun outside a call */
    _Atomic uint64_t waiting_since;        /* when this stop first kept a thread waiting; or 0 */
    _Atomic uint32_t answers, resumptions; /* futexes */
};

extern struct world world;

#endif
