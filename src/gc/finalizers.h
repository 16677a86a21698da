/* Finalizers: which guests have one, which are ready, and running those.
 *
 * A guest that is ready has left the registry for a queue, which is a root. So it lives, with all
 * that it points to, until its finalizer has run. */
#ifndef GLEANER_GC_FINALIZERS_H
#define GLEANER_GC_FINALIZERS_H

#include "gc/abi.h"
#include "mark/tracer.h"
#include "threads/thread.h"

/* What a dying guest keeps from being finalized in the same cycle. */
enum finalizer_order {
    ORDER_NORMAL,      /* all that it leads to, which may be itself */
    ORDER_IGNORE_SELF, /* the same, but not by its pointers to itself */
    ORDER_NONE,        /* nothing */
    ORDER_UNREACHABLE, /* as the first; and it waits even for those of ORDER_NONE that lead to it */
};

struct finalizer {
    GC_finalization_proc function;
    void *data;
};

/* For the program's threads. */

/* Gives a guest another finalizer, or with NULL none. Returns the old one. */
struct finalizer finalizers_exchange(struct thread *self, uintptr_t block,
                                     struct finalizer finalizer, enum finalizer_order order);

bool finalizers_exist(void);
bool finalizers_are_ready(void);

/* Runs all that are ready, and returns how many. */
int finalizers_run(struct thread *self);

/* Makes all ready, and runs them, until none is left. */
void finalizers_run_all(struct thread *self);

/* What an allocation does about those that are ready: it runs them, or tells the program once. */
bool finalizers_want_attention(void);
void finalizers_attend(struct thread *self);

/* The rest are for whoever runs the cycle. */

/* Their data are roots. So is the queue, and to a cycle for malloc the registry too. */
void finalizers_visit_roots(range_visitor visit, void *data);

void finalizers_unsettle(void);
void finalizers_settle(struct tracer *tracer);

/* With the world stopped. The first is part of shading the roots. The second needs nothing to be
 * grey, and leaves nothing so. */
void finalizers_shade_data(struct tracer *tracer);
void finalizers_judge(struct tracer *tracer);

#endif
