/* Which pages of the larger slots are known to hold zeros, and so need not be touched before the
 * program touches them. A page's bit is for whoever has the slot or the span around it. */
#ifndef GLEANER_SPANS_BLANK_H
#define GLEANER_SPANS_BLANK_H

#include "base/range.h"

enum { LEAST_BLANK_SLOT = 2 * PAGE_BYTES };

void blank_init(void);

/* For whole pages. */
void blank_note(struct range pages, bool are_blank);

/* For a slot that is being handed out. */
void blank_zero(struct range slot);

#endif
