/* Forks, threads, libraries and sandboxes come and go while cycles run. */
#include <dlfcn.h>
#include <sched.h>

#include "../support/leak.h"
#include "../support/system.h"

CASE(forked_child_collects)
{
    struct parcel *parcel = parcel_new(1);
    leak_bytes(64 * MIB);
    pid_t child = fork_checked();
    if (child)
        exit_like(child);
    leak();
    CHECK(parcel_intact(parcel, 1));
}

CASE(fork_during_cycles)
{
    struct parcel *parcel = parcel_new(1);
    WHILE_LEAKING {
        pid_t child = fork_checked();
        if (child == 0) {
            leak_bytes(MIB);
            ballast->word[0]++;
            _exit(!parcel_intact(parcel, 1));
        }
        CHECK(wait_status(child) == 0);
    }
}

CASE(system_and_popen)
{
    WHILE_LEAKING {
        int status = system("exit 7");
        CHECK(WIFEXITED(status) && WEXITSTATUS(status) == 7);
        FILE *output = popen("echo k", "r");
        CHECK(output && fgetc(output) == 'k' && pclose(output) == 0);
    }
}

static void *exchange_parcel(void *parcel)
{
    CHECK(parcel_intact(parcel, 5));
    return parcel_new(6);
}

CASE(short_lived_threads)
{
    WHILE_LEAKING {
        pthread_t *thread = malloc(sizeof *thread);
        CHECK(thread && pthread_create(thread, NULL, exchange_parcel, parcel_new(5)) == 0);
        CHECK(parcel_intact(thread_join(*thread), 6));
    }
}

static void *read_forever(void *descriptor)
{
    for (;;)
        CHECK(read(*(int *)descriptor, malloc(64), 64) > 0);
    return NULL;
}

CASE(cancel_blocked_threads)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    WHILE_LEAKING {
        pthread_t thread = thread_start(read_forever, ends);
        usleep(500);
        CHECK(pthread_cancel(thread) == 0 && thread_join(thread) == PTHREAD_CANCELED);
    }
}

static void *leak_and_judge(void *unused)
{
    leak();
    if (memory_verdict())
        exit(EXIT_UNBOUNDED);
    return unused;
}

/* The process ends with its last own thread. */
CASE(main_thread_exits_first)
{
    thread_start(leak_and_judge, NULL);
    pthread_exit(NULL);
}

CASE(libraries_and_mappings_vanish)
{
    WHILE_LEAKING {
        void *plugin = plugin_open(0);
        char *arena = memset(map_memory(MIB), 1, MIB);
        CHECK(dlclose(plugin) == 0 && munmap(arena, MIB) == 0);
    }
}

CASE(closes_every_descriptor)
{
    leak_bytes(64 * MIB);
    closefrom(3);
    WHILE_LEAKING {
        int descriptor = open("/dev/null", O_RDONLY);
        CHECK(descriptor == 3 && close(descriptor) == 0);
    }
}

CASE(chroot_then_drop_privileges)
{
    struct parcel *parcel = parcel_new(1);
    if (chroot(".") != 0)
        skip("chroot needs privileges");
    leak_bytes(64 * MIB);
    CHECK(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
    leak();
    CHECK(parcel_intact(parcel, 1));
}

/* The kernel refuses this with EINVAL to a process that has a second thread. */
CASE(unshare_user_namespace)
{
    leak();
    CHECK(unshare(CLONE_NEWUSER) == 0 || errno != EINVAL);
}

CASE(small_address_space)
{
    restart_with_limit(RLIMIT_AS, 700 * MIB);
    leak();
}

static void set_own_ids(void)
{
    CHECK(setuid(getuid()) == 0 && usleep(500) == 0);
}

static void fork_and_set_ids(void)
{
    pid_t child = fork_checked();
    if (child == 0)
        _exit(setuid(getuid()) != 0 || !malloc(MIB));
    CHECK(wait_status(child) == 0);
}

static void take_allocator_locks(void)
{
    free(malloc(LARGE_BYTES));
    CHECK(munmap(map_memory(PAGE), PAGE) == 0);
}

/* glibc's setuid signals every thread, also one that holds a lock which fork is waiting for. */
CASE(setuid_while_another_thread_forks)
{
    REPEAT_WHILE_LEAKING(set_own_ids, fork_and_set_ids, take_allocator_locks);
}

enum { LAST_STATUS = 7 };

static void expect_last_status(void (*end)(void))
{
    pid_t child = fork_checked();
    if (child == 0) {
        leak_and_judge_child();
        end();
    }
    int status = wait_status(child);
    if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_UNBOUNDED)
        exit(EXIT_UNBOUNDED);
    CHECK(WIFEXITED(status) && WEXITSTATUS(status) == LAST_STATUS);
}

static void exit_by_syscall_function(void)
{
    syscall(SYS_exit, LAST_STATUS);
}

static void exit_by_inline_call(void)
{
    raw_syscall(SYS_exit, LAST_STATUS, 0, 0, 0);
}

/* The call ends one thread, and the process only if that is the last. */
CASE(last_thread_makes_a_raw_exit)
{
    expect_last_status(exit_by_syscall_function);
    expect_last_status(exit_by_inline_call);
}
