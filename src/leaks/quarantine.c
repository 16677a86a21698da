#include "leaks/quarantine.h"

#include "heap/ceded.h"
#include "heap/marks.h"
#include "leaks/errors.h"
#include "leaks/ledger.h"
#include "mark/checksum.h"
#include "mark/scan.h"
#include "os/memory.h"
#include "threads/handshake.h"

/* Bigger slots have queues to themselves, which bounds what a thread holds to 6 MiB. */
enum { SMALL_SLOT = 512, SMALL_QUEUE = 2048, BIG_QUEUE = 32, LARGE_QUEUE = 4, EARLIEST = 8192 };

/* From SPARSE_BYTES on a block waits without its pages. Beyond this its addresses are missed. */
#define LARGEST_WAITING (64 * MIB)

struct place {
    uintptr_t block; /* or 0 */
    size_t bytes;
    uint64_t checksum;
};

struct queues {
    size_t small_count, big_count, large_count;
    struct place small[SMALL_QUEUE], big[BIG_QUEUE], large[LARGE_QUEUE];
};

/* By thread number. It grows under the lock. */
static struct table table = {.capacity = MAX_THREADS * sizeof(struct queues)};

static struct lock lock = LOCK_OF(RANK_QUARANTINE);

/* The first small slots that are freed wait for good. What a program tears down as it starts leaves
 * the dangling pointers that last longest. */
static struct {
    _Atomic size_t count;
    struct table table;
} earliest = {.table.capacity = EARLIEST * sizeof(struct place)};

void quarantine_init(void)
{
    table_grow(&earliest.table, earliest.table.capacity);
}

static size_t earliest_room(void)
{
    return earliest.table.mapped / sizeof(struct place);
}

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

static inline uint64_t sum_up(struct range slot)
{
    return range_size(slot) < SPARSE_BYTES ? checksum_quickly(slot) : checksum_of(slot);
}

/* A change is reported once. */
static inline void check(struct place *place)
{
    const struct range slot = range_at(place->block, place->bytes);
    if (ceded_any(slot)) /* with a neighbour */
        return;
    const uint64_t checksum = sum_up(slot);
    if (LIKELY(checksum == place->checksum))
        return;
    place->checksum = checksum;
    const struct entry *entry = entry_of(place->block);
    errors_add((struct error){.kind = ERROR_WRITE_AFTER_FREE,
                              .allocated_at = entry->stack,
                              .freed_at = entry->freed_at,
                              .bytes = requested_size(place->block)});
}

/* Another thread may fork at any step, and its child audits this place too. */
static inline uintptr_t exchange(struct place *oldest, struct range slot)
{
    const uintptr_t released = oldest->block;
    if (released)
        check(oldest);
    slot_set_state(slot.start, 0);
    oldest->block = 0;
    atomic_signal_fence(memory_order_release);
    oldest->bytes = range_size(slot);
    oldest->checksum = sum_up(slot);
    atomic_signal_fence(memory_order_release);
    oldest->block = slot.start;
    return released;
}

static uintptr_t exchange_large(struct queues *queues, struct range memory)
{
    if (range_size(memory) > LARGEST_WAITING ||
        (range_size(memory) >= SPARSE_BYTES && !os_discard(memory)))
        return memory.start;
    const uintptr_t released =
        exchange(&queues->large[queues->large_count++ % LARGE_QUEUE], memory);
    if (released) /* large_free takes only a block */
        slot_set_state(released, allocated_state(released));
    return released;
}

static struct place *place_for_small(struct queues *queues)
{
    if (UNLIKELY(earliest.count < earliest_room())) {
        const size_t index = earliest.count++;
        if (index < earliest_room())
            return (struct place *)earliest.table.base + index;
    }
    return &queues->small[queues->small_count++ % SMALL_QUEUE];
}

uintptr_t quarantine_exchange(const struct thread *self, const struct booking *booking)
{
    const struct range slot = booking->slot;
    ASSERT(self->busy && heap_is_block(slot.start));
    struct queues *queues = queues_of(self);
    if (!queues || ceded_any(slot))
        return slot.start;
    if (booking->class == CLASS_LARGE)
        return exchange_large(queues, slot);
    return exchange(range_size(slot) <= SMALL_SLOT ? place_for_small(queues)
                                                   : &queues->big[queues->big_count++ % BIG_QUEUE],
                    slot);
}

static void visit_queue(struct place *places, size_t count, void (*visit)(struct place *place))
{
    for (size_t i = 0; i < count; i++)
        if (places[i].block)
            visit(&places[i]);
}

static void visit_all(void (*visit)(struct place *place))
{
    ASSERT(threads_are_stopped());
    struct queues *all = table.base;
    visit_queue(earliest.table.base, min_size(earliest.count, earliest_room()), visit);
    for (struct queues *each = all; each < all + table.mapped / sizeof *all; each++) {
        visit_queue(each->small, min_size(each->small_count, SMALL_QUEUE), visit);
        visit_queue(each->big, min_size(each->big_count, BIG_QUEUE), visit);
        visit_queue(each->large, min_size(each->large_count, LARGE_QUEUE), visit);
    }
}

static void mark(struct place *place)
{
    if (unit_at(place->block).class != CLASS_LARGE)
        slot_mark(place->block);
}

void quarantine_mark(void)
{
    visit_all(mark);
}

void quarantine_audit(void)
{
    visit_all(check);
}

void quarantine_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
