/* Steps the collector by hand. Each phase runs on a marker thread like the real one, whose stack
 * is no root, while the caller scrubs its own and waits in a safe region. For the main thread. */
#ifndef GLEANER_TESTS_STEPPER_H
#define GLEANER_TESTS_STEPPER_H

#include "handle.h"
#include "tap.h"

#include "collector/stats.h"
#include "policy/policy.h"

/* The one that the running test is under. */
extern enum barrier_kind barrier;

/* That of the cycles, if it is not the process's. */
extern const struct policy *stepped_policy;

/* Runs a test under each barrier that lets the program run during marking; or under all. */
void test_concurrent(void (*body)(void), const char *name);
void test_each_barrier(void (*body)(void), const char *name);

/* Starts the collector with further options, and holds its own marker back. Skips the test if the
 * kernel lacks the barrier, and fails it if the collector steps down all the same. */
struct thread *start_collector(const char *settings);

enum phase {
    BEGIN,
    SHADE_ROOTS,
    BLACKEN_ONE,
    BLACKEN_ALL,
    PRECLEAN,
    OVERRUN, /* a pause that runs out of its budget */
    FINISH,
    END,
    WHOLE_CYCLE
};

struct step_result {
    size_t dirty_pages;         /* from PRECLEAN */
    struct cycle_record record; /* from END and WHOLE_CYCLE */
};

/* The phase must succeed. A macro, since the padding in a function's frame would go unscrubbed. */
#define STEP(phase) (scrub(), step_unscrubbed(phase))
const struct step_result *step_unscrubbed(enum phase phase);

/* These run a phase or a whole cycle, which need not succeed. */
bool step_succeeds(enum phase phase);
bool cycle_is_given_up(void);

/* Of the slot that starts there, whether or not it holds a block. For short grey lists. */
enum colour { WHITE, GREY, BLACK };
enum colour colour_of(struct handle slot);

/* Whether the barrier takes the page for protected and unwritten. */
bool is_clean(struct handle place);

#endif
