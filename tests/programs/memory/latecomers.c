/* The program makes its first userfaultfd in the middle of a cycle. For stress=1. */
#include <poll.h>
#include <sys/prctl.h>

#include "../support/leak.h"
#include "userfault.h"

enum { PAGES = 8, TRIES = 16 };

static _Noreturn void *serve_any_fault(void *unused)
{
    (void)unused;
    for (struct uffd_msg message;;) {
        CHECK(poll(&(struct pollfd){userfault, POLLIN, 0}, 1, -1) == 1);
        if (read(userfault, &message, sizeof message) != sizeof message)
            continue;
        const struct uffdio_range page = {message.arg.pagefault.address, PAGE};
        const int result =
            message.arg.pagefault.flags & UFFD_PAGEFAULT_FLAG_MINOR
                ? ioctl(userfault, UFFDIO_CONTINUE, &(struct uffdio_continue){page, 0, 0})
                : ioctl(userfault, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){page, 0, 0});
        CHECK(result == 0 || errno == EEXIST);
    }
}

static void start_serving_unseen(uint64_t features)
{
    adopt(raw_syscall(SYS_userfaultfd, FLAGS, 0, 0, 0), features);
    thread_start(serve_any_fault, NULL);
}

/* It fails for memory that the uffd barrier has. */
static bool register_unseen(const char *pages, uint64_t mode)
{
    struct uffdio_register request = {{(uintptr_t)pages, PAGES * PAGE}, mode, 0};
    const long result = raw_syscall(SYS_ioctl, userfault, (long)UFFDIO_REGISTER, (long)&request, 0);
    CHECK(result == 0 || result == -EBUSY);
    return result == 0;
}

/* A pause that read those pages would wait for the handler, which it has stopped. */
static void keep_dropping_all_but_the_last(char *pages)
{
    char *last = pages + (PAGES - 1) * PAGE;
    parcels_fill((void *)last);
    for (int i = 0; i < 64; i++) {
        CHECK(raw_syscall(SYS_madvise, (long)pages, last - pages, MADV_DONTNEED, 0) == 0);
        leak_bytes(64 * KIB);
    }
    parcels_verify((void *)last);
}

/* Only a process's first descriptor is news. */
static void try_in_children(void (*body)(void))
{
    for (int i = 0; i < TRIES; i++) {
        const pid_t child = fork_checked();
        if (child == 0) {
            CHECK(prctl(PR_SET_PDEATHSIG, SIGKILL) == 0);
            add_ballast(4 * MIB);
            body();
            _exit(0);
        }
        const int status = wait_status(child);
        CHECK(WIFEXITED(status));
        if (status)
            _exit(WEXITSTATUS(status));
    }
}

static void serve_a_block(void)
{
    char *block;
    start_serving_unseen(0);
    do
        CHECK(block = aligned_alloc(PAGE, PAGES * PAGE));
    while (!register_unseen(block, UFFDIO_REGISTER_MODE_MISSING));
    keep_dropping_all_but_the_last(block);
}

CASE(block_served_by_inline_calls)
{
    try_in_children(serve_a_block);
}

static void serve_shared_memory(void)
{
    char *pages =
        mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    memset(pages, 1, PAGES * PAGE);
    start_serving_unseen(FEATURE_MINOR_SHMEM);
    CHECK(register_unseen(pages, MODE_MINOR));
    keep_dropping_all_but_the_last(pages);
}

CASE(shared_memory_served_by_inline_calls)
{
    try_in_children(serve_shared_memory);
}

/* Were the barrier's own registration taken for the program's, the heap would never be reused. */
CASE(descriptor_alone_takes_no_memory)
{
    add_ballast(32 * MIB);
    adopt(syscall(SYS_userfaultfd, FLAGS), 0);
    for (struct parcel *next; ballast; ballast = next) {
        next = ballast->next;
        ballast->next = NULL;
    }
    leak();
}
