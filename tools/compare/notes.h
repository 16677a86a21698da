/* The sentences below a report's table, on whatever a cell has no room to explain. */
#ifndef GLEANER_COMPARE_NOTES_H
#define GLEANER_COMPARE_NOTES_H

#include <glib.h>

#include "comparison.h"

/* Returns an array of lasting strings. The caller frees the array. */
GPtrArray *notes_gather(const struct comparison *comparison);

#endif
