/* Limits, namespaces and descriptors mean what they meant. */
#include <dirent.h>
#include <sched.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "../support/leak.h"
#include "../support/system.h"

static void work_with_threads_and_mappings(void)
{
    parcel_slot *slots = map_memory(64 * MIB);
    parcels_fill(slots);
    leak_elsewhere();
    parcels_verify(slots);
}

static void lower_in_mid_run(int resource)
{
    leak_bytes(48 * MIB);
    CHECK(setrlimit((unsigned)resource, &(struct rlimit){1200 * MIB, 1200 * MIB}) == 0);
    work_with_threads_and_mappings();
}

CASE(address_space_lowered_in_mid_run)
{
    lower_in_mid_run(RLIMIT_AS);
}

CASE(data_lowered_in_mid_run)
{
    lower_in_mid_run(RLIMIT_DATA);
}

CASE(small_data_limit)
{
    restart_with_limit(RLIMIT_DATA, 700 * MIB);
    work_with_threads_and_mappings();
}

CASE(unlimited_stack)
{
    restart_with_limit(RLIMIT_STACK, RLIM_INFINITY);
    parcel_slot slots[PARCELS];
    parcels_fill(slots);
    work_with_threads_and_mappings();
    parcels_verify(slots);
}

CASE(no_files_may_grow)
{
    restart_with_limit(RLIMIT_FSIZE, PAGE);
    work_with_threads_and_mappings();
}

/* Its files in /proc then belong to root. */
CASE(not_dumpable)
{
    CHECK(prctl(PR_SET_DUMPABLE, 0L) == 0);
    work_with_threads_and_mappings();
}

CASE(one_processor)
{
    keep_to_one_processor();
    REPEAT_WHILE_LEAKING(write_to_ballast);
}

static size_t count_descriptors(void)
{
    size_t count = 0;
    DIR *directory = opendir("/proc/self/fd");
    CHECK(directory);
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

CASE(no_descriptors_appear)
{
    const size_t count = count_descriptors();
    WHILE_LEAKING
        CHECK(count_descriptors() == count);
}

/* After mq_notify a helper thread cannot have a table of descriptors to itself. */
CASE(no_descriptor_is_closed_behind_its_back)
{
    const mqd_t queue = queue_open();
    const int lowest_free = dup(queue);
    CHECK(mq_notify(queue, &(struct sigevent){.sigev_notify = SIGEV_NONE}) == 0);
    WHILE_LEAKING {
        CHECK(close(lowest_free) == 0 && usleep(300) == 0);
        CHECK(dup2(queue, lowest_free) == lowest_free && usleep(300) == 0);
    }
}

/* No hidden copy of a descriptor may keep the pipe open. */
CASE(closing_a_pipe_ends_it)
{
    for (int round = 0; round < LEAK_MIB / 4; round++) {
        int ends[2];
        char byte;
        CHECK(pipe2(ends, O_NONBLOCK) == 0);
        leak_bytes(4 * MIB);
        CHECK(close(ends[1]) == 0 && read(ends[0], &byte, 1) == 0 && close(ends[0]) == 0);
    }
}

/* Nor even for the moment that a helper thread takes to start, which it does anew after setgid. */
CASE(closing_releases_locks_and_addresses)
{
    char path[32];
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("locked", 0));
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "case-%d", getpid());
    for (size_t done = 0; done < LEAK_MIB / 2 * MIB; done += LARGE_BYTES) {
        const int file = open(path, O_RDONLY), port = socket(AF_UNIX, SOCK_STREAM, 0);
        CHECK(flock(file, LOCK_EX | LOCK_NB) == 0);
        CHECK(bind(port, (struct sockaddr *)&address, sizeof address) == 0);
        large_block();
        CHECK(close(file) == 0 && close(port) == 0);
        if (done % (8 * MIB) == 0)
            CHECK(setgid(getgid()) == 0);
    }
    bound_mib = LEAK_MIB / 4;
}

/* The kernel refuses both calls to a process with a second thread. */
CASE(namespaces_change_during_cycles)
{
    int own = open("/proc/self/ns/mnt", O_RDONLY);
    for (int round = 0; round < LEAK_MIB / 4; round++) {
        leak_bytes(4 * MIB);
        CHECK(unshare(CLONE_THREAD) == 0 || errno == EPERM);
        leak_bytes(MIB);
        CHECK(setns(own, CLONE_NEWNS) == 0 || errno == EPERM);
    }
}

static bool some_thread_is_root(DIR *tasks)
{
    bool found = false;
    for (struct dirent *task; (task = readdir(tasks));) {
        char path[300], text[1024] = "";
        snprintf(path, sizeof path, "%s/status", task->d_name);
        int file = openat(dirfd(tasks), path, O_RDONLY);
        found |= read(file, text, sizeof text - 1) > 0 && strstr(text, "\nUid:\t0\t");
        close(file);
    }
    closedir(tasks);
    return found;
}

CASE(no_thread_keeps_its_privileges)
{
    for (size_t round = 0; round < 8; round++) {
        leak_bytes(LEAK_MIB / 8 * MIB);
        pid_t child = fork_checked();
        if (child == 0) {
            /* opendir allocates. A cycle after setuid could not open the pagemap, and so would
             * have to do without the userfaultfd barrier. */
            DIR *tasks = opendir("/proc/self/task");
            CHECK(tasks);
            leak_bytes((16 + 3 * round) * MIB);
            _exit(geteuid() != 0 || setuid(NOBODY) != 0 ? EXIT_SKIP : some_thread_is_root(tasks));
        }
        int status = wait_status(child);
        if (WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP)
            skip("there are no privileges to drop");
        CHECK(status == 0);
    }
}
