/* Asynchronous write protection through userfaultfd (Linux 6.7): the kernel resolves each fault
 * itself, also in system calls, and remembers the page as written. For the marker only. */
#ifndef GLEANER_OS_USERFAULT_H
#define GLEANER_OS_USERFAULT_H

#include <sys/ioctl.h>

#include "base/range.h"

/* PAGEMAP_SCAN, which headers before 6.7 lack. */
struct scan_request {
    uint64_t size, flags, start, end, walk_end, regions, region_count, max_pages;
    uint64_t category_inverted, category_mask, category_anyof_mask, return_mask;
};

#define SCAN_PAGEMAP _IOWR('f', 16, struct scan_request)

/* USERFAULTFD_IOC_NEW of /dev/userfaultfd, which headers before 6.1 lack. */
#define USERFAULT_FROM_DEVICE _IO(0xaa, 0)

struct userfault {
    int descriptor, pagemap;
};

/* Returns NULL, or what is missing. */
const char *userfault_open(struct userfault *userfault);

/* Ends all its protection. */
void userfault_close(struct userfault *userfault);

bool userfault_register(const struct userfault *userfault, struct range range);
bool userfault_protect(const struct userfault *userfault, struct range range);

/* Visits the pages that were written since they were protected, or never were protected. If it
 * `protects` them, that comes before each visit, and a failure may leave some protected unvisited.
 * It fails at a mapping that is not registered, of whose pages the kernel promises nothing. */
bool userfault_visit_written(const struct userfault *userfault, struct range range, bool protects,
                             range_visitor visit, void *data);

/* The same for those that hold anything, and for the words across their edges with others that do.
 */
bool userfault_visit_changed(const struct userfault *userfault, struct range range, bool protects,
                             range_visitor visit, void *data);

/* Visits the pages that hold anything, in a time that does not depend on the range's size. It needs
 * no userfaultfd, only /proc/self/pagemap. */
bool pagemap_visit_populated(int pagemap, struct range range, range_visitor visit, void *data);

#endif
