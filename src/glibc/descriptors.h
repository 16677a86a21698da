/* glibc's records of its threads. Any thread may call these. Those that take a descriptor's address
 * survive one that has been unmapped, under the rules of arch/peek.h. */
#ifndef GLEANER_GLIBC_DESCRIPTORS_H
#define GLEANER_GLIBC_DESCRIPTORS_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/range.h"

/* Where the main thread's stack began: at argc. */
extern void *libc_stack_end __asm__("__libc_stack_end");

/* For the library's constructor. `find` gives the address of one of libc's private symbols. */
void descriptors_init(void *(*find)(const char *name), bool will_be_examined);

/* Whether glibc is known to count no more threads than that. */
bool descriptors_number_at_most(size_t count);

/* Empty if its size is not known. */
struct range descriptor_range(uintptr_t descriptor);

/* Whether there is still a descriptor at that address. */
bool descriptor_exists(uintptr_t descriptor);

/* Whether its thread has ended, and has been joined or detached. */
bool descriptor_is_taken_back(uintptr_t descriptor);

/* Visits the blocks that the loader has allocated for that thread's TLS. */
void descriptor_visit_tls(uintptr_t descriptor, void (*visit)(uintptr_t block));

/* The number that the module with this entry in the loader's list has for its TLS; and where that
 * thread's copy begins. Each gives 0 if there is none. */
size_t descriptors_tls_number(const void *link_map);
uintptr_t descriptor_find_tls(uintptr_t descriptor, size_t number);

/* A copy of the caller's descriptor that belongs to no thread, or 0. It is good until the second
 * call, which wipes it. For one thread at a time. */
pthread_t descriptor_make_decoy(void *(*find)(const char *name));
void descriptor_wipe_decoy(void);

#endif
