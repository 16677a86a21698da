#include "gc/finalizers.h"

#include <errno.h>

#include "collector/pause.h"
#include "gc/colours.h"
#include "gc/host.h"
#include "gc/locks.h"
#include "gc/procedures.h"
#include "gc/registry.h"
#include "gc/settings.h"
#include "threads/handshake.h"

#define QUEUE_CAPACITY (8 * GIB)

/* The key is the guest's address, and the value the finalizer's data. */
static struct registry registry;
static atomic_bool any_is_registered;

/* Under records_lock. It always has room for all that are registered, so that a pause cannot fail.
 */
static struct {
    struct table table;
    size_t first, end;
    atomic_bool has_any;
} queue;

static _Atomic GC_word notified_in; /* the last collection of which the notifier has heard */

/* The finalizer that an allocation on this thread is running, unless it has jumped out. If it was
 * below the present frame, it has. Otherwise nothing can tell, and so others may nest in it, but
 * ever more rarely. */
static THREAD_LOCAL struct nesting {
    uintptr_t frame;
    unsigned depth;
    GC_word collection;
} running;

static struct registration *queued(void)
{
    return queue.table.base;
}

static void note_counts(void)
{
    ASSERT(records_are_locked());
    any_is_registered = registry.count;
    queue.has_any = queue.first < queue.end;
}

static bool add(struct registration record)
{
    return table_reserve(&queue.table, (queue.end + registry.count + 1) * sizeof record,
                         QUEUE_CAPACITY) &&
           registry_add(&registry, record);
}

struct finalizer finalizers_exchange(struct thread *self, uintptr_t block,
                                     struct finalizer finalizer, enum finalizer_order order)
{
    struct finalizer old = {0};
    records_lock(self);
    const struct registration *record = registry_find(&registry, block);
    if (record) {
        old = (struct finalizer){record->finalizer, (void *)record->value};
        registry_remove(&registry, record);
    }
    const bool fits =
        !finalizer.function ||
        add((struct registration){block, (uintptr_t)finalizer.data, finalizer.function, order});
    note_counts();
    records_unlock(self);
    if (!fits)
        gc_fail("there is no memory for another finalizer");
    return old;
}

bool finalizers_exist(void)
{
    return any_is_registered || queue.has_any;
}

bool finalizers_are_ready(void)
{
    return queue.has_any;
}

/* The caller is busy, and so has the record in its hands before any pause misses it in the queue.
 */
static bool dequeue(struct registration *record)
{
    if (queue.first == queue.end)
        return false;
    *record = queued()[queue.first++];
    if (2 * queue.first >= queue.end) {
        queue.end -= queue.first;
        memmove(queued(), queued() + queue.first, queue.end * sizeof *record);
        queue.first = 0;
    }
    note_counts();
    return true;
}

int finalizers_run(struct thread *self)
{
    int count = 0;
    while (queue.has_any) {
        struct registration record;
        records_lock(self);
        const bool has_one = dequeue(&record);
        records_unlock(self);
        if (has_one)
            record.finalizer((void *)record.key, (void *)record.value);
        count += has_one;
        explicit_bzero(&record, sizeof record); /* or it could keep its guest for another cycle */
        self = current_thread;                  /* a finalizer may have switched threads */
    }
    return count;
}

static bool enqueue(const struct registration *record, void *unused)
{
    (void)unused;
    ASSERT((queue.end + 1) * sizeof *record <= queue.table.mapped);
    queued()[queue.end++] = *record;
    return true;
}

void finalizers_run_all(struct thread *self)
{
    while (finalizers_exist()) {
        records_lock(self);
        registry_unsettle(&registry);
        registry_sift(&registry, enqueue, NULL);
        note_counts();
        records_unlock(self);
        finalizers_run(self);
    }
}

static unsigned nesting_depth(void)
{
    return running.frame > (uintptr_t)__builtin_frame_address(0) ? running.depth : 0;
}

bool finalizers_want_attention(void)
{
    if (LIKELY(!queue.has_any))
        return false;
    if (GC_finalize_on_demand)
        return GC_finalizer_notifier && notified_in != GC_gc_no;
    return !nesting_depth() || (GC_gc_no - running.collection) >> nesting_depth();
}

/* Its frame is below any from which the same allocation would ask again. */
static __attribute__((noinline)) void run_nested(struct thread *self)
{
    const uintptr_t frame = (uintptr_t)__builtin_frame_address(0);
    const struct nesting outer = running.frame > frame ? running : (struct nesting){0};
    running = (struct nesting){frame, outer.depth + 1, GC_gc_no};
    finalizers_run(self);
    running = outer;
}

void finalizers_attend(struct thread *self)
{
    if (!finalizers_want_attention() || self->busy || allocation_lock_is_mine())
        return;
    const int saved_errno = errno;
    if (!GC_finalize_on_demand) {
        run_nested(self);
    } else if (atomic_exchange(&notified_in, GC_gc_no) != GC_gc_no) {
        GC_finalizer_notifier();
    }
    errno = saved_errno;
}

/* No table ever loses a page, so they can be read without the lock. */
void finalizers_visit_roots(range_visitor visit, void *data)
{
    records_lock(NULL);
    const struct range ready =
        range_at((uintptr_t)queue.table.base + queue.first * sizeof *queued(),
                 (queue.end - queue.first) * sizeof *queued());
    const struct range registered = registry_memory(&registry);
    records_unlock(NULL);
    visit(ready, data);
    if (heap_realm() == REALM_MALLOC)
        visit(registered, data);
}

void finalizers_unsettle(void)
{
    records_lock(NULL);
    registry_unsettle(&registry);
    records_unlock(NULL);
}

static bool shade_data(const struct registration *record, void *tracer)
{
    shade_word(tracer, record->value);
    return false;
}

static bool settle(const struct registration *record, void *tracer)
{
    shade_data(record, tracer);
    return !is_dying(record->key);
}

void finalizers_settle(struct tracer *tracer)
{
    registry_settle(&registry, settle, tracer);
}

static void sift(registration_test goes, void *data)
{
    ASSERT(threads_are_stopped());
    records_lock(NULL);
    registry_sift(&registry, goes, data);
    note_counts();
    records_unlock(NULL);
}

void finalizers_shade_data(struct tracer *tracer)
{
    sift(shade_data, tracer);
}

/* The contract forbids freeing a guest that has a finalizer. If the program has, that is dropped.
 */
static bool keep_successors(const struct registration *record, void *tracer)
{
    if (guest_around(record->key) != record->key)
        return true;
    if (record->order != ORDER_NONE && !slot_is_marked(record->key))
        procedures_shade_contents(tracer, record->key, record->order == ORDER_IGNORE_SELF);
    return false;
}

static bool enqueue_if_white(const struct registration *record, void *takes_unreachable)
{
    return (record->order == ORDER_UNREACHABLE) == *(const bool *)takes_unreachable &&
           !slot_is_marked(record->key) && enqueue(record, NULL);
}

/* All are chosen before any is shaded, since those without an order do not wait for each other. */
static void resurrect(struct tracer *tracer, bool takes_unreachable)
{
    const size_t first = queue.end;
    sift(enqueue_if_white, &takes_unreachable);
    for (size_t place = first; place < queue.end; place++)
        tracer_shade(tracer, queued()[place].key);
    pause_drain();
}

static void tell_of_queued(void *first)
{
    const GC_await_finalize_proc on_await = gc_settings.on_await;
    for (size_t place = *(const size_t *)first; place < queue.end; place++)
        on_await((void *)queued()[place].key);
}

void finalizers_judge(struct tracer *tracer)
{
    size_t first = queue.end;
    sift(keep_successors, tracer);
    pause_drain();
    resurrect(tracer, false);
    resurrect(tracer, true);
    if (gc_settings.on_await && first < queue.end)
        host_run(tell_of_queued, &first);
}
