/* src/barrier/mprotect.c. A set of pages is a bit mask, and the includer defines ALL_PAGES. */

byte writable = ALL_PAGES; /* the kernel's view */
byte clean;                /* the collector's */
byte pinned;
bool armed, locked;

/* The page on which a thread last faulted and found it open, if none has been protected since. The
 * code keeps the address and a count of protections. */
byte excused[THREADS];

inline lock() { atomic { !locked -> locked = true } }
inline unlock() { locked = false }

inline open_locked(pages)
{
    writable = writable | (pages);
    clean = clean & ~(pages)
}

/* Under the lock, the order of a fault's steps does not matter. */
#ifdef DIRTY_BEFORE_OPEN
#define FAULT_WITHOUT_LOCK
#endif

/* mprotect_take_fault */
inline take_fault(self, page)
{
#ifndef FAULT_WITHOUT_LOCK
    lock();
#endif
    if
#ifdef DIRTY_BEFORE_OPEN
    :: clean & page -> clean = clean & ~page; writable = writable | page
#else
    :: clean & page -> open_locked(page)
#endif
    :: else ->
        d_step {
#ifdef NO_SECOND_TRY
            forbid(fault_reaches_program, true);
#endif
            forbid(fault_reaches_program, excused[self] == page);
            excused[self] = page
        }
    fi;
#ifndef FAULT_WITHOUT_LOCK
    unlock()
#endif
}

/* Leaves in `window` the pages that it has protected. */
inline protect(window)
{
    atomic {
        lock();
        window = (armed -> window & ~clean & ~pinned : 0);
        clean = clean | window
    }
    d_step {
#ifndef BARRIER_OFF
        writable = writable & ~window;
#endif
#ifndef PROTECTIONS_NOT_COUNTED
        if
        :: window -> excused[0] = 0; excused[1] = 0
        :: else
        fi;
#endif
        unlock()
    }
}

inline stop_barrier()
{
    d_step { !locked -> armed = false; open_locked(ALL_PAGES) }
}
