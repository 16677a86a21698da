/* Reads the pointers that glibc has mangled (glibc/mangling.h). One in a jmp_buf may be the only
 * pointer to a block.
 *
 * The rotation brings an address's top 17 bits, which are zero, to the bottom. So every mangled
 * address begins with the same two bytes, which the scanner searches for at any alignment. */
#ifndef GLEANER_MARK_MANGLED_H
#define GLEANER_MARK_MANGLED_H

#include "mark/candidate.h"

/* For start-up, on one of the program's threads. */
void mangled_init(void);

/* Any thread may call the rest. */

uint16_t mangled_signature(void);

/* Visits the mangled candidates that begin at one of `places` and lie wholly inside `range`.
 *
 * A word that is both tagged and mangled has no bits to be known by, and would let random data pin
 * twice as much. It counts only where a jmp_buf has rbp: five words before a mangled address. */
void mangled_scan(struct range range, struct range places, candidate_visitor visit, void *data);

#endif
