/* What a trial has found: the blocks that were judged lost, by site and stack, and the first use of
 * a lost block of each site. Nothing is ever removed, so any thread may read it at any time. */
#ifndef GLEANER_POLICY_LOSSES_H
#define GLEANER_POLICY_LOSSES_H

#include "leaks/record.h"
#include "sites/depot.h"
#include "sites/site.h"

enum use { USE_NONE, USE_READ, USE_WRITTEN, USE_FREED, USE_KERNEL };

/* For start-up. Returns false when there is no memory. */
bool losses_init(void);

/* For the thread that has just made a block of the site, whose module is thus loaded. */
void losses_describe_site(site_number site);

/* With the world stopped. The first returns false when there is no memory. */
bool losses_add(uintptr_t block);
void losses_add_watched(uintptr_t block);

/* For any thread or signal handler. */
bool losses_know_of_use(site_number site);
void losses_note_use(site_number site, enum use use, stack_id stack);
size_t losses_count_uses(void);
bool losses_exist(void);

/* Adds the `site` and `used` lines to a record. For one thread at a time. */
void losses_write(struct record *record);

/* In the child of a fork, which counts only what it finds itself. */
void losses_reset(void);

#endif
