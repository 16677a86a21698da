/* Reads the kernel's table of which pages hold anything. Any thread may call these. */
#ifndef GLEANER_OS_PAGEMAP_H
#define GLEANER_OS_PAGEMAP_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Returns a descriptor, or a negative number. */
int pagemap_open(void);

enum page_use {
    PAGE_IS_SWAPPED = 1,
    PAGE_IS_PRESENT = 2,
    PAGE_IS_ANONYMOUS = 4, /* present, and neither a file's nor shared */
};

/* Sets `found[i]` to 1 if page i from `start` has any of these uses, and otherwise leaves it. */
bool pagemap_find(int pagemap, uintptr_t start, size_t count, unsigned uses, uint8_t *found);

/* Whether the page's entry has userfaultfd's mark of write protection. */
bool pagemap_shows_protection(int pagemap, uintptr_t page);

/* For one page, with a descriptor of its own. */
bool pagemap_page_is_present(uintptr_t page);

#endif
