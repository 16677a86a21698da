#include "roots/stacks.h"

#include "containers/map.h"
#include "glibc/descriptors.h"
#include "heap/marks.h"
#include "os/memory.h"
#include "os/task.h"
#include "signals/alternate.h"
#include "threads/handshake.h"

/* Under the lock: from a thread pointer to where the stack below it begins. */
static struct map libc_stacks;
static struct lock lock = LOCK_OF(RANK_STACKS);

static struct {
    pid_t pid;
    uintptr_t descriptor;
    _Atomic uintptr_t stack_start; /* as last found; or 0 */
} first_thread;

/* The main stack grows, so its start is left at 0 and found when it is needed. */
static struct range main_stack(void)
{
    return (struct range){0, (uintptr_t)libc_stack_end};
}

void stacks_init(struct thread *self)
{
    first_thread.pid = os_pid();
    first_thread.descriptor = self->thread_pointer;
    self->stack = main_stack();
}

void stacks_note_own(struct thread *self, struct range stack, bool libc_made_it)
{
    ASSERT(self == current_thread);
    self->stack = stack;
    thread_begin_busy(self);
    lock_acquire(&lock);
    uintptr_t *start = libc_made_it ? map_insert(&libc_stacks, self->thread_pointer) : NULL;
    if (start)
        *start = stack.start;
    else
        map_remove(&libc_stacks, self->thread_pointer);
    lock_release(&lock);
    thread_end_busy(self);
}

/* The descriptor lies in the last page, unless the size or the alignment of the TLS is odd. A stack
 * that libc has reused may begin lower. */
void stacks_note_allotment(struct thread *self, size_t bytes)
{
    ASSERT(self == current_thread);
    const uintptr_t end = align_up(self->thread_pointer, PAGE_BYTES);
    if (bytes % PAGE_BYTES == 0 && end != self->thread_pointer)
        self->allotment = (struct range){end - bytes, end};
}

static struct range whole_stack(struct range stack)
{
    if (stack.start || !stack.end)
        return stack;
    const uintptr_t known = first_thread.stack_start;
    stack.start = known ? known : align_down(stack.end, PAGE_BYTES);
    while (os_is_mapped(range_at(stack.start - PAGE_BYTES, PAGE_BYTES)))
        stack.start -= PAGE_BYTES;
    first_thread.stack_start = stack.start;
    return stack;
}

/* The record may be changing hands, but a thread's descriptor lies at the top of its own stack. */
struct range stacks_whole(const struct thread *thread)
{
    const struct range stack = thread->stack;
    const bool is_torn = stack.start && !range_contains(stack, thread->thread_pointer);
    return is_torn || (!stack.start && stack.end != main_stack().end) ? (struct range){0}
                                                                      : whole_stack(stack);
}

uintptr_t stacks_lowest_live_address(const struct thread *thread)
{
    if (thread->frontier.stack_pointer)
        return thread->frontier.stack_pointer;
    if (range_contains(thread_signal_stack(thread), thread->region.stack_pointer))
        return thread->arrival.stack_pointer - RED_ZONE;
    return thread->region.stack_pointer;
}

struct range stacks_probably_live(const struct thread *thread)
{
    const struct range stack = stacks_whole(thread);
    const uintptr_t live = thread->handshake.word & THREAD_SAFE ? stacks_lowest_live_address(thread)
                                                                : thread->stack_depth;
    return range_contains(stack, live) ? (struct range){live, stack.end} : (struct range){0};
}

static struct range dead_part(const struct thread *thread)
{
    ASSERT(threads_are_stopped());
    const struct range stack = whole_stack(thread->stack);
    const uintptr_t live = stacks_lowest_live_address(thread);
    if (!range_contains(stack, live) || alternate_stack_holds(&thread->alternate_stack, live))
        return (struct range){0};
    return (struct range){stack.start, live};
}

static bool is_living(uintptr_t descriptor)
{
    FOR_EACH_THREAD (thread)
        if (thread->thread_pointer == descriptor)
            return true;
    return false;
}

struct search {
    struct ranges *dead;
    bool world_is_stopped;
};

static void disregard(uintptr_t block)
{
    if (heap_is_block(block))
        slot_mark(block);
}

/* Until the thread is joined or detached, its descriptor holds its result. The loader frees its TLS
 * only when the stack is used again. */
static void add_if_finished(uintptr_t descriptor, uintptr_t start, void *data)
{
    ASSERT(lock_is_held(&lock));
    const struct search *search = data;
    if (!descriptor_exists(descriptor) || is_living(descriptor))
        return;
    const bool is_taken_back = descriptor_is_taken_back(descriptor);
    ranges_add(
        search->dead,
        (struct range){start, is_taken_back ? align_up(descriptor + 1, PAGE_BYTES) : descriptor});
    if (search->world_is_stopped)
        descriptor_visit_tls(descriptor, disregard);
}

/* A child that another thread has forked may still use what lies on the main stack. */
void stacks_find_dead(struct ranges *dead, bool world_is_stopped)
{
    lock_acquire(&lock);
    map_visit(&libc_stacks, add_if_finished, &(struct search){dead, world_is_stopped});
    if (first_thread.pid == os_pid() && !is_living(first_thread.descriptor))
        ranges_add(dead, whole_stack(main_stack()));
    FOR_EACH_THREAD (thread) {
        const struct range part = world_is_stopped ? dead_part(thread) : whole_stack(thread->stack);
        if (!range_is_empty(part))
            ranges_add(dead, part);
    }
    lock_release(&lock);
}

void stacks_set_frontier(struct thread *self, struct frontier frontier)
{
    ASSERT(self == current_thread);
    self->frontier = frontier;
}

void stacks_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
