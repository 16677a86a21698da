/* Making blocks, and looking them up. */
#include <errno.h>

#include "case.h"

enum { MIB = 1 << 20 };

static bool is_all(const unsigned char *bytes, size_t size, unsigned char value)
{
    return !size || (bytes[0] == value && memcmp(bytes, bytes + 1, size - 1) == 0);
}

CASE(blocks_are_zeroed_aligned_and_found_again)
{
    for (size_t size = 0; size < 300000; size += 1 + size / 7) {
        unsigned char *block = GC_malloc(size);
        CHECK((uintptr_t)block % 16 == 0 && is_all(block, size, 0) && GC_size(block) >= size);
        CHECK(GC_base(block) == block && GC_base(block + size / 2) == block);
        CHECK(GC_base(block + size) == block && GC_is_heap_ptr(block));
        memset(block, 1, size);
        if (size % 2)
            GC_free(block);
    }
    void *foreign = calloc(1, 100);
    CHECK(!GC_base(foreign) && !GC_is_heap_ptr(foreign) && !GC_base(&foreign) && !GC_base(NULL));
    free(foreign);
}

CASE(realloc_keeps_contents_and_kind)
{
    for (int kind = GC_I_PTRFREE; kind <= GC_I_NORMAL; kind++) {
        unsigned char *block = memset(GC_generic_malloc(10, kind), 7, 10);
        for (size_t size = 10; size < 200000; size *= 3) {
            block = GC_realloc(block, 3 * size);
            CHECK(is_all(block, size, 7) && GC_get_kind_and_size(block, NULL) == kind);
            CHECK(kind == GC_I_PTRFREE || is_all(block + size, 2 * size, 0));
            memset(block, 7, 3 * size);
        }
        CHECK(is_all(GC_realloc(block, 5), 5, 7));
    }
    CHECK(GC_realloc(NULL, 1) && !GC_realloc(GC_malloc(1), 0));
}

CASE(strings_and_alignments)
{
    CHECK(strcmp(GC_strdup("text"), "text") == 0 && strcmp(GC_strndup("text", 2), "te") == 0);
    CHECK(!GC_strdup(NULL));
    void *block;
    for (size_t alignment = 8; alignment <= 4096; alignment *= 2)
        CHECK(GC_posix_memalign(&block, alignment, 100) == 0 && (uintptr_t)block % alignment == 0);
    CHECK(GC_posix_memalign(&block, 24, 100) == EINVAL);
}

CASE(lists_of_blocks_survive)
{
    void *list = GC_malloc_many(40);
    int before = 0, after = 0;
    for (char *block = list; block; block = GC_NEXT(block), before++) {
        CHECK(is_all((unsigned char *)block + 8, 32, 0));
        memset(block + 8, 9, 32);
    }
    collect();
    churn(MIB);
    for (char *block = list; block; block = GC_NEXT(block), after++)
        CHECK(is_all((unsigned char *)block + 8, 32, 9));
    CHECK(before > 0 && after == before);
}

CASE(garbage_is_collected_unasked)
{
    const size_t before = GC_get_total_bytes();
    churn(40 * MIB);
    CHECK(GC_get_gc_no() > 1 && GC_get_heap_size() < 30 * MIB);
    CHECK(GC_get_total_bytes() - before >= 40 * MIB && GC_get_total_bytes() - before < 60 * MIB);
    GC_word size, free, since, total;
    GC_gcollect();
    GC_get_heap_usage_safe(&size, &free, NULL, &since, &total);
    CHECK(free <= size && size - free < MIB && since < MIB && total >= 40 * MIB);
    struct GC_prof_stats_s stats;
    CHECK(GC_get_prof_stats(&stats, sizeof stats) == sizeof stats && stats.gc_no > 1);
}

CASE(a_freed_block_counts_once)
{
    const size_t before = GC_get_total_bytes();
    for (int i = 0; i < 20; i++)
        GC_free(GC_malloc_atomic(MIB));
    CHECK((GC_get_total_bytes() - before) / MIB == 20);
}

CASE(disabling_nests)
{
    GC_disable();
    GC_disable();
    GC_enable();
    const GC_word before = GC_get_gc_no();
    for (int i = 0; i < MANY; i++)
        watched_block();
    churn(8 * MIB);
    collect();
    CHECK(GC_is_disabled() && GC_get_gc_no() == before && count_watched() == MANY);
    GC_enable();
    collect();
    CHECK(!GC_is_disabled() && GC_get_gc_no() > before && count_watched() <= FEW);
}

static int stop_at_once(void)
{
    return 1;
}

CASE(a_stop_function_is_obeyed)
{
    churn(MIB);
    CHECK(!GC_try_to_collect(stop_at_once) && GC_try_to_collect(GC_get_stop_func()));
}

static size_t refused_size;

static void *note_refusal(size_t size)
{
    refused_size = size;
    return NULL;
}

CASE(the_largest_heap_is_kept_to)
{
    static void **volatile chain;
    GC_set_max_heap_size(4 * MIB);
    GC_set_oom_fn(note_refusal);
    GC_set_warn_proc(GC_ignore_warn_proc);
    churn(12 * MIB);
    CHECK(!refused_size);
    size_t bytes = 0;
    for (void **block; bytes < 8 * MIB && (block = GC_malloc(1000)); bytes += 1000) {
        *block = chain;
        chain = block;
    }
    CHECK(refused_size >= 1000 && bytes > 2 * MIB && bytes <= 4 * MIB);
    volatile size_t absurd = SIZE_MAX - 1;
    CHECK(!GC_malloc(absurd) && !GC_malloc_atomic(absurd));
}

static struct {
    int starts, depth, stops, ends;
    bool is_stopped;
} events;

static void note_start(void)
{
    events.starts++;
}

static void note_event(GC_EventType event)
{
    events.depth += (event == GC_EVENT_START) - (event == GC_EVENT_END);
    CHECK(events.depth == (event != GC_EVENT_END));
    if (event == GC_EVENT_POST_STOP_WORLD || event == GC_EVENT_PRE_START_WORLD) {
        CHECK(events.is_stopped == (event == GC_EVENT_PRE_START_WORLD));
        events.is_stopped = !events.is_stopped;
        events.stops += events.is_stopped;
    }
    events.ends += event == GC_EVENT_RECLAIM_END;
    void *volatile block = malloc(100);
    free(block);
}

CASE(callbacks_come_in_order)
{
    GC_disable();
    GC_set_start_callback(note_start);
    GC_set_on_collection_event(note_event);
    const GC_word before = GC_get_gc_no();
    GC_enable();
    churn(10 * MIB);
    collect();
    GC_disable();
    CHECK(events.ends >= 3 && (GC_word)events.ends == GC_get_gc_no() - before);
    CHECK(events.starts >= events.ends && events.stops >= events.ends);
    CHECK(!events.depth && !events.is_stopped);
}
