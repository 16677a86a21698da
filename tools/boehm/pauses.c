#include "pauses.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "log.h"

static struct pause_log *shared_log;

static uint64_t now_in_microseconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_nsec / 1000;
}

static void append(uint64_t microseconds, unsigned cycles)
{
    const uint32_t longest = (1U << PAUSE_LENGTH_BITS) - 1;
    const uint64_t index = shared_log->taken++;
    if (index < PAUSE_LOG_CAPACITY)
        shared_log->records[index] = (struct pause_record){
            (microseconds < longest ? microseconds : longest) & longest, cycles & 1, 1};
}

void pauses_note(GC_EventType event)
{
    static uint64_t stopped_at;
    static unsigned cycles;
    if (event == GC_EVENT_PRE_STOP_WORLD) {
        cycles = 0;
        stopped_at = now_in_microseconds();
    } else if (event == GC_EVENT_MARK_END) {
        cycles = 1;
    } else if (event == GC_EVENT_POST_START_WORLD && shared_log) {
        append(now_in_microseconds() - stopped_at, cycles);
    }
}

void pauses_open_log(void)
{
    const char *path = getenv(PAUSE_LOG_VARIABLE);
    const int descriptor = path ? open(path, O_RDWR | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return;
    struct stat status;
    if (fstat(descriptor, &status) == 0 && status.st_size == sizeof *shared_log) {
        /* The shim's own mmap would take this for a part of libgc's heap. */
        void *mapping = (void *)syscall(SYS_mmap, NULL, sizeof *shared_log, PROT_READ | PROT_WRITE,
                                        MAP_SHARED, descriptor, 0L);
        if (mapping != MAP_FAILED) {
            shared_log = mapping;
            shared_log->writers++;
        }
    }
    close(descriptor);
}
