#include "barrier/barrier.h"

#include "barrier/method.h"
#include "barrier/tripwire.h"
#include "heap/heap.h"
#include "os/assert.h"

bitmap_word *clean_pages;
static _Atomic size_t fault_count;
static _Atomic uint32_t upset_count;

static const struct barrier_method no_method = {.name = "none"};

#define METHOD_COUNT ((size_t)BARRIER_NONE + 1)

static const struct barrier_method *const methods[METHOD_COUNT] = {
    [BARRIER_MPROTECT] = &mprotect_method,
    [BARRIER_UFFD] = &uffd_method,
    [BARRIER_NONE] = &no_method,
};

static const struct barrier_method *_Atomic in_use = &no_method;

/* Calls a step of the method in use, if it has one. The marker may change the method meanwhile. */
#define TAKE_STEP(step, ...)                                \
    do {                                                    \
        const struct barrier_method *const method = in_use; \
        if (method->step)                                   \
            method->step(__VA_ARGS__);                      \
    } while (0)

void barrier_init(void)
{
    static struct table table;
    clean_pages = heap_add_side_table(&table, BIT_PER(PAGE_BYTES));
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (methods[i]->init)
            methods[i]->init();
}

const char *barrier_name(enum barrier_kind kind)
{
    ASSERT(kind < METHOD_COUNT);
    return methods[kind]->name;
}

const char *barrier_start(enum barrier_kind kind)
{
    ASSERT(in_use == &no_method);
    const char *obstacle = methods[kind]->start ? methods[kind]->start() : NULL;
    if (!obstacle)
        in_use = methods[kind];
    return obstacle;
}

bool barrier_needs_trap(void)
{
    return in_use->needs_trap;
}

uint32_t barrier_count_lapses(void)
{
    return in_use->count_lapses ? in_use->count_lapses() : 0;
}

uint32_t barrier_count_upsets(void)
{
    return upset_count;
}

void barrier_enable(uint32_t lapses, size_t spare_mappings)
{
    TAKE_STEP(enable, lapses, spare_mappings);
}

bool barrier_has_seen_every_call(void)
{
    return in_use->is_enabled && in_use->is_enabled();
}

bool barrier_claim_heap(void)
{
    return in_use->claim_heap && in_use->claim_heap();
}

void barrier_find_writes(void)
{
    TAKE_STEP(find_writes);
}

void barrier_begin_round(void)
{
    TAKE_STEP(begin_round);
}

void barrier_protect(struct window *window)
{
    ASSERT(window->first_page % WINDOW_PAGES == 0);
    if (in_use->protect)
        in_use->protect(window);
    else
        bitmap_fill(window->pages, 0, WINDOW_PAGES, false);
}

bool barrier_is_crowded(void)
{
    return in_use->is_crowded && in_use->is_crowded();
}

void barrier_lift(void)
{
    TAKE_STEP(lift);
}

void barrier_stop(void)
{
    TAKE_STEP(stop);
    in_use = &no_method;
}

size_t barrier_faults(void)
{
    return fault_count;
}

bool barrier_take_fault(uintptr_t address)
{
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (methods[i]->take_fault && methods[i]->take_fault(address))
            return true;
    return false;
}

void barrier_pin(const struct open_call *open)
{
    ASSERT(open->stack);
    if (open->shape.outputs == OUTPUTS_UNKNOWN || open->shape.outputs == OUTPUTS_ANYWHERE)
        upset_count++;
    TAKE_STEP(pin, open);
    tripwire_open_for(open);
}

void barrier_lapse(void)
{
    upset_count++;
    tripwire_lift();
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (methods[i]->lapse)
            methods[i]->lapse();
}

void barrier_open(struct range range)
{
    TAKE_STEP(open, heap_pages(range));
}

void barrier_cede(struct range range, enum ceding cause)
{
    ASSERT(!range_is_empty(range) && range.start >= heap.base);
    tripwire_lift();
    ceded_add(range, cause);
    TAKE_STEP(cede, heap_pages(range));
}

void barrier_reset(void)
{
    tripwire_reset();
    for (size_t i = 0; i < METHOD_COUNT; i++)
        if (methods[i]->reset)
            methods[i]->reset(methods[i] == in_use);
    in_use = &no_method;
}

void method_count_faults(size_t count)
{
    fault_count += count;
}

void window_remove(struct window *window, const bitmap_word *pages)
{
    for (size_t i = 0; i < WINDOW_WORDS; i++)
        if (window->pages[i])
            window->pages[i] &= ~pages[window->first_page / WORD_BITS + i];
}
