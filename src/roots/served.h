/* Memory that the program *serves*: it has registered it with a userfaultfd of its own.
 *
 * To touch a missing page there would raise a fault that the program's handler sees, and in a pause
 * would wait for ever. So such memory is read only through /proc/self/mem, where the kernel fails
 * at a missing page and tells nobody. The set is kept under mappings_lock. */
#ifndef GLEANER_ROOTS_SERVED_H
#define GLEANER_ROOTS_SERVED_H

#include "roots/mappings.h"

/* For any thread, before the program gets a userfaultfd. */
void served_expect(void);

/* For any thread: whether the program is known to have had one. */
bool served_is_expected(void);

/* For the marker, while it has no userfaultfd in the program's table. Looks there for one that
 * an inline call has made, and then answers as served_is_expected does. */
bool served_look_for_descriptor(void);

/* For the marker: asks /proc what is registered, by whichever call or process. */
void served_survey(ceding_visitor cede);

/* With the lock. */
void served_note(struct range range, bool is_served);
bool served_overlaps(struct range range);

/* For the marker or a busy thread. Visits the parts of a range that are not served, and unless
 * `visit_served` is NULL those that are, with PEEK_OVERLAP of their neighbours. */
void served_split(struct range range, range_visitor visit_plain, range_visitor visit_served,
                  void *data);

/* For the marker, in a pause. Visits what the range holds, for the most part in copies that have
 * the same place in their pages. Returns false if it holds something that cannot be had safely. */
bool served_read(struct range range, range_visitor visit, void *data);

#endif
