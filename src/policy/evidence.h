/* Evidence that a site hides pointers: a block of it that was lost has been used again.
 *
 * Spared blocks are *watched*. Each site keeps the count of its watched blocks and the sum of their
 * checksums, and nothing for each block. free and realloc wipe the flag from a block's state, and
 * so the count falls short; a write changes the sum. A read leaves no trace.
 *
 * For the marker, between verdicts_open_cycle and the sweep, while the program may be running. */
#ifndef GLEANER_POLICY_EVIDENCE_H
#define GLEANER_POLICY_EVIDENCE_H

#include <stdint.h>

/* Before anything is spared: looks for watched blocks that the cycle has reached. */
void evidence_look_for_shown(void);

/* For a block that is being spared. The first of each site become its witnesses. */
void evidence_watch(uintptr_t block);

/* Once all is spared: looks for those that were freed or written, and stops watching the white. */
void evidence_audit(void);

/* At any time. Watched blocks are about to be reclaimed, so the next audit shows nothing. */
void evidence_void_tallies(void);

#endif
