/* libgc's functions for threads. Every thread is stopped and scanned, whether or not it has
 * registered. */
#include <dlfcn.h>
#include <errno.h>

#include "enter.h"

#include "gc/declared.h"
#include "glibc/descriptors.h"

static THREAD_LOCAL bool is_registered;
static THREAD_LOCAL void *stack_bottom; /* as the program has last given it; or NULL */

int GC_register_my_thread(const struct GC_stack_base *base)
{
    gc_enter();
    if (is_registered)
        return GC_DUPLICATE;
    is_registered = true;
    stack_bottom = base->mem_base;
    return GC_SUCCESS;
}

int GC_unregister_my_thread(void)
{
    is_registered = false;
    return GC_SUCCESS;
}

int GC_thread_is_registered(void)
{
    return is_registered;
}

int GC_get_stack_base(struct GC_stack_base *base)
{
    pthread_attr_t attributes;
    void *start = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return GC_UNIMPLEMENTED;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    base->mem_base = (char *)start + size;
    return GC_SUCCESS;
}

/* The handle is only good for GC_set_stackbottom. */
void *GC_get_my_stackbottom(struct GC_stack_base *base)
{
    base->mem_base = stack_bottom;
    if (!stack_bottom)
        GC_get_stack_base(base);
    return &stack_bottom;
}

/* A stack is found by the thread's registers, wherever it lies. */
void GC_set_stackbottom(void *handle, const struct GC_stack_base *base)
{
    *(handle ? (void **)handle : &stack_bottom) = base->mem_base;
}

void *GC_call_with_stack_base(GC_stack_base_func function, void *data)
{
    struct GC_stack_base base = {&base};
    return function(&base, data);
}

/* No wait is ever cut short by a pause, so a thread need not say that it will wait. */
void *GC_do_blocking(GC_fn_type function, void *data)
{
    return function(data);
}

void *GC_call_with_gc_active(GC_fn_type function, void *data)
{
    return function(data);
}

struct start {
    void *(*routine)(void *);
    void *argument;
};

static void *run_thread(void *packet)
{
    const struct start start = *(const struct start *)packet;
    is_registered = true;
    GC_free(packet);
    if (heap_contains(pthread_self())) /* the program has given it a stack from there */
        declared_add(gc_enter(), descriptor_range(pthread_self()));
    return start.routine(start.argument);
}

/* Until the thread runs, only a block that is a root keeps its argument. Its result stays in libc's
 * record of it, which is one too. */
int GC_pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                      void *argument)
{
    struct start *packet = GC_malloc_uncollectable(sizeof *packet);
    if (!packet)
        return EAGAIN;
    *packet = (struct start){routine, argument};
    const int error = pthread_create(thread, attributes, run_thread, packet);
    if (error)
        GC_free(packet);
    return error;
}

int GC_pthread_join(pthread_t thread, void **result)
{
    const int error = pthread_join(thread, result);
    if (!error && heap_contains(thread))
        declared_remove(gc_enter(), descriptor_range(thread));
    return error;
}

int GC_pthread_detach(pthread_t thread)
{
    return pthread_detach(thread);
}

int GC_pthread_cancel(pthread_t thread)
{
    return pthread_cancel(thread);
}

void GC_pthread_exit(void *result)
{
    pthread_exit(result);
}

int GC_pthread_sigmask(int how, const sigset_t *set, sigset_t *old)
{
    return pthread_sigmask(how, set, old);
}

void *GC_dlopen(const char *path, int flags)
{
    return dlopen(path, flags);
}
