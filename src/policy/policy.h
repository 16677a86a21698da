/* A policy says what becomes of the blocks that a cycle leaves white, and what must be known for
 * that. Each is one file of this folder, and one row of POLICY_TABLE.
 *
 * The process has one, which only `gleaner ctl set` changes. A single cycle may run under another,
 * as when gleaner ctl asks for leaks; only the parts for a cycle count then. Any function may be
 * NULL. */
#ifndef GLEANER_POLICY_POLICY_H
#define GLEANER_POLICY_POLICY_H

#include "leaks/errors.h"
#include "leaks/ledger.h"
#include "mark/scan.h"
#include "mark/tracer.h"
#include "sites/site.h"
#include "threads/thread.h"

/* For a policy that must see every block come and go, at the cost of the fast paths. These are for
 * one of the program's threads. `caller` is the return address of its call. */
struct observer {
    size_t padding;         /* added to each request, and not the program's to use */
    bool keeps_sites_apart; /* in spans of their own */
    void (*note_block)(struct thread *self, uintptr_t block, size_t size, struct origin origin);
    size_t (*requested_size)(uintptr_t block);
    /* The program is giving up the block's bytes from that offset on. */
    void (*note_loss)(struct thread *self, uintptr_t block, size_t from, uintptr_t caller);
    void (*note_resizing)(struct thread *self, uintptr_t block, uintptr_t caller); /* may be NULL */
    void (*note_unchanged)(struct thread *self, uintptr_t block); /* after all; may be NULL */
    /* In place of a warning. May be NULL. */
    void (*note_bad_free)(struct thread *self, uintptr_t address, enum error_kind kind);
    /* For a busy thread. Takes a freed block, and returns one to be reused in its place, or 0. */
    uintptr_t (*delay_reuse)(const struct thread *self, uintptr_t block);
};

struct sparing {
    bool leaves_any;       /* white, to be reclaimed */
    bool wants_cycle_soon; /* to come to a verdict before much more is lost */
    bool has_seen_enough;  /* so that a longer wait for its next review would only cost memory */
    size_t doubtful_bytes; /* of what it has spared, the part that is probably garbage */
};

struct policy {
    /* For the process. */
    void (*init)(void);
    const struct observer *observer;
    bool reports_leaks;  /* as it ends */
    bool runs_in_rounds; /* on a thread that allocates, with no marker (process/rounds.h) */
    enum reading reading;
    /* To keep a block in doubt would hide a leak. So no pointer is taken for entrusted on a guess,
     * and we leave no copies of addresses on the stack. */
    bool shuns_stale_words;
    const struct policy *on_request; /* for the cycles of gleaner_collect, if they differ */

    /* For a cycle. */
    enum realm realm;
    bool reclaims; /* and so the heap's growth starts cycles, and verify=1 checks them */
    bool omits_dead_stacks;
    /* For the marker, once all that is reachable is marked and the marks are held (heap/marks.h).
     * It blackens the white blocks that are to stay. The program may be running. */
    struct sparing (*spare)(struct tracer *tracer);
    /* In the pause, once all that is reachable is marked. It begins a sweep (spans/sweep.h). */
    void (*condemn)(void);
    /* For the marker, while the program runs, once that sweep is complete. Returns the bytes of the
     * white blocks that it has kept, but that the next cycle will probably reclaim. */
    size_t (*conclude)(struct tracer *tracer);
};

#define PLAN_IS_IN_FORCE (*options.plan && options.reclaim != OPTION_RECLAIM_OFF)

/* Each policy, and when the options ask for it. The first such row is the process's. */
#define POLICY_TABLE(ROW)                                            \
    ROW(policy_leak_check, options.leaks)                            \
    ROW(policy_trial, options.trial)                                 \
    ROW(policy_planned, PLAN_IS_IN_FORCE)                            \
    ROW(policy_proven, options.reclaim == OPTION_RECLAIM_PROVEN)     \
    ROW(policy_reclaim, options.reclaim == OPTION_RECLAIM_ON)        \
    ROW(policy_cautious, options.reclaim == OPTION_RECLAIM_CAUTIOUS) \
    ROW(policy_off, options.reclaim == OPTION_RECLAIM_OFF)           \
    ROW(policy_confirm, false)

#define DECLARE_POLICY(name, is_asked_for) extern const struct policy name;
POLICY_TABLE(DECLARE_POLICY)

/* The process's. One with an observer stays for good, and none that follows another has one. */
extern const struct policy *_Atomic policy;

/* For start-up: the first sets that by the options. The second readies it, and with `may_change`
 * all that could follow it. */
void policy_choose(void);
void policy_prepare(bool may_change);

/* For the marker, between cycles, once the option reclaim has changed. */
void policy_change(void);

#endif
