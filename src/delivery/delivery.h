/* The one entry point of every signal: it takes the collector's own, and decides when the
 * program's may be delivered. */
#ifndef GLEANER_DELIVERY_DELIVERY_H
#define GLEANER_DELIVERY_DELIVERY_H

#include <signal.h>

void signal_entry(int number, siginfo_t *info, void *context);

#endif
