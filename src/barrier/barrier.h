/* The write barrier, which finds the pages that the program writes while the marker runs.
 *
 * A page is clean while it is protected and has not been written. Every other page is open. The
 * marker scans a black page again after protecting it, and in the pause scans those that are open,
 * so protection may fail or be dropped at any time: that costs time, and never safety. */
#ifndef GLEANER_BARRIER_BARRIER_H
#define GLEANER_BARRIER_BARRIER_H

#include "buffers/shape.h"
#include "heap/ceded.h"

/* In the order of stepping down. */
enum barrier_kind { BARRIER_MPROTECT, BARRIER_UFFD, BARRIER_NONE };

/* The pages that are protected in one step. */
enum { WINDOW_PAGES = 512, WINDOW_WORDS = WINDOW_PAGES / WORD_BITS };

struct window {
    size_t first_page; /* a multiple of WINDOW_PAGES */
    bitmap_word pages[WINDOW_WORDS];
};

extern bitmap_word *clean_pages;

void barrier_init(void);
const char *barrier_name(enum barrier_kind kind);

/* For the marker. */

/* Returns NULL, or why this machine cannot do it. A handshake must follow before any protection. */
const char *barrier_start(enum barrier_kind kind);

/* Whether the kernel fails with EFAULT at a protected page. Every system call must then be wrapped
 * or trapped, and pin what it may write to. Where that cannot be done the protection lapses. */
bool barrier_needs_trap(void);

/* The marker reads the count of lapses, shakes hands, and then enables the protection, which takes
 * effect unless it has lapsed again. `spare_mappings` is how many the process has left. */
uint32_t barrier_count_lapses(void);
void barrier_enable(uint32_t lapses, size_t spare_mappings);

/* Counts the lapses, and the calls that have pinned the whole heap. Each opens every page. */
uint32_t barrier_count_upsets(void);

/* Whether the trap has shown us every call since then. */
bool barrier_has_seen_every_call(void);

/* Registers all of the heap with the barrier's userfaultfd, if it has one. Where that succeeds, no
 * other has any part of it. */
bool barrier_claim_heap(void);

/* Brings clean_pages up to date, as far as they are black. */
void barrier_find_writes(void);

/* Forgets the pins. The marker pins the calls that are still open before it protects anything. */
void barrier_begin_round(void);

/* Protects the window's pages as far as it can, and leaves in it those that became clean. */
void barrier_protect(struct window *window);

/* Whether scattered faults have used up half of the mappings that the barrier may take. */
bool barrier_is_crowded(void);

/* Opens every page, until it is protected again. */
void barrier_lift(void);

/* Opens every page, and ends the barrier. */
void barrier_stop(void);

/* Since the process began: faults, or with uffd the pages found written. */
size_t barrier_faults(void);

/* For a busy thread of the program, a signal handler of ours, or the marker. */

/* Returns whether a write fault at `address` was the barrier's. If so the write can now succeed. */
bool barrier_take_fault(uintptr_t address);

/* Keeps what a call may write to open, for the rest of the round. */
void barrier_pin(const struct open_call *open);

/* Opens every page until barrier_enable, for a thread that is about to run with its trap off. */
void barrier_lapse(void);

/* Opens a range of the heap that is about to be written. */
void barrier_open(struct range range);

/* Opens heap pages and notes them as ceded, before the program takes them over. */
void barrier_cede(struct range range, enum ceding cause);

/* In the child of a fork, before anything writes to the heap. */
void barrier_reset(void);

#endif
