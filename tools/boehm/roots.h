/* Gives libgc the roots that it would find if it were built to replace malloc: every private,
 * writable mapping but its own. A stock libgc sees only data segments and stacks, and would free
 * what is held by thread-local storage, by the loader, or by a program's own arenas. */
#ifndef GLEANER_BOEHM_ROOTS_H
#define GLEANER_BOEHM_ROOTS_H

#include <stddef.h>

/* Once each, before and after GC_init. */
void roots_prepare(void);
void roots_install(void);

/* mmap of memory that is no root. Under libgc's lock. */
void *roots_map_for_collector(void *address, size_t size, int protection, int flags);

/* For a registered thread, outside libgc's lock. libgc scans the live part of a stack below `base`,
 * and the rest of it is dead. */
void roots_note_stack(void *base);
void roots_forget_stack(void);

/* In the child of a fork. */
void roots_forget_other_stacks(void);

/* For any thread that libgc will not stop, and that may thus unmap memory during a scan. */
void roots_expect_strangers(void);

#endif
