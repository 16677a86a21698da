#include "roots/dormant.h"

#include "heap/marks.h"
#include "os/memory.h"
#include "roots/registers.h"
#include "roots/stacks.h"
#include "signals/actions.h"
#include "threads/handshake.h"

enum { FEWEST_WORTH_FINDING = 8 };

/* A deeper stack is left to the watch, which asks the kernel what has changed. */
#define DEEPEST_SCANNED (16 * KIB)

struct nap {
    uint32_t round; /* of marking, in which it was examined */
    bool has_empty_cache;
    struct range stack; /* with its guard; empty if nothing is known of it */
    uintptr_t lowest_used;
};

static struct table naps; /* by thread number */

static struct nap *nap_of(const struct thread *thread)
{
    const size_t number = thread_number(thread);
    return (number + 1) * sizeof(struct nap) <= naps.mapped ? (struct nap *)naps.base + number
                                                            : NULL;
}

static const struct nap *lasting_nap(const struct thread *thread)
{
    const struct nap *nap = nap_of(thread);
    return nap && nap->round == marks.round && (thread->handshake.word & THREAD_DORMANT) ? nap
                                                                                         : NULL;
}

/* A thread that is parked, or under a handler, may be in the middle of a fast path. */
static bool begin_nap(struct thread *thread, struct nap *nap)
{
    lock_acquire_politely(&threads_lock);
    const bool is_held = handshake_hold(thread), is_in_call = is_held && thread->region.open.stack;
    if (is_in_call) {
        *nap = (struct nap){.round = marks.round,
                            .has_empty_cache = !handshake_any_handler_mid_stride() &&
                                               !actions_have_been_bypassed(),
                            .stack = thread->allotment,
                            .lowest_used = stacks_lowest_live_address(thread)};
        if (nap->has_empty_cache)
            cache_flush(&thread->cache);
    }
    if (is_held)
        handshake_let_go(thread, is_in_call);
    lock_release(&threads_lock);
    return is_in_call;
}

static void note_touched(struct range pages, void *data)
{
    struct nap *nap = data;
    nap->lowest_used = min_size(nap->lowest_used, pages.start);
}

void dormant_find(bool thorough, range_visitor scan)
{
    const size_t count = threads_count_records();
    if ((count < FEWEST_WORTH_FINDING && !thorough) ||
        !table_reserve(&naps, count * sizeof(struct nap), MAX_THREADS * sizeof(struct nap)))
        return;
    FOR_EACH_THREAD (thread) {
        struct nap *nap = nap_of(thread);
        if (!nap || lasting_nap(thread) || !begin_nap(thread, nap))
            continue;
        registers_visit(thread, scan, NULL);
        if (range_contains(nap->stack, nap->lowest_used))
            os_visit_populated((struct range){nap->stack.start, nap->lowest_used}, note_touched,
                               nap);
        else
            nap->stack = (struct range){0};
    }
}

bool dormant_has_empty_cache(const struct thread *thread)
{
    const struct nap *nap = lasting_nap(thread);
    return nap && nap->has_empty_cache;
}

bool dormant_visit(const struct thread *thread, struct ranges *settled, range_visitor visit,
                   void *data)
{
    ASSERT(threads_are_stopped());
    const struct nap *nap = lasting_nap(thread);
    if (!nap || range_is_empty(nap->stack))
        return nap;
    const struct range used = {align_down(nap->lowest_used, PAGE_BYTES), nap->stack.end};
    const bool is_shallow = range_size(used) <= DEEPEST_SCANNED;
    ranges_add(settled, (struct range){nap->stack.start, is_shallow ? used.end : used.start});
    if (is_shallow)
        visit(used, data);
    return true;
}
