/* New threads, which register before they run any of the program. */
#include <pthread.h>
#include <threads.h>

#include "interpose.h"

#include "alloc/room.h"
#include "barrier/barrier.h"
#include "os/sandbox.h"
#include "process/checks.h"
#include "roots/stacks.h"
#include "start/malloc.h"
#include "syscalls/handlers.h"

struct start {
    void *routine, *argument;
    const struct filter *filters;
    bool brings_stack;
    size_t allotment; /* for the stack that libc makes; 0 if it is not known */
};

static void note_stack(struct thread *self, bool libc_made_it)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    stacks_note_own(self, range_at((uintptr_t)start, size), libc_made_it);
}

static struct start arrive(struct start *packet)
{
    const struct start start = *packet;
    sandbox_inherit(start.filters);
    struct thread *self = library_enter();
    if (self)
        stacks_note_allotment(self, start.allotment);
    if (self && (SERVES_LIBGC || checks_are_possible()))
        note_stack(self, !start.brings_stack);
    *packet = (struct start){0}; /* the thread's descriptor goes on pointing here */
    release(packet);
    return start;
}

static void *run_posix_thread(void *packet)
{
    const struct start start = arrive(packet);
    return ((void *(*)(void *))start.routine)(start.argument);
}

static int run_c11_thread(void *packet)
{
    const struct start start = arrive(packet);
    return ((thrd_start_t)start.routine)(start.argument);
}

static struct start *begin_spawning(struct thread *self, void *routine, void *argument)
{
    struct start *packet = self ? allocate(sizeof *packet) : NULL;
    if (packet) {
        *packet = (struct start){routine, argument, sandbox_thread_filters(), false, 0};
        calls_note_spawning(true);
    }
    return packet;
}

static int end_spawning(struct start *packet, int error)
{
    calls_note_spawning(false);
    if (error)
        release(packet);
    return error;
}

/* The kernel writes to a thread's descriptor, at the top of its stack, with no call to trap.
 * Returns whether the attributes bring a stack. */
static bool cede_stack(struct thread *self, const pthread_attr_t *attributes)
{
    void *start = NULL;
    size_t size = 0;
    pthread_attr_getstack(attributes, &start, &size);
    if (!heap_contains((uintptr_t)start + size - 1))
        return (uintptr_t)start + size != 0;
    struct range stack = range_at((uintptr_t)start, size);
    if (size == 0) /* pthread_attr_setstackaddr gives only the top */
        stack = slot_around(stack.start - 1);
    thread_begin_busy(self);
    barrier_cede(range_intersect(stack, heap_range()), CEDED_TAKEN);
    thread_end_busy(self);
    return true;
}

static size_t allotment_in(const pthread_attr_t *attributes)
{
    size_t stack = 0, guard = 0;
    pthread_attr_getstacksize(attributes, &stack);
    pthread_attr_getguardsize(attributes, &guard);
    return stack + align_up(guard, PAGE_BYTES);
}

static size_t usual_allotment(void)
{
    pthread_attr_t usual;
    if (pthread_getattr_default_np(&usual) != 0)
        return 0;
    const size_t bytes = allotment_in(&usual);
    pthread_attr_destroy(&usual);
    return bytes;
}

EXPORT int pthread_create(pthread_t *thread, const pthread_attr_t *attributes,
                          void *(*routine)(void *), void *argument)
{
    struct thread *self = library_enter();
    struct start *packet = begin_spawning(self, routine, argument);
    if (!packet)
        return EAGAIN;
    packet->brings_stack = attributes && cede_stack(self, attributes);
    if (!packet->brings_stack)
        packet->allotment = attributes ? allotment_in(attributes) : usual_allotment();
    int error = NEXT(pthread_create)(thread, attributes, run_posix_thread, packet);
    if (error == EAGAIN && give_back_memory(self)) /* for the stack */
        error = NEXT(pthread_create)(thread, attributes, run_posix_thread, packet);
    return end_spawning(packet, error);
}

EXPORT int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct thread *self = library_enter();
    struct start *packet = begin_spawning(self, routine, argument);
    if (!packet)
        return thrd_nomem;
    packet->allotment = usual_allotment();
    int error = NEXT(thrd_create)(thread, run_c11_thread, packet);
    if (error != thrd_success && give_back_memory(self))
        error = NEXT(thrd_create)(thread, run_c11_thread, packet);
    return end_spawning(packet, error);
}
