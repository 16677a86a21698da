/* A close releases its file's lock at once, though each cycle looks at the descriptors. For
 * stress=1, since only one cycle in a hundred or so meets a close. */
#include <sched.h>
#include <sys/file.h>

#include "../support/leak.h"
#include "../support/system.h"

static void lock_and_close_often(int (*lock_and_close)(const char *path))
{
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("locked", 0));
    ballast = NULL; /* with little to mark there are more cycles */
    for (int i = 0; i < 300000; i++)
        CHECK(lock_and_close(path) == 0);
}

static int by_descriptor(const char *path)
{
    const int file = open(path, O_RDONLY);
    return flock(file, LOCK_EX | LOCK_NB) || close(file);
}

/* This one goes the way of a trapped call. */
static int by_number(const char *path)
{
    const int file = open(path, O_RDONLY);
    return flock(file, LOCK_EX | LOCK_NB) || syscall(SYS_close, file);
}

static int by_stream(const char *path)
{
    FILE *stream = fopen(path, "r");
    return !stream || flock(fileno(stream), LOCK_EX | LOCK_NB) || fclose(stream);
}

CASE(of_descriptors)
{
    lock_and_close_often(by_descriptor);
}

CASE(of_descriptors_by_syscall)
{
    lock_and_close_often(by_number);
}

CASE(of_streams)
{
    lock_and_close_often(by_stream);
}

static atomic_bool has_finished;

/* The marker steps aside for each, and so starts again and again. */
static void *suspend_often(void *unused)
{
    while (!has_finished)
        CHECK(usleep(500) == 0 && (unshare(CLONE_FS) == 0 || errno == EPERM));
    return unused;
}

CASE(while_the_marker_starts)
{
    const pthread_t thread = thread_start(suspend_often, NULL);
    lock_and_close_often(by_descriptor);
    has_finished = true;
    thread_join(thread);
}
