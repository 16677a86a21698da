/* The calls that change mappings, and so the roots, or take pages of the heap from the barrier. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "barrier/barrier.h"
#include "cycle/collector.h"
#include "heap/foreign.h"
#include "runtime/calls.h"
#include "world/evictable.h"
#include "world/mappings.h"
#include "world/rings.h"
#include "world/served.h"
#include "world/watch.h"

enum { ADVICE_GUARD_INSTALL = 102 }; /* Linux 6.13 */

static struct range pages_at(uintptr_t start, size_t size)
{
    return range_pages(range_at(start, size));
}

static void cede(struct range range, enum foreign_cause cause)
{
    range = range_intersect(range, heap_range());
    if (!range_is_empty(range))
        barrier_cede(range, cause);
}

/* With the lock. libc unmaps what it maps where no wrapper sees it, so a trapped call is believed
 * only until the next survey. */
static void note(const struct request *request, struct range range, enum mapping_kind kind)
{
    if (request->context && kind != MAPPING_UNKNOWN)
        kind = kind == MAPPING_ROOT ? MAPPING_PASSING : MAPPING_UNKNOWN;
    if (!heap_contains(range.start))
        mappings_note(range, kind);
}

/* What a new mapping is, as far as the roots are concerned. */
struct traits {
    enum mapping_kind kind;
    enum backing backing;
    bool is_served;
};

static void note_new(const struct request *request, struct range range, struct traits traits)
{
    note(request, range, traits.kind);
    evictable_note(range, traits.backing);
    served_note(range, traits.is_served);
}

/* A FUSE file may be served by one of the program's threads, which a pause has stopped. */
static enum backing backing_of_file(int descriptor)
{
    enum { FUSE_MAGIC = 0x65735546, SECRET_MAGIC = 0x5345434d }; /* newer than some headers */
    struct statfs system = {0};
    if (os_syscall(SYS_fstatfs, descriptor, &system) != 0)
        return BACKING_NONE;
    switch ((uint32_t)system.f_type) {
    case TMPFS_MAGIC:
        return BACKING_SWAP;
    case FUSE_MAGIC:
    case HUGETLBFS_MAGIC:
    case RAMFS_MAGIC:
    case SECRET_MAGIC:
        return BACKING_NONE;
    default:
        return BACKING_FILE;
    }
}

static struct traits traits_of_shared_file(int descriptor)
{
    struct stat status = {0};
    if (os_syscall(SYS_fstat, descriptor, &status) != 0 &&
        os_syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) != 0)
        return (struct traits){MAPPING_UNKNOWN, BACKING_NONE, false};
    if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5)) /* /dev/zero */
        return (struct traits){MAPPING_ROOT, BACKING_SWAP, false};
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return (struct traits){MAPPING_INERT, BACKING_NONE, false};
    return (struct traits){
        MAPPING_ROOT, S_ISREG(status.st_mode) ? backing_of_file(descriptor) : BACKING_NONE, false};
}

static struct traits traits_of_mmap(uintptr_t protection, uintptr_t flags, int descriptor)
{
    if (!(protection & PROT_WRITE))
        return (struct traits){MAPPING_INERT, BACKING_NONE, false};
    if ((flags & MAP_SHARED) && !(flags & MAP_ANONYMOUS))
        return traits_of_shared_file(descriptor);
    const bool may_swap = (flags & MAP_SHARED) && !(flags & MAP_HUGETLB);
    return (struct traits){MAPPING_ROOT, may_swap ? BACKING_SWAP : BACKING_NONE, false};
}

static long map(const struct request *request)
{
    struct request changed = *request;
    uintptr_t *arguments = changed.call.arguments;
    const uintptr_t size = arguments[1], flags = arguments[3];
    const int descriptor = (int)arguments[4];
    if (flags & MAP_FIXED)
        cede(pages_at(arguments[0], size), FOREIGN_TAKEN);
    else if (!(flags & MAP_FIXED_NOREPLACE) && arena_overlaps(pages_at(arguments[0], size)))
        arguments[0] = 0; /* a hint, and the heap may need the room */
    long result = request_run_unstopped(&changed);
    if (os_failed(result))
        return result;
    const struct range range = pages_at((uintptr_t)result, size);
    const struct traits traits = traits_of_mmap(arguments[2], flags, descriptor);
    lock_acquire(&mappings_lock);
    note_new(request, range, traits);
    if (flags & MAP_SHARED)
        rings_note_mapping(descriptor, arguments[5], range);
    if (traits.kind == MAPPING_ROOT && (flags & MAP_TYPE) == MAP_PRIVATE)
        watch_note_private(range);
    lock_release(&mappings_lock);
    return result;
}

static long remap(const struct request *request, struct range old)
{
    const uintptr_t *arguments = request->call.arguments;
    cede(old, FOREIGN_TAKEN);
    if (arguments[3] & MREMAP_FIXED)
        cede(pages_at(arguments[4], arguments[2]), FOREIGN_TAKEN);
    lock_acquire(&mappings_lock);
    const bool is_inert = !range_is_empty(old) && mappings_are_inert(old);
    const struct traits traits = {is_inert ? MAPPING_INERT : MAPPING_ROOT,
                                  evictable_backing(old.start), served_overlaps(old)};
    mappings_begin_unmapping(old);
    lock_release(&mappings_lock);

    long result = request_run_unstopped(request);
    lock_acquire(&mappings_lock);
    mappings_end_unmapping(old, !os_failed(result) && !(arguments[3] & MREMAP_DONTUNMAP));
    if (!os_failed(result))
        note_new(request, pages_at((uintptr_t)result, arguments[2]), traits);
    lock_release(&mappings_lock);
    return result;
}

/* A page that is sealed keeps the pointers that it had. Even a call that fails may do a part. */
static long protect(const struct request *request, struct range range)
{
    const int protection = (int)request->call.arguments[2];
    cede(range, request->call.number == SYS_mprotect ? FOREIGN_PROTECTED : FOREIGN_TAKEN);
    long result = request_run_unstopped(request);
    if (result == -EINVAL || (result != 0 && !os_is_mapped(range)))
        return result;
    lock_acquire(&mappings_lock);
    if ((protection & PROT_WRITE) || (!request->context && !mappings_are_inert(range)))
        note(request, range, MAPPING_ROOT);
    lock_release(&mappings_lock);
    if (result == 0 && protection == (PROT_READ | PROT_WRITE) && heap_contains(range.start))
        foreign_note_writable(range_intersect(range, heap_range()));
    return result;
}

static long unmap(const struct request *request, struct range range)
{
    cede(range, FOREIGN_TAKEN);
    lock_acquire(&mappings_lock);
    mappings_begin_unmapping(range);
    lock_release(&mappings_lock);

    long result = request_run_unstopped(request);
    lock_acquire(&mappings_lock);
    mappings_end_unmapping(range, result == 0);
    lock_release(&mappings_lock);
    return result;
}

/* Advice that would outlive the block. */
static bool is_lasting(int advice)
{
    return advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == ADVICE_GUARD_INSTALL;
}

static long change(const struct request *request)
{
    const struct system_call *call = &request->call;
    const struct range range = pages_at(call->arguments[0], call->arguments[1]);
    thread_begin_busy(request->self);
    long result;
    if (call->number == SYS_mmap) {
        result = map(request);
    } else if (call->number == SYS_mremap) {
        result = remap(request, range);
    } else if (call->number == SYS_munmap) {
        result = unmap(request, range);
    } else if (call->number == SYS_madvise) {
        cede(range, FOREIGN_TAKEN);
        result = request_run_unstopped(request);
    } else {
        result = protect(request, range);
    }
    thread_end_busy(request->self);
    return result;
}

long calls_change_memory(const struct request *request)
{
    const struct system_call *call = &request->call;
    if (call->number == SYS_madvise && !is_lasting((int)call->arguments[2]))
        return request_run(request);
    long result = calls_retry_with_room(request, change);
    if (call->number == SYS_mremap && result == -EFAULT) {
        /* It takes one mapping, which a cycle may have cut in two by protecting or watching a part.
         */
        collector_hold(request->self);
        result = change(request);
        collector_release();
    }
    return result;
}
