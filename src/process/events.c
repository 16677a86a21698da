#include "process/events.h"

#include <paths.h>
#include <string.h>
#include <unistd.h>

#include "buffers/look.h"
#include "options/environment.h"
#include "options/options.h"
#include "os/syscall.h"
#include "policy/policy.h"
#include "process/reporter.h"
#include "signals/actions.h"
#include "threads/aside.h"
#include "threads/faults.h"

/* All but the signals of faults and those that libc and the collector need an answer to. */
#define PROGRAM_SIGNALS (~(PEEK_SIGNALS | RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID)))

bool events_are_wanted(void)
{
    return policy->reports_leaks && reporter_is_listening();
}

static void write_path(struct record *record, const char *path)
{
    struct text whole = TEXT(PATH_MAX);
    text_add(&whole, path);
    if (strchr(path, '/'))
        environment_make_absolute(whole.bytes);
    record_line(record, "path");
    record_string(record, whole.bytes, PATH_MAX);
}

struct announcement {
    const char *event, *path;
    char *const *command;
    pid_t child;
};

/* An exec that is given a bad address must fail with EFAULT, and has nothing to announce. */
static bool is_readable(const struct announcement *announcement)
{
    uintptr_t word = 0;
    for (char *const *place = announcement->command; place; place = word ? place + 1 : NULL)
        if (!look_copy_in(&word, (uintptr_t)place, sizeof word) || (word && !look_is_string(word)))
            return false;
    return !announcement->path || look_is_string((uintptr_t)announcement->path);
}

static void send_announcement(void *data)
{
    const struct announcement *announcement = data;
    struct delivery delivery;
    if (!is_readable(announcement) ||
        !reporter_open(&delivery, announcement->event, announcement->command))
        return;
    if (announcement->child) {
        record_line(&delivery.record, "child");
        record_number(&delivery.record, (uint64_t)announcement->child);
    }
    if (announcement->path)
        write_path(&delivery.record, announcement->path);
    reporter_close(&delivery, false);
}

/* The listener may keep us waiting, so the thread blocks signals and does not become busy. */
void events_aside(void (*body)(void *data), void *data)
{
    const os_sigset blocked = mask_block_more(PROGRAM_SIGNALS);
    aside_run(current_thread, body, data);
    os_sigmask(SIG_UNBLOCK, blocked);
}

void events_announce(const char *event, const char *path, char *const *command, pid_t child)
{
    if (events_are_wanted())
        events_aside(send_announcement, &(struct announcement){event, path, command, child});
}

static bool has_variable(const char *start, const char *part)
{
    for (char *const *entry = environ; entry && *entry; entry++)
        if (strncmp(*entry, start, strlen(start)) == 0 && strstr(*entry, part))
            return true;
    return false;
}

void events_announce_shell(const char *command)
{
    if (events_are_wanted() && command &&
        !(has_variable("LD_PRELOAD=", "libgleaner") &&
          has_variable(OPTIONS_VARIABLE "=", "reporter=")))
        events_announce("spawn", _PATH_BSHELL,
                        (char *[]){(char *)"sh", (char *)"-c", (char *)command, NULL}, 0);
}
