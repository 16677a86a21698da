/* A userfaultfd of the program's own. */
#ifndef GLEANER_TESTS_USERFAULT_H
#define GLEANER_TESTS_USERFAULT_H

#include <linux/userfaultfd.h>
#include <sys/ioctl.h>

#include "../support/system.h"

/* Newer than some headers. */
enum { USER_MODE_ONLY = 1, MODE_MINOR = 1 << 2, FEATURE_MINOR_SHMEM = 1 << 10 };
#define NEW_FROM_DEVICE _IO(0xaa, 0)

#define FLAGS (O_CLOEXEC | O_NONBLOCK | USER_MODE_ONLY)

static int userfault;

static inline void adopt(long descriptor, uint64_t features)
{
    userfault = (int)descriptor;
    struct uffdio_api api = {.api = UFFD_API, .features = features};
    if (userfault < 0 || ioctl(userfault, UFFDIO_API, &api) != 0)
        skip("userfaultfd is not available, or lacks a feature");
}

#endif
