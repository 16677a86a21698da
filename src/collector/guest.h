/* What the collector asks of the guests' keeper (gc/life.h), beyond what a policy says. These are
 * for whoever runs the cycle, unless they say otherwise. */
#ifndef GLEANER_COLLECTOR_GUEST_H
#define GLEANER_COLLECTOR_GUEST_H

#include "collector/pacer.h"
#include "policy/policy.h"

enum pause_step {
    PAUSE_STOPPING,
    PAUSE_STOPPED,
    PAUSE_RESUMING,
    PAUSE_RESUMED,
};

struct guest {
    const struct policy *policy;

    /* For any thread, and at any time. */
    bool (*may_be_collected)(void); /* by a cycle that only stress=1 starts */
    bool (*memory_is_short)(void);  /* as in collector/throttle.h */

    /* Between cycles, once the adjustable options have changed. */
    void (*follow_options)(void);

    /* Around each of its cycles. The first returns whether there is so little to mark that one
     * short pause may do. There is no outcome if that was given up. */
    bool (*begin_cycle)(void);
    void (*end_cycle)(const struct cycle_outcome *outcome);

    /* While the program runs. The first shades what is never collected. The second is called
     * whenever nothing is grey, and spares the pause what work it can. */
    void (*begin_marking)(struct tracer *tracer);
    void (*prepare_pause)(struct tracer *tracer);

    /* Around each pause. The first returns NULL, or else why there can be none. `since` is when it
     * began to keep a thread waiting. */
    const char *(*enter_pause)(uint64_t *since);
    void (*note_step)(enum pause_step step);
    void (*leave_pause)(void);

    /* With the world stopped. The first shades what only a pause can find. The second is called
     * whenever nothing is grey, and returns whether it has found more. */
    void (*shade_roots)(struct tracer *tracer);
    bool (*shade_more)(struct tracer *tracer);
};

/* NULL until the program has called on libgc's interface. */
const struct guest *guest_present(void);
void guest_admit(const struct guest *guest);

/* In a cycle for malloc, once the pages are protected: makes all guests black. With no tracer, the
 * pause is left to scan them. */
void guest_blacken_all(struct tracer *tracer);

#endif
