/* The program's io_uring instances. A request may hold the only pointer to a block, and completes
 * with no call that we would see, so every address that is submitted stays a root.
 * These are for a busy thread or the marker. */
#ifndef GLEANER_ROOTS_RINGS_H
#define GLEANER_ROOTS_RINGS_H

#include <linux/io_uring.h>

#include "base/range.h"

/* Returns false if the ring's requests cannot be followed. */
bool rings_add(int descriptor, const struct io_uring_params *layout);

/* For any shared mapping. */
void rings_note_mapping(int descriptor, uint64_t offset, struct range range);

/* For the mapping that the kernel makes for an AIO context whose requests we will see. */
void rings_add_context(uintptr_t address);

/* With mappings_lock. The second tells whether a mapping belongs to a ring that was added. */
void rings_note_unmapping(struct range range);
bool rings_have_mapped(uintptr_t address);

/* Visits copies of the requests that wait to be submitted. Returns false if it cannot find them. */
typedef void (*request_visitor)(const struct io_uring_sqe *request, size_t size);
bool rings_visit_requests(int descriptor, request_visitor visit);

#endif
