/* The program has a userfaultfd of its own. Its handler must see no fault that the program did not
 * make, and its registrations must never be refused. */
#include <poll.h>

#include "../support/leak.h"
#include "../support/system.h"
#include "userfault.h"

static void open_userfault(uint64_t features)
{
    adopt(syscall(SYS_userfaultfd, FLAGS), features);
}

static void register_by_libc(void *start, size_t bytes, uint64_t mode)
{
    struct uffdio_register request = {{(uintptr_t)start, bytes}, mode, 0};
    CHECK(ioctl(userfault, UFFDIO_REGISTER, &request) == 0);
}

static void register_inline(void *start, size_t bytes, uint64_t mode)
{
    struct uffdio_register request = {{(uintptr_t)start, bytes}, mode, 0};
    CHECK(raw_syscall(SYS_ioctl, userfault, (long)UFFDIO_REGISTER, (long)&request, 0) == 0);
}

/* The descriptor stands for this process's memory, whoever holds it. */
static void register_from_a_child(void *start, size_t bytes, uint64_t mode)
{
    const pid_t child = fork_checked();
    if (child == 0) {
        register_inline(start, bytes, mode);
        _exit(0);
    }
    CHECK(wait_status(child) == 0);
}

static _Noreturn void *fail_at_any_fault(void *unused)
{
    (void)unused;
    for (;;)
        CHECK(poll(&(struct pollfd){userfault, POLLIN, 0}, 1, -1) < 0);
}

/* In a file's mapping, so that they merge with no other root. */
static char *pages_on_their_own(size_t count)
{
    char *room =
        mmap(NULL, (count + 2) * PAGE, PROT_READ, MAP_PRIVATE, open("/proc/self/exe", O_RDONLY), 0);
    CHECK(room != MAP_FAILED);
    CHECK(mmap(room + PAGE, count * PAGE, PROT_READ | PROT_WRITE,
               MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == room + PAGE);
    return room + PAGE;
}

/* Each place has parcels on its last page, and the others are missing. */
static void survive_beside_missing_pages(void (*register_range)(void *, size_t, uint64_t))
{
    const struct {
        char *start;
        size_t pages;
    } places[] = {
        {pages_on_their_own(3), 3},
        {map_memory(1024 * PAGE), 1024},
        {aligned_alloc(PAGE, 3 * PAGE), 3},
        {aligned_alloc(PAGE, 64 * PAGE), 64},
        {aligned_alloc(PAGE, 1024 * PAGE), 1024},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const size_t missing = (places[i].pages - 1) * PAGE;
        parcels_fill((void *)(places[i].start + missing));
        CHECK(madvise(places[i].start, missing, MADV_DONTNEED) == 0);
        register_range(places[i].start, missing + PAGE, UFFDIO_REGISTER_MODE_MISSING);
    }
    thread_start(fail_at_any_fault, NULL);
    leak();
    for (size_t i = 0; i < COUNT_OF(places); i++)
        parcels_verify((void *)(places[i].start + (places[i].pages - 1) * PAGE));
}

CASE(missing_pages)
{
    open_userfault(0);
    survive_beside_missing_pages(register_by_libc);
}

CASE(missing_pages_by_inline_calls)
{
    adopt(raw_syscall(SYS_userfaultfd, FLAGS, 0, 0, 0), 0);
    survive_beside_missing_pages(register_inline);
}

CASE(missing_pages_by_another_process)
{
    open_userfault(0);
    survive_beside_missing_pages(register_from_a_child);
}

/* The pages are resident, but not mapped. */
CASE(minor_faults)
{
    open_userfault(FEATURE_MINOR_SHMEM);
    char *pages = mmap(NULL, 8 * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    memset(pages, 1, 8 * PAGE);
    CHECK(madvise(pages, 7 * PAGE, MADV_DONTNEED) == 0);
    register_by_libc(pages, 8 * PAGE, MODE_MINOR);
    thread_start(fail_at_any_fault, NULL);
    parcels_survive_in((void *)(pages + 7 * PAGE));
}

/* A page may go between the look at whether it is there and the reading of it. */
CASE(pages_come_and_go)
{
    static _Alignas(PAGE) char contents[64 * PAGE];
    char *places[] = {map_memory(sizeof contents), aligned_alloc(PAGE, sizeof contents)};
    open_userfault(0);
    for (size_t i = 0; i < COUNT_OF(places); i++)
        register_by_libc(places[i], sizeof contents, UFFDIO_REGISTER_MODE_MISSING);
    thread_start(fail_at_any_fault, NULL);
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            struct uffdio_copy copy = {(uintptr_t)places[i], (uintptr_t)contents, sizeof contents,
                                       0, 0};
            CHECK(madvise(places[i], sizeof contents, MADV_DONTNEED) == 0);
            CHECK(ioctl(userfault, UFFDIO_COPY, &copy) == 0);
        }
}

CASE(sealed_pages)
{
    char *page = map_memory(PAGE);
    parcels_fill((void *)page);
    open_userfault(0);
    register_by_libc(page, PAGE, UFFDIO_REGISTER_MODE_MISSING);
    CHECK(mprotect(page, PAGE, PROT_NONE) == 0);
    leak();
    CHECK(mprotect(page, PAGE, PROT_READ) == 0);
    parcels_verify((void *)page);
}

/* Both are large and in use, so that a collector would want to track their writes. */
static void keep_registering(void (*register_range)(void *, size_t, uint64_t))
{
    char *places[] = {memset(map_memory(4 * MIB), 1, 4 * MIB),
                      memset(aligned_alloc(PAGE, MIB), 1, MIB)};
    WHILE_LEAKING
        for (size_t i = 0; i < COUNT_OF(places); i++) {
            struct uffdio_range range = {(uintptr_t)places[i], i ? MIB : 4 * MIB};
            usleep(200);
            register_range(places[i], range.len, UFFDIO_REGISTER_MODE_MISSING);
            CHECK(ioctl(userfault, UFFDIO_UNREGISTER, &range) == 0);
        }
}

CASE(registrations_succeed)
{
    open_userfault(0);
    keep_registering(register_by_libc);
}

CASE(registrations_succeed_with_the_device)
{
    const int device = open("/dev/userfaultfd", O_RDWR);
    if (device < 0)
        skip("/dev/userfaultfd cannot be opened");
    adopt(ioctl(device, NEW_FROM_DEVICE, FLAGS), 0);
    keep_registering(register_by_libc);
}

CASE(registrations_succeed_by_inline_calls)
{
    adopt(raw_syscall(SYS_userfaultfd, FLAGS, 0, 0, 0), 0);
    keep_registering(register_inline);
}

/* It changes a mapping itself before it lets the caller go on. */
static _Noreturn void *acknowledge_events(void *unused)
{
    (void)unused;
    for (struct uffd_msg message;;) {
        CHECK(poll(&(struct pollfd){userfault, POLLIN, 0}, 1, -1) == 1);
        CHECK(munmap(map_memory(PAGE), PAGE) == 0);
        CHECK(read(userfault, &message, sizeof message) == sizeof message || errno == EAGAIN);
    }
}

CASE(calls_wait_for_the_handler)
{
    open_userfault(UFFD_FEATURE_EVENT_UNMAP | UFFD_FEATURE_EVENT_REMAP);
    thread_start(acknowledge_events, NULL);
    WHILE_LEAKING {
        char *pages = map_memory(2 * PAGE);
        parcels_fill((void *)pages);
        register_by_libc(pages, 2 * PAGE, UFFDIO_REGISTER_MODE_MISSING);
        pages =
            mremap(pages, 2 * PAGE, 2 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, map_memory(2 * PAGE));
        CHECK(pages != MAP_FAILED);
        CHECK(mmap(pages + PAGE, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) !=
              MAP_FAILED);
        usleep(1000);
        parcels_verify((void *)pages);
        CHECK(munmap(pages, 2 * PAGE) == 0);
    }
}
