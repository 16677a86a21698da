#include "world/stacks.h"

#include "base/map.h"
#include "os/peek.h"
#include "world/mappings.h"
#include "world/masks.h"

enum { RED_ZONE = 128, SECOND_SELF_POINTER = 16, TID_AFTER_JOIN = -1 };

/* Under the list's lock: from a thread pointer to where the stack below it begins. */
static struct map libc_stacks;
static size_t tid_place;

/* The main stack grows, so its start is left at 0 and found when it is needed. */
void stacks_init(struct thread *self, size_t tid_offset)
{
    tid_place = tid_offset;
    self->stack = (struct range){0, (uintptr_t)libc_stack_end};
}

void stacks_note_own(struct thread *self, struct range stack, bool libc_made_it)
{
    self->stack = stack;
    thread_begin_busy(self);
    lock_acquire(&threads_lock);
    uintptr_t *start = libc_made_it ? map_insert(&libc_stacks, self->roots.thread_pointer) : NULL;
    if (start)
        *start = stack.start;
    else
        map_remove(&libc_stacks, self->roots.thread_pointer);
    lock_release(&threads_lock);
    thread_end_busy(self);
}

static struct range whole_stack(const struct thread *thread)
{
    struct range stack = thread->stack;
    if (stack.start || !stack.end)
        return stack;
    stack.start = align_down(stack.end, PAGE_BYTES);
    while (os_is_mapped(range_at(stack.start - PAGE_BYTES, PAGE_BYTES)))
        stack.start -= PAGE_BYTES;
    return stack;
}

static uintptr_t lowest_live_address(const struct thread *thread)
{
    if (thread->roots.frontier.stack_pointer)
        return thread->roots.frontier.stack_pointer;
    if (range_contains(thread_signal_stack(thread), thread->roots.stack_pointer))
        return thread->roots.interrupted_at - RED_ZONE;
    return thread->roots.stack_pointer;
}

static struct range dead_part(const struct thread *thread)
{
    const struct range stack = whole_stack(thread);
    const uintptr_t live = lowest_live_address(thread);
    if (!range_contains(stack, live) || alternate_stack_holds(thread, live))
        return (struct range){0};
    return (struct range){stack.start, live};
}

static bool holds(uintptr_t address, uintptr_t expected)
{
    uintptr_t word;
    return os_peek_word(address, &word) && word == expected;
}

/* A descriptor points to itself, which tells that libc has not unmapped the stack. Until the thread
 * is joined, the descriptor holds its result. */
static void add_if_finished(uintptr_t descriptor, uintptr_t start, void *dead)
{
    if (!holds(descriptor, descriptor) || !holds(descriptor + SECOND_SELF_POINTER, descriptor))
        return;
    FOR_EACH_THREAD (thread)
        if (thread->roots.thread_pointer == descriptor)
            return;
    int tid = 0;
    const bool is_joined = tid_place &&
                           os_copy(&tid, (const void *)(descriptor + tid_place), sizeof tid) &&
                           tid == TID_AFTER_JOIN;
    ranges_add(
        dead, (struct range){start, is_joined ? align_up(descriptor + 1, PAGE_BYTES) : descriptor});
}

void stacks_find_dead(struct ranges *dead, bool world_is_stopped)
{
    lock_acquire(&threads_lock);
    map_visit(&libc_stacks, add_if_finished, dead);
    FOR_EACH_THREAD (thread) {
        const struct range part = world_is_stopped ? dead_part(thread) : whole_stack(thread);
        if (!range_is_empty(part))
            ranges_add(dead, part);
    }
    lock_release(&threads_lock);
}
