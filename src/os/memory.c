#include "os/memory.h"

#include <sys/resource.h>
#include <sys/sysinfo.h>

#include "arch/context.h"
#include "os/assert.h"
#include "os/clock.h"
#include "os/pagemap.h"
#include "os/syscall.h"
#include "os/userfault.h"

static THREAD_LOCAL struct {
    bool open;
    int descriptor;
} pagemap;

static long map(struct range range, int protection, int flags)
{
    return os_syscall(SYS_mmap, range.start, range_size(range), protection, MAP_ANONYMOUS | flags,
                      -1);
}

/* The kernel joins neighbouring mappings, and fork refuses to copy any one that is larger than the
 * machine's memory, touched or not. It does not count those that have MAP_NORESERVE. */
bool os_map(struct range range)
{
    ASSERT(range.start % PAGE_BYTES == 0 && !range_is_empty(range));
    long result =
        map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED_NOREPLACE);
    if (result == -EPERM) /* a seccomp filter may not know the flags */
        result = map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    if ((uintptr_t)result == range.start)
        return true;
    if (!os_failed(result)) /* the address was taken as a hint */
        os_unmap(range_at((uintptr_t)result, range_size(range)));
    return false;
}

bool os_remap(struct range range)
{
    ASSERT(range.start % PAGE_BYTES == 0 && !range_is_empty(range));
    long result = map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE | MAP_FIXED);
    if (result == -EPERM)
        result = map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED);
    return !os_failed(result);
}

bool os_unmap(struct range range)
{
    return os_syscall(SYS_munmap, range.start, range_size(range)) == 0;
}

/* Before Linux 6.17 a call takes from one mapping only, and may unmap the target before it refuses.
 * Since then it may move some and then fail. */
bool os_move(uintptr_t target, struct range source)
{
    const size_t bytes = range_size(source);
    if (!os_failed(os_syscall(SYS_mremap, source.start, bytes, bytes, MOVE_FLAGS, target)))
        return true;
    for (uintptr_t page = target; page < target + bytes; page += PAGE_BYTES) {
        const struct range rest = {page, target + bytes}, one = range_at(page, PAGE_BYTES);
        if (os_is_mapped(rest) || os_map(rest))
            break;
        while (!os_is_mapped(one) && !os_map(one))
            os_sleep(MILLISECOND);
    }
    return false;
}

/* Whether it allows more than the machine has depends on vm.overcommit_memory, so it is asked. */
bool os_would_commit(size_t bytes)
{
    struct sysinfo machine = {0};
    os_syscall(SYS_sysinfo, &machine);
    if (bytes <= (machine.totalram + machine.totalswap) * machine.mem_unit)
        return true;
    const long result = map(range_at(0, bytes), PROT_READ | PROT_WRITE, MAP_PRIVATE);
    if (!os_failed(result))
        os_unmap(range_at((uintptr_t)result, bytes));
    return result != -ENOMEM;
}

static struct rlimit limit_on(int resource)
{
    struct rlimit limit = {RLIM_INFINITY, RLIM_INFINITY};
    os_syscall(SYS_prlimit64, 0, resource, NULL, &limit);
    return limit;
}

size_t os_mapping_limit(void)
{
    return min_size(limit_on(RLIMIT_AS).rlim_cur, limit_on(RLIMIT_DATA).rlim_cur);
}

bool os_protect(struct range range, int protection)
{
    return os_syscall(SYS_mprotect, range.start, range_size(range), protection) == 0;
}

static enum opening open_pages(struct range range)
{
    const long result =
        os_syscall(SYS_mprotect, range.start, range_size(range), PROT_READ | PROT_WRITE);
    if (result == 0)
        return OPENED;
    return (result == -ENOMEM && os_is_mapped(range)) || result == -EINTR ? OPENING_LACKS_ROOM
                                                                          : OPENING_FORBIDDEN;
}

/* mprotect refuses to exceed RLIMIT_DATA only if RLIMIT_AS has room for the range once more
 * (mprotect_fixup in Linux), and any process may lower its soft limit and raise it again. */
enum opening os_open_pages(struct range range, bool past_data_limit)
{
    if (!past_data_limit || limit_on(RLIMIT_DATA).rlim_cur == RLIM_INFINITY)
        return open_pages(range);
    const struct rlimit space = limit_on(RLIMIT_AS);
    os_syscall(SYS_prlimit64, 0, RLIMIT_AS, (&(struct rlimit){0, space.rlim_max}));
    const enum opening outcome = open_pages(range);
    os_syscall(SYS_prlimit64, 0, RLIMIT_AS, &space);
    return outcome;
}

bool os_discard(struct range range)
{
    ASSERT(range.start % PAGE_BYTES == 0);
    return os_syscall(SYS_madvise, range.start, range_size(range), MADV_DONTNEED) == 0;
}

void os_populate(struct range range)
{
    range = range_pages(range);
    os_syscall(SYS_madvise, range.start, range_size(range), ADVICE_POPULATE_WRITE);
}

bool os_allow_huge_pages(struct range range)
{
    return os_syscall(SYS_madvise, range.start, range_size(range), MADV_HUGEPAGE) == 0;
}

void os_fill_huge_page(uintptr_t start)
{
    ASSERT(start % HUGE_PAGE_BYTES == 0);
    if (!os_allow_huge_pages(range_at(start, HUGE_PAGE_BYTES)))
        return;
    os_populate(range_at(start, PAGE_BYTES));
    os_syscall(SYS_madvise, start, HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
}

/* rt_sigprocmask reads its set before it rejects the operation. */
bool os_page_is_readable(uintptr_t page)
{
    enum { NO_OPERATION = -1 };
    return page &&
           os_syscall(SYS_rt_sigprocmask, NO_OPERATION, page, NULL, sizeof(os_sigset)) != -EFAULT;
}

/* MS_ASYNC does nothing but check the range. */
bool os_is_mapped(struct range range)
{
    return os_syscall(SYS_msync, range.start, range_size(range), MS_ASYNC) != -ENOMEM;
}

void os_begin_using_pagemap(void)
{
    ASSERT(!pagemap.open);
    pagemap.descriptor = pagemap_open();
    pagemap.open = pagemap.descriptor >= 0;
}

void os_end_using_pagemap(void)
{
    if (pagemap.open)
        os_syscall(SYS_close, pagemap.descriptor);
    pagemap.open = false;
}

static bool machine_may_swap(void)
{
    struct sysinfo machine = {0};
    return os_syscall(SYS_sysinfo, &machine) != 0 || machine.totalswap != 0;
}

/* mincore takes a page in swap for one that was never touched. */
static bool add_swapped_pages(uintptr_t start, size_t count, uint8_t *touched)
{
    return pagemap_find(pagemap.descriptor, start, count, PAGE_IS_PRESENT | PAGE_IS_SWAPPED,
                        touched);
}

/* mmap looks for an overlap (EEXIST) before it sees that this request is neither private nor
 * shared (EINVAL) or too big to lock (EAGAIN), so it answers without mapping anything. */
static long probe(struct range range)
{
    return map(range, PROT_NONE, MAP_FIXED_NOREPLACE);
}

bool os_is_partly_mapped(struct range range)
{
    return probe(range) == -EEXIST;
}

size_t os_count_absent_pages(struct range range)
{
    ASSERT(range.start % PAGE_BYTES == 0 && range.end % PAGE_BYTES == 0);
    enum { BATCH = 1024 };
    size_t absent = 0;
    for (uintptr_t start = range.start; start < range.end; start += BATCH * PAGE_BYTES) {
        uint8_t resident[BATCH] = {0};
        const size_t count = min_size(BATCH, (range.end - start) >> PAGE_SHIFT);
        if (os_syscall(SYS_mincore, start, count * PAGE_BYTES, resident) != 0)
            continue;
        absent += count;
        for (size_t i = 0; i < BATCH; i++)
            absent -= resident[i] & 1;
    }
    return absent;
}

/* Leaves the entries of unmapped pages zero. */
static bool find_resident_pages(uintptr_t start, size_t count, uint8_t *touched)
{
    long result = os_syscall(SYS_mincore, start, count * PAGE_BYTES, touched);
    if (result != -ENOMEM)
        return result == 0;
    if (probe(range_at(start, count * PAGE_BYTES)) == -EINVAL)
        return true;
    for (size_t i = 0; i < count; i++) {
        result = os_syscall(SYS_mincore, start + i * PAGE_BYTES, PAGE_BYTES, touched + i);
        if (result != 0 && result != -ENOMEM)
            return false;
    }
    return true;
}

enum search { RESIDENT, RESIDENT_OR_SWAPPED, COPIED };

static bool find_pages(enum search search, uintptr_t start, size_t count, uint8_t *found)
{
    if (search == COPIED)
        return pagemap_find(pagemap.descriptor, start, count, PAGE_IS_ANONYMOUS | PAGE_IS_SWAPPED,
                            found);
    return find_resident_pages(start, count, found) &&
           (search == RESIDENT || (pagemap.open && add_swapped_pages(start, count, found)));
}

static bool are_all_absent(const uint8_t *found, size_t count)
{
    uint64_t any = 0;
    for (size_t i = 0; i < count; i += sizeof any) {
        uint64_t word;
        __builtin_memcpy(&word, found + i, sizeof word);
        any |= word;
    }
    return !any;
}

static void visit_pages(enum search search, struct range range, range_visitor visit, void *data)
{
    /* A thread with no pagemap is likely to be the program's, and may be on a small stack. */
    const size_t batch = pagemap.open ? 1024 : 128;
    uint8_t *touched = __builtin_alloca(batch);
    struct range pages = range_pages(range);
    uintptr_t run = pages.start; /* all pages from here to the current one are touched */

    for (uintptr_t start = pages.start; start < pages.end; start += batch * PAGE_BYTES) {
        __builtin_memset(touched, 0, batch);
        size_t count = min_size(batch, (pages.end - start) >> PAGE_SHIFT);
        if (!find_pages(search, start, count, touched))
            continue;
        if (run == start && are_all_absent(touched, count)) {
            run += count * PAGE_BYTES;
            continue;
        }
        for (size_t i = 0; i < count; i++) {
            uintptr_t page = start + i * PAGE_BYTES;
            if (touched[i] & 1)
                continue;
            if (run < page)
                visit(range_intersect(range, (struct range){run, page}), data);
            run = page + PAGE_BYTES;
        }
    }
    if (run < pages.end)
        visit(range_intersect(range, (struct range){run, pages.end}), data);
}

void os_visit_touched(struct range range, range_visitor visit, void *data)
{
    visit_pages(machine_may_swap() ? RESIDENT_OR_SWAPPED : RESIDENT, range, visit, data);
}

struct joiner {
    struct range whole, run;
    range_visitor visit;
    void *data;
};

static void end_run(const struct joiner *joiner)
{
    if (!range_is_empty(joiner->run))
        joiner->visit(range_intersect(joiner->run, joiner->whole), joiner->data);
}

/* The kernel may tell of one run in parts, and a word may lie across two. */
static void join_pages(struct range pages, void *data)
{
    struct joiner *joiner = data;
    if (pages.start != joiner->run.end) {
        end_run(joiner);
        joiner->run.start = pages.start;
    }
    joiner->run.end = pages.end;
}

void os_visit_populated(struct range range, range_visitor visit, void *data)
{
    struct joiner joiner = {.whole = range, .visit = visit, .data = data};
    if (pagemap.open &&
        pagemap_visit_populated(pagemap.descriptor, range_pages(range), join_pages, &joiner))
        end_run(&joiner);
    else
        os_visit_touched(range, visit, data);
}

void os_visit_copied(struct range range, range_visitor visit, void *data)
{
    if (pagemap.open)
        visit_pages(COPIED, range, visit, data);
    else
        os_visit_touched(range, visit, data);
}

bool os_probe_mappings(range_visitor visit, void *data)
{
    const struct range space = {64 * KIB, ((uintptr_t)1 << ADDRESS_BITS) - PAGE_BYTES};
    if (probe(range_pages(range_at((uintptr_t)&space, 1))) != -EEXIST)
        return false;

    /* The step doubles over a stretch that is all of one kind, and halves at its edge. */
    size_t step = PAGE_BYTES;
    for (uintptr_t start = space.start; start < space.end;) {
        struct range piece = range_intersect(range_at(start, step), space);
        long answer = probe(piece);
        if (answer == -EEXIST) {
            if (step > PAGE_BYTES && !os_is_mapped(piece)) {
                step /= 2;
                continue;
            }
            visit(piece, data);
        } else if (answer != -EINVAL && answer != -EAGAIN) {
            return false;
        }
        start = piece.end;
        step *= 2;
    }
    return true;
}

/* A seccomp filter may answer EPERM too, but then it also refuses a range of no pages. */
enum unsealing os_unseal(struct range page)
{
    const long result = os_syscall(SYS_mprotect, page.start, range_size(page), PROT_READ);
    if (result == 0)
        return UNSEALED;
    return result == -EPERM && os_protect(range_at(page.start, 0), PROT_READ) ? SEALED_FOR_GOOD
                                                                              : UNSEALING_FAILED;
}
