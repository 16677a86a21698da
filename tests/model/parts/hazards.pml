/* What must never happen. A search for a flaw defines ONLY as the hazard that the flaw must cause,
 * so that no other can stand in for it. */
mtype = {
    reachable_block_swept,
    write_missed,           /* a page changed after its last scan, yet is clean in the pause */
    call_meets_protection,  /* EFAULT */
    fault_reaches_program,  /* the barrier takes its own SIGSEGV for the program's */
    signal_reaches_call,    /* EINTR */
    thread_runs_in_pause,
    unmapped_table_used,
    link_dangles,
    link_cleared_early,     /* a short link's block was reachable, or a long link's survives */
    swept_block_written,    /* by clearing a link that lay in it */
    reachable_block_finalized,
    finalized_twice,
    finalized_out_of_order,
    deadlock                /* SPIN finds this one by itself, as an invalid end state */
}

#ifdef ONLY
#define forbid(hazard, condition) assert(hazard != ONLY || !(condition))
#else
#define forbid(hazard, condition) assert(!(condition))
#endif

#define THREADS 2
