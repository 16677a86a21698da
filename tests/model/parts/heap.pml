/* A heap of slots with one word each, and a program that rewires it at will. A word is 0 or the
 * address of a slot, which is its number from 1. A set of slots is a bit mask. The includer defines
 * SLOTS, which is at most 3, and page_of(). */

#define only(slot) (1 << (slot))
#define ALL_SLOTS (only(SLOTS + 1) - 2)

/* An address that the program can use, and that the marker does not see. */
#ifndef HIDDEN
#define HIDDEN 0
#endif

byte word[1 + 3];
byte root[THREADS]; /* a thread's stack and registers */
byte allocated;
byte reachable;     /* addresses that the program can find, dangling ones too; and always 0 */

#define LIVE_BLOCKS (reachable & allocated)
#define beyond(slot) (LIVE_BLOCKS & only(slot) -> only(word[slot]) : 0)

inline find_reachable()
{
    reachable = only(0) | only(root[0]) | only(root[1]) | only(HIDDEN);
    reachable = reachable | beyond(1) | beyond(2) | beyond(3);
    reachable = reachable | beyond(1) | beyond(2) | beyond(3)
}

/* Blocks if the set is empty. */
#define choose(slot, set) \
    if \
    :: (set) & only(0) -> slot = 0 \
    :: (set) & only(1) -> slot = 1 \
    :: (set) & only(2) -> slot = 2 \
    :: (set) & only(3) -> slot = 3 \
    fi

#define on_pages(pages) \
    (((pages) & page_of(1) -> only(1) : 0) | ((pages) & page_of(2) -> only(2) : 0) | \
     ((pages) & page_of(3) -> only(3) : 0))

/* A load or a store takes any address that the program can find, so one root does for many
 * registers. A block that points to itself is the same to the marker as one that holds 0. */

inline load(self)
{
    atomic {
        choose(root[self], reachable & ~only(root[self]));
        d_step { find_reachable() }
    }
}

inline store(block)
{
    atomic {
        choose(block, LIVE_BLOCKS & on_pages(writable));
        choose(word[block], reachable & ~only(block));
        d_step { block = 0; find_reachable() }
    }
}

/* A store faults, and may or may not be tried again. calls.pml takes this step apart. */
inline fault(block)
{
    atomic {
        choose(block, (locked -> 0 : LIVE_BLOCKS & ~on_pages(writable)));
        open_locked(page_of(block));
        block = 0
    }
}
