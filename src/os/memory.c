#include "os/memory.h"

#include <sys/sysinfo.h>

#include "os/syscall.h"

static THREAD_LOCAL struct {
    bool open;
    int descriptor;
} pagemap;

static long map(struct range range, int protection, int flags)
{
    return os_syscall(SYS_mmap, range.start, range_size(range), protection, MAP_ANONYMOUS | flags,
                      -1);
}

bool os_map(struct range range)
{
    long result = map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED_NOREPLACE);
    if (result == -EPERM) /* a seccomp filter may not know the flag */
        result = map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE);
    if ((uintptr_t)result == range.start)
        return true;
    if (!os_failed(result)) /* the address was taken as a hint */
        os_syscall(SYS_munmap, result, range_size(range));
    return false;
}

bool os_remap(struct range range)
{
    return !os_failed(map(range, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED));
}

bool os_protect(struct range range, int protection)
{
    return os_syscall(SYS_mprotect, range.start, range_size(range), protection) == 0;
}

bool os_discard(struct range range)
{
    return os_syscall(SYS_madvise, range.start, range_size(range), MADV_DONTNEED) == 0;
}

void os_populate(struct range range)
{
    range = range_pages(range);
    os_syscall(SYS_madvise, range.start, range_size(range), ADVICE_POPULATE_WRITE);
}

void os_fill_huge_page(uintptr_t start)
{
    if (os_syscall(SYS_madvise, start, HUGE_PAGE_BYTES, MADV_HUGEPAGE) != 0)
        return;
    os_populate(range_at(start, PAGE_BYTES));
    os_syscall(SYS_madvise, start, HUGE_PAGE_BYTES, MADV_NOHUGEPAGE);
}

/* MS_ASYNC does nothing but check the range. */
bool os_is_mapped(struct range range)
{
    return os_syscall(SYS_msync, range.start, range_size(range), MS_ASYNC) != -ENOMEM;
}

void os_use_pagemap(int descriptor)
{
    pagemap.open = descriptor >= 0;
    pagemap.descriptor = descriptor;
}

static bool machine_may_swap(void)
{
    struct sysinfo machine = {0};
    return os_syscall(SYS_sysinfo, &machine) != 0 || machine.totalswap != 0;
}

/* mincore takes a page in swap for one that was never touched. */
static __attribute__((noinline)) bool add_swapped_pages(uintptr_t start, size_t count,
                                                        uint8_t *touched)
{
    enum { BATCH = 128, PRESENT_OR_SWAPPED_SHIFT = 62 };
    for (size_t done = 0; done < count; done += BATCH) {
        uint64_t entries[BATCH] = {0};
        size_t batch = min_size(BATCH, count - done), size = batch * sizeof *entries;
        size_t offset = ((start >> PAGE_SHIFT) + done) * sizeof *entries;
        if (os_syscall(SYS_pread64, pagemap.descriptor, entries, size, offset) != (long)size)
            return false;
        for (size_t i = 0; i < batch; i++)
            touched[done + i] |= entries[i] >> PRESENT_OR_SWAPPED_SHIFT != 0;
    }
    return true;
}

/* mmap looks for an overlap (EEXIST) before it sees that this request is neither private nor
 * shared (EINVAL) or too big to lock (EAGAIN), so it answers without mapping anything. */
static long probe(struct range range)
{
    return map(range, PROT_NONE, MAP_FIXED_NOREPLACE);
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

void os_visit_touched(struct range range, range_visitor visit, void *data)
{
    /* A thread with no pagemap is likely to be the program's, and may be on a small stack. */
    const size_t batch = pagemap.open ? 1024 : 128;
    uint8_t *touched = __builtin_alloca(batch);
    bool may_swap = machine_may_swap();
    struct range pages = range_pages(range);
    uintptr_t run = pages.start; /* all pages from here to the current one are touched */

    for (uintptr_t start = pages.start; start < pages.end; start += batch * PAGE_BYTES) {
        __builtin_memset(touched, 0, batch);
        size_t count = min_size(batch, (pages.end - start) >> PAGE_SHIFT);
        if (!find_resident_pages(start, count, touched) ||
            (may_swap && !(pagemap.open && add_swapped_pages(start, count, touched))))
            continue;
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
