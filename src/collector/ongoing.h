/* The cycle that is under way: what its concurrent phases (cycle.c), its barrier (arming.c) and its
 * pauses (pause.c) share. For the marker, and for those files alone. */
#ifndef GLEANER_COLLECTOR_ONGOING_H
#define GLEANER_COLLECTOR_ONGOING_H

#include "collector/cycle.h"
#include "collector/guest.h"
#include "os/clock.h"

#define HANDSHAKE_TIMEOUT (2 * SECOND)
#define FIRST_STOP_TIMEOUT (10 * MILLISECOND)

#define REASON_UNANSWERED "a thread did not answer"
#define REASON_UNKNOWN_ROOTS "the roots could not be listed"

struct ongoing {
    struct cycle_settings settings;
    struct tracer *tracer; /* the marker's */

    struct cycle_plan plan;
    struct cycle_record record;
    uint64_t began_at, surveyed_at; /* the second is 0 unless the last survey was whole */
    bool has_shared_memory;         /* by the last survey */
    size_t faults_before, reclaimed_before, in_use_when_marked;
    size_t scanned_root_bytes; /* in the last pass */
    _Atomic unsigned brake;
    size_t in_use_before_black_births, born_black;
    struct sparing sparing;
};

extern struct ongoing ongoing;

/* NULL unless the cycle is for the guests. */
static inline const struct guest *ongoing_guest(void)
{
    return heap_realm() == REALM_GUEST ? guest_present() : NULL;
}

static inline size_t ongoing_in_use(void)
{
    return *heap_in_use_by(heap_realm());
}

/* While this holds, the cycle cares more for ending soon than for a short pause. */
bool ongoing_must_hurry(void);

/* Returns false. */
bool ongoing_give_up(const char *reason);

/* For whenever calls have gone unseen, since one may have made a userfaultfd. Returns whether that
 * is news, in which case the last survey will not do. */
bool ongoing_look_for_userfault(void);

/* Returns how many more mappings the kernel would allow, or 0 on failure. */
size_t ongoing_survey(void);

bool ongoing_barrier_is_allowed(void);

void ongoing_scan_root(struct range range, void *unused);

/* With the flags of roots_visit. Returns false if the cycle was given up. */
bool ongoing_scan_roots(unsigned flags);

#endif
