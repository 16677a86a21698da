#include "output/outlet.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/select.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/report.h"
#include "os/syscall.h"
#include "os/task.h"
#include "threads/scribe.h"

/* Room for ours below the limit, or below the numbers that select can take. */
enum { NUMBERS_AT_THE_TOP = 8 };

#define WRITING (O_WRONLY | O_CLOEXEC | O_NOCTTY)

/* Many a daemon has a umask of 0. */
#define FILE_MODE (DEFFILEMODE & ~S_IWOTH)

/* Of a regular file or a folder; zeros for anything else. */
struct identity {
    dev_t device;
    ino_t inode;
};

static struct outlet_state {
    const char *pattern;
    struct identity made; /* the file, if the library made it */

    _Atomic int kept; /* or 0 */
    struct identity file, root;
    pid_t keeper;
} outlets[OUTLET_COUNT];

static struct identity identify(int descriptor, const char *path)
{
    struct stat status = {0};
    os_syscall(SYS_newfstatat, descriptor, path, &status, *path ? 0 : AT_EMPTY_PATH);
    return S_ISREG(status.st_mode) || S_ISDIR(status.st_mode)
               ? (struct identity){status.st_dev, status.st_ino}
               : (struct identity){0};
}

static bool are_same(struct identity one, struct identity other)
{
    return one.inode && one.inode == other.inode && one.device == other.device;
}

/* The program may have put a file of its own there, by dup2 or after a call that we did not see. */
static bool is_still_kept(const struct outlet_state *outlet)
{
    return outlet->kept && are_same(identify(outlet->kept, ""), outlet->file);
}

/* Under another root the path would name another file. */
static bool path_still_leads_there(const struct outlet_state *outlet)
{
    return !outlet->kept || are_same(identify(AT_FDCWD, "/"), outlet->root);
}

void outlet_expand_path(const char *pattern, struct text *path)
{
    for (const char *mark; (mark = strstr(pattern, "%p")); pattern = mark + 2) {
        text_add_bytes(path, pattern, (size_t)(mark - pattern));
        text_add_decimal(path, (uint64_t)os_pid());
    }
    text_add(path, pattern);
}

static long open_path(struct outlet_state *outlet, const char *pattern, int flags)
{
    struct text path = TEXT(PATH_MAX + 1); /* the kernel refuses one that fills it */
    outlet_expand_path(pattern, &path);
    flags |= WRITING | (outlet == &outlets[OUTLET_LOG] ? O_NONBLOCK : 0);
    /* In a folder such as /tmp, O_CREAT fails for another user's file, even as root. */
    const long found = os_syscall(SYS_openat, AT_FDCWD, path.bytes, flags);
    if (found != -ENOENT)
        return found;
    const long made =
        os_syscall(SYS_openat, AT_FDCWD, path.bytes, flags | O_CREAT | O_EXCL, FILE_MODE);
    if (made < 0)
        return os_syscall(SYS_openat, AT_FDCWD, path.bytes, flags | O_CREAT, FILE_MODE);
    outlet->made = identify((int)made, "");
    return made;
}

long outlet_try_log(const char *pattern)
{
    const long descriptor = open_path(&outlets[OUTLET_LOG], pattern, O_APPEND);
    return descriptor < 0 ? descriptor : os_syscall(SYS_close, descriptor);
}

static long let_go(const struct text *unused, void *data)
{
    (void)unused;
    struct outlet_state *outlet = data;
    const int descriptor = is_still_kept(outlet) ? outlet->kept : -1;
    outlet->kept = 0;
    return os_syscall(SYS_close, descriptor);
}

void outlet_direct(enum outlet outlet, const char *pattern)
{
    if (outlets[outlet].kept)
        scribe_run(let_go, &TEXT(1), &outlets[outlet]);
    outlets[outlet].kept = 0;
    outlets[outlet].pattern = *pattern ? pattern : NULL;
}

static long write_to_kept(const struct text *text, void *data)
{
    const struct outlet_state *outlet = data;
    if (!is_still_kept(outlet))
        return -EBADF;
    if (outlet == &outlets[OUTLET_STATISTICS])
        os_syscall(SYS_ftruncate, outlet->kept, 0);
    return report_write(outlet->kept, text);
}

static bool is_for_another_process(const struct outlet_state *outlet)
{
    return strstr(outlet->pattern, "%p") && outlet->keeper != os_pid();
}

/* A child can add to its parent's log, since each line has a pid. It must not replace its file. */
long outlet_write(enum outlet name, const struct text *text)
{
    struct outlet_state *outlet = &outlets[name];
    const bool appends = name == OUTLET_LOG;
    const long descriptor = path_still_leads_there(outlet)
                                ? open_path(outlet, outlet->pattern, appends ? O_APPEND : O_TRUNC)
                                : -ENOENT;
    if (descriptor >= 0) {
        const long result = report_write((int)descriptor, text);
        os_syscall(SYS_close, descriptor);
        return result;
    }
    if (!outlet->kept || (!appends && is_for_another_process(outlet)))
        return descriptor;
    return scribe_run(write_to_kept, text, outlet);
}

static long copy_to_the_top(long descriptor)
{
    struct rlimit limit = {FD_SETSIZE, FD_SETSIZE};
    os_syscall(SYS_prlimit64, 0, RLIMIT_NOFILE, NULL, &limit);
    const rlim_t top = limit.rlim_cur < FD_SETSIZE ? limit.rlim_cur : FD_SETSIZE;
    if (top < (rlim_t)2 * NUMBERS_AT_THE_TOP)
        return -EMFILE;
    return os_syscall(SYS_fcntl, descriptor, F_DUPFD_CLOEXEC, top - NUMBERS_AT_THE_TOP);
}

/* Only a regular file is kept: the reader of a pipe would wait for its end. */
static void keep(struct outlet_state *outlet, uid_t heir)
{
    const bool needs_opening = !is_still_kept(outlet) || is_for_another_process(outlet);
    const long opened = needs_opening && path_still_leads_there(outlet)
                            ? open_path(outlet, outlet->pattern, O_APPEND | O_NONBLOCK)
                            : -1;
    const struct identity file = identify((int)opened, "");
    const long copy = file.inode ? copy_to_the_top(opened) : -1;
    if (opened >= 0)
        os_syscall(SYS_close, opened);
    if (copy >= 0) {
        let_go(NULL, outlet);
        outlet->file = file;
        outlet->root = identify(AT_FDCWD, "/");
        outlet->keeper = os_pid();
        outlet->kept = (int)copy;
    }
    if (heir != NO_USER && is_still_kept(outlet) && are_same(outlet->file, outlet->made))
        os_syscall(SYS_fchown, outlet->kept, heir, (gid_t)-1);
}

bool outlets_exist(void)
{
    return outlets[OUTLET_LOG].pattern || outlets[OUTLET_STATISTICS].pattern;
}

void outlets_keep(uid_t heir)
{
    static atomic_flag is_taken = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&is_taken))
        return;
    for (enum outlet name = 0; name < OUTLET_COUNT; name++)
        if (outlets[name].pattern)
            keep(&outlets[name], heir);
    atomic_flag_clear(&is_taken);
}

int outlets_next_kept(unsigned descriptor)
{
    int next = -1;
    for (enum outlet name = 0; name < OUTLET_COUNT; name++) {
        const int kept = outlets[name].kept;
        if ((unsigned)kept >= descriptor && (next < 0 || kept < next) &&
            is_still_kept(&outlets[name]))
            next = kept;
    }
    return next;
}

bool outlets_have_kept(int descriptor)
{
    for (enum outlet name = 0; name < OUTLET_COUNT; name++)
        if (outlets[name].kept == descriptor && is_still_kept(&outlets[name]))
            return true;
    return false;
}

bool outlet_log_is_kept(void)
{
    return outlets[OUTLET_LOG].kept;
}
