/* What a leak is charged with, and where it was lost. */
#include "case.h"

enum { MANY = 2000000 };

CASE(points_to_itself, "cycle 40/1")
{
    ESCAPE(make_ring(1));
}

CASE(points_into_itself, "direct 40/1")
{
    struct node *node = make(sizeof *node);
    node->other = (struct node *)node->payload;
    ESCAPE(node);
}

CASE(doubly_linked, "cycle 400/10")
{
    for (struct node *node = make_list(10, NULL); node->next; node = node->next)
        node->next->other = node;
}

CASE(linked_by_inner_members, "cycle 80/2")
{
    struct node *one = make(sizeof *one), *two = make(sizeof *two);
    one->other = (struct node *)&two->other;
    two->other = (struct node *)&one->other;
}

CASE(cycle_holds_a_list, "cycle 120/3 holding 160/4")
{
    make_ring(3)->other = make_list(4, NULL);
}

CASE(block_holds_a_cycle, "direct 16/1 holding 120/3")
{
    *(void **)make(16) = make_ring(3);
}

CASE(cycle_holds_a_cycle, "cycle 80/2 holding 200/5")
{
    struct node *held = make_ring(5);
    make_ring(2)->other = held;
}

CASE(cycle_points_to_what_lives, "cycle 80/2")
{
    kept = make_ring(2)->other = make_ring(3);
}

CASE(rings_from_one_place, "cycle 1200/30")
{
    for (volatile int i = 0; i < 10; i++)
        ESCAPE(make_ring(3));
}

CASE(shared_child_counts_once, "direct 32/2 holding 500/1")
{
    void *child = make(500);
    for (volatile int i = 0; i < 2; i++)
        *(void **)make(16) = child;
}

CASE(holds_an_array_numbered_from_one, "direct 16/1 holding 80/1")
{
    *(double **)make(16) = (double *)make(80) - 1;
}

static NOINLINE struct node *make_tree(int depth)
{
    struct node *node = make(sizeof *node);
    if (depth > 1) {
        node->next = make_tree(depth - 1);
        node->other = make_tree(depth - 1);
    }
    return node;
}

CASE(tree, "direct 40/1 holding 40880/1022")
{
    ESCAPE(make_tree(10));
}

static NOINLINE void free_first(struct node *node)
{
    free(node);
}

CASE(head_freed, "direct 40/1 holding 320/8 freeing in free_first")
{
    free_first(make_list(10, NULL));
}

CASE(ring_lost_by_its_owner, "cycle 200/5 freeing in free_first")
{
    struct node *owner = make(sizeof *owner);
    owner->next = make_ring(5)->next;
    free_first(owner);
}

static NOINLINE void free_second(struct node *node)
{
    node->next = NULL; /* or the compiler would make one function of the two */
    free(node);
}

CASE(last_owner_is_named, "direct 9/1 freeing in free_second")
{
    struct node *one = make(sizeof *one), *two = make(sizeof *two);
    one->other = two->other = make(9);
    free_first(one);
    free_second(two);
}

CASE(long_chain, "direct 40/1 holding 79999960/1999999")
{
    ESCAPE(make_list(MANY, NULL));
}

CASE(long_ring, "cycle 80000000/2000000")
{
    ESCAPE(make_ring(MANY));
}
