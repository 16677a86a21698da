/* The order in which locks nest. A thread may take a lock only if all that it holds have a lower
 * rank. The checking build asserts that at every acquisition, and a fork takes them in this order.
 */
#ifndef GLEANER_OS_RANKS_H
#define GLEANER_OS_RANKS_H

enum rank {
    RANK_NONE, /* of a lock that a thread may keep while it runs a cycle, and that is not checked */
    RANK_GATE,
    RANK_GUEST,
    RANK_BINDING,
    RANK_CAPTURE,
    RANK_QUARANTINE,
    RANK_ADDED_ROOTS,
    RANK_STACKS,
    RANK_THREADS,
    RANK_MAPPINGS,
    RANK_ENTRUSTED,
    RANK_SIZE_CLASS, /* only a fork takes more than one */
    RANK_UNITS,
    RANK_SAMPLES,
    RANK_GREY,
    RANK_ACTIONS, /* a signal takes it, whatever the thread holds */
    RANK_BARRIER, /* and so does a write fault, even in a holder of that one */
};

#endif
