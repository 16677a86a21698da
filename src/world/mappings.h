/* Which of the process's mappings can hold pointers: data, bss, stacks, TLS, brk, and whatever the
 * program, the loader or libc has mapped. A survey finds them, and notes keep it current. */
#ifndef GLEANER_WORLD_MAPPINGS_H
#define GLEANER_WORLD_MAPPINGS_H

#include "heap/foreign.h"
#include "os/lock.h"
#include "os/memory.h"

/* Where the main thread's stack began: at argc. */
extern void *libc_stack_end __asm__("__libc_stack_end");

struct survey {
    size_t mapping_count;
    bool has_unseen_requests, has_kernel_aio;
};

void mappings_init(void);

/* What brk has added since start-up. */
struct range mappings_break(void);

typedef void (*foreign_visitor)(struct range range, enum foreign_cause cause);

/* For the marker, while no heap page is protected. `foreign` is told of heap pages that the
 * program has changed. Returns false if the mappings cannot be found out. */
bool mappings_survey(struct survey *survey, foreign_visitor foreign);

/* For the marker. Returns false if a note since the survey was lost for want of memory. */
bool mappings_visit_roots(range_visitor visit, void *data);

/* A busy thread holds this from before a call that changes the mappings until after its note. */
extern struct lock mappings_lock;

enum mapping_kind {
    MAPPING_ROOT,    /* whatever becomes of its protection; we will hear when it is unmapped */
    MAPPING_PASSING, /* a root until the next survey */
    MAPPING_INERT,   /* cannot hold a pointer, and we will hear when it is unmapped */
    MAPPING_UNKNOWN, /* unmapped, or for the next survey to judge */
};

void mappings_note(struct range range, enum mapping_kind kind);
bool mappings_are_inert(struct range range);

#endif
