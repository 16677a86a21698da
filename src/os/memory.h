/* The kernel's pages. Any thread or signal handler may call these. */
#ifndef GLEANER_OS_MEMORY_H
#define GLEANER_OS_MEMORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/mman.h>

#include "base/range.h"

/* Maps zeroed, writable pages where nothing is mapped yet. */
bool os_map(struct range range);

/* The same, in place of what is there. */
bool os_remap(struct range range);

bool os_unmap(struct range range);

/* Moves pages over zeroed ones, and leaves zeros (Linux 5.7). If it fails, each page is in one
 * place or the other. */
enum { MOVE_FLAGS = MREMAP_MAYMOVE | MREMAP_FIXED | MREMAP_DONTUNMAP };
bool os_move(uintptr_t target, struct range source);

/* Whether the kernel would promise that much memory at once. os_map does not ask it to. */
bool os_would_commit(size_t bytes);

/* The lower of RLIMIT_AS and RLIMIT_DATA, or SIZE_MAX. */
size_t os_mapping_limit(void);

bool os_protect(struct range range, int protection);

enum opening {
    OPENED,
    OPENING_LACKS_ROOM, /* in mappings, commitments or RLIMIT_DATA */
    OPENING_FORBIDDEN,  /* some page is sealed or unmapped, and cannot be protected either */
};

/* Makes pages writable, perhaps only a part if it fails. To go `past_data_limit` is a last resort:
 * for that moment, other threads cannot map anything. */
enum opening os_open_pages(struct range range, bool past_data_limit);

enum unsealing {
    UNSEALED,
    SEALED_FOR_GOOD, /* by mseal: the program can never read it again, either */
    UNSEALING_FAILED,
};

/* Makes a page of PROT_NONE readable. */
enum unsealing os_unseal(struct range page);

/* Gives pages back to the kernel, after which they read as zero. Fails if they are locked. */
bool os_discard(struct range range);

/* Tries to spare pages that are about to be written a fault each. */
enum { ADVICE_POPULATE_WRITE = 23 }; /* Linux 5.14 */
void os_populate(struct range range);

/* Tries to put a huge page where nothing is resident. The kernel will not make others there later,
 * which would undo os_discard. */
void os_fill_huge_page(uintptr_t start);

/* Lets the kernel fill them as they are touched, for as long as the range stays mapped. */
bool os_allow_huge_pages(struct range range);

bool os_page_is_readable(uintptr_t page);
bool os_is_mapped(struct range range);
bool os_is_partly_mapped(struct range range);

/* Of a range of whole pages, those that are known to take no memory now. */
size_t os_count_absent_pages(struct range range);

/* Visits the parts of `range` that may hold anything but zeros or a file's own contents. */
void os_visit_touched(struct range range, range_visitor visit, void *data);

/* The same for private, anonymous memory, in a time that does not grow with its gaps (Linux 6.7).
 */
void os_visit_populated(struct range range, range_visitor visit, void *data);

/* The same for a private mapping of a file, of which it can leave out what has only been read. */
void os_visit_copied(struct range range, range_visitor visit, void *data);

/* Between these the calling thread has a descriptor open, by which those two can skip pages of
 * files, and on a machine with swap too. */
void os_begin_using_pagemap(void);
void os_end_using_pagemap(void);

/* Visits everything that is mapped, in pieces, without /proc. Returns false if it cannot tell. */
bool os_probe_mappings(range_visitor visit, void *data);

#endif
