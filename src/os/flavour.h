/* The collector is built twice: as libgleaner.so, and as libgc.so.1 (-DGLEANER_SERVES_LIBGC), which
 * also holds the blocks of a program that was written for libgc. In the first, the compiler drops
 * all that depends on SERVES_LIBGC. */
#ifndef GLEANER_OS_FLAVOUR_H
#define GLEANER_OS_FLAVOUR_H

#ifdef GLEANER_SERVES_LIBGC
enum { SERVES_LIBGC = 1 };
#else
enum { SERVES_LIBGC = 0 };
#endif

#endif
