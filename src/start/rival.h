/* A rival is an allocator that the program links, such as jemalloc, tcmalloc or mimalloc. Our
 * malloc hides its malloc, but it has other ways in and out: operator new and delete, and functions
 * of its own. Those would keep blocks from the collector, and would take ours for theirs.
 *
 * So each is rebound to a stand-in. Exporting the stand-ins would not do: they would also hide a
 * program's own operator new, and tell those who test for a weak sdallocx that there is one. */
#ifndef GLEANER_START_RIVAL_H
#define GLEANER_START_RIVAL_H

/* Once, at start-up. It changes nothing if there is no rival, or if a module cannot be rebound. */
void rival_displace(void);

#endif
