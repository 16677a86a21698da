#ifndef GLEANER_TESTS_NEIGHBOUR_H
#define GLEANER_TESTS_NEIGHBOUR_H

struct neighbour_counts {
    unsigned read, pread64, mmap, munmap, syscall, signals;
};

#endif
