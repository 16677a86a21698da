/* The call frame information that the loader does not offer: .debug_frame, which is all that code
 * without unwind tables has, and an .eh_frame that the linker gave no index. A module's files are
 * read when it is first asked about, and the copies are kept for good. The owner of the depot
 * provides the locking. */
#ifndef GLEANER_SITES_DEBUG_FRAMES_H
#define GLEANER_SITES_DEBUG_FRAMES_H

#include "sites/depot.h"
#include "unwind/cfi.h"

/* As unwinder_find_row, for an address in that module. */
bool debug_frames_find_row(module_id module, uintptr_t address, struct cfi_row *row);

#endif
