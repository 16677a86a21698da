#include "leaks/quarantine.h"

#include "heap/marks.h"
#include "os/memory.h"
#include "threads/handshake.h"

/* Bigger slots have queues to themselves, which bounds what a thread holds to 4 MiB. */
enum { SMALL_SLOT = 512, SMALL_QUEUE = 2048, BIG_QUEUE = 32, LARGE_QUEUE = 4 };

/* Beyond the first a block waits without its pages. Beyond the second its addresses are missed. */
#define LARGEST_RESIDENT (512 * KIB)
#define LARGEST_WAITING (64 * MIB)

struct queues {
    size_t small_count, big_count, large_count;
    uintptr_t small[SMALL_QUEUE], big[BIG_QUEUE], large[LARGE_QUEUE];
};

/* By thread number. It grows under the lock. */
static struct table table = {.capacity = MAX_THREADS * sizeof(struct queues)};

static struct lock lock = LOCK_OF(RANK_QUARANTINE);

/* The first small slots that are freed wait for good. What a program tears down as it starts leaves
 * the dangling pointers that last longest. */
static struct {
    _Atomic size_t count;
    uintptr_t slots[8192];
} earliest;

static struct queues *queues_of(const struct thread *self)
{
    const size_t number = thread_number(self), bytes = (number + 1) * sizeof(struct queues);
    if (UNLIKELY(bytes > table.mapped)) {
        lock_acquire(&lock);
        table_grow(&table, bytes);
        lock_release(&lock);
    }
    return bytes <= table.mapped ? (struct queues *)table.base + number : NULL;
}

static uintptr_t exchange(uintptr_t *oldest, uintptr_t block)
{
    const uintptr_t released = *oldest;
    slot_set_state(block, 0);
    *oldest = block;
    return released;
}

static uintptr_t exchange_large(struct queues *queues, uintptr_t block)
{
    const struct range memory = slot_around(block);
    if (range_size(memory) > LARGEST_WAITING ||
        (range_size(memory) > LARGEST_RESIDENT && !os_discard(memory)))
        return block;
    const uintptr_t released = exchange(&queues->large[queues->large_count++ % LARGE_QUEUE], block);
    if (released) /* large_free takes only a block */
        slot_set_state(released, allocated_state(released));
    return released;
}

static uintptr_t *place_for_small(struct queues *queues)
{
    if (UNLIKELY(earliest.count < COUNT_OF(earliest.slots))) {
        const size_t index = earliest.count++;
        if (index < COUNT_OF(earliest.slots))
            return &earliest.slots[index];
    }
    return &queues->small[queues->small_count++ % SMALL_QUEUE];
}

uintptr_t quarantine_exchange(const struct thread *self, uintptr_t block)
{
    ASSERT(self->busy && heap_is_block(block));
    struct queues *queues = queues_of(self);
    const unsigned class = unit_at(block).class;
    if (!queues)
        return block;
    if (class == CLASS_LARGE)
        return exchange_large(queues, block);
    return exchange(size_classes[class].slot_bytes <= SMALL_SLOT
                        ? place_for_small(queues)
                        : &queues->big[queues->big_count++ % BIG_QUEUE],
                    block);
}

static void mark_all(const uintptr_t *slots, size_t count)
{
    for (size_t i = 0; i < count && slots[i]; i++)
        slot_mark(slots[i]);
}

void quarantine_mark(void)
{
    ASSERT(threads_are_stopped());
    const struct queues *all = table.base;
    mark_all(earliest.slots, COUNT_OF(earliest.slots));
    for (size_t i = 0; i < table.mapped / sizeof *all; i++) {
        mark_all(all[i].small, SMALL_QUEUE);
        mark_all(all[i].big, BIG_QUEUE);
    }
}

void quarantine_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
