/* glibc's MALLOC_PERTURB_ and M_PERTURB: new blocks are filled with a byte's complement and freed
 * ones with the byte, so that a program which relies on either fails. Any thread may call these. */
#ifndef GLEANER_ALLOC_PERTURB_H
#define GLEANER_ALLOC_PERTURB_H

#include <stdatomic.h>

#include "base/range.h"

/* 0 is off. Otherwise the fast paths are shut. */
extern _Atomic uint8_t perturb_byte;

/* For start-up, after binding_init. */
void perturb_init(void);

/* A program that is linked with a rival allocator is left alone, as that would leave it. */
void perturb_set(uint8_t byte);

void perturb_new(struct range bytes);
void perturb_freed(struct range bytes);

#endif
