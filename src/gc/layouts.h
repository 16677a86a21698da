/* Which words of a guest may be pointers: libgc's descriptors and kinds (gc_mark.h, gc_typed.h).
 *
 * A guest that is typed or procedural ends in a *trailer*, which the program does not see. Its last
 * word is a descriptor, or names one of the program's kinds. It is zero, for no pointers, until it
 * is written. */
#ifndef GLEANER_GC_LAYOUTS_H
#define GLEANER_GC_LAYOUTS_H

#include "gc/abi.h"
#include "mark/tracer.h"
#include "threads/thread.h"

/* libgc's numbers. */
enum { GC_KIND_UNCOLLECTABLE = GC_I_NORMAL + 1, GC_KIND_ATOMIC_UNCOLLECTABLE, FIRST_OWN_KIND };

/* All that tells one guest from another, but for its size. */
struct layout {
    enum block_kind kind;
    bool is_uncollectable;
    unsigned trailer_words;
    GC_word trailer[2]; /* the last word first */
};

/* For the program's threads. */

GC_descr layouts_describe(struct thread *self, const GC_word *bitmap, size_t words);
unsigned layouts_add_kind(struct thread *self, GC_word descriptor, bool adds_size);
unsigned layouts_add_procedure(struct thread *self, GC_mark_proc procedure);

struct layout layout_of_kind(int kind);
struct layout layout_of_typed(GC_descr descriptor);
struct layout layout_of_array(GC_descr descriptor, size_t element_bytes);
struct layout layout_of_block(uintptr_t block);
int layout_kind_number(const struct layout *layout);

/* For a block that is new. */
void layout_write_trailer(const struct layout *layout, struct range block);

/* For tracers. */

/* Whether any guest has ever been procedural. */
bool layouts_include_procedural(void);

struct layout_reading {
    struct tracer *tracer;
    struct range ignored;    /* pointers to there shade nothing */
    bool may_run_procedures; /* only for the host, in a pause */
};

/* Shades what a part of a guest points to. One that is procedural must be read whole. */
void layout_read(const struct layout_reading *reading, struct range block, struct range part);

#endif
