/* What each kind of barrier provides, for this folder only. barrier.h describes the steps. */
#ifndef GLEANER_BARRIER_METHOD_H
#define GLEANER_BARRIER_METHOD_H

#include "barrier/barrier.h"

struct barrier_method {
    const char *name;
    const char *(*start)(void);
    void (*refresh)(void);
    void (*protect)(struct window *window);
    void (*stop)(void);
};

extern const struct barrier_method mprotect_method, uffd_method;
extern _Atomic size_t fault_count;

/* Removes from a window the pages that are set in `pages`, a bitmap of the whole heap. */
void window_remove(struct window *window, const bitmap_word *pages);

static inline struct run window_in_heap(const struct window *window, struct run run)
{
    return (struct run){window->first_page + run.first, window->first_page + run.end};
}

#endif
