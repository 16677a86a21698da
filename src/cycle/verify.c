#include "cycle/verify.h"

#include "base/report.h"
#include "heap/marks.h"
#include "mark/grey.h"
#include "world/roots.h"

static bitmap_word *second_marks;
static size_t lost_granule; /* not an address, which the next scan would find here */

void verify_init(void)
{
    static struct table table;
    second_marks = heap_add_side_table(&table, BIT_PER(GRANULE_BYTES));
}

/* A stale word that was scanned early in the round can come to point into a span that was made
 * later. That block is no more the program's than the word is, and is rightly white. */
static bool check(uintptr_t block)
{
    if (slot_is_marked(block))
        return true;
    if (heap.spans[unit_at(block).first].made_in != marks.round)
        lost_granule = granule_index(block);
    return false;
}

static void scan_root(struct range range, void *tracer)
{
    tracer_scan_root(tracer, range);
}

uintptr_t verify_find_lost_block(struct tracer *tracer)
{
    size_t marked_bytes = tracer->marked_bytes;
    bitmap_fill(second_marks, 0, heap.extent >> GRANULE_SHIFT, false);
    lost_granule = 0;
    tracer->marks = second_marks;
    tracer->admit = check;

    roots_visit(ROOTS_STOPPED, scan_root, tracer);
    tracer_step(tracer, SIZE_MAX);
    grey_take_overflow(); /* that only makes the check less thorough */

    tracer->marks = marks.bits;
    tracer->admit = NULL;
    tracer->marked_bytes = marked_bytes;
    return lost_granule
               ? slot_around(heap.base + (lost_granule << GRANULE_SHIFT) + BLOCK_ALIGNMENT).start
               : 0;
}

_Noreturn void verify_fail(uintptr_t block)
{
    struct text message = TEXT(256);
    text_add(&message, "verify: the block at ");
    text_add_address(&message, block);
    text_add(&message, " is reachable but white; broken invariant: "
                       "a black block that points to a white one lies on a dirty page");
    report_fatal(message.bytes);
}
