/* What deep.c and deep_dependency.c offer to deep_host.c. */
#ifndef GLEANER_TESTS_DEEP_H
#define GLEANER_TESTS_DEEP_H

#include <stddef.h>

/* Both the host and the library define this one. */
const char *who(void);

const char *deep_who(void);
void *deep_malloc(size_t size);
void *deep_made_by_constructor(void);
void *deep_open(const char *name);

void dependency_free(void *block);

#endif
