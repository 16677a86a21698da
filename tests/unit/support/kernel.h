/* Asks the kernel what it has, by no code of the library's. Only these may excuse a test, since a
 * library that is broken would say that the machine is to blame. */
#ifndef GLEANER_TESTS_KERNEL_H
#define GLEANER_TESTS_KERNEL_H

#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It turns dispatch off for the calling thread, so ask before any cycle. */
static inline bool kernel_has_dispatch(void)
{
    return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L) == 0;
}

/* Some kernels before 6.9 still do when the userfaultfd has been closed. */
static inline bool kernel_shows_protection(uintptr_t page)
{
    uint64_t entry = 0;
    const int pagemap = open("/proc/self/pagemap", O_RDONLY | O_CLOEXEC);
    const bool is_read =
        pread(pagemap, &entry, sizeof entry, (off_t)(page / 4096 * sizeof entry)) > 0;
    close(pagemap);
    return is_read && (entry >> 57 & 1);
}

static inline bool kernel_has_uffd(void)
{
    /* UFFD_FEATURE_WP_ASYNC, which came with PAGEMAP_SCAN and which older headers lack. */
    enum { ASYNCHRONOUS_WRITE_PROTECT = 1 << 15 };
    const int descriptor = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    if (descriptor < 0)
        return false;
    struct uffdio_api api = {.api = UFFD_API, .features = ASYNCHRONOUS_WRITE_PROTECT};
    _Alignas(4096) volatile char page[4096] = {0};
    const struct uffdio_range range = {(uintptr_t)page, sizeof page};
    struct uffdio_register registration = {range, UFFDIO_REGISTER_MODE_WP, 0};
    struct uffdio_writeprotect protection = {range, UFFDIO_WRITEPROTECT_MODE_WP};
    const bool has_feature = ioctl(descriptor, UFFDIO_API, &api) == 0 &&
                             ioctl(descriptor, UFFDIO_REGISTER, &registration) == 0 &&
                             ioctl(descriptor, UFFDIO_WRITEPROTECT, &protection) == 0;
    close(descriptor);
    return has_feature && !kernel_shows_protection(range.start);
}

#endif
