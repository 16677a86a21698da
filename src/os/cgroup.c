#include "os/cgroup.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/compiler.h"
#include "base/range.h"
#include "base/text.h"
#include "os/lines.h"
#include "os/syscall.h"

/* v1 spells "no limit" as a number, a little under 2^63. */
#define NO_LIMIT ((size_t)1 << 62)

struct version {
    const char *controller, *mount;
    const char *limits[2]; /* the lowest counts; past memory.high a process is throttled */
    const char *uses[2];   /* in memory.stat */
};

static const struct version versions[] = {
    {"", "/sys/fs/cgroup", {"/memory.max", "/memory.high"}, {"anon ", "shmem "}},
    {"memory", "/sys/fs/cgroup/memory", {"/memory.limit_in_bytes"}, {"total_rss ", "total_shmem "}},
};

struct search {
    void (*visit)(struct memory_group group, void *data);
    void *data;
    const struct version *version;
    struct memory_group group;
};

/* The folder's own length stays, so that the next name takes the place of this one. */
static const char *path_in(struct text folder, const char *name)
{
    text_add(&folder, name);
    return folder.bytes;
}

static size_t read_limit(const char *path)
{
    char digits[24];
    const char *cursor = digits;
    const size_t limit =
        file_read_small(path, digits, sizeof digits) ? line_take_number(&cursor, 10) : 0;
    return limit ? limit : NO_LIMIT;
}

static void add_use(const char *line, void *data)
{
    struct search *search = data;
    for (size_t i = 0; i < COUNT_OF(search->version->uses); i++) {
        const char *key = search->version->uses[i], *value = line_skip_fields(line, 1);
        if (strncmp(line, key, strlen(key)) == 0)
            search->group.used += line_take_number(&value, 10);
    }
}

static void visit_group(struct search *search, struct text folder)
{
    const struct version *version = search->version;
    search->group = (struct memory_group){.limit = NO_LIMIT};
    for (size_t i = 0; i < COUNT_OF(version->limits) && version->limits[i]; i++)
        search->group.limit =
            min_size(search->group.limit, read_limit(path_in(folder, version->limits[i])));
    if (search->group.limit == NO_LIMIT)
        return;
    file_visit_lines(path_in(folder, "/memory.stat"), add_use, search);
    search->visit(search->group, search->data);
}

/* A container without a cgroup namespace is told the host's path, of which its mount has the end.
 */
static void find_own_group(struct text *folder, const char *path)
{
    while (*path && os_syscall(SYS_faccessat, AT_FDCWD, path_in(*folder, path), F_OK) == -ENOENT)
        path += 1 + strcspn(path + 1, "/");
    text_add(folder, strcmp(path, "/") == 0 ? "" : path);
}

static void visit_hierarchy(struct search *search, const char *path)
{
    struct text folder = TEXT(LONGEST_LINE + 64);
    text_add(&folder, search->version->mount);
    const size_t top = folder.length;
    if (strncmp(path, "/..", 3) == 0) /* it lies outside what the namespace shows */
        return;
    find_own_group(&folder, path);
    for (visit_group(search, folder); folder.length > top; visit_group(search, folder))
        while (folder.bytes[--folder.length] != '/')
            continue;
}

static bool lists(const char *controllers, const char *wanted)
{
    for (;; controllers++) {
        const size_t length = strcspn(controllers, ",:");
        if (length == strlen(wanted) && strncmp(controllers, wanted, length) == 0)
            return true;
        controllers += length;
        if (*controllers != ',')
            return false;
    }
}

/* number:controllers:path */
static void visit_membership(const char *line, void *data)
{
    struct search *search = data;
    const char *controllers = strchr(line, ':');
    const char *path = controllers ? strchr(controllers + 1, ':') : NULL;
    for (size_t i = 0; path && path[1] == '/' && i < COUNT_OF(versions); i++) {
        search->version = &versions[i];
        if (lists(controllers + 1, versions[i].controller))
            visit_hierarchy(search, path + 1);
    }
}

bool cgroup_visit_limits(void (*visit)(struct memory_group group, void *data), void *data)
{
    return os_syscall(SYS_faccessat, AT_FDCWD, versions->mount, F_OK) != -ENOENT &&
           file_visit_lines("/proc/self/cgroup", visit_membership,
                            &(struct search){.visit = visit, .data = data});
}
