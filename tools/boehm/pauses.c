#include "pauses.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "libgc.h"
#include "registry.h"

/* A copy, since a program may write over its environment. */
static char log_path[PATH_MAX];

static uint64_t now_in_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void append(struct pause_record record)
{
    const int saved_errno = errno;
    int descriptor = *log_path ? open(log_path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (descriptor >= 0) {
        while (write(descriptor, &record, sizeof record) < 0 && errno == EINTR)
            continue;
        close(descriptor);
    }
    errno = saved_errno;
}

/* libgc holds its lock, and has turned cancellation off. */
static void on_event(GC_EventType event)
{
    static uint64_t stopped_at, cycles;
    if (event == GC_EVENT_PRE_STOP_WORLD) {
        cycles = 0;
        stopped_at = now_in_microseconds();
    } else if (event == GC_EVENT_MARK_END) {
        cycles = 1;
    } else if (event == GC_EVENT_POST_START_WORLD) {
        append((struct pause_record){now_in_microseconds() - stopped_at, cycles});
        registry_want_markers();
    }
}

void pauses_install(void)
{
    const char *path = getenv(PAUSE_LOG_VARIABLE);
    if (path && strlen(path) < sizeof log_path)
        memcpy(log_path, path, strlen(path) + 1);
    GC_set_on_collection_event(on_event);
}
