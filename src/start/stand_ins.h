/* What takes the place of a rival's functions: see rival.h. A stand-in serves from our heap when it
 * can. It leaves to the original the blocks that are not ours and the requests that we cannot meet,
 * so new_handler, bad_alloc and the rival's other answers to failure stay as they were. */
#ifndef GLEANER_START_STAND_INS_H
#define GLEANER_START_STAND_INS_H

#include "base/range.h"

struct stand_in {
    const char *name;
    void *function;
    void *original; /* NULL if the rival has no such function; constant after start-up */
};

/* The first for NULL, and NULL after the last. */
struct stand_in *stand_in_after(struct stand_in *stand_in);

/* At start-up. What the rival allocates for itself is left to it, and is no leak of the program's.
 */
void stand_ins_exempt(struct range code);

#endif
