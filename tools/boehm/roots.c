#include "roots.h"

#include <errno.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

#include "libgc.h"
#include "os/pagemap.h"
#include "os/proc.h"

/* libgc aborts if ranges overflow its mark stack, which starts with 4096 entries. */
enum { MOST_QUEUED_RANGES = 1024, MOST_EXCLUSIONS = 8192 };

extern void *__libc_stack_end;

/* Under libgc's lock. What finds no room here is scanned, which is safe. */
static struct exclusion {
    struct range range;
    pthread_t owner; /* of a stack; 0 for the collector's own memory */
} exclusions[MOST_EXCLUSIONS];
static size_t exclusion_count;

static struct range libgc_module;
static GC_push_other_roots_proc push_stacks;
static _Atomic bool strangers_expected;

struct scan {
    int pagemap;
    size_t bytes, ranges_to_queue;
};

static void exclude(struct range range, pthread_t owner)
{
    for (size_t i = 0; !owner && i < exclusion_count; i++) {
        struct range *known = &exclusions[i].range;
        if (!exclusions[i].owner && range.start <= known->end && known->start <= range.end) {
            *known = (struct range){min_size(known->start, range.start),
                                    max_size(known->end, range.end)};
            return;
        }
    }
    if (exclusion_count < MOST_EXCLUSIONS)
        exclusions[exclusion_count++] = (struct exclusion){range, owner};
}

/* The lowest excluded part of `range`; empty, at its end, if there is none. */
static struct range first_exclusion(struct range range)
{
    struct range first = {range.end, range.end};
    for (size_t i = 0; i < exclusion_count; i++)
        if (exclusions[i].range.end > range.start && exclusions[i].range.start < first.start)
            first = exclusions[i].range;
    return (struct range){max_size(first.start, range.start), min_size(first.end, range.end)};
}

/* Through the kernel, which fails where a load from vanished memory would fault. */
static void push_copy(struct range range)
{
    static char copy[16 * PAGE_BYTES] __attribute__((aligned(sizeof(void *))));
    while (range.start < range.end) {
        size_t size = min_size(range.end - range.start, sizeof copy);
        ssize_t copied = process_vm_readv(gettid(), &(struct iovec){copy, size}, 1,
                                          &(struct iovec){(void *)range.start, size}, 1, 0);
        if (copied > 0)
            GC_push_all_eager(copy, copy + copied);
        else if (errno != EFAULT)
            GC_push_all_eager((void *)range.start, (void *)(range.start + size));
        range.start += copied > 0 ? (size_t)copied : errno == EFAULT ? PAGE_BYTES : size;
    }
}

static void push(struct scan *scan, struct range range)
{
    if (range.start >= range.end)
        return;
    scan->bytes += range.end - range.start;
    if (scan->ranges_to_queue) {
        scan->ranges_to_queue--;
        GC_push_all((void *)range.start, (void *)range.end);
    } else {
        push_copy(range);
    }
}

/* Pages that were never touched hold no pointers, and runtimes reserve them by the gigabyte. */
static void push_used_pages(struct scan *scan, struct range range)
{
    static uint8_t is_used[4096];
    uintptr_t run = range.start, page = range.start / PAGE_BYTES;
    const uintptr_t end = (range.end + PAGE_BYTES - 1) / PAGE_BYTES;
    while (run < range.end && page < end) {
        const size_t count = min_size(end - page, sizeof is_used);
        memset(is_used, 0, count);
        if (!pagemap_find(scan->pagemap, page * PAGE_BYTES, count,
                          PAGE_IS_PRESENT | PAGE_IS_SWAPPED, is_used))
            break;
        for (size_t i = 0; i < count; i++, page++) {
            if (!is_used[i]) {
                push(scan, (struct range){run, page * PAGE_BYTES});
                run = (page + 1) * PAGE_BYTES;
            }
        }
    }
    push(scan, (struct range){run, range.end});
}

static void push_mapping(const struct mapping *mapping, void *scan)
{
    if (mapping->shared || (~mapping->protection & (PROT_READ | PROT_WRITE)))
        return;
    struct range rest = mapping->range;
    /* Above libgc's part of the first stack is the environment, where setenv puts its blocks. */
    const uintptr_t first_base = (uintptr_t)__libc_stack_end;
    if (rest.start <= first_base && first_base < rest.end)
        rest.start = first_base;
    while (rest.start < rest.end) {
        const struct range excluded = first_exclusion(rest);
        push_used_pages(scan, (struct range){rest.start, excluded.start});
        rest.start = excluded.end;
    }
}

static void push_roots(void)
{
    const int saved_errno = errno;
    /* Queued ranges are scanned in parallel, but later, and must still be mapped by then. */
    const bool stable = !GC_is_incremental_mode() && !strangers_expected;
    struct scan scan = {.pagemap = pagemap_open(),
                        .ranges_to_queue = stable ? MOST_QUEUED_RANGES : 0};
    if (!proc_visit_mappings(push_mapping, &scan)) {
        static const char message[] = "gleaner: Boehm's collector cannot read /proc/self/maps\n";
        while (write(STDERR_FILENO, message, sizeof message - 1) < 0 && errno == EINTR)
            continue;
        abort();
    }
    if (scan.pagemap >= 0)
        close(scan.pagemap);
    push_stacks();
    /* libgc spaces its collections by the size of the roots, but counts only those it found. */
    GC_set_min_bytes_allocd(scan.bytes / GC_get_free_space_divisor() + 1);
    errno = saved_errno;
}

static int exclude_own_module(struct dl_phdr_info *module, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    struct range whole = {UINTPTR_MAX, 0};
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &module->dlpi_phdr[i];
        const uintptr_t start = module->dlpi_addr + segment->p_vaddr;
        if (segment->p_type == PT_LOAD)
            whole = (struct range){min_size(whole.start, start),
                                   max_size(whole.end, start + segment->p_memsz)};
    }
    whole.end = (whole.end + PAGE_BYTES - 1) / PAGE_BYTES * PAGE_BYTES;
    const bool is_libgc = whole.start <= (uintptr_t)GC_init && (uintptr_t)GC_init < whole.end;
    if (is_libgc)
        libgc_module = whole;
    if (is_libgc || (whole.start <= (uintptr_t)exclusions && (uintptr_t)exclusions < whole.end))
        exclude(whole, 0);
    return 0;
}

void roots_prepare(void)
{
    dl_iterate_phdr(exclude_own_module, NULL);
    GC_set_no_dls(true);
}

void roots_install(void)
{
    GC_clear_roots();
    push_stacks = GC_get_push_other_roots();
    GC_set_push_other_roots(push_roots);
}

void *roots_map_for_collector(void *address, size_t size, int protection, int flags)
{
    long start = syscall(SYS_mmap, address, size, protection, flags, -1, 0);
    if (start != -1)
        exclude((struct range){(uintptr_t)start, (uintptr_t)start + size}, 0);
    return (void *)start;
}

/* libgc gets all its memory here, and never unmaps any. Its block headers and its mark stack point
 * to the whole heap, and it has no call that says where they are. */
EXPORT void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    const uintptr_t caller = (uintptr_t)__builtin_return_address(0);
    if (libgc_module.start <= caller && caller < libgc_module.end && (flags & MAP_ANONYMOUS))
        return roots_map_for_collector(address, size, protection, flags);
    return (void *)syscall(SYS_mmap, address, size, protection, flags, file, offset);
}

void roots_note_stack(void *base)
{
    pthread_attr_t attributes;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0)
        return;
    void *lowest;
    size_t size;
    pthread_attr_getstack(&attributes, &lowest, &size);
    pthread_attr_destroy(&attributes);
    GC_alloc_lock();
    exclude((struct range){(uintptr_t)lowest, (uintptr_t)base}, pthread_self());
    GC_alloc_unlock();
}

static void forget_stacks(bool own)
{
    for (size_t i = exclusion_count; i-- > 0;)
        if (exclusions[i].owner && (pthread_equal(exclusions[i].owner, pthread_self()) != 0) == own)
            exclusions[i] = exclusions[--exclusion_count];
}

void roots_forget_stack(void)
{
    /* On its way out, a detached thread unmaps the stacks that glibc's cache has no room for. */
    roots_expect_strangers();
    GC_alloc_lock();
    forget_stacks(true);
    GC_alloc_unlock();
}

void roots_forget_other_stacks(void)
{
    forget_stacks(false);
}

void roots_expect_strangers(void)
{
    strangers_expected = true;
}
