/* An ELF file on disk, for the sections that the loader leaves there. Nothing else reads those, so
 * they may be garbage. Any thread may call these. */
#ifndef GLEANER_UNWIND_IMAGE_H
#define GLEANER_UNWIND_IMAGE_H

#include <elf.h>

#include "base/range.h"

struct image {
    struct range file; /* mapped for reading */
    const Elf64_Ehdr *header;
    const Elf64_Shdr *sections;
    size_t section_count;
};

/* It needs a descriptor for a moment, and keeps none. */
bool image_open(struct image *image, const char *path);
void image_close(struct image *image);

/* NULL if there is none. */
const Elf64_Shdr *image_section_at(const struct image *image, size_t index);
const Elf64_Shdr *image_section_named(const struct image *image, const char *name);

/* Empty if the section is NULL, or if the file does not have all of it. */
struct range image_contents(const struct image *image, const Elf64_Shdr *section);

/* Whether a table of strings has this one at that offset. */
bool image_has_string(struct range strings, size_t offset, const char *string);

#endif
