/* The marker: src/collector/cycle.c and src/mark/tracer.c. The pause is one atomic step, which
 * handshake.pml justifies. The includer defines `spanned`, the slots whose units have a span, and
 * condemn_white_blocks(). */

byte marked, grey;
byte black_pages;
byte busy; /* counts the threads that a pause must wait for */

#define shade(address) \
    d_step { \
        grey = grey | (only(address) & ALL_SLOTS & ~marked); \
        marked = marked | (only(address) & ALL_SLOTS) \
    }

/* The slot leaves the grey list at once, and is then in the hands of one tracer. */
#define take_grey(slot) choose(slot, grey); grey = grey & ~only(slot)

inline blacken(slot)
{
    if
    :: allocated & only(slot) ->
        black_pages = black_pages | page_of(slot);
        atomic { shade(word[slot]); slot = 0 }
    :: !(allocated & only(slot)) ->
        atomic {
#ifndef FREE_SLOT_NOT_BLACKENED
            black_pages = black_pages | (spanned & only(slot) -> page_of(slot) : 0);
#endif
            slot = 0
        }
    fi
}

inline drain(slot)
{
    do
    :: atomic { take_grey(slot) } blacken(slot)
    :: !grey -> break
    od
}

#define is_due(slot, pages) (marked & allocated & on_pages(pages) & only(slot))

/* tracer_rescan */
inline rescan(pages)
{
    shade((is_due(1, pages) -> word[1] : 0));
    shade((is_due(2, pages) -> word[2] : 0));
#if SLOTS == 3
    shade((is_due(3, pages) -> word[3] : 0))
#endif
}

inline preclean(window)
{
    window = black_pages & ~clean;
#ifdef SCAN_BEFORE_PROTECT
    rescan(window);
    protect(window);
#else
    protect(window);
#ifndef PRECLEAN_WITHOUT_RESCAN
    rescan(window);
#endif
#endif
    window = 0
}

/* complete_marking, which may run out of time with grey blocks left. */
inline finish(slot, done)
{
    atomic {
        !busy;
#ifndef ROOTS_NOT_RESCANNED
        shade(root[0]);
        shade(root[1]);
#endif
#ifndef DIRTY_PAGES_NOT_RESCANNED
        rescan(black_pages & ~clean);
#endif
        do
        :: atomic { take_grey(slot) } blacken(slot)
        :: !grey -> condemn_white_blocks(); done = true; break
        :: break
        od
    }
}

inline cycle_begin(window)
{
    d_step { marked = 0; black_pages = 0; armed = true; window = ALL_PAGES }
    protect(window);
    window = 0
}

/* converge and cycle_finish, with any number of precleanings and attempts. */
inline converge_and_finish(window, slot, done)
{
    do
    :: shade(root[0]);
        shade(root[1]);
        drain(slot);
        do
        :: preclean(window); drain(slot)
        :: finish(slot, done); break
        od;
        if
        :: done -> done = false; break
        :: else
        fi
    od
}

inline mark(window, slot, done)
{
    cycle_begin(window);
    converge_and_finish(window, slot, done)
}
