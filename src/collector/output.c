#include "collector/output.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "collector/announce.h"
#include "options/current.h"
#include "os/report.h"
#include "os/syscall.h"
#include "os/task.h"

static const char *log_path = "", *stats_path = "";

static void expand_pid(const char *pattern, struct text *path)
{
    for (const char *mark; (mark = strstr(pattern, "%p")); pattern = mark + 2) {
        text_add_bytes(path, pattern, (size_t)(mark - pattern));
        text_add_decimal(path, (uint64_t)os_pid());
    }
    text_add(path, pattern);
}

/* Returns 0 or -errno. */
static long write_file(const char *pattern, int mode, const struct text *contents)
{
    struct text path = TEXT(PATH_MAX + 1); /* the kernel refuses one that fills it */
    expand_pid(pattern, &path);
    long descriptor = os_syscall(SYS_openat, AT_FDCWD, path.bytes,
                                 O_WRONLY | O_CREAT | O_CLOEXEC | O_NOCTTY | mode, 0666);
    if (descriptor < 0)
        return descriptor;
    long result = report_write((int)descriptor, contents);
    os_syscall(SYS_close, descriptor);
    return result;
}

static void report_if_failed(long result, const char *action, const char *pattern)
{
    if (result == 0)
        return;
    struct text path = TEXT(600);
    expand_pid(pattern, &path);
    report_file_error(action, result, path.bytes);
}

bool output_logs_to_standard_error(void)
{
    return strcmp(log_path, LOG_TO_STANDARD_ERROR) == 0;
}

void output_init(void)
{
    log_path = options.log;
    stats_path = options.stats;
    if (*log_path && !output_logs_to_standard_error())
        report_if_failed(write_file(log_path, O_APPEND, &TEXT(1)), "write the log", log_path);
}

static void add_to_log(const struct text *line)
{
    if (output_logs_to_standard_error())
        report_write(STDERR_FILENO, line);
    else
        write_file(log_path, O_APPEND, line);
}

static void log_site(const struct site *site, const struct dossier *dossier)
{
    struct text line = TEXT(512);
    announce_site(site, dossier, &line);
    add_to_log(&line);
}

void output_log(const struct cycle_record *record)
{
    if (!*log_path)
        return;
    struct text line = TEXT(512);
    stats_describe_cycle(record, &line);
    add_to_log(&line);
    verdicts_announce(log_site);
}

void output_statistics(void)
{
    if (!*stats_path)
        return;
    /* Room for every bucket of the histogram, which is more than a signal stack may have. */
    static char bytes[STATS_JSON_BYTES];
    struct text json = {.bytes = bytes, .capacity = sizeof bytes};
    stats_describe_as_json(&json);
    report_if_failed(write_file(stats_path, O_TRUNC, &json), "write the statistics", stats_path);
}
