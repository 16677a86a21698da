/* What each kind of barrier provides, for this folder only. barrier.h describes the steps. */
#ifndef GLEANER_BARRIER_METHOD_H
#define GLEANER_BARRIER_METHOD_H

#include "barrier/barrier.h"

/* Each but the name may be NULL, for a step in which the method has nothing to do. */
struct barrier_method {
    const char *name;
    bool needs_trap;
    void (*init)(void);
    const char *(*start)(void);
    void (*enable)(uint32_t lapses, size_t spare_mappings);
    bool (*is_enabled)(void);
    bool (*claim_heap)(void);
    void (*begin_round)(void);
    void (*find_writes)(void);
    void (*protect)(struct window *window);
    bool (*is_crowded)(void);
    void (*lift)(void);
    void (*stop)(void);
    void (*open)(struct run pages);
    void (*cede)(struct run pages);
    void (*pin)(const struct open_call *open);
    /* These may come at any time, also when another method is in use. */
    bool (*take_fault)(uintptr_t address);
    void (*lapse)(void);
    uint32_t (*count_lapses)(void);
    void (*reset)(bool was_in_use);
};

extern const struct barrier_method mprotect_method, uffd_method;

void method_count_faults(size_t count);

/* Removes from a window the pages that are set in `pages`, a bitmap of the whole heap. */
void window_remove(struct window *window, const bitmap_word *pages);

static inline struct run window_in_heap(const struct window *window, struct run run)
{
    return (struct run){window->first_page + run.first, window->first_page + run.end};
}

#endif
