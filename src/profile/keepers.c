#include "profile/keepers.h"

#include "glibc/descriptors.h"
#include "heap/marks.h"
#include "heap/tables.h"
#include "mark/candidate.h"
#include "mark/grey.h"
#include "os/memory.h"
#include "os/task.h"
#include "roots/roots.h"
#include "roots/stacks.h"
#include "sites/capture.h"
#include "threads/faults.h"

/* The head of a busy queue may be gone by the time that it is scanned. */
enum { PASSES_OVER_VARIABLES = 3 };

static bitmap_word *reached;

static struct {
    struct tracer *tracer;
    void (*reach)(uintptr_t block, void *data);
    void *data;
    struct keeper keeper;        /* of all that is reached now */
    uintptr_t origin;            /* of the places of variables */
    const struct module *module; /* whose variables these are, until it has an id */
} search;

void keepers_init(void)
{
    static struct table table;
    reached = heap_add_side_table(&table, BIT_PER(GRANULE_BYTES));
}

struct keeper keepers_current(void)
{
    if (search.module && !search.keeper.module)
        search.keeper.module = capture_add_module(search.module);
    return search.keeper;
}

void keeper_write(struct record *record, struct keeper keeper)
{
    static const char *const kinds[] = {
        [KEEPER_UNKNOWN] = "unknown",    [KEEPER_NONE] = "none",
        [KEEPER_VARIABLE] = "variable",  [KEEPER_THREAD_LOCAL] = "local",
        [KEEPER_STACK] = "stack",        [KEEPER_ENDED_THREAD] = "ended",
        [KEEPER_OTHER_MEMORY] = "other", [KEEPER_DESCRIPTOR] = "thread"};
    record_word(record, kinds[keeper.kind]);
    record_pair(record, keeper.module, keeper.place);
}

static bool admit(uintptr_t block)
{
    search.reach(block, search.data);
    return true;
}

static void trace_range(struct range range, void *unused)
{
    (void)unused;
    tracer_scan_root(search.tracer, range);
    tracer_step(search.tracer, SIZE_MAX);
}

static void trace_words(struct range range, void *unused)
{
    uintptr_t word;
    for (uintptr_t place = align_up(range.start, sizeof word); place + sizeof word <= range.end;
         place += sizeof word) {
        if (!peek_word(place, &word)) {
            place = align_up(place + 1, PAGE_BYTES) - sizeof word;
        } else if (heap_contains(without_tag(word))) {
            search.keeper.place = place - search.origin;
            trace_range(range_at(place, sizeof word), unused);
        }
    }
}

static void trace_variables(struct range range, uintptr_t origin, enum keeper_kind kind)
{
    search.keeper.kind = kind;
    search.origin = origin;
    os_visit_touched(range, trace_words, NULL);
    search.origin = 0; /* it may be a block's address, and this is a root */
}

static void trace_module(const struct module *module, const struct module_storage *storage,
                         void *unused)
{
    (void)unused;
    search.module = module;
    search.keeper.module = 0;
    trace_variables(storage->data, module->bias, KEEPER_VARIABLE);
    FOR_EACH_THREAD (thread) {
        const uintptr_t start = descriptor_find_tls(thread->thread_pointer, storage->tls_number);
        if (start)
            trace_variables(range_at(start, storage->tls_bytes), start, KEEPER_THREAD_LOCAL);
    }
    search.module = NULL;
}

/* libc keeps them for reuse, with their thread-local variables. */
static void trace_dead_stacks(void)
{
    static struct ranges dead;
    ranges_clear(&dead);
    stacks_find_dead(&dead, false);
    FOR_EACH_THREAD (thread)
        ranges_remove(&dead, stacks_whole(thread));
    search.keeper = (struct keeper){.kind = KEEPER_ENDED_THREAD};
    for (struct range stack = {0}; !range_is_empty(stack = ranges_next(&dead, stack.end));)
        os_visit_touched(stack, trace_range, NULL);
}

static void trace_all(void)
{
    for (size_t pass = 0, before = SIZE_MAX;
         pass < PASSES_OVER_VARIABLES && before != search.tracer->marked_bytes; pass++) {
        before = search.tracer->marked_bytes;
        module_visit_all(trace_module, NULL);
    }
    search.keeper = (struct keeper){.kind = KEEPER_DESCRIPTOR};
    FOR_EACH_THREAD (thread)
        trace_range(descriptor_range(thread->thread_pointer), NULL);
    search.keeper = (struct keeper){.kind = KEEPER_OTHER_MEMORY};
    roots_visit(ROOTS_WITHOUT_DEAD_STACKS, trace_range, NULL);
    FOR_EACH_THREAD (thread) {
        search.keeper = (struct keeper){.kind = KEEPER_STACK, .place = (uintptr_t)thread->tid};
        os_visit_touched(stacks_whole(thread), trace_range, NULL);
    }
    trace_dead_stacks();
}

bool keepers_have_reached(uintptr_t block)
{
    return bitmap_get(reached, granule_index(block));
}

void keepers_find(struct tracer *tracer, void (*reach)(uintptr_t block, void *data), void *data)
{
    ASSERT(!marks.are_held);
    const os_sigset admitted = faults_admit();
    tables_begin_reading();
    tables_clear_granule_bits(reached);
    grey_reset();
    if (task_has_own_descriptors())
        os_begin_using_pagemap();
    tracer->marks = reached;
    tracer->admit = admit;
    search.tracer = tracer;
    search.reach = reach;
    search.data = data;

    trace_all();

    tracer->marks = marks.bits;
    tracer->admit = NULL;
    tracer->marked_bytes = 0;
    os_end_using_pagemap();
    tables_end_reading();
    faults_shut_out(admitted);
}
