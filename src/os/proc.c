#include "os/proc.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/borrowing.h"
#include "os/lines.h"
#include "os/syscall.h"
#include "os/task.h"

/* /proc/self is the main thread's folder, and is empty once that thread has exited. */
#define OWN_FOLDER "/proc/thread-self/"

/* start-end rwxp offset device inode path */
static struct mapping parse_mapping(const char *line)
{
    struct mapping mapping = {.path = line_skip_fields(line, 5)};
    mapping.range.start = line_take_number(&line, 16);
    line++;
    mapping.range.end = line_take_number(&line, 16);
    mapping.protection = (line[1] == 'r' ? PROT_READ : 0) | (line[2] == 'w' ? PROT_WRITE : 0) |
                         (line[3] == 'x' ? PROT_EXEC : 0);
    mapping.shared = line[4] == 's';
    return mapping;
}

/* Writes a number over the end of a run of slashes, which a path may have as many of as it likes.
 */
static void put_number(char *end, unsigned number)
{
    do
        *--end = (char)('0' + number % 10);
    while (number /= 10);
}

struct mapping_visitor {
    void (*visit)(const struct mapping *mapping, void *data);
    void *data;
};

static void visit_mapping(const char *line, void *data)
{
    const struct mapping_visitor *visitor = data;
    const struct mapping mapping = parse_mapping(line);
    visitor->visit(&mapping, visitor->data);
}

bool proc_visit_mappings(void (*visit)(const struct mapping *mapping, void *data), void *data)
{
    return file_visit_lines(OWN_FOLDER "maps", visit_mapping,
                            &(struct mapping_visitor){visit, data});
}

struct registration_visitor {
    void (*visit)(struct range range, bool is_registered, void *data);
    void *data;
    struct range range;
};

/* A mapping's line is followed by fields whose names begin with a capital. The last has its flags,
 * of which these stand for userfaultfd's missing and minor faults. */
static void visit_registration(const char *line, void *data)
{
    struct registration_visitor *visitor = data;
    if (*line < 'A' || *line > 'Z')
        visitor->range = parse_mapping(line).range;
    else if (strncmp(line, "VmFlags:", strlen("VmFlags:")) == 0)
        visitor->visit(visitor->range, strstr(line, " um") || strstr(line, " ui"), visitor->data);
}

bool proc_visit_registrations(void (*visit)(struct range range, bool is_registered, void *data),
                              void *data)
{
    return file_visit_lines(OWN_FOLDER "smaps", visit_registration,
                            &(struct registration_visitor){.visit = visit, .data = data});
}

struct epoll_visitor {
    void (*visit)(uintptr_t word, void *data);
    void *data;
    bool missed_one;
    char folder[48];
};

/* tfd: descriptor events: mask data: word ... */
static void visit_epoll_entry(const char *line, void *data)
{
    const struct epoll_visitor *visitor = data;
    if (strncmp(line, "tfd:", 4) != 0)
        return;
    line = line_skip_fields(line, 5);
    visitor->visit(line_take_number(&line, 16), visitor->data);
}

static void find_seccomp_mode(const char *line, void *unconfined)
{
    *(bool *)unconfined |= strcmp(line, "Seccomp:\t0") == 0;
}

bool proc_rules_out_seccomp(void)
{
    bool unconfined = false;
    file_visit_lines("/proc/self/status", find_seccomp_mode, &unconfined);
    return unconfined;
}

struct lineage {
    uint64_t parent, filters;
};

static void find_lineage(const char *line, void *data)
{
    struct lineage *lineage = data;
    const char *value = line + strcspn(line, "\t") + 1;
    if (strncmp(line, "PPid:\t", 6) == 0)
        lineage->parent = line_take_number(&value, 10);
    else if (strncmp(line, "Seccomp_filters:\t", 17) == 0)
        lineage->filters = line_take_number(&value, 10);
}

bool proc_parent_has_same_filters(void)
{
    struct lineage own = {0}, parents = {0};
    char path[] = "/proc////////////status";
    file_visit_lines("/proc/self/status", find_lineage, &own);
    put_number(strrchr(path, '/'), (unsigned)own.parent);
    file_visit_lines(path, find_lineage, &parents);
    return own.filters && own.filters == parents.filters;
}

/* A /proc that was mounted for another pid namespace numbers our tasks differently. */
static bool numbers_agree(void)
{
    char link[16] = {0};
    const char *cursor = link;
    os_syscall(SYS_readlinkat, AT_FDCWD, "/proc/self", link, sizeof link - 1);
    return line_take_number(&cursor, 10) == (uint64_t)os_pid();
}

/* Visits the entries of a folder whose names are numbers. Returns whether it got to the end, which
 * it does not try for once it has visited `enough`. */
static bool visit_numbers(const char *folder, size_t enough, void (*visit)(int number, void *data),
                          void *data)
{
    int descriptor = numbers_agree() ? file_open_to_read(folder) : -1;
    if (descriptor < 0)
        return false;
    _Alignas(struct dirent64) char buffer[2048] = {0};
    long count = -1;
    for (size_t visited = 0; visited < enough && (count = os_syscall(SYS_getdents64, descriptor,
                                                                     buffer, sizeof buffer)) > 0;) {
        for (long offset = 0; offset < count;) {
            const struct dirent64 *entry = (const void *)(buffer + offset);
            const char *name = entry->d_name;
            if (*name != '.') {
                visit((int)line_take_number(&name, 10), data);
                visited++;
            }
            offset += entry->d_reclen;
        }
    }
    os_syscall(SYS_close, descriptor);
    return count == 0;
}

bool proc_visit_tasks(void (*visit)(pid_t tid, void *data), void *data)
{
    return visit_numbers("/proc/self/task", SIZE_MAX, visit, data);
}

static void look_at_seccomp(pid_t tid, void *are_unconfined)
{
    char path[] = "/proc/self/task////////////status";
    bool is_unconfined = false;
    put_number(strrchr(path, '/'), (unsigned)tid);
    if (file_visit_lines(path, find_seccomp_mode, &is_unconfined) || os_task_is_alive(tid))
        *(bool *)are_unconfined &= is_unconfined;
}

bool proc_rules_out_seccomp_everywhere(void)
{
    bool are_unconfined = true;
    return proc_visit_tasks(look_at_seccomp, &are_unconfined) && are_unconfined;
}

/* The folder has a link for each, beside its own two. */
size_t proc_count_tasks(void)
{
    struct stat status = {0};
    os_syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/task", &status, 0);
    return status.st_nlink - min_size(status.st_nlink, 2);
}

struct descriptor_visitor {
    void (*visit)(int descriptor, void *data);
    void *data;
};

static void visit_and_give_back(int descriptor, void *data)
{
    const struct descriptor_visitor *visitor = data;
    visitor->visit(descriptor, visitor->data);
    borrowing_give_back();
}

static bool visit_descriptors(const char *folder, size_t enough, struct descriptor_visitor visitor)
{
    borrowing_begin();
    const bool is_complete = visit_numbers(folder, enough, visit_and_give_back, &visitor);
    borrowing_end();
    return is_complete;
}

static void look_for_epoll(int descriptor, void *data)
{
    struct epoll_visitor *visitor = data;
    char path[sizeof visitor->folder];
    memcpy(path, visitor->folder, sizeof path);
    put_number(strchr(path, '\0'), (unsigned)descriptor);
    if (!file_visit_lines(path, visit_epoll_entry, visitor) &&
        os_syscall(SYS_faccessat, AT_FDCWD, path, F_OK) != -ENOENT)
        visitor->missed_one = true;
}

bool proc_visit_epoll_data(pid_t tid, void (*visit)(uintptr_t word, void *data), void *data)
{
    struct epoll_visitor visitor = {visit, data, false,
                                    "/proc/self/task////////////fdinfo///////////"};
    put_number(strstr(visitor.folder, "/fdinfo"), (unsigned)tid);
    return visit_descriptors(visitor.folder, SIZE_MAX,
                             (struct descriptor_visitor){look_for_epoll, &visitor}) &&
           !visitor.missed_one && !proc_task_is_inert(tid) && os_task_is_alive(tid);
}

struct userfault_search {
    bool is_found;
    char folder[48];
};

static void look_for_userfault(int descriptor, void *data)
{
    struct userfault_search *search = data;
    char path[sizeof search->folder], target[32] = {0};
    memcpy(path, search->folder, sizeof path);
    put_number(strchr(path, '\0'), (unsigned)descriptor);
    os_syscall(SYS_readlinkat, AT_FDCWD, path, target, sizeof target - 1);
    search->is_found |= strcmp(target, "anon_inode:[userfaultfd]") == 0;
}

bool proc_has_userfault(pid_t tid)
{
    enum { ENOUGH = 1024 }; /* each takes microseconds, and a server may have a million */
    struct userfault_search search = {false, "/proc/self/task////////////fd///////////"};
    put_number(strstr(search.folder, "/fd"), (unsigned)tid);
    visit_descriptors(search.folder, ENOUGH,
                      (struct descriptor_visitor){look_for_userfault, &search});
    return search.is_found;
}

int proc_status_of_main_thread(void)
{
    enum { FIELDS_FROM_NAME_TO_EXIT_CODE = 50 };
    char status[1280];
    const char *cursor =
        file_read_small("/proc/self/stat", status, sizeof status) ? strrchr(status, ')') : NULL;
    if (!cursor)
        return 0;
    cursor = line_skip_fields(cursor, FIELDS_FROM_NAME_TO_EXIT_CODE);
    return (int)line_take_number(&cursor, 10);
}

/* pid (name) state parent group session terminal foreground flags ... */
bool proc_task_is_inert(pid_t tid)
{
    enum { PF_EXITING = 0x4, PF_IO_WORKER = 0x10, PF_USER_WORKER = 0x4000 };
    char path[] = "/proc/self/task////////////stat", status[256];
    put_number(strrchr(path, '/'), (unsigned)tid);
    const char *cursor = file_read_small(path, status, sizeof status) ? strrchr(status, ')') : NULL;
    if (!cursor)
        return false;
    cursor = line_skip_fields(cursor, 7);
    return line_take_number(&cursor, 10) & (PF_EXITING | PF_IO_WORKER | PF_USER_WORKER);
}

int proc_open_memory(void)
{
    return file_open_to_read(OWN_FOLDER "mem");
}

size_t proc_mapping_limit(void)
{
    char number[24];
    const char *cursor = number;
    return file_read_small("/proc/sys/vm/max_map_count", number, sizeof number)
               ? line_take_number(&cursor, 10)
               : 65530;
}

/* size resident shared ..., in pages */
struct residence proc_residence(void)
{
    char figures[128];
    if (!file_read_small(OWN_FOLDER "statm", figures, sizeof figures))
        return (struct residence){0};
    const char *cursor = line_skip_fields(figures, 1);
    const size_t all = line_take_number(&cursor, 10);
    cursor++;
    const size_t shared = line_take_number(&cursor, 10);
    return (struct residence){all * PAGE_BYTES, (all - min_size(all, shared)) * PAGE_BYTES};
}

static void find_own_anonymous(const char *line, void *bytes)
{
    const char *value = line_skip_fields(line, 1);
    if (strncmp(line, "Pss_Anon:", strlen("Pss_Anon:")) == 0)
        *(size_t *)bytes = line_take_number(&value, 10) * KIB;
}

size_t proc_own_anonymous_bytes(void)
{
    size_t bytes = 0;
    file_visit_lines(OWN_FOLDER "smaps_rollup", find_own_anonymous, &bytes);
    return bytes;
}
