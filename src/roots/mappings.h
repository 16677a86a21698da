/* Which of the process's mappings can hold pointers: data, bss, stacks, TLS, brk, and whatever the
 * program, the loader or libc has mapped. A survey finds them, and notes keep it current. */
#ifndef GLEANER_ROOTS_MAPPINGS_H
#define GLEANER_ROOTS_MAPPINGS_H

#include "containers/ranges.h"
#include "heap/ceded.h"
#include "os/lock.h"

struct survey {
    size_t mapping_count;
    bool has_unseen_requests, has_kernel_aio;
    bool has_shared_memory; /* that may be a root, which is read whether or not it is paged in */
};

void mappings_init(void);

/* What brk has added since start-up. */
struct range mappings_break(void);

typedef void (*ceding_visitor)(struct range range, enum ceding cause);

/* For the marker, while no heap page is protected. `cede` is told of heap pages that the
 * program has changed. Returns false if the mappings cannot be found out. */
bool mappings_survey(struct survey *survey, ceding_visitor cede);

/* For the marker. Returns false if a note since the survey was lost for want of memory. */
bool mappings_visit_roots(bool world_is_stopped, range_visitor visit, void *data);

/* For the marker. Visits the parts of a root to which the program may have written. */
void mappings_visit_touched(struct range range, range_visitor visit, void *data);

/* The rest is for this folder, with this lock. It is never held across a call of the program's,
 * which may wait for another thread that serves a userfaultfd or a file system. */
extern struct lock mappings_lock;

enum mapping_kind {
    MAPPING_ROOT,    /* whatever becomes of its protection; we will hear when it is unmapped */
    MAPPING_PASSING, /* a root until the next survey */
    MAPPING_INERT,   /* cannot hold a pointer, and we will hear when it is unmapped */
    MAPPING_UNKNOWN, /* for the next survey to judge */
};

/* After a call that has made the mapping, or changed its protection. */
void mappings_note(struct range range, enum mapping_kind kind);

/* After that, for a new mapping: whether it is known to be private and of no file. */
void mappings_note_anonymous(struct range range, bool is_anonymous);

/* Before and after a call that may unmap the range. Once the kernel has done so, it may give the
 * addresses to another thread, whose note may come first and must stand. */
void mappings_begin_unmapping(struct range range);
void mappings_end_unmapping(struct range range, bool is_unmapped);

bool mappings_are_inert(struct range range);

/* If the range lies on the main stack, adds all of that and the gap into which it can grow. */
struct range mappings_widen_to_main_stack(struct range range);

/* Cuts the range short where it enters or leaves the set. Returns whether it is inside. */
bool mappings_cut_at_edge(struct range *range, const struct ranges *set);

#endif
