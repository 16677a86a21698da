/* Evidence that a site hides pointers: a block of it that was lost has been used again.
 *
 * Spared blocks are *watched*. Those of an undecided site are *tallied* too, and so are witnesses:
 * the site keeps their count and the sum of their checksums, and nothing for each block. free and
 * realloc wipe the flags from a block's state, and so the count falls short; a write changes the
 * sum. A read leaves no trace.
 *
 * For the marker, in this order, after verdicts_open_cycle and while the program may be running. */
#ifndef GLEANER_POLICY_EVIDENCE_H
#define GLEANER_POLICY_EVIDENCE_H

#include <stdbool.h>
#include <stdint.h>

/* Before anything is spared: looks for watched blocks that were freed, written or reached. */
void evidence_examine(void);

/* Watches the white blocks of undecided sites, or of proven ones as well. The first of a site that
 * is undecided become its witnesses. */
void evidence_watch_lost(bool of_proven_sites);

/* For a block that is spared because a spared one holds it. */
void evidence_watch_held(uintptr_t block);

/* For a witness that need no longer be spared. */
void evidence_dismiss(uintptr_t witness);

/* The tallies are right again. */
void evidence_close(void);

/* At any time. The tallies no longer fit the blocks, so the next examination makes them afresh. */
void evidence_void_tallies(void);

#endif
