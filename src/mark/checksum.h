/* Notices that a block has been written, with no help from the barrier. */
#ifndef GLEANER_MARK_CHECKSUM_H
#define GLEANER_MARK_CHECKSUM_H

#include "base/range.h"

/* For the marker, with faults admitted. Pages that cannot be read count as zeros. */
uint64_t checksum_of(struct range block);

#endif
