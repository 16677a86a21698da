#include "barrier/tripwire.h"

#include <sys/ioctl.h>
#include <sys/mman.h>

#include "barrier/late.h"
#include "buffers/data.h"
#include "buffers/look.h"
#include "heap/ceded.h"
#include "heap/heap.h"
#include "os/clock.h"
#include "os/lock.h"
#include "os/memory.h"
#include "os/syscall.h"

/* Each run takes two of the kernel's mappings, and the program keeps half of the usual limit. */
enum { MOST_RUNS = 16384 };

/* A bit is set before its page is closed, and cleared after it is opened. */
static struct {
    struct lock lock;
    bitmap_word *closed;
    _Atomic size_t end;  /* no page from here on is closed */
    _Atomic size_t runs; /* at most */
    _Atomic uint64_t closings;
    void (*note_call)(uintptr_t address);
} tripwire;

void tripwire_init(void (*note_call)(uintptr_t address))
{
    static struct table closed;
    tripwire.closed = heap_add_side_table(&closed, BIT_PER(PAGE_BYTES));
    tripwire.note_call = note_call;
}

bool tripwire_is_in_use(void)
{
    return tripwire.closed;
}

bool tripwire_is_set(void)
{
    return tripwire.end;
}

bool tripwire_covers(uintptr_t address)
{
    const size_t page = heap_offset(address) >> PAGE_SHIFT;
    return page < tripwire.end && bitmap_get(tripwire.closed, page);
}

/* A whole run splits no mapping, so only a machine with no memory left to promise refuses it. */
static void open_all_locked(void)
{
    for (struct run run = {0}; bitmap_next_run(tripwire.closed, &run, tripwire.end, true);) {
        while (os_open_pages(page_range(run), true) == OPENING_LACKS_ROOM)
            os_sleep(MILLISECOND);
        bitmap_fill(tripwire.closed, run.first, run.end, false);
    }
    tripwire.end = 0;
    tripwire.runs = 0;
}

static void open_locked(struct run pages)
{
    const size_t end = min_size(pages.end, tripwire.end);
    for (struct run run = {.end = pages.first};
         bitmap_next_run(tripwire.closed, &run, end, true);) {
        tripwire.runs -= bitmap_count_runs_touching(tripwire.closed, run);
        if (tripwire.runs >= MOST_RUNS || os_open_pages(page_range(run), false) != OPENED) {
            open_all_locked();
            return;
        }
        bitmap_fill(tripwire.closed, run.first, run.end, false);
        tripwire.runs += bitmap_count_runs_touching(tripwire.closed, run);
    }
}

/* The kernel would join a run to a neighbour that the program has sealed. */
bool tripwire_close(struct run pages)
{
    ASSERT(tripwire.closed && pages.first < pages.end);
    const struct range memory = page_range(pages);
    const struct range near = {memory.start - PAGE_BYTES, memory.end + PAGE_BYTES};
    if (tripwire.runs >= MOST_RUNS / 2 || ceded_any(range_intersect(near, heap_range())))
        return false;
    lock_acquire(&tripwire.lock);
    bitmap_fill(tripwire.closed, pages.first, pages.end, true);
    tripwire.end = max_size(tripwire.end, pages.end);
    tripwire.runs++;
    tripwire.closings++;
    const bool is_closed = os_protect(memory, PROT_NONE);
    if (!is_closed)
        open_locked(pages);
    lock_release(&tripwire.lock);
    return is_closed;
}

void tripwire_open(struct range range)
{
    if (LIKELY(!tripwire.end) || !heap_contains(range.start) || range_is_empty(range))
        return;
    lock_acquire(&tripwire.lock);
    open_locked(heap_pages(range_intersect(range, heap_range())));
    lock_release(&tripwire.lock);
}

void tripwire_lift(void)
{
    if (LIKELY(!tripwire.end))
        return;
    lock_acquire(&tripwire.lock);
    open_all_locked();
    lock_release(&tripwire.lock);
}

bool tripwire_take_fault(uintptr_t address)
{
    static THREAD_LOCAL struct late_fault last;
    if (!tripwire.closings || !heap_contains(address))
        return false;
    if (tripwire_covers(address)) {
        tripwire_open(range_at(address, 1));
        return true;
    }
    return fault_may_be_late(&last, address, tripwire.closings);
}

static void open_buffer(struct range buffer, void *unused)
{
    (void)unused;
    if (!range_is_empty(buffer) && tripwire_covers(buffer.start))
        tripwire.note_call(buffer.start);
    tripwire_open(buffer);
}

void tripwire_open_input(uintptr_t address)
{
    if (heap_contains(address))
        open_buffer((struct range){address, slot_around(address).end}, NULL);
}

void tripwire_open_strings(uintptr_t vector)
{
    tripwire_open_input(vector);
    for (uintptr_t string; tripwire.end && look_copy_in(&string, vector, sizeof string) && string;
         vector += sizeof string)
        tripwire_open_input(string);
}

/* A shape says what the kernel writes. These also read through pointers in their arguments. */
static bool may_read_anywhere(const struct open_call *open)
{
    switch (open->call.number) {
    case SYS_execve:
    case SYS_execveat:
    case SYS_process_vm_readv:
    case SYS_setsockopt:
        return true;
    case SYS_ioctl:
        return _IOC_TYPE(open->call.arguments[1]) != _IOC_TYPE(TCGETS);
    default:
        return open->shape.outputs == OUTPUTS_UNKNOWN || open->shape.outputs == OUTPUTS_ANYWHERE;
    }
}

void tripwire_open_for(const struct open_call *open)
{
    if (LIKELY(!tripwire.end))
        return;
    for (size_t i = 0; i < SYSTEM_CALL_ARGUMENTS; i++)
        tripwire_open_input(open->call.arguments[i]);
    tripwire_open_input((uintptr_t)open->wait_mask);
    if (open->shape.layout != DATA_NONE) {
        data_visit_envelopes(data_in(&open->call, open->shape), open_buffer, NULL);
        data_visit(data_in(&open->call, open->shape), ALL_BYTES, open_buffer, NULL);
    }
    if (may_read_anywhere(open))
        tripwire_lift();
}

void tripwire_reset(void)
{
    lock_reset(&tripwire.lock);
    tripwire_lift();
}
