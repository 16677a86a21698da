#include "stepper.h"

#include <stdio.h>
#include <stdlib.h>

#include "kernel.h"

#include "barrier/facilities.h"
#include "collector/collector.h"
#include "collector/crew.h"
#include "collector/cycle.h"
#include "heap/marks.h"
#include "mark/grey.h"
#include "options/options.h"
#include "start/startup.h"
#include "threads/region.h"
#include "threads/worker.h"

enum barrier_kind barrier;
const struct policy *stepped_policy;

static void test_up_to(enum barrier_kind last, void (*body)(void), const char *name)
{
    for (barrier = BARRIER_MPROTECT; barrier <= last; barrier++)
        test(body, "%s: %s", barrier_name(barrier), name);
    barrier = BARRIER_MPROTECT;
}

void test_concurrent(void (*body)(void), const char *name)
{
    test_up_to(BARRIER_UFFD, body, name);
}

void test_each_barrier(void (*body)(void), const char *name)
{
    test_up_to(BARRIER_NONE, body, name);
}

static struct {
    struct worker worker;
    enum phase phase;
    bool succeeded;
    struct step_result result;
} marker;

static bool run_phase(void)
{
    const struct cycle_plan plan = {.barrier = barrier,
                                    .policy = stepped_policy ? stepped_policy : policy};
    switch (marker.phase) {
    case BEGIN:
        return cycle_begin(&plan);
    case SHADE_ROOTS:
        return cycle_shade_roots();
    case BLACKEN_ONE:
        return cycle_mark(1);
    case BLACKEN_ALL:
        return !cycle_mark(SIZE_MAX);
    case PRECLEAN:
        marker.result.dirty_pages = cycle_preclean();
        return true;
    case OVERRUN:
        return cycle_finish(false) == FINISH_OVER_BUDGET;
    case FINISH:
        return cycle_finish(true) == FINISH_DONE;
    case END:
        marker.result.record = cycle_end().record;
        break;
    case WHOLE_CYCLE:
        marker.result.record = cycle_run(&plan).record;
        break;
    }
    return !marker.result.record.given_up && marker.result.record.barrier == barrier;
}

static void marker_main(void)
{
    os_sigmask(SIG_UNBLOCK, SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS));
    marker.succeeded = run_phase();
    if (crew_accepts_help())
        cycle_mark(0); /* moves its own grey blocks to the shared list, where colour_of looks */
}

static long run_marker(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    if (!worker_start(&marker.worker, marker_main, WORKER_SHARES_DESCRIPTORS))
        return false;
    worker_wait_until_gone(&marker.worker);
    return marker.succeeded;
}

bool step_succeeds(enum phase phase)
{
    marker.phase = phase;
    return region_run(current_thread, &(struct open_call){.shape.outputs = OUTPUTS_NONE},
                      run_marker, NULL);
}

const struct step_result *step_unscrubbed(enum phase phase)
{
    CHECK(step_succeeds(phase));
    return &marker.result;
}

bool cycle_is_given_up(void)
{
    return !step_succeeds(WHOLE_CYCLE) && marker.result.record.given_up;
}

struct thread *start_collector(const char *settings)
{
    if (barrier == BARRIER_MPROTECT && !kernel_has_dispatch())
        skip("the kernel has no Syscall User Dispatch");
    if (barrier == BARRIER_UFFD && !kernel_has_uffd())
        skip("the kernel has no asynchronous write protection");

    char all[128];
    snprintf(all, sizeof all, "reclaim=on:barrier=%s:%s", barrier_name(barrier), settings);
    CHECK(setenv(OPTIONS_VARIABLE, all, true) == 0);
    struct thread *self = library_enter();
    CHECK(self);
    collector_suspend(self);
    CHECK(collector_prepare(self)); /* which tries out a seccomp filter, as in a container */

    const bool works = step_succeeds(WHOLE_CYCLE);
    if (!facilities_have(1U << barrier))
        fail(__FILE__, __LINE__, facilities_reason());
    CHECK(works);
    return self;
}

/* Takes the whole list, newest entries first, and puts it back in the same order. */
static bool is_on_grey_list(uintptr_t slot)
{
    uintptr_t entries[256], *const past = entries + COUNT_OF(entries), *oldest = past;
    bool found = false;
    while (!grey_is_empty()) {
        CHECK(oldest > entries);
        grey_take(--oldest, 1);
        found |= *oldest == slot;
    }
    grey_put(oldest, (size_t)(past - oldest));
    return found;
}

NOINLINE enum colour colour_of(struct handle slot)
{
    const uintptr_t address = (uintptr_t)reveal(slot);
    if (!slot_is_marked(address))
        return WHITE;
    return is_on_grey_list(address) ? GREY : BLACK;
}

NOINLINE bool is_clean(struct handle place)
{
    return bitmap_get(clean_pages, heap_offset((uintptr_t)reveal(place)) >> PAGE_SHIFT);
}
