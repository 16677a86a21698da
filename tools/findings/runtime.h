/* The C and C++ runtimes keep some blocks for good: the buffers of the standard streams, locales,
 * time zones and the like. No program could free them. */
#ifndef GLEANER_FINDINGS_RUNTIME_H
#define GLEANER_FINDINGS_RUNTIME_H

#include "model.h"

/* Its descriptor, which also has the values of pthread_setspecific. */
#define KEEPER_THREAD "libc's record of a thread"

/* For reachable blocks. `module` names the one whose variable keeps them, or is "". */
bool runtime_owns(const struct leak *leak, const char *module);

#endif
