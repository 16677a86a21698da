/* One block on one page is freed, unmapped, stripped of its side tables and made again, through
 * cycle after cycle: src/spans/holes.c and src/heap/tables.c. The page may also be sealed, and so mprotect may
 * fail: src/barrier/mprotect.c. A black block points to that address throughout. */
#include "parts/hazards.pml"

bool mapped = true, writable = true, sealed; /* the kernel's view */
bool clean, locked;
bool is_bare, has_tables = true, cycle_is_running, is_scanning;
bool allocated, marked, busy;
bool written; /* since the page was last scanned */

inline lock() { atomic { !locked -> locked = true } }

inline open_locked()
{
    d_step { writable = writable || (mapped && !sealed) }
#ifndef FAILED_OPEN_STAYS_CLEAN
    clean = false
#else
    clean = !mapped || sealed
#endif
}

/* barrier_open */
inline before_use()
{
    if
    :: clean -> lock(); open_locked(); locked = false
    :: else
    fi
}

/* set_bare(false) */
inline end_bareness()
{
    is_bare = false;
#ifndef MISSED_MARKS_NOT_MADE_UP
    if
#ifndef MARKS_MADE_UP_TOO_EARLY
    :: is_scanning -> marked = true
#else
    :: cycle_is_running -> marked = true
#endif
    :: else
    fi
#endif
}

/* tables_strip */
inline strip()
{
    is_bare = true;
    if
#ifndef READERS_NOT_ASKED_AGAIN
    :: atomic { cycle_is_running -> end_bareness() }
#endif
    :: else -> d_step { has_tables = false; marked = false }
    fi
}

/* holes_fill */
inline fill()
{
    d_step { mapped = true; writable = true }
    if
    :: is_bare -> has_tables = true; end_bareness()
    :: else
    fi;
#ifndef REFILLED_PAGE_NOT_OPENED
    before_use()
#endif
}

active proctype mutator()
{
end:
    do
    :: atomic { !allocated && mapped -> allocated = true }
    :: atomic { allocated -> allocated = false; written = false }
    :: atomic { allocated && writable -> written = true }
    :: allocated && !writable -> before_use() /* a fault */
    :: atomic { allocated && !cycle_is_running -> sealed = true }
    :: atomic { !allocated && mapped && !sealed -> busy = true }
        before_use();
        d_step { mapped = false; busy = false }
    :: !mapped && !is_bare && !cycle_is_running -> strip() /* not every reader shakes hands */
    :: atomic { !mapped -> busy = true } fill(); busy = false
    od
}

/* protect_run. Precleaning goes on to scan the page if its block is marked; the start of a cycle
 * does not. */
inline protect(scans)
{
    lock();
    if
    :: clean
    :: else ->
        clean = true;
        if
        :: atomic { mapped && !sealed -> writable = false; written = written && !(scans && marked) }
        :: !mapped || sealed -> open_locked()
        fi
    fi;
    locked = false
}

active proctype marker()
{
    do
    :: cycle_is_running = true;
        !busy; /* the handshake */
        marked = false;
        protect(false);
        is_scanning = true;
        if
        :: is_bare
        :: else ->
            d_step {
                forbid(unmapped_table_used, !has_tables);
                written = written && marked; /* only a white block is scanned */
                marked = true
            }
        fi;
        protect(true);
        d_step {
            !busy;
            forbid(write_missed, written && clean && marked);
            forbid(reachable_block_swept, allocated && !marked)
        }
        before_use();
        d_step { cycle_is_running = false; is_scanning = false }
    od
}
