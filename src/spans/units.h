/* Hands out runs of units, lowest address first, and gives idle ones back to the kernel: their
 * pages are discarded, and long runs are unmapped (spans/holes.h).
 * These take the units' lock, which comes after every class's. Not for signal handlers. */
#ifndef GLEANER_SPANS_UNITS_H
#define GLEANER_SPANS_UNITS_H

#include "base/range.h"
#include "heap/realms.h"
#include "os/lock.h"

void units_init(void);

/* Returns the first of `count` units at an address with that alignment, or 0. */
size_t units_take(size_t count, size_t alignment);

/* The same for units that will soon be written all over, and so may come in huge pages. */
size_t units_take_dense(size_t count);

/* Takes exactly these units, if they are free or the heap can grow over them. */
bool units_take_at(size_t first, size_t count);

void units_release(size_t first, size_t count);

/* Zeroes those of the caller's new units that were used before. Takes no lock. */
void units_zero(struct range range);

/* Tells spans/blank.h which of them were not. */
void units_note_blank(struct range range);

/* The bytes that are free but that the kernel has not been given back. */
size_t units_idle_bytes(void);

/* Says how many free bytes will soon be wanted again, and are worth keeping. */
void units_expect_demand(enum realm realm, size_t bytes);

/* How much that is free inside spans is worth keeping, likewise. Takes no lock. */
size_t units_spare_bytes(void);

/* Whether pages can move without meeting one of the kernel's limits. */
bool units_can_move(void);

/* Gives all idle units back. Returns whether there were any. */
bool units_trim(void);

enum giving {
    GIVING_NOTHING,
    GIVING_DONE,
    GIVING_PUT_OFF, /* in part, until there are no readers (heap/tables.h) */
};

/* Unmaps all free units and their side tables, as far as mappings can be spared. */
enum giving units_give_back(void);

/* For the marker, once it is no reader any more: gives back the side tables that had to wait. */
void units_catch_up(void);

/* From now on every mapped page is locked, and so as little as possible is mapped ahead. */
void units_expect_locking(void);

/* For the checking build, with the world stopped. */
void units_check(void);

void units_at_fork(enum fork_stage stage);

#endif
