/* Finalizers and a disappearing link, under a concurrent marker that runs any number of cycles.
 * Blocks 1 and 2 may have finalizers, in any of the three orders. Block HOLDER is pointer-free. The
 * link lies in it, and it is also the client data of block 2's finalizer.
 * root[0] is the program's, and root[1] the argument of the finalizer that is running, which may do
 * all that the program does. A store and its barrier are one step, which marking.pml takes apart. So
 * are a read of the link and the pause, which hosting.pml takes apart. */
#define SLOTS 3
#define HOLDER 3
#define FINALIZABLE (only(1) | only(2))

#include "parts/hazards.pml"
#include "parts/heap.pml"

#define NORMAL 1
#define IGNORE_SELF 2
#define NO_ORDER 3
byte order[1 + 2]; /* 0 if the block has no registration */
byte queue;
byte owed[1 + 2];  /* for the checks: registrations that were neither cancelled nor run */

#define SHORT 1
#define LONG 2
byte link;      /* what lies in HOLDER, unseen by the marker */
byte link_kind; /* 0 if the link is not registered */

byte marked, grey; /* a black block on a dirty page counts as grey */

#define registered ((order[1] -> only(1) : 0) | (order[2] -> only(2) : 0))
#define client_data(blocks) ((blocks) & only(2) -> only(HOLDER) : 0)
#define is_ordered(block) (order[block] == NORMAL || order[block] == IGNORE_SELF)
#define is_white(block) (!(marked & only(block)))
#define readable_link (LIVE_BLOCKS & only(HOLDER) -> only(link) : 0)

/* The program. */

inline rewire(block)
{
    atomic {
        choose(block, LIVE_BLOCKS & FINALIZABLE);
        choose(word[block], reachable | readable_link);
        d_step { grey = grey | (marked & only(block)); block = 0; find_reachable() }
    }
}

inline load_or_read_link()
{
    atomic {
        choose(root[0], (reachable | readable_link) & ~only(root[0]));
        d_step { find_reachable() }
    }
}

/* Registers a finalizer, replaces it or cancels it. */
inline register_finalizer(block)
{
    atomic {
        if
        :: LIVE_BLOCKS & only(1) -> block = 1
        :: LIVE_BLOCKS & only(2) && LIVE_BLOCKS & only(HOLDER) -> block = 2
        fi;
        owed[block] = owed[block] - (order[block] != 0);
        choose(order[block], 15 & ~only(order[block]));
        d_step { owed[block] = owed[block] + (order[block] != 0); block = 0 }
    }
}

inline register_link()
{
    atomic {
        choose(link, (LIVE_BLOCKS & only(HOLDER) -> LIVE_BLOCKS & FINALIZABLE : 0));
        choose(link_kind, only(SHORT) | only(LONG))
    }
}

inline start_finalizer()
{
    atomic {
        choose(root[1], (root[1] -> 0 : queue));
        d_step {
            forbid(finalized_twice, !owed[root[1]]);
            owed[root[1]]--;
            queue = queue & ~only(root[1]);
            find_reachable()
        }
    }
}

proctype program()
{
    byte block;
end:
    do
    :: load_or_read_link()
    :: rewire(block)
    :: register_finalizer(block)
    :: register_link()
    :: start_finalizer()
    :: d_step { root[1] -> root[1] = 0; find_reachable() }
    od
}

/* The checks, which use no marks but those that the sweep goes by. */

/* These last for one pause. `fresh` is what it queues, and the old ones are as it began. */
byte fresh, found, old_link, old_kind, old_reach;

#define next_to(blocks) \
    (((blocks) & only(1) -> only(word[1]) : 0) | ((blocks) & only(2) -> only(word[2]) : 0))

#define find_from(blocks) \
    found = (blocks); \
    found = found | next_to(found); \
    found = (found | next_to(found)) & ALL_SLOTS

inline check_queued()
{
    forbid(reachable_block_finalized, fresh & old_reach);
    forbid(finalized_out_of_order, fresh & only(2) && is_ordered(1) && word[1] == 2 ||
                                   fresh & only(1) && is_ordered(2) && word[2] == 1)
}

inline check_before_sweep()
{
    find_from(reachable | queue | registered | client_data(queue | registered));
    forbid(reachable_block_swept, found & ~marked);
    forbid(link_dangles, link && !is_white(HOLDER) && is_white(link));
    forbid(link_cleared_early,
           old_link && !link && only(old_link) & (old_kind == LONG -> marked : old_reach));
    find_from((link_kind == SHORT -> only(link) : 0));
    forbid(reachable_block_finalized, found & fresh)
}

/* The marker. */

/* HOLDER has nothing to scan. */
#define shade(blocks) \
    grey = grey | ((blocks) & allocated & FINALIZABLE & ~marked); \
    marked = marked | ((blocks) & allocated)

inline scan(block)
{
    grey = grey & ~only(block);
    shade(only(word[block]))
}

inline drain()
{
    do
    :: grey & only(1) -> scan(1)
    :: grey & only(2) -> scan(2)
    :: else -> break
    od
}

inline shade_roots()
{
    shade(only(root[0]) | only(root[1]));
#ifndef QUEUE_NOT_A_ROOT
    shade(queue | client_data(queue))
#endif
}

inline clear_link_if_white(kind)
{
    if
    :: link_kind == kind && is_white(link) ->
        forbid(swept_block_written, !(allocated & only(HOLDER)));
        link = 0;
        link_kind = 0
    :: else
    fi
}

inline forget_link_in_white_block()
{
    link_kind = (is_white(HOLDER) -> 0 : link_kind)
}

inline mark_by_order(block)
{
    if
    :: is_white(block) && is_ordered(block) && (order[block] == NORMAL || word[block] != block) ->
        shade(only(word[block]));
        drain()
    :: else
    fi
}

inline enqueue_white_blocks()
{
    fresh = registered & ~marked;
    check_queued();
    queue = queue | fresh;
#ifndef REGISTRATION_KEPT
    order[1] = (fresh & only(1) -> 0 : order[1]);
    order[2] = (fresh & only(2) -> 0 : order[2]);
#endif
#if defined WITHOUT_JAVA
    marked = marked | fresh
#elif !defined QUEUED_NOT_MARKED
    shade(fresh);
    drain()
#endif
}

inline sweep()
{
    allocated = allocated & marked;
    word[1] = (is_white(1) -> 0 : word[1]);
    word[2] = (is_white(2) -> 0 : word[2]);
    link = (is_white(HOLDER) && !link_kind -> 0 : link);
    marked = 0
}

inline pause()
{
    d_step {
        find_from(reachable | queue);
        old_reach = found; old_link = link; old_kind = link_kind;

        shade_roots();
#ifndef DATA_NOT_RESCANNED
        shade(client_data(registered));
#endif
        drain();
#ifndef SHORT_CLEARED_LATE
        clear_link_if_white(SHORT);
#endif
#ifdef LONG_CLEARED_EARLY
        clear_link_if_white(LONG);
#endif
#ifdef LINK_FORGOTTEN_EARLY
        forget_link_in_white_block();
#endif
#ifndef ORDER_IGNORED
        mark_by_order(1);
        mark_by_order(2);
#endif
        enqueue_white_blocks();
#ifdef SHORT_CLEARED_LATE
        clear_link_if_white(SHORT);
#endif
        clear_link_if_white(LONG);
#ifndef LINK_NOT_FORGOTTEN
        forget_link_in_white_block();
#endif
        check_before_sweep();
        sweep();
        fresh = 0; found = 0; old_link = 0; old_kind = 0; old_reach = 0
    }
}

init
{
    atomic {
        allocated = ALL_SLOTS;
        root[0] = 1; word[1] = 2; word[2] = HOLDER;
        d_step { find_reachable() }
        run program()
    }
    do
    :: d_step { shade_roots(); shade(client_data(registered)) }
        do
        :: d_step { grey & only(1) -> scan(1) }
        :: d_step { grey & only(2) -> scan(2) }
        :: pause(); break
        od
    od
}
