/* One run of a server: it is started, polled until it is ready, driven by the client, and stopped.
 * Each of those commands has a meter of its own, so that the server's figures are its alone. */
#ifndef GLEANER_COMPARE_SERVICE_H
#define GLEANER_COMPARE_SERVICE_H

#include "comparison.h"

/* Runs --ready while there is no server. Returns why it cannot be trusted, or NULL. */
const char *service_check_readiness(struct comparison *comparison);

/* The run's four streams must be open. Fills in its measurement and the rest of its `server`. */
void service_run(struct comparison *comparison, const struct contender *contender, struct run *run);

#endif
