/* Asynchronous write protection through userfaultfd (Linux 6.7): the kernel resolves each fault
 * itself, also in system calls, and remembers the page as written. For the marker only. */
#ifndef GLEANER_OS_USERFAULT_H
#define GLEANER_OS_USERFAULT_H

#include "os/memory.h"

struct userfault {
    int descriptor, pagemap;
};

/* Returns NULL, or what is missing. */
const char *userfault_open(struct userfault *userfault);

/* Ends all its protection. */
void userfault_close(struct userfault *userfault);

bool userfault_register(const struct userfault *userfault, struct range range);
bool userfault_protect(const struct userfault *userfault, struct range range);

/* Visits the pages that were written since they were protected, or never were protected. */
bool userfault_visit_written(const struct userfault *userfault, struct range range,
                             range_visitor visit, void *data);

#endif
