/* Which words keep a block. Each case has MANY places of one sort, and sees that they keep theirs
 * or not. */
#include <sched.h>
#include <ucontext.h>

#include "case.h"

static void *volatile root;

static NOINLINE void fill(void **places, size_t stride)
{
    for (size_t i = 0; i < MANY; i++)
        places[i * stride] = watched_block();
}

static bool all_are_kept(void)
{
    collect();
    return count_watched() == MANY;
}

static bool most_are_lost(void)
{
    collect();
    return count_watched() <= FEW;
}

#define PLACES_BYTES (MANY * sizeof(void *))

CASE(a_normal_block_is_scanned)
{
    fill(root = GC_malloc(PLACES_BYTES), 1);
    CHECK(all_are_kept());
    memset(root, 0, PLACES_BYTES);
    CHECK(most_are_lost());
}

CASE(an_atomic_block_is_not)
{
    fill(root = GC_malloc_atomic(PLACES_BYTES), 1);
    CHECK(most_are_lost());
}

static NOINLINE GC_hidden_pointer fill_uncollectable(void *(*make)(size_t))
{
    void **places = make(PLACES_BYTES);
    fill(places, 1);
    return GC_HIDE_POINTER(places);
}

CASE(an_uncollectable_block_is_a_root_until_it_is_freed)
{
    volatile GC_hidden_pointer hidden = fill_uncollectable(GC_malloc_uncollectable);
    CHECK(all_are_kept());
    GC_free(GC_REVEAL_POINTER(hidden));
    CHECK(most_are_lost());
}

CASE(an_atomic_uncollectable_block_stays_and_keeps_nothing)
{
    volatile GC_hidden_pointer hidden = fill_uncollectable(GC_malloc_atomic_uncollectable);
    CHECK(most_are_lost());
    churn(1 << 20);
    CHECK(GC_base(GC_REVEAL_POINTER(hidden)) && ((void **)GC_REVEAL_POINTER(hidden))[1]);
}

CASE(memory_from_malloc_counts_only_as_an_added_root)
{
    char *places = root = calloc(1, PLACES_BYTES);
    GC_add_roots(places, places + PLACES_BYTES);
    fill(root, 1);
    CHECK(all_are_kept());
    GC_remove_roots(places, places + PLACES_BYTES);
    CHECK(most_are_lost());
}

CASE(static_data_counts_until_it_is_excluded)
{
    static void *places[MANY];
    fill(places, 1);
    CHECK(all_are_kept());
    GC_exclude_static_roots(places, places + MANY);
    CHECK(most_are_lost());
}

static NOINLINE void keep_on_stack(void)
{
    void *places[20 * MANY]; /* of which the callers' later frames reach only a part */
    fill(places, 1);
    GC_gcollect();
    CHECK(count_watched() == MANY);
    GC_reachable_here(places);
}

CASE(a_stack_counts_only_above_its_pointer)
{
    keep_on_stack();
    GC_gcollect();
    CHECK(count_watched() <= FEW);
}

static NOINLINE void point_inside(char **places)
{
    fill((void **)places, 1);
    for (int i = 0; i < MANY; i++)
        places[i] += i % 73;
}

CASE(a_pointer_inside_or_just_past_a_block_keeps_it)
{
    point_inside(root = GC_malloc(PLACES_BYTES));
    CHECK(all_are_kept());
}

/* Each of these makes MANY objects of so many words, of which that one is a pointer. */
typedef void **object_maker(size_t words, size_t pointer);

static GC_descr describe(size_t words, size_t pointer)
{
    GC_word bitmap[8] = {0};
    GC_set_bit(bitmap, pointer);
    return GC_make_descriptor(bitmap, words);
}

static void **make_typed(size_t words, size_t pointer)
{
    return GC_malloc_explicitly_typed(words * sizeof root, describe(words, pointer));
}

static void **make_of_kind(GC_word descriptor, bool adds_size, size_t words)
{
    static unsigned kind;
    if (!kind)
        kind = GC_new_kind(GC_new_free_list(), descriptor, adds_size, true);
    void **object = GC_generic_malloc(words * sizeof root, (int)kind);
    CHECK(GC_get_kind_and_size(object, NULL) == (int)kind);
    return object;
}

static void **make_with_length(size_t words, size_t pointer)
{
    return make_of_kind((pointer + 1) * sizeof root | GC_DS_LENGTH, false, words);
}

static void **make_with_own_descriptor(size_t words, size_t pointer)
{
    void **object = make_of_kind(sizeof root | GC_DS_PER_OBJECT, false, words);
    object[1] = (void *)describe(words, pointer);
    return object;
}

static struct GC_ms_entry *mark_one_word(GC_word *object, struct GC_ms_entry *top,
                                         struct GC_ms_entry *limit, GC_word pointer)
{
    return GC_MARK_AND_PUSH((void *)object[pointer], top, limit, NULL);
}

static void **make_with_procedure(size_t words, size_t pointer)
{
    static GC_word procedure;
    if (!procedure)
        procedure = GC_new_proc(mark_one_word);
    return make_of_kind(GC_MAKE_PROC(procedure, pointer), false, words);
}

static NOINLINE void fill_objects(object_maker *make, size_t words, size_t pointer)
{
    void ***objects = root = GC_malloc(PLACES_BYTES);
    for (int i = 0; i < MANY; i++) {
        objects[i] = make(words, pointer);
        objects[i][pointer] = watched_block();
    }
}

static NOINLINE void move_to_next_word(void **object, size_t pointer)
{
    object[pointer + 1] = object[pointer];
    object[pointer] = NULL;
}

static void check_layout(object_maker *make, size_t words, size_t pointer)
{
    fill_objects(make, words, pointer);
    CHECK(all_are_kept());
    for (int i = 0; i < MANY; i++)
        move_to_next_word(((void ***)root)[i], pointer);
    CHECK(most_are_lost());
}

CASE(a_typed_block_is_scanned_by_its_bitmap)
{
    check_layout(make_typed, 5, 2);
}

CASE(a_long_typed_block_too)
{
    check_layout(make_typed, 300, 200);
}

CASE(a_kind_may_give_a_length)
{
    check_layout(make_with_length, 6, 3);
}

CASE(a_kind_may_leave_the_descriptor_to_each_block)
{
    check_layout(make_with_own_descriptor, 6, 3);
}

CASE(a_kind_may_have_a_mark_procedure)
{
    check_layout(make_with_procedure, 6, 3);
}

CASE(a_typed_array_is_scanned_by_element)
{
    enum { WORDS = 30, POINTER = 7 };
    void **array = root =
        GC_calloc_explicitly_typed(MANY, WORDS * sizeof root, describe(WORDS, POINTER));
    fill(array + POINTER, WORDS);
    CHECK(all_are_kept());
    for (size_t i = 0; i < MANY; i++)
        move_to_next_word(array + i * WORDS, POINTER);
    CHECK(most_are_lost());
}

CASE(a_long_chain_of_mark_procedures_is_followed)
{
    void **last = root = make_with_procedure(4, 1);
    for (int i = 0; i < 30000; i++)
        last = last[1] = make_with_procedure(4, 1);
    fill(last[1] = GC_malloc(PLACES_BYTES), 1);
    CHECK(all_are_kept());
}

static GC_push_other_roots_proc former;
static bool pushes = true;

static void push_from_malloc(void)
{
    if (pushes)
        GC_push_all(root, (char *)root + PLACES_BYTES);
    former();
}

CASE(other_roots_are_pushed)
{
    root = calloc(1, PLACES_BYTES);
    former = GC_get_push_other_roots();
    GC_set_push_other_roots(push_from_malloc);
    fill(root, 1);
    CHECK(all_are_kept());
    pushes = false;
    CHECK(most_are_lost());
}

/* With one thread, libgc collects only inside its own calls. */
CASE(blocks_may_wait_in_memory_from_malloc_between_calls)
{
    void **places = root = GC_malloc(PLACES_BYTES), **elsewhere = malloc(PLACES_BYTES);
    fill(places, 1);
    for (int round = 0; round < 10; round++) {
        churn(1 << 19);
        GC_start_incremental_collection();
        memcpy(elsewhere, places, PLACES_BYTES);
        explicit_bzero(places, PLACES_BYTES);
        for (int i = 0; i < 2000; i++)
            sched_yield();
        memcpy(places, elsewhere, PLACES_BYTES);
    }
    free(elsewhere);
    CHECK(all_are_kept());
}

static void run_on_stack(char *stack, size_t bytes)
{
    ucontext_t caller, callee;
    struct GC_stack_base own, other = {stack + bytes};
    GC_get_my_stackbottom(&own);
    CHECK(getcontext(&callee) == 0);
    callee.uc_stack = (stack_t){.ss_sp = stack, .ss_size = bytes};
    callee.uc_link = &caller;
    makecontext(&callee, keep_on_stack, 0);
    GC_disable();
    GC_set_stackbottom(NULL, &other);
    GC_enable();
    CHECK(swapcontext(&caller, &callee) == 0);
    GC_set_stackbottom(NULL, &own);
}

enum { STACK_BYTES = 256 * 1024 };

CASE(a_stack_from_malloc_counts_while_it_runs)
{
    run_on_stack(root = malloc(STACK_BYTES), STACK_BYTES);
}

CASE(so_does_one_in_an_atomic_block)
{
    run_on_stack(root = GC_malloc_atomic(STACK_BYTES), STACK_BYTES);
}

CASE(so_does_one_in_an_excluded_range)
{
    static _Alignas(16) char stack[STACK_BYTES];
    GC_exclude_static_roots(stack, stack + sizeof stack);
    run_on_stack(stack, sizeof stack);
}
