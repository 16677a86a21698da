/* Programs that are left without /proc, new threads, mappings, descriptors or queued signals. */
#include <sched.h>
#include <sys/mount.h>

#include "../support/system.h"
#include "work.h"

static void hide_proc(void)
{
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("none", "/proc", "tmpfs", 0, NULL) != 0)
        skip("a mount namespace needs privileges");
    CHECK(access("/proc/self", F_OK) != 0);
}

static void work_beside_a_thread(void)
{
    parcel_slot *slots = map_memory(PAGE);
    parcels_fill(slots);
    WHILE_LEAKING
        work(1);
    parcels_verify(slots);
}

CASE(proc_vanishes)
{
    work_begin();
    hide_proc();
    work_beside_a_thread();
}

CASE(proc_was_never_there)
{
    if (access("/proc/self", F_OK) == 0) {
        hide_proc();
        CHECK(execv(arguments[0], arguments) == 0);
    }
    work_begin();
    work_beside_a_thread();
}

static void check_that_threads_fail(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, idle_thread_main, NULL) != 0);
}

/* The limit does not bind root. */
CASE(no_more_processes)
{
    work_begin();
    CHECK(setrlimit(RLIMIT_NPROC, &(struct rlimit){0, 0}) == 0);
    if (geteuid() == 0 && setuid(NOBODY) != 0)
        skip("there is no other user to become");
    check_that_threads_fail();
    work(LEAK_MIB);
}

CASE(no_threads_after_new_pid_namespace)
{
    work_begin();
    if (unshare(CLONE_NEWPID) != 0)
        skip("a pid namespace needs privileges");
    check_that_threads_fail();
    work(LEAK_MIB);
}

/* Splits one mapping until the kernel refuses, and then gives `spare` mappings back. */
static void use_up_mappings(size_t spare)
{
    enum { MOST_PAGES = 1100000 };
    char *pages = mmap(NULL, MOST_PAGES * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    size_t page = 1;
    for (; mprotect(pages + page * PAGE, PAGE, PROT_READ) == 0; page += 2)
        if (page + 3 >= MOST_PAGES)
            skip("the kernel allows too many mappings to use up");
    CHECK(errno == ENOMEM && munmap(pages + (page - spare) * PAGE, spare * PAGE) == 0);
}

CASE(few_mappings_left)
{
    work_begin();
    use_up_mappings(100);
    for (int i = 0; i < LEAK_MIB; i++) {
        work(1);
        CHECK(munmap(map_memory(PAGE), PAGE) == 0);
    }
}

CASE(no_descriptors_left)
{
    work_begin();
    struct rlimit before;
    CHECK(getrlimit(RLIMIT_NOFILE, &before) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, before.rlim_max}) == 0);
    work_beside_a_thread();
    CHECK(setrlimit(RLIMIT_NOFILE, &before) == 0);
}

CASE(no_queued_signals)
{
    work_begin();
    CHECK(setrlimit(RLIMIT_SIGPENDING, &(struct rlimit){0, 0}) == 0);
    work(LEAK_MIB);
}

static void *hold_parcels_deafly(void *unused)
{
    const uint64_t all = UINT64_MAX;
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    scrub_stack();
    CHECK(raw_syscall(SYS_rt_sigprocmask, SIG_SETMASK, (long)&all, 0, sizeof all) == 0);
    while (!leak_finished)
        write_to_ballast();
    parcels_verify(slots);
    return unused;
}

/* Behind libc's back a thread can block even the signal that would stop it. It must not hang. */
CASE(thread_that_cannot_be_stopped)
{
    pthread_t thread = thread_start(hold_parcels_deafly, NULL);
    leak_elsewhere();
    thread_join(thread);
    bound_mib = 2 * LEAK_MIB;
}

/* A page that is not writable does not count as data. If the program takes its share meanwhile, the
 * kernel will not make it writable again. */
CASE(data_limit_taken_up_by_mappings)
{
    work_begin();
    CHECK(setrlimit(RLIMIT_DATA, &(struct rlimit){LEAK_MIB * MIB, LEAK_MIB * MIB}) == 0);
    for (int round = 0; round < LEAK_MIB; round++) {
        struct iovec taken[32];
        size_t count = 0;
        work(1);
        for (size_t bytes = 256 * MIB; bytes >= PAGE; bytes /= 2) {
            void *memory =
                mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
            if (memory != MAP_FAILED)
                taken[count++] = (struct iovec){memory, bytes};
        }
        write_to_ballast();
        while (count--)
            CHECK(munmap(taken[count].iov_base, taken[count].iov_len) == 0);
    }
}
