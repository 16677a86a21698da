/* Stacks in JSON, which are the same in every report. */
#ifndef GLEANER_FORMATS_JSON_H
#define GLEANER_FORMATS_JSON_H

#include <jansson.h>

#include "findings/stack.h"

/* Returns a cache for the JSON value of each frame and stack, since most of them occur many times.
 * The caller frees it. */
GHashTable *report_stack_cache(void);

/* `shared` comes from report_stack_cache. */
void report_set_stack(GHashTable *shared, json_t *object, const char *key,
                      const struct stack *stack);

#endif
