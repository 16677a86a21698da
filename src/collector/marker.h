/* The marker: the thread that runs cycles. It starts when one is due, and ends after ten idle
 * seconds or when cycles are suspended. The next one then inherits the program's new credentials,
 * namespaces and filters. It has the turn (collector/gate.h) whenever it is not idle. */
#ifndef GLEANER_COLLECTOR_MARKER_H
#define GLEANER_COLLECTOR_MARKER_H

#include <stdbool.h>

#include "heap/realms.h"

/* What the marker does between cycles, if anything. It then stays. */
struct service {
    void (*open)(void); /* by each new marker, before the program goes on */
    bool (*has_caller)(void);
    void (*serve)(void);
};

/* For start-up. `service` may be NULL. */
void marker_init(const struct service *service);

/* Whether there is work for one even while no cycle is due: a service, or stress=1. */
bool marker_is_always_wanted(void);

/* At the gate, under its lock. */

bool marker_exists(void);

/* For the marker: whether a caller of its service is waiting. */
bool marker_is_in_demand(void);

/* Whether the last one has decided to end, and has not yet. */
bool marker_is_leaving(void);

/* Hands the turn to the idle marker, or to a new one. Returns false if none can be started. */
bool marker_set_to_work(bool cycle_is_due, enum realm realm);

/* A new marker closes its copies of the program's descriptors, which would cancel an mq_notify.
 * After this the present one stays, and any later one uses the program's table. */
void marker_share_descriptors(void);

/* For a thread that has suspended cycles. The first does not wait, and the second is for a region.
 */
void marker_dismiss(void);
void marker_wait_until_gone(void);

/* In the child of a fork. */
void marker_forget(void);

#endif
