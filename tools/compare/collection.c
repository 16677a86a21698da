#include "collection.h"

#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <jansson.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "boehm/log.h"
#include "common/message.h"
#include "common/words.h"
#include "options/options.h"
#include "scratch.h"

#define BOEHM_LOG "boehm"

const char *collection_make_boehm_log(void)
{
    const char *path = words_compose("%s/" BOEHM_LOG, scratch_path());
    const int log = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    /* A program may be started by one that has changed its user. */
    if (log < 0 || fchmod(log, 0666) != 0 || ftruncate(log, sizeof(struct pause_log)) != 0)
        die(EXIT_GLEANER_FAILED, "cannot make %s: %s", path, strerror(errno));
    close(log);
    return path;
}

const char *collection_statistics_pattern(void)
{
    return words_compose("%s/%%p.json", scratch_path());
}

bool collection_has_statistics(pid_t pid)
{
    g_autofree char *path = g_strdup_printf("%s/%d.json", scratch_path(), pid);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static void read_boehm_log(struct collection *collection, int file)
{
    if (lseek(file, 0, SEEK_END) != sizeof(struct pause_log))
        return;
    struct pause_log *log = mmap(NULL, sizeof *log, PROT_READ, MAP_SHARED, file, 0);
    if (log == MAP_FAILED)
        return;
    const uint64_t taken = log->taken;
    collection->known = log->writers && taken <= PAUSE_LOG_CAPACITY;
    for (uint64_t i = 0; collection->known && i < taken; i++) {
        const struct pause_record record = log->records[i];
        collection->cycles += record.cycles;
        histogram_add(&collection->pauses, (struct bar){record.microseconds, record.is_written});
    }
    munmap(log, sizeof *log);
}

/* A process that was killed as it wrote leaves half a file, which counts for nothing. */
static void read_statistics(struct collection *collection, int file)
{
    json_t *statistics = json_loadfd(file, 0, NULL), *buckets;
    json_int_t cycles, longest, ceiling, count;
    const char *barrier, *reason;
    if (json_unpack(statistics, "{s:I, s:I, s:o, s:s, s:s}", "cycles", &cycles, "pause_max_us",
                    &longest, "pause_histogram_us", &buckets, "barrier", &barrier, "barrier_reason",
                    &reason) == 0) {
        collection->known = true;
        collection->cycles += (uint64_t)cycles;
        for (size_t i = 0; json_unpack(json_array_get(buckets, i), "[II]", &ceiling, &count) == 0;
             i++)
            histogram_add(&collection->pauses,
                          (struct bar){(uint64_t)MIN(ceiling, longest), (uint64_t)count});
        if (!collection->barrier || (*reason && !*collection->barrier_reason)) {
            collection->barrier = words_intern(barrier);
            collection->barrier_reason = words_intern(reason);
        }
    }
    json_decref(statistics);
}

struct collection collection_read(void)
{
    struct collection collection = {0};
    g_autoptr(GDir) listing = g_dir_open(scratch_path(), 0, NULL);
    if (!listing)
        die(EXIT_GLEANER_FAILED, "cannot read %s: %s", scratch_path(), strerror(errno));
    for (const char *name; (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(scratch_path(), name, NULL);
        /* The file may be another user's. */
        const int file = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
        if (file < 0)
            continue;
        if (strcmp(name, BOEHM_LOG) == 0)
            read_boehm_log(&collection, file);
        else
            read_statistics(&collection, file);
        close(file);
    }
    return collection;
}
