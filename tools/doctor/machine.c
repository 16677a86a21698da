#include "machine.h"

#include <glib.h>
#include <linux/seccomp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "common/words.h"
#include "launch/child.h"
#include "os/proc.h"
#include "os/syscall.h"
#include "os/userfault.h"

/* Each trial prints what is missing, if anything is. */
static int conclude(const char *obstacle)
{
    fputs(obstacle ? obstacle : "", stdout);
    return obstacle ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int try_dispatch(const void *unused)
{
    (void)unused;
    static const char allow = DISPATCH_ALLOW;
    return conclude(os_dispatch_on(&allow) ? NULL : "the kernel refuses it (it needs Linux 5.11)");
}

static void count_bytes(struct range range, void *total)
{
    *(size_t *)total += range_size(range);
}

/* Protects two pages, writes to one, and expects the scan to find that one. */
static const char *userfault_obstacle(void)
{
    struct userfault userfault;
    const char *obstacle = userfault_open(&userfault);
    if (obstacle)
        return obstacle;

    const size_t size = 2 * PAGE_BYTES;
    char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct range range = range_at((uintptr_t)memory, size);
    const bool is_registered = memory != MAP_FAILED && userfault_register(&userfault, range);
    const bool is_protected = is_registered && userfault_protect(&userfault, range);
    if (!is_protected)
        return "userfaultfd does not protect anonymous memory";
    *(volatile char *)memory = 1;
    size_t written = 0;
    if (!userfault_visit_written(&userfault, range, false, count_bytes, &written))
        return "the kernel has no PAGEMAP_SCAN (Linux 6.7)";
    return written == PAGE_BYTES ? NULL : "PAGEMAP_SCAN does not tell which pages were written";
}

static int try_userfault(const void *unused)
{
    (void)unused;
    return conclude(userfault_obstacle());
}

static struct trial run_trial(int (*work)(const void *unused))
{
    struct child_result result = child_run(work, NULL);
    if (result.error)
        return (struct trial){words_compose("it could not be tried: %s", strerror(result.error)),
                              false};
    if (result.signal)
        return (struct trial){words_compose("a process that tries it is killed by SIG%s",
                                            sigabbrev_np(result.signal)),
                              true};
    return (struct trial){result.status == EXIT_SUCCESS ? NULL : result.output, false};
}

static int try_seccomp(const void *unused)
{
    (void)unused;
    return prctl(PR_GET_SECCOMP, 0, 0, 0, 0) == SECCOMP_MODE_DISABLED ? EXIT_SUCCESS : EXIT_FAILURE;
}

static void ignore_mapping(const struct mapping *mapping, void *unused)
{
    (void)mapping;
    (void)unused;
}

struct machine machine_examine(void)
{
    return (struct machine){.dispatch = run_trial(try_dispatch),
                            .userfault = run_trial(try_userfault),
                            .has_proc = proc_visit_mappings(ignore_mapping, NULL),
                            .has_seccomp_filter = child_run(try_seccomp, NULL).status != 0,
                            .mapping_limit = proc_mapping_limit()};
}
