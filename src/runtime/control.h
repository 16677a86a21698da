/* Answers gleaner ctl. For the marker, whose socket ends with it. */
#ifndef GLEANER_RUNTIME_CONTROL_H
#define GLEANER_RUNTIME_CONTROL_H

#include <stdbool.h>

/* Starts listening, if this marker does not yet. */
bool control_has_caller(void);

void control_serve(void);

#endif
