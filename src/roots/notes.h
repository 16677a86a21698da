/* What the program's calls do to its mappings, as far as the roots are concerned. For a busy
 * thread, which stays so from before the call until after its note, so that no pause comes between.
 *
 * libc unmaps what it maps where no wrapper sees it. So the note of a call that `was_trapped` is
 * believed only until the next survey. */
#ifndef GLEANER_ROOTS_NOTES_H
#define GLEANER_ROOTS_NOTES_H

#include "roots/evictable.h"
#include "roots/mappings.h"

/* What a new mapping is. */
struct mapping_traits {
    enum mapping_kind kind;
    enum backing backing;
    bool is_served;
    bool is_private, is_anonymous; /* and known to be so */
};

void notes_add_mapping(struct range range, struct mapping_traits traits, bool was_trapped);
void notes_add_protection(struct range range, bool is_writable, bool was_trapped);
void notes_add_served(struct range range);

/* Before and after a call that may unmap or move the range. The first returns what it is. */
struct mapping_traits notes_begin_unmapping(struct range range);
void notes_end_unmapping(struct range range, bool is_unmapped);

#endif
