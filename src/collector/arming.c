#include "collector/arming.h"

#include "barrier/facilities.h"
#include "collector/confinement.h"
#include "collector/crew.h"
#include "collector/gate.h"
#include "collector/ongoing.h"
#include "signals/actions.h"
#include "threads/handshake.h"
#include "threads/trap.h"

/* No call upsets uffd, though its pauses are longer. So it takes over from mprotect at a cycle's
 * second upset, and for some cycles after, unless a pause could scan all that is marked anyway. */
enum { TOLERATED_UPSETS = 1, CYCLES_ON_UFFD = 8 };

#define RESTING_STEP (10 * MILLISECOND)
#define SURVEY_LIFE (20 * MILLISECOND)

static struct {
    uint32_t upsets_seen;
    unsigned upsets, cycles_left_on_uffd;
} arming;

/* Without the trap, a survey is out of date for most of its cycle anyway, and the pause makes its
 * own. So when cycles follow each other closely, that one also serves the next. */
static bool last_survey_will_do(void)
{
    return ongoing_guest() && !barrier_needs_trap() && os_now() - ongoing.surveyed_at < SURVEY_LIFE;
}

/* After this the trap sees every call, so the survey stays current until the protection lapses. */
static bool arm(void)
{
    const uint32_t lapses = barrier_count_lapses();
    arming.upsets_seen = barrier_count_upsets();
    if (!threads_handshake(HANDSHAKE_TIMEOUT))
        return ongoing_give_up(REASON_UNANSWERED);
    actions_reroute();
    /* With no barrier, nothing is read before the pause. */
    const bool has_news = ongoing.record.barrier != BARRIER_NONE && ongoing_look_for_userfault();
    if (!has_news && last_survey_will_do())
        return true;
    const size_t spare_mappings = ongoing_survey();
    if (!spare_mappings)
        return ongoing_give_up(REASON_UNKNOWN_ROOTS);
    if (ongoing_barrier_is_allowed())
        barrier_enable(lapses, spare_mappings);
    return true;
}

static void start(enum barrier_kind kind)
{
    for (const char *obstacle = barrier_start(kind); obstacle; obstacle = barrier_start(kind)) {
        facilities_lose(1U << kind, obstacle);
        kind = facilities_barrier();
    }
    ongoing.record.barrier = kind;
    if (barrier_needs_trap())
        trap_want(true);
}

static void stop(void)
{
    barrier_stop();
    trap_want(false);
}

static bool can_change_to_uffd(enum barrier_kind kind)
{
    return kind == BARRIER_MPROTECT && ongoing.settings.may_change_barrier &&
           facilities_have(FACILITY_UFFD);
}

bool arming_begin(enum barrier_kind kind)
{
    const bool stays_on_uffd = arming.cycles_left_on_uffd && can_change_to_uffd(kind);
    arming.cycles_left_on_uffd -= stays_on_uffd;
    arming.upsets = 0;
    /* Guests' cycles come so often that the faults and the trap of mprotect would cost too much. */
    const bool prefers_uffd = ongoing_guest() && can_change_to_uffd(kind);
    start(stays_on_uffd || prefers_uffd ? BARRIER_UFFD : kind);
    if (!arm())
        return false;
    if (!ongoing_barrier_is_allowed()) {
        barrier_stop();
        start(BARRIER_NONE);
    }
    return true;
}

static bool was_upset(void)
{
    return barrier_needs_trap() && barrier_count_upsets() != arming.upsets_seen;
}

static bool is_costly(void)
{
    return crew_marked_bytes() > pacer_bytes_marked_in(ongoing.settings.pause_budget);
}

bool arming_can_mend_upset(void)
{
    return was_upset() && is_costly() && arming.upsets <= TOLERATED_UPSETS;
}

bool arming_recover(void)
{
    arming.upsets += was_upset() && is_costly();
    arming.upsets_seen = barrier_count_upsets();
    if (arming.upsets > TOLERATED_UPSETS && can_change_to_uffd(ongoing.record.barrier)) {
        arming.cycles_left_on_uffd = CYCLES_ON_UFFD;
        stop();
        if (!threads_handshake(HANDSHAKE_TIMEOUT)) /* for those that are inside the other barrier */
            return ongoing_give_up(REASON_UNANSWERED);
        start(BARRIER_UFFD);
    }
    return !barrier_needs_trap() || barrier_has_seen_every_call() || arm();
}

bool arming_rest(uint64_t nanoseconds, bool (*must_end)(void))
{
    if (must_end())
        return true;
    const bool was_known = confinement_is_known();
    stop();
    for (uint64_t rested = 0; rested < nanoseconds && !must_end(); rested += RESTING_STEP)
        gate_rest(RESTING_STEP);
    if (was_known && !confinement_is_known())
        return ongoing_give_up("a seccomp filter was installed meanwhile");
    start(ongoing.record.barrier);
    return arm();
}
