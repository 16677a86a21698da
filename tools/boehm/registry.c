#include "registry.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <threads.h>

#include "libgc.h"
#include "members.h"
#include "pauses.h"
#include "roots.h"

enum { MARKER_STACK_BYTES = 8 << 20 };

_Thread_local enum standing standing;

static _Atomic bool started, markers_wanted;
static pthread_key_t ending_key;

/* Each round of key destructors sets the key again, so that the program's own destructors, which
 * may well allocate and free, run in a registered thread. */
static void end_thread(void *round)
{
    if ((uintptr_t)round < PTHREAD_DESTRUCTOR_ITERATIONS) {
        pthread_setspecific(ending_key, (void *)((uintptr_t)round + 1));
        return;
    }
    roots_forget_stack();
    standing = STANDING_STRANGER;
    GC_unregister_my_thread();
    /* The markers never end, and would keep the process alive. */
    if (members_leave() && GC_get_parallel())
        exit(EXIT_SUCCESS);
}

static void after_fork_in_child(void)
{
    markers_wanted = false;
    roots_forget_other_stacks();
    members_forget_others();
}

static void on_event(GC_EventType event)
{
    pauses_note(event);
    if (event == GC_EVENT_POST_START_WORLD)
        registry_want_markers();
}

static void start_collector(void)
{
    standing = STANDING_INSIDE;
    roots_prepare();
    GC_set_handle_fork(true);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_set_dont_precollect(true);
    GC_init();
    roots_install();
    pauses_open_log();
    GC_set_on_collection_event(on_event);
    pthread_atfork(NULL, NULL, after_fork_in_child);
    pthread_key_create(&ending_key, end_thread);
    pthread_setspecific(ending_key, (void *)1);
    members_join();
    standing = STANDING_REGISTERED;
}

static void call_inside(void (*function)(void))
{
    const enum standing before = standing;
    standing = STANDING_INSIDE;
    function();
    standing = before;
}

bool registry_settle(void)
{
    const int saved_errno = errno;
    if (!started && !atomic_exchange(&started, true))
        start_collector();
    if (standing == STANDING_OWES_MARKERS) {
        standing = STANDING_REGISTERED;
        call_inside(GC_start_mark_threads);
    }
    errno = saved_errno;
    return standing == STANDING_REGISTERED;
}

void registry_want_markers(void)
{
    if (standing == STANDING_REGISTERED && !atomic_exchange(&markers_wanted, true))
        standing = STANDING_OWES_MARKERS;
}

/* The loader and other constructors may allocate before this runs. */
static __attribute__((constructor)) void start_early(void)
{
    registry_settle();
}

/* A marker's stack holds stale pointers to much of the heap, so it must be known not to be a root.
 * libgc holds its lock until the marker runs, and so the marker cannot say where its stack is. */
static int start_marker(pthread_t *thread, void *(*routine)(void *), void *argument)
{
    void *stack = roots_map_for_collector(NULL, MARKER_STACK_BYTES, PROT_READ | PROT_WRITE,
                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK);
    if (stack == MAP_FAILED)
        return EAGAIN;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstack(&attributes, stack, MARKER_STACK_BYTES);
    int error = NEXT(pthread_create)(thread, &attributes, routine, argument);
    pthread_attr_destroy(&attributes);
    return error;
}

/* It stands on the creator's stack, which keeps the argument alive until the thread is known. */
struct launch {
    void *(*routine)(void *);
    thrd_start_t iso_routine; /* in its place */
    void *argument;
    sem_t registered;
};

static void *run_thread(void *data)
{
    struct launch *launch = data;
    void *base = __builtin_frame_address(0);
    sigset_t suspension;
    sigemptyset(&suspension);
    sigaddset(&suspension, GC_get_suspend_signal());
    NEXT(pthread_sigmask)(SIG_UNBLOCK, &suspension, NULL);
    GC_register_my_thread(&(struct GC_stack_base){.mem_base = base});
    standing = STANDING_REGISTERED;
    pthread_setspecific(ending_key, (void *)1);
    roots_note_stack(base);
    members_join();

    void *(*routine)(void *) = launch->routine, *argument = launch->argument;
    thrd_start_t iso_routine = launch->iso_routine;
    sem_post(&launch->registered);
    return routine ? routine(argument) : (void *)(intptr_t)iso_routine(argument);
}

static int start_thread(pthread_t *thread, const pthread_attr_t *attributes, struct launch *launch)
{
    registry_settle();
    /* From here on libgc locks, which a program with one thread is spared. */
    call_inside(GC_allow_register_threads);

    int cancellation;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation);
    sem_init(&launch->registered, false, 0);
    int error = NEXT(pthread_create)(thread, attributes, run_thread, launch);
    while (!error && sem_wait(&launch->registered) != 0)
        continue;
    sem_destroy(&launch->registered);
    pthread_setcancelstate(cancellation, NULL);
    return error;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    if (standing == STANDING_INSIDE)
        return start_marker(thread, routine, argument);
    return start_thread(thread, attributes,
                        &(struct launch){.routine = routine, .argument = argument});
}

/* glibc's thrd_t is a pthread_t, and its thrd_join takes the result from a pointer's low half. */
EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    int error =
        start_thread(thread, NULL, &(struct launch){.iso_routine = routine, .argument = argument});
    if (error)
        return error == ENOMEM ? thrd_nomem : thrd_error;
    return thrd_success;
}
