/* The races of finalizers, links and layouts with the marker, step by step. In each, `holder` is a
 * root's guest and is black before the program acts. */
#include "../unit/support/stepper.h"

#include "alloc/allocate.h"
#include "collector/collector.h"
#include "gc/declared.h"
#include "gc/finalizers.h"
#include "gc/finalizing.h"
#include "gc/host.h"
#include "gc/life.h"
#include "gc/links.h"
#include "gc/locks.h"
#include "gc/procedures.h"
#include "os/clock.h"
#include "start/startup.h"

static void *root;
static struct handle holder, link_place, victim, other;
static int finalized;

/* The sizes differ so that the blocks share no page: only a store into one can dirty it. */
enum { HOLDER_BYTES = 32, VICTIM_BYTES = 100, OTHER_BYTES = 200 };

static NOINLINE struct handle new_guest_as(struct layout layout, size_t size)
{
    void *block = blocks_allocate(current_thread, &layout, size, 1);
    CHECK(block);
    return hide(block);
}

static struct handle new_guest(int kind, size_t size)
{
    return new_guest_as(layout_of_kind(kind), size);
}

static NOINLINE bool is_alive(struct handle block)
{
    return realm_has_block_at(REALM_GUEST, (uintptr_t)reveal(block));
}

static NOINLINE struct handle load(struct handle place)
{
    return hide(*(void **)reveal(place));
}

static struct handle word_of(struct handle block, int index)
{
    return offset_by(block, index * (ptrdiff_t)sizeof root);
}

static NOINLINE int set_link(enum link_length length, struct handle place, struct handle target)
{
    store(place, target);
    return links_register(current_thread, length, reveal(place), reveal(target));
}

static void count(void *block, void *data)
{
    (void)block, (void)data;
    finalized++;
}

static NOINLINE void set_finalizer(struct handle block, GC_finalization_proc function,
                                   struct handle data)
{
    finalizers_exchange(current_thread, (uintptr_t)reveal(block),
                        (struct finalizer){function, reveal(data)}, ORDER_NORMAL);
}

static void *be_host(void *unused)
{
    struct thread *self = library_enter();
    for (;;)
        host_wait(self, host_news(), MILLISECOND);
    return unused;
}

static void start_with_holder(struct handle (*make_holder)(void))
{
    GC_finalize_on_demand = true;
    allocate_enter(start_collector("verify=1"));
    collector_resume(); /* or the marker would hardly wait for its host. No cycle will fall due. */
    gc_start(current_thread);
    stepped_policy = guest_of_libgc.policy;
    CHECK(pthread_create(&(pthread_t){0}, NULL, be_host, NULL) == 0);
    holder = make_holder();
    link_place = new_guest(GC_I_PTRFREE, HOLDER_BYTES);
    victim = new_guest(GC_I_NORMAL, VICTIM_BYTES);
    other = new_guest(GC_I_NORMAL, OTHER_BYTES);
    store(hide(&root), holder);
    store(word_of(holder, 1), link_place);
}

static struct handle plain_holder(void)
{
    return new_guest(GC_I_NORMAL, HOLDER_BYTES);
}

/* Up to where only the pause is left, and all that can be settled is. */
static void mark_all(void)
{
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    STEP(BLACKEN_ALL);
    STEP(PRECLEAN);
    STEP(BLACKEN_ALL);
    CHECK_EQUAL(colour_of(holder), BLACK);
}

static void finish(void)
{
    STEP(FINISH);
    STEP(END);
}

/* Each race is run a second time without the program's act, and the victim must then be lost. */
static bool acts;

static void link_is_read_during_marking(void)
{
    start_with_holder(plain_holder);
    set_link(LINK_SHORT, link_place, victim);
    mark_all();
    CHECK_EQUAL(colour_of(victim), WHITE);
    if (acts) {
        allocation_lock_acquire(current_thread);
        store(holder, load(link_place));
        allocation_lock_release();
    }
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
    CHECK(same(load(link_place), acts ? victim : NOTHING));
}

static void link_is_cleared_before_the_world_resumes(void)
{
    start_with_holder(plain_holder);
    set_link(LINK_SHORT, link_place, victim);
    mark_all();
    STEP(FINISH);
    CHECK(is_alive(victim) && same(load(link_place), NOTHING));
}

static void settled_link_gets_a_white_guest(void)
{
    start_with_holder(plain_holder);
    store(holder, other);
    CHECK_EQUAL(set_link(LINK_SHORT, link_place, other), GC_SUCCESS);
    mark_all();
    CHECK_EQUAL(set_link(LINK_SHORT, link_place, victim), GC_DUPLICATE);
    finish();
    CHECK(!is_alive(victim) && same(load(link_place), NOTHING));
}

static NOINLINE int move_link(struct handle from, struct handle to)
{
    return links_move(current_thread, LINK_SHORT, reveal(from), reveal(to));
}

/* Were it kept, a later cycle would write to a slot that has changed hands. */
static void settled_link_moves_into_a_white_guest(void)
{
    start_with_holder(plain_holder);
    store(holder, other);
    set_link(LINK_SHORT, link_place, other);
    mark_all();
    CHECK_EQUAL(move_link(link_place, victim), GC_SUCCESS);
    finish();
    CHECK(!is_alive(victim));
    CHECK_EQUAL(move_link(victim, victim), GC_NOT_FOUND);
}

static void link_in_a_protected_page_is_cleared(void)
{
    start_with_holder(plain_holder);
    set_link(LINK_SHORT, holder, victim);
    store(holder, hide(&root)); /* as good as a disguised pointer */
    mark_all();
    CHECK(is_clean(holder));
    finish();
    CHECK(same(load(holder), NOTHING));
}

static void no_pause_while_the_lock_is_held(void)
{
    start_with_holder(plain_holder);
    set_link(LINK_SHORT, link_place, victim);
    mark_all();
    allocation_lock_acquire(current_thread);
    CHECK(!step_succeeds(FINISH) && !step_succeeds(END));
    CHECK(is_alive(victim) && same(load(link_place), victim));
}

static void white_guest_with_finalizer_is_reached_again(void)
{
    start_with_holder(plain_holder);
    set_finalizer(victim, count, NOTHING);
    mark_all();
    if (acts)
        store(holder, victim);
    finish();
    CHECK_EQUAL(finalizers_run(current_thread), !acts);
    CHECK(is_alive(victim));
}

static void finalizer_gets_white_data(void)
{
    start_with_holder(plain_holder);
    set_finalizer(holder, count, NOTHING);
    mark_all();
    if (acts)
        set_finalizer(holder, count, victim);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
}

static void finalizer_is_registered_late(void)
{
    start_with_holder(plain_holder);
    store(other, victim);
    mark_all();
    if (acts)
        set_finalizer(other, count, NOTHING);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
    CHECK_EQUAL(finalizers_run(current_thread), acts);
}

static void resurrect(void *block, void *unused)
{
    (void)unused;
    if (acts)
        store(holder, hide(*(void **)block));
    *(void **)block = NULL;
}

/* The queue is a root, and the marker has not got past it. */
static void finalizer_resurrects_during_the_next_cycle(void)
{
    start_with_holder(plain_holder);
    store(other, victim);
    set_finalizer(other, resurrect, NOTHING);
    set_link(LINK_SHORT, link_place, victim);
    set_link(LINK_LONG, word_of(link_place, 1), victim);
    STEP(WHOLE_CYCLE);
    STEP(WHOLE_CYCLE);
    CHECK(is_alive(other) && is_alive(victim) && same(load(link_place), NOTHING));
    STEP(BEGIN);
    STEP(SHADE_ROOTS);
    CHECK(colour_of(other) == GREY && colour_of(victim) == WHITE);
    CHECK_EQUAL(finalizers_run(current_thread), 1);
    STEP(BLACKEN_ALL);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
    CHECK(same(load(word_of(link_place, 1)), acts ? victim : NOTHING));
}

static void uncollectable_guest_is_made_during_marking(void)
{
    start_with_holder(plain_holder);
    mark_all();
    store(new_guest(acts ? GC_KIND_UNCOLLECTABLE : GC_I_NORMAL, 300), victim);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
}

/* It spans pages, and its trailer is on another one than the store. */
static struct handle typed_holder(void)
{
    const GC_descr descriptor = layouts_describe(current_thread, &(GC_word){3}, 3);
    return new_guest_as(layout_of_typed(descriptor), 3 * PAGE_BYTES);
}

static void typed_guest_is_written(void)
{
    start_with_holder(typed_holder);
    mark_all();
    store(word_of(holder, acts ? 0 : 2), victim);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
}

static struct handle outside; /* a block from malloc, which no barrier watches in these cycles */

static struct GC_ms_entry *mark_outside(GC_word *block, struct GC_ms_entry *top,
                                        struct GC_ms_entry *limit, GC_word environment)
{
    (void)limit, (void)environment;
    procedures_shade(__func__, block[1]);
    procedures_shade(__func__, *(uintptr_t *)reveal(outside));
    return top;
}

static struct handle procedural_holder(void)
{
    const GC_word procedure = layouts_add_procedure(current_thread, mark_outside);
    return new_guest((int)layouts_add_kind(current_thread, GC_MAKE_PROC(procedure, 0U), false),
                     HOLDER_BYTES);
}

static void procedure_sees_a_late_change(void)
{
    start_with_holder(procedural_holder);
    outside = new_block(sizeof root);
    mark_all();
    if (acts)
        store(outside, victim);
    finish();
    CHECK(is_alive(link_place));
    CHECK_EQUAL(is_alive(victim), acts);
}

static NOINLINE void add_root(struct handle place)
{
    declared_add(current_thread, range_at((uintptr_t)reveal(place), sizeof root));
}

static void root_is_added_in_a_block_from_malloc(void)
{
    start_with_holder(plain_holder);
    outside = new_block(sizeof root);
    store(outside, victim);
    store(holder, outside);
    const struct handle lost = new_block(OTHER_BYTES);
    mark_all();
    if (acts)
        add_root(outside);
    finish();
    CHECK_EQUAL(is_alive(victim), acts);
    CHECK(is_allocated(lost));
}

/* The rest are cycles for malloc. */

static struct handle (*keep)(struct handle block);

static struct handle in_a_lost_atomic_guest(struct handle block)
{
    const struct handle guest = new_guest(GC_I_PTRFREE, HOLDER_BYTES);
    store(guest, block);
    return guest;
}

static struct handle in_a_new_span(struct handle block)
{
    const struct handle guest = new_guest(GC_I_PTRFREE, 1000);
    store(guest, block);
    return guest;
}

static struct handle in_a_new_large_guest(struct handle block)
{
    const struct handle guest = new_guest(GC_I_PTRFREE, 100 * KIB);
    store(offset_by(guest, 90 * KIB), block);
    return guest;
}

static struct handle as_a_finalizers_data(struct handle block)
{
    set_finalizer(victim, count, block);
    return victim;
}

static NOINLINE struct handle as_the_place_of_a_link(struct handle block)
{
    if (acts)
        links_register(current_thread, LINK_SHORT, reveal(block), root);
    return holder;
}

static struct handle as_an_added_root(struct handle block)
{
    if (acts)
        add_root(block);
    return holder;
}

static void block_from_malloc_is_kept(void)
{
    start_with_holder(plain_holder);
    stepped_policy = NULL;
    outside = new_block(OTHER_BYTES);
    mark_all();
    const struct handle guest = keep(acts ? outside : NOTHING);
    finish();
    CHECK_EQUAL(is_allocated(outside), acts);
    STEP(WHOLE_CYCLE);
    CHECK_EQUAL(is_allocated(outside), acts);
    CHECK(is_alive(guest) && is_alive(other));
}

static void race(void (*body)(void), const char *name)
{
    struct text control = TEXT(128);
    text_add(&control, name);
    text_add(&control, ": not so without the act");
    acts = true;
    test_concurrent(body, name);
    acts = false;
    test_concurrent(body, control.bytes);
}

int main(void)
{
    race(link_is_read_during_marking, "a guest that is read from a link during marking lives");
    test_concurrent(link_is_cleared_before_the_world_resumes, "a link is cleared in the pause");
    test_concurrent(settled_link_gets_a_white_guest,
                    "a settled link that is registered anew is judged anew");
    test_concurrent(settled_link_moves_into_a_white_guest,
                    "a link that moves into a dying guest is forgotten");
    test_concurrent(link_in_a_protected_page_is_cleared, "a link in a protected page is cleared");
    test(no_pause_while_the_lock_is_held,
         "nothing is cleared or swept while the program has the lock");
    race(white_guest_with_finalizer_is_reached_again,
         "a guest that is reached late is not finalized");
    race(finalizer_gets_white_data, "the data of a settled finalizer may change");
    race(finalizer_is_registered_late,
         "a finalizer that is registered late keeps what its guest holds");
    race(finalizer_resurrects_during_the_next_cycle,
         "a finalizer resurrects during the next cycle");
    race(uncollectable_guest_is_made_during_marking,
         "an uncollectable guest is a root from its birth");
    race(typed_guest_is_written, "a store to a typed guest's pointer is seen");
    race(procedure_sees_a_late_change, "a mark procedure sees a change that no barrier does");
    race(root_is_added_in_a_block_from_malloc, "a root that is added late counts");
    keep = in_a_lost_atomic_guest;
    race(block_from_malloc_is_kept, "a lost atomic guest keeps a block from malloc");
    keep = in_a_new_span;
    race(block_from_malloc_is_kept, "so does a guest in a new span");
    keep = in_a_new_large_guest;
    race(block_from_malloc_is_kept, "so does a new large guest");
    keep = as_a_finalizers_data;
    race(block_from_malloc_is_kept, "so does a finalizer's data");
    keep = as_the_place_of_a_link;
    race(block_from_malloc_is_kept, "so does a link that lies in it");
    keep = as_an_added_root;
    race(block_from_malloc_is_kept, "so does an added root that lies in it");
    return tests_done();
}
