#include "world/stacks.h"

#include "base/map.h"
#include "heap/marks.h"
#include "os/peek.h"
#include "os/task.h"
#include "world/alternate.h"
#include "world/mappings.h"

enum { RED_ZONE = 128 };

/* Of glibc's thread descriptor: places in it, and the flag of one that it has taken back. */
enum { TLS_VECTOR = 8, SECOND_SELF_POINTER = 16, TERMINATED = 0x20 };

/* The vector has an entry for each module from 1 on, and their number in entry -1. */
struct tls_entry {
    uintptr_t value, allocated_block;
};

/* Under the list's lock: from a thread pointer to where the stack below it begins. */
static struct map libc_stacks;
static size_t flags_place;

static struct {
    pid_t pid;
    uintptr_t descriptor;
} first_thread;

/* The main stack grows, so its start is left at 0 and found when it is needed. */
static struct range main_stack(void)
{
    return (struct range){0, (uintptr_t)libc_stack_end};
}

void stacks_init(struct thread *self, size_t flags_offset)
{
    flags_place = flags_offset;
    first_thread.pid = os_pid();
    first_thread.descriptor = self->roots.thread_pointer;
    self->stack = main_stack();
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

static struct range whole_stack(struct range stack)
{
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
    const struct range stack = whole_stack(thread->stack);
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

static bool is_living(uintptr_t descriptor)
{
    FOR_EACH_THREAD (thread)
        if (thread->roots.thread_pointer == descriptor)
            return true;
    return false;
}

/* The loader frees these only when the stack is used again. */
static void disregard_dynamic_tls(uintptr_t descriptor)
{
    uintptr_t vector, count, block;
    if (!os_peek_word(descriptor + TLS_VECTOR, &vector) ||
        !os_peek_word(vector - sizeof(struct tls_entry), &count))
        return;
    const struct tls_entry *entries = (const struct tls_entry *)vector;
    for (size_t i = 1; i <= count && os_peek_word((uintptr_t)&entries[i].allocated_block, &block);
         i++)
        if (heap_is_block(block))
            slot_mark(block);
}

struct search {
    struct ranges *dead;
    bool world_is_stopped;
};

/* A descriptor points to itself, which tells that libc has not unmapped the stack. Until the thread
 * is joined or detached, the descriptor holds its result. */
static void add_if_finished(uintptr_t descriptor, uintptr_t start, void *data)
{
    const struct search *search = data;
    if (!holds(descriptor, descriptor) || !holds(descriptor + SECOND_SELF_POINTER, descriptor) ||
        is_living(descriptor))
        return;
    uintptr_t flags;
    const bool is_taken_back =
        flags_place && os_peek_word(descriptor + flags_place, &flags) && (flags & TERMINATED);
    ranges_add(
        search->dead,
        (struct range){start, is_taken_back ? align_up(descriptor + 1, PAGE_BYTES) : descriptor});
    if (search->world_is_stopped)
        disregard_dynamic_tls(descriptor);
}

/* A child that another thread has forked may still use what lies on the main stack. */
void stacks_find_dead(struct ranges *dead, bool world_is_stopped)
{
    lock_acquire(&threads_lock);
    map_visit(&libc_stacks, add_if_finished, &(struct search){dead, world_is_stopped});
    if (first_thread.pid == os_pid() && !is_living(first_thread.descriptor))
        ranges_add(dead, whole_stack(main_stack()));
    FOR_EACH_THREAD (thread) {
        const struct range part = world_is_stopped ? dead_part(thread) : whole_stack(thread->stack);
        if (!range_is_empty(part))
            ranges_add(dead, part);
    }
    lock_release(&threads_lock);
}
