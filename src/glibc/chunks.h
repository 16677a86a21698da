/* The blocks of glibc's own allocator. Any thread may call this. */
#ifndef GLEANER_GLIBC_CHUNKS_H
#define GLEANER_GLIBC_CHUNKS_H

#include "base/range.h"

/* Takes any address at all. Returns 0 unless it is that of such a block, in use. `main_heap` is
 * what brk has added. */
size_t chunk_usable_size(uintptr_t address, struct range main_heap);

#endif
