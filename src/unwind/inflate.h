/* Expands a zlib stream (RFC 1950 and 1951), as compressed debug sections are. Loading zlib would
 * allocate, and would decide which copy of it the program gets. Any thread may call this. */
#ifndef GLEANER_UNWIND_INFLATE_H
#define GLEANER_UNWIND_INFLATE_H

#include "base/range.h"

/* Fails unless the stream is well formed, and fills `output` exactly. */
bool inflate_zlib(struct range input, struct range output);

#endif
