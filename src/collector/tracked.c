#include "collector/tracked.h"

#include "collector/crew.h"
#include "heap/marks.h"
#include "heap/sightings.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "threads/handshake.h"

atomic_bool tracked_need_barriers;

void tracked_note_cycle(bool is_running)
{
    tracked_need_barriers = is_running;
}

/* Both fences put the store before the look at the marks. The marker marks, or takes a page off the
 * list, before it scans: so either it sees the store, or this sees what it did. */

static void shade(uintptr_t address)
{
    if (!heap_contains(address))
        return;
    const uintptr_t slot = slot_start(unit_at(address), address);
    if (slot_mark(slot))
        grey_put(&slot, 1);
}

/* As in a scan, the word may carry a tag, or point just before an array that is numbered from 1. */
void tracked_shade(struct thread *self, uintptr_t target)
{
    ASSERT(self == current_thread);
    target &= ((uintptr_t)1 << ADDRESS_BITS) - 1;
    atomic_thread_fence(memory_order_seq_cst);
    thread_begin_busy(self);
    tables_begin_reading();
    if (crew_accepts_help()) {
        sightings_note(target);
        shade(target);
        shade(target + BLOCK_SLACK);
    }
    tables_end_reading();
    thread_end_busy(self);
}

void tracked_touch(uintptr_t holder)
{
    if (!heap_contains(holder) || kind_at(holder) != KIND_TRACKED)
        return;
    atomic_thread_fence(memory_order_seq_cst);
    const struct range block = slot_around(holder);
    if (slot_is_marked(block.start))
        marks_blacken_pages(block);
}

bool tracked_clean_page(size_t page)
{
    const uintptr_t address = heap.base + (page << PAGE_SHIFT);
    if (kind_at(address) != KIND_TRACKED)
        return false;
    bitmap_fill(marks.black_pages, page, page + 1, false);
    if (kind_at(address) == KIND_TRACKED)
        return true;
    bitmap_claim(marks.black_pages, page); /* it has changed hands just now */
    return false;
}

void tracked_touch_all(void)
{
    ASSERT(threads_are_stopped());
    for (size_t unit = 0; heap.has_tracked_blocks && unit < heap.extent >> UNIT_SHIFT; unit++)
        if (kind_at(unit_range(unit, 1).start) == KIND_TRACKED)
            marks_blacken_pages(unit_range(unit, 1));
}
