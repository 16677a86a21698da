#include "collector/verify.h"

#include "arch/peek.h"
#include "heap/marks.h"
#include "heap/sightings.h"
#include "heap/tables.h"
#include "mark/grey.h"
#include "os/memory.h"
#include "os/report.h"
#include "roots/roots.h"
#include "roots/served.h"
#include "threads/handshake.h"

/* From this size on, asking which pages hold anything is cheaper than reading them. */
#define WORTH_ASKING (64 * KIB)

static bitmap_word *second_marks;
static struct verdict verdict;

bool verify_init(void)
{
    static struct table table;
    second_marks = heap_add_side_table(&table, BIT_PER(GRANULE_BYTES));
    return sightings_init();
}

void verify_begin_round(void)
{
    sightings_begin_round();
}

void verify_end_round(void)
{
    sightings_want(false);
}

/* As the first mark had them. */
static unsigned root_flags(void)
{
    return ROOTS_STOPPED | (heap_realm() == REALM_GUEST ? ROOTS_WITHOUT_DEAD_STACKS : 0);
}

static bool is_in_new_span(uintptr_t block)
{
    return heap.spans[unit_at(block).first].made_in == marks.round;
}

static void audit_word(uintptr_t place, uintptr_t word)
{
    const struct range block = slot_around(word);
    if (!range_contains(block, word) || !slot_state(block.start) || slot_is_marked(block.start) ||
        realm_at(word) != heap_realm() ||
        (is_in_new_span(block.start) && sightings_include(word)) || verdict.tracked_holder)
        return;
    verdict.lost = heap_offset(block.start);
    if (heap_contains(place) && kind_at(place) == KIND_TRACKED)
        verdict.tracked_holder = heap_offset(place);
}

/* A page that cannot be read is left to the second mark. */
static void audit_words(struct range range, void *unused)
{
    (void)unused;
    uintptr_t word;
    for (uintptr_t place = align_up(range.start, sizeof word); place + sizeof word <= range.end;
         place += sizeof word)
        if (!peek_word(place, &word))
            place = align_up(place + 1, PAGE_BYTES) - sizeof word;
        else if (heap_contains(word))
            audit_word(place, word);
}

static void audit_touched_pages(struct range range, void *unused)
{
    os_visit_touched(range, audit_words, unused);
}

/* A page that is not there holds nothing, and reading it might wait for a stopped thread. So might
 * one that the program serves, which is left to the second mark. */
static void audit_present_pages(struct range range, void *unused)
{
    if (!range_is_empty(range))
        served_split(range, audit_touched_pages, NULL, unused);
}

static void audit_block(uintptr_t start, void *unused)
{
    const enum block_kind kind = kind_in_cycle_at(start);
    if (!slot_is_marked(start) || (kind != KIND_PLAIN && kind != KIND_TRACKED))
        return;
    const struct range block = slot_around(start);
    if (range_size(block) >= (served_is_expected() ? PAGE_BYTES : WORTH_ASKING) || ceded_any(block))
        audit_present_pages(block, unused);
    else
        audit_words(block, unused);
}

static void audit(void)
{
    roots_visit(root_flags(), audit_present_pages, NULL);
    heap_visit_blocks(STATE_ALLOCATED, audit_block, NULL);
}

/* It does not know which word led here, and so cannot tell a stale one by the sightings. */
static bool admit(uintptr_t block)
{
    if (slot_is_marked(block))
        return true;
    if (!is_in_new_span(block))
        verdict.lost = heap_offset(block);
    return false;
}

static void scan_root(struct range range, void *tracer)
{
    tracer_scan_root(tracer, range);
}

static void judge_if_reached(uintptr_t block, void *unused)
{
    (void)unused;
    if (bitmap_get(second_marks, granule_index(block)))
        admit(block);
}

static void mark_again(struct tracer *tracer)
{
    const size_t marked_bytes = tracer->marked_bytes;
    tables_clear_granule_bits(second_marks);
    tracer->marks = second_marks;
    tracer->admit = admit;

    roots_visit(root_flags(), scan_root, tracer);
    tracer_step(tracer, SIZE_MAX);
    if (grey_take_overflow()) { /* a scan of all that the first mark kept needs no list */
        tracer_rescan(tracer, heap_range());
        tracer_step(tracer, SIZE_MAX);
        grey_take_overflow();
        heap_visit_blocks(STATE_ALLOCATED, judge_if_reached, NULL);
    }

    tracer->marks = marks.bits;
    tracer->admit = NULL;
    tracer->marked_bytes = marked_bytes;
}

struct verdict verify_marks(struct tracer *tracer)
{
    ASSERT(threads_are_stopped() && grey_is_empty());
    verdict = (struct verdict){0};
    sightings_want(false); /* only the first mark's count */
    audit();
    if (!verdict.lost)
        mark_again(tracer);
    sightings_want(true);
    return verdict;
}

_Noreturn void verify_fail(struct verdict failure)
{
    struct text message = TEXT(256);
    text_add(&message, "verify: the block at ");
    text_add_address(&message, heap.base + failure.lost);
    text_add(&message, " is reachable but white; ");
    if (failure.tracked_holder) {
        text_add(&message, "a store to ");
        text_add_address(&message, heap.base + failure.tracked_holder);
        text_add(&message, ", in a tracked block, was not reported");
    } else {
        text_add(&message, "broken invariant: "
                           "a black block that points to a white one lies on a dirty page");
    }
    report_fatal(message.bytes);
}
