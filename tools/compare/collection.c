#include "collection.h"

#include <dirent.h>
#include <errno.h>
#include <glib.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "boehm/pauses.h"
#include "common/message.h"
#include "common/words.h"
#include "options/options.h"

#define BOEHM_LOG "boehm"

const char *collection_make_boehm_log(const char *directory)
{
    const char *path = words_compose("%s/" BOEHM_LOG, directory);
    FILE *log = fopen(path, "w");
    const bool made = log && fclose(log) == 0;
    if (!made)
        die(EXIT_GLEANER_FAILED, "cannot make %s: %s", path, strerror(errno));
    return path;
}

static void read_boehm_log(struct collection *collection, FILE *log)
{
    collection->known = true;
    for (struct pause_record record; fread(&record, sizeof record, 1, log) == 1;) {
        collection->cycles += record.cycles;
        histogram_add(&collection->pauses, (struct bar){record.microseconds, 1});
    }
}

/* A process that was killed as it wrote leaves half a file, which counts for nothing. */
static void read_statistics(struct collection *collection, FILE *file)
{
    json_t *statistics = json_loadf(file, 0, NULL), *buckets;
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

struct collection collection_take(const char *directory)
{
    struct collection collection = {0};
    DIR *listing = opendir(directory);
    if (!listing)
        die(EXIT_GLEANER_FAILED, "cannot read %s: %s", directory, strerror(errno));
    for (const struct dirent *entry; (entry = readdir(listing));) {
        char *path = g_strdup_printf("%s/%s", directory, entry->d_name);
        FILE *file = *entry->d_name == '.' ? NULL : fopen(path, "r");
        if (file) {
            if (strcmp(entry->d_name, BOEHM_LOG) == 0)
                read_boehm_log(&collection, file);
            else
                read_statistics(&collection, file);
            fclose(file);
        }
        unlink(path);
        g_free(path);
    }
    closedir(listing);
    return collection;
}
