#include "leak/quarantine.h"

#include "heap/marks.h"

/* Bigger slots have a queue to themselves, which bounds what a thread holds to 2 MiB. */
enum { SMALL_SLOT = 512, SMALL_QUEUE = 2048, BIG_QUEUE = 32 };

struct queues {
    size_t small_count, big_count;
    uintptr_t small[SMALL_QUEUE], big[BIG_QUEUE];
};

/* By thread number. It grows under the lock of the list of threads. */
static struct table table = {.capacity = MAX_THREADS * sizeof(struct queues)};

static struct queues *queues_of(const struct thread *self)
{
    const size_t number = thread_number(self), bytes = (number + 1) * sizeof(struct queues);
    if (UNLIKELY(bytes > table.mapped)) {
        lock_acquire(&threads_lock);
        table_grow(&table, bytes);
        lock_release(&threads_lock);
    }
    return bytes <= table.mapped ? (struct queues *)table.base + number : NULL;
}

uintptr_t quarantine_exchange(const struct thread *self, uintptr_t block)
{
    struct queues *queues = queues_of(self);
    if (!queues)
        return block;
    uintptr_t *oldest = size_classes[unit_at(block).class].slot_bytes <= SMALL_SLOT
                            ? &queues->small[queues->small_count++ % SMALL_QUEUE]
                            : &queues->big[queues->big_count++ % BIG_QUEUE];
    const uintptr_t released = *oldest;
    slot_set_state(block, 0);
    *oldest = block;
    return released;
}

static void mark_all(const uintptr_t *slots, size_t count)
{
    for (size_t i = 0; i < count && slots[i]; i++)
        slot_mark(slots[i]);
}

void quarantine_mark(void)
{
    const struct queues *all = table.base;
    for (size_t i = 0; i < table.mapped / sizeof *all; i++) {
        mark_all(all[i].small, SMALL_QUEUE);
        mark_all(all[i].big, BIG_QUEUE);
    }
}
