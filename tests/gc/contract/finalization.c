/* Finalizers and disappearing links. */
#include <fcntl.h>
#include <setjmp.h>
#include <sys/resource.h>
#include <unistd.h>

#include "case.h"

#include <gc/javaxfc.h>

typedef void registrar(void *, GC_finalization_proc, void *, GC_finalization_proc *, void **);

enum { MAGIC = 0x5eed, MIB = 1 << 20 };

struct node {
    struct node *next;
    int magic;
};

static int firsts, seconds;

static void count(void *block, void *counter)
{
    const struct node *node = block;
    CHECK(node->magic == MAGIC && (!node->next || node->next->magic == MAGIC));
    ++*(int *)counter;
}

static struct node *new_node(registrar *registers, int *counter)
{
    struct node *node = GC_malloc(sizeof *node);
    node->magic = MAGIC;
    if (registers)
        registers(node, count, counter, NULL, NULL);
    return node;
}

/* No cycle comes meanwhile, and so a case can count them. */
static void take_control(void)
{
    GC_set_finalize_on_demand(true);
    GC_set_warn_proc(GC_ignore_warn_proc);
    GC_disable();
}

static void collect_and_finalize(void)
{
    GC_enable();
    collect_once();
    GC_disable();
    GC_invoke_finalizers();
}

static NOINLINE void lose_pairs(registrar *of_first, registrar *of_second, bool are_cycles)
{
    take_control();
    for (int i = 0; i < MANY; i++) {
        struct node *first = new_node(of_first, &firsts);
        first->next = new_node(of_second, &seconds);
        first->next->next = are_cycles ? first : NULL;
    }
    collect_and_finalize();
}

static void check_in_order(void)
{
    CHECK(firsts >= MOST && seconds == 0);
    collect_and_finalize();
    CHECK(seconds >= MOST && seconds <= firsts && firsts <= MANY);
}

CASE(finalizers_run_in_order)
{
    lose_pairs(GC_register_finalizer, GC_register_finalizer, false);
    check_in_order();
}

CASE(a_cycle_of_ordered_finalizers_stays)
{
    lose_pairs(GC_register_finalizer, GC_register_finalizer_ignore_self, true);
    collect_and_finalize();
    CHECK(firsts == 0 && seconds == 0);
}

CASE(unordered_finalizers_run_together)
{
    lose_pairs(GC_register_finalizer_no_order, GC_register_finalizer_no_order, true);
    CHECK(firsts >= MOST && seconds == firsts);
}

CASE(an_unreachable_finalizer_waits_for_unordered_ones)
{
    lose_pairs(GC_register_finalizer_no_order, GC_register_finalizer_unreachable, false);
    check_in_order();
}

static NOINLINE void lose_loops(registrar *registers, int *counter)
{
    for (int i = 0; i < MANY; i++) {
        struct node *node = new_node(registers, counter);
        node->next = node;
    }
}

CASE(only_ignore_self_ignores_self)
{
    take_control();
    lose_loops(GC_register_finalizer_ignore_self, &firsts);
    lose_loops(GC_register_finalizer, &seconds);
    collect_and_finalize();
    CHECK(firsts >= MOST && seconds == 0);
}

static NOINLINE void replace_finalizers(void)
{
    GC_finalization_proc function;
    void *data;
    for (int i = 0; i < 2 * MANY; i++) {
        GC_register_finalizer(new_node(GC_register_finalizer, &firsts), i % 2 ? count : NULL,
                              &seconds, &function, &data);
        CHECK(function == count && data == &firsts);
    }
    GC_register_finalizer(&data, count, &firsts, &function, &data);
    CHECK(!function && !data);
}

CASE(a_finalizer_can_be_replaced_or_removed)
{
    replace_finalizers();
    collect();
    CHECK(firsts == 0 && seconds >= MOST && seconds <= MANY);
}

static void do_nothing(void *block, void *data)
{
    (void)block, (void)data;
}

CASE(a_finalizers_data_is_kept)
{
    static void *volatile blocks[MANY];
    for (int i = 0; i < MANY; i++)
        GC_register_finalizer(blocks[i] = GC_malloc(1), do_nothing, watched_block(), NULL, NULL);
    collect();
    CHECK(count_watched() == MANY);
    for (int i = 0; i < MANY; i++)
        blocks[i] = NULL;
    collect();
    collect();
    CHECK(count_watched() <= FEW);
}

static struct node *volatile risen[MANY];
static GC_hidden_pointer short_links[MANY], long_links[MANY];

static void resurrect(void *block, void *index)
{
    CHECK(!short_links[(size_t)index] && long_links[(size_t)index]);
    risen[(size_t)index] = block;
    firsts++;
    GC_register_finalizer(block, count, &seconds, NULL, NULL);
}

static NOINLINE void lose_phoenixes(void)
{
    for (size_t i = 0; i < MANY; i++) {
        struct node *node = new_node(NULL, NULL);
        node->next = new_node(NULL, NULL);
        short_links[i] = long_links[i] = GC_HIDE_POINTER(node);
        GC_general_register_disappearing_link((void **)&short_links[i], node);
        GC_register_long_link((void **)&long_links[i], node);
        GC_register_finalizer(node, resurrect, (void *)i, NULL, NULL);
    }
}

static int count_set(const GC_hidden_pointer *links)
{
    int set = 0;
    for (int i = 0; i < MANY; i++)
        set += links[i] != 0;
    return set;
}

CASE(a_long_link_outlasts_a_resurrection)
{
    lose_phoenixes();
    collect();
    churn(MIB);
    collect();
    CHECK(firsts >= MOST && seconds == 0 && count_set(long_links) == MANY);
    for (int i = 0; i < MANY; i++)
        risen[i] = NULL;
    collect();
    collect();
    CHECK(seconds >= MOST && count_set(long_links) <= FEW);
}

CASE(links_can_be_moved_and_unregistered)
{
    void **from = (void **)short_links, **to = (void **)long_links;
    for (int i = 0; i < MANY; i++) {
        void *block = GC_malloc(1);
        short_links[i] = long_links[i] = 1;
        CHECK(GC_move_disappearing_link(&from[i], &to[i]) == GC_NOT_FOUND);
        CHECK(GC_general_register_disappearing_link(&from[i], block) == GC_SUCCESS);
        CHECK(GC_general_register_disappearing_link(&to[i], block) == GC_SUCCESS);
        CHECK(GC_general_register_disappearing_link(&to[i], block) == GC_DUPLICATE);
        CHECK(GC_move_disappearing_link(&from[i], &to[i]) == GC_DUPLICATE);
        CHECK(GC_unregister_disappearing_link(&to[i]) && !GC_unregister_disappearing_link(&to[i]));
        CHECK(GC_move_disappearing_link(&from[i], &from[i]) == GC_SUCCESS);
        CHECK(GC_move_disappearing_link(&from[i], &to[i]) == GC_SUCCESS);
        GC_reachable_here(block);
    }
    collect();
    CHECK(count_set(short_links) == MANY && count_set(long_links) <= FEW);
}

static NOINLINE void lose_broken_cycles(void)
{
    for (int i = 0; i < MANY; i++) {
        struct node *node = new_node(GC_register_finalizer, &firsts);
        node->next = node;
        CHECK(GC_register_disappearing_link((void **)&node->next) == GC_SUCCESS);
    }
}

CASE(a_link_breaks_a_cycle_of_finalizers)
{
    lose_broken_cycles();
    collect();
    CHECK(firsts >= MOST);
}

static int notices, awaited;

static void note_notice(void)
{
    notices++;
}

static void note_awaited(void *block)
{
    awaited += ((struct node *)block)->magic == MAGIC;
}

CASE(on_demand_the_program_is_only_told)
{
    GC_set_finalize_on_demand(true);
    GC_set_finalizer_notifier(note_notice);
    GC_set_await_finalize_proc(note_awaited);
    lose_loops(GC_register_finalizer_no_order, &firsts);
    collect();
    churn(MIB);
    collect();
    GC_disable();
    CHECK(notices > 0 && firsts == 0 && GC_should_invoke_finalizers());
    CHECK(GC_invoke_finalizers() == awaited && firsts == awaited && firsts >= MOST);
    CHECK(!GC_should_invoke_finalizers());
}

CASE(otherwise_allocation_runs_them)
{
    lose_loops(GC_register_finalizer_no_order, &firsts);
    churn(20 * MIB);
    CHECK(firsts >= MOST);
}

static jmp_buf way_out;

static void jump_out(void *block, void *data)
{
    (void)block, (void)data;
    if (!seconds++)
        longjmp(way_out, 1);
}

static NOINLINE void churn_further_down(void)
{
    volatile char frame[4096];
    frame[0] = 0;
    lose_loops(GC_register_finalizer_no_order, &firsts);
    churn(30 * MIB + (size_t)frame[0]);
}

CASE(they_go_on_after_one_has_jumped_out)
{
    if (!setjmp(way_out)) {
        for (int i = 0; i < MANY; i++)
            GC_register_finalizer(GC_malloc(1), jump_out, NULL, NULL, NULL);
        collect();
        CHECK(false);
    }
    churn_further_down();
    CHECK(firsts >= MOST);
}

CASE(all_can_be_finalized_at_once)
{
    for (int i = 0; i < MANY; i++)
        risen[i] = new_node(GC_register_finalizer, &firsts);
    GC_finalize_all();
    CHECK(firsts == MANY);
}

static void close_descriptor(void *block, void *unused)
{
    (void)unused;
    close(*(int *)block);
}

OURS(finalizers_run_before_the_descriptors_run_out)
{
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    limit.rlim_cur = 256;
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    for (int i = 0; i < 3000; i++) {
        int *file = GC_malloc_atomic(sizeof *file);
        *file = open("/dev/null", O_RDONLY);
        CHECK(*file >= 0);
        GC_register_finalizer(file, close_descriptor, NULL, NULL, NULL);
    }
}

static void free_buffer(void *block, void *unused)
{
    (void)unused;
    memset(*(void **)block, 0, 1); /* it must not have been taken for a leak */
    free(*(void **)block);
    firsts--;
}

OURS(finalizers_run_before_memory_from_malloc_piles_up)
{
    enum { SIZE = 30000, ROUNDS = 6000 };
    for (int i = 0; i < ROUNDS; i++) {
        void *buffer = memset(malloc(SIZE), 1, SIZE);
        void **owner = GC_malloc_atomic(sizeof *owner);
        *owner = buffer;
        GC_register_finalizer(owner, free_buffer, NULL, NULL, NULL);
        CHECK(++firsts < ROUNDS / 2);
    }
}
