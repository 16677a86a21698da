/* Finds a module's files: its own, and the separate one that has its debug information. A file
 * whose build id is not the module's is passed over. Any thread may call these. */
#ifndef GLEANER_SITES_DEBUG_FILE_H
#define GLEANER_SITES_DEBUG_FILE_H

#include "sites/depot.h"
#include "unwind/image.h"

/* Visits each that can be opened, the module's own first. The image is closed afterwards. */
typedef void (*image_visitor)(const struct image *image, void *data);
void debug_file_visit(const struct depot_module *module, image_visitor visit, void *data);

#endif
