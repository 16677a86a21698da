/* Tells whether the kernel has a facility, without asking the library under test.
 * usage: probe dispatch|uffd */
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

/* UFFD_FEATURE_WP_ASYNC, which came with PAGEMAP_SCAN and which older headers lack. */
enum { ASYNCHRONOUS_WRITE_PROTECT = 1 << 15 };

static bool has_uffd(void)
{
    int descriptor = (int)syscall(SYS_userfaultfd, O_CLOEXEC | UFFD_USER_MODE_ONLY);
    struct uffdio_api api = {.api = UFFD_API, .features = ASYNCHRONOUS_WRITE_PROTECT};
    return descriptor >= 0 && ioctl(descriptor, UFFDIO_API, &api) == 0;
}

int main(int argc, char **argv)
{
    if (argc == 2 && strcmp(argv[1], "dispatch") == 0)
        return prctl(PR_SET_SYSCALL_USER_DISPATCH, PR_SYS_DISPATCH_OFF, 0L, 0L, 0L) != 0;
    if (argc == 2 && strcmp(argv[1], "uffd") == 0)
        return !has_uffd();
    fputs("usage: probe dispatch|uffd\n", stderr);
    return 2;
}
