/* What threads may allocate past a plan's ceiling, until the cycle ends: the program slows down,
 * but never hangs. */
#ifndef GLEANER_COLLECTOR_RATION_H
#define GLEANER_COLLECTOR_RATION_H

#include <stddef.h>
#include <stdint.h>

/* How long the calling thread is to wait for so many bytes. `margin` is the distance from the
 * plan's goal to its ceiling. */
uint64_t ration_take(size_t bytes, size_t margin);

/* The widest margin with which the heap stays near a limit that must hold. */
static inline size_t ration_margin_at(size_t hard_limit)
{
    return hard_limit / 64;
}

/* Once a cycle has ended and the next is planned. */
void ration_renew(void);

#endif
