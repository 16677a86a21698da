#include "collector/ongoing.h"

#include "barrier/facilities.h"
#include "collector/crew.h"
#include "collector/gate.h"
#include "collector/throttle.h"
#include "os/proc.h"
#include "os/task.h"
#include "roots/mappings.h"
#include "roots/roots.h"
#include "roots/served.h"
#include "roots/watch.h"

struct ongoing ongoing;

bool ongoing_must_hurry(void)
{
    return ongoing.plan.may_hurry &&
           (gate_is_suspended() || (!ongoing_guest() && throttle_is_overrun()));
}

bool ongoing_give_up(const char *reason)
{
    ASSERT(reason);
    ongoing.record.given_up = reason;
    crew_accept_help(false);
    return false;
}

bool ongoing_look_for_userfault(void)
{
    const bool would_find_ours =
        ongoing.record.barrier == BARRIER_UFFD && !task_has_own_descriptors();
    const bool was_known = served_is_expected();
    if (would_find_ours || !served_look_for_descriptor())
        return false;
    facilities_lose(FACILITY_USERFAULT, FACILITY_REASON_OWN_USERFAULT);
    return !was_known;
}

size_t ongoing_survey(void)
{
    struct survey found;
    ongoing.surveyed_at = 0;
    if (!mappings_survey(&found, barrier_cede))
        return 0;
    ongoing.surveyed_at = os_now();
    ongoing.has_shared_memory = found.has_shared_memory;
    if (found.has_kernel_aio)
        facilities_lose(FACILITY_MPROTECT, FACILITY_REASON_ASYNCHRONOUS);
    if (found.has_unseen_requests)
        facilities_lose(FACILITY_COLLECTION, FACILITY_REASON_UNSEEN_RING);
    size_t limit = proc_mapping_limit();
    return max_size(limit - min_size(limit, found.mapping_count), 1);
}

bool ongoing_barrier_is_allowed(void)
{
    return facilities_have(1U << ongoing.record.barrier);
}

void ongoing_scan_root(struct range range, void *unused)
{
    (void)unused;
    const size_t skipped = ongoing.tracer->skipped_pages;
    ongoing.scanned_root_bytes += range_is_empty(range) ? 0 : range_size(range);
    tracer_scan_root(ongoing.tracer, range);
    if (ongoing.tracer->skipped_pages != skipped)
        roots_note_unreadable(range);
}

bool ongoing_scan_roots(unsigned flags)
{
    flags |= (ongoing.plan.policy->omits_dead_stacks ? ROOTS_WITHOUT_DEAD_STACKS : 0) |
             (watch_has_started() ? ROOTS_WITHOUT_UNCHANGED : 0);
    ongoing.scanned_root_bytes = 0;
    const bool are_known = roots_visit(flags, ongoing_scan_root, NULL);
    ongoing.record.root_bytes = max_size(ongoing.record.root_bytes, ongoing.scanned_root_bytes);
    if (!ongoing_guest())
        throttle_note_roots(ongoing.record.root_bytes);
    return are_known || ongoing_give_up(REASON_UNKNOWN_ROOTS);
}
