#include "output/log.h"

#include <poll.h>
#include <string.h>
#include <unistd.h>

#include "options/options.h"
#include "os/assert.h"
#include "os/clock.h"
#include "os/report.h"
#include "os/syscall.h"
#include "output/outlet.h"
#include "threads/scribe.h"

enum { PATIENCE_MILLISECONDS = 500 };

enum kind { LOG_OFF, LOG_ON_STANDARD_ERROR, LOG_IN_FILE };

static _Atomic enum kind kind;
static _Atomic size_t lost_lines;

static enum kind kind_of(const char *destination)
{
    if (!*destination || strcmp(destination, LOG_NOWHERE) == 0)
        return LOG_OFF;
    return strcmp(destination, LOG_TO_STANDARD_ERROR) == 0 ? LOG_ON_STANDARD_ERROR : LOG_IN_FILE;
}

long log_try(const char *destination)
{
    return kind_of(destination) == LOG_IN_FILE ? outlet_try_log(destination) : 0;
}

void log_direct(const char *destination)
{
    kind = kind_of(destination);
    outlet_direct(OUTLET_LOG, kind == LOG_IN_FILE ? destination : "");
}

bool log_is_on(void)
{
    return kind != LOG_OFF;
}

bool log_needs_scribe(void)
{
    return kind == LOG_ON_STANDARD_ERROR || outlet_log_is_kept();
}

void log_stamp(struct text *line)
{
    text_add(line, " time=");
    text_add_time(line, os_time_of_day() / MILLISECOND);
}

/* A write that waited for a stalled reader would hold up setuid and its kin, which wait for us. */
static long write_to_standard_error(const struct text *line, void *unused)
{
    (void)unused;
    static bool is_stalled;
    struct pollfd output = {.fd = STDERR_FILENO, .events = POLLOUT};
    is_stalled = os_syscall(SYS_poll, &output, 1, is_stalled ? 0 : PATIENCE_MILLISECONDS) == 0;
    return is_stalled ? -EAGAIN : report_write(STDERR_FILENO, line);
}

void log_write(const struct text *line)
{
    ASSERT(log_is_on() && line->length < SCRIBE_BYTES);
    const long result = kind == LOG_IN_FILE ? outlet_write(OUTLET_LOG, line)
                                            : scribe_run(write_to_standard_error, line, NULL);
    lost_lines += result != 0;
}

void log_warn(const struct text *line)
{
    if (log_is_on())
        log_write(line);
    else
        scribe_run(write_to_standard_error, line, NULL);
}

size_t log_count_lost_lines(void)
{
    return lost_lines;
}

void log_reset(void)
{
    lost_lines = 0;
}
