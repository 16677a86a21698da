/* The calls that change mappings, and so the roots, or take pages of the heap from the barrier. */
#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/sysmacros.h>

#include "barrier/barrier.h"
#include "collector/collector.h"
#include "os/memory.h"
#include "os/syscall.h"
#include "process/checks.h"
#include "roots/notes.h"
#include "roots/rings.h"
#include "syscalls/handlers.h"

enum { ADVICE_GUARD_INSTALL = 102 }; /* Linux 6.13 */

static struct range pages_at(uintptr_t start, size_t size)
{
    return range_pages(range_at(start, size));
}

static void cede(struct range range, enum ceding cause)
{
    range = range_intersect(range, heap_range());
    if (!range_is_empty(range))
        barrier_cede(range, cause);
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

static struct mapping_traits traits_of_shared_file(int descriptor)
{
    struct stat status = {0};
    if (os_syscall(SYS_fstat, descriptor, &status) != 0 &&
        os_syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) != 0)
        return (struct mapping_traits){.kind = MAPPING_UNKNOWN, .backing = BACKING_NONE};
    if (S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 5)) /* /dev/zero */
        return (struct mapping_traits){.kind = MAPPING_ROOT, .backing = BACKING_SWAP};
    if (S_ISCHR(status.st_mode) || S_ISBLK(status.st_mode))
        return (struct mapping_traits){.kind = MAPPING_INERT, .backing = BACKING_NONE};
    return (struct mapping_traits){.kind = MAPPING_ROOT,
                                   .backing = S_ISREG(status.st_mode) ? backing_of_file(descriptor)
                                                                      : BACKING_NONE};
}

static struct mapping_traits traits_of_mmap(uintptr_t protection, uintptr_t flags, int descriptor)
{
    if (!(protection & PROT_WRITE))
        return (struct mapping_traits){.kind = MAPPING_INERT, .backing = BACKING_NONE};
    if ((flags & MAP_SHARED) && !(flags & MAP_ANONYMOUS))
        return traits_of_shared_file(descriptor);
    const bool may_swap = (flags & MAP_SHARED) && !(flags & MAP_HUGETLB);
    return (struct mapping_traits){.kind = MAPPING_ROOT,
                                   .backing = may_swap ? BACKING_SWAP : BACKING_NONE};
}

static long map(const struct request *request)
{
    struct request changed = *request;
    uintptr_t *arguments = changed.call.arguments;
    const uintptr_t size = arguments[1], flags = arguments[3];
    const int descriptor = (int)arguments[4];
    if (flags & MAP_FIXED)
        cede(pages_at(arguments[0], size), CEDED_TAKEN);
    else if (!(flags & MAP_FIXED_NOREPLACE) && arena_overlaps(pages_at(arguments[0], size)))
        arguments[0] = 0; /* a hint, and the heap may need the room */
    long result = request_run_unstopped(&changed);
    if (os_failed(result))
        return result;
    const struct range range = pages_at((uintptr_t)result, size);
    struct mapping_traits traits = traits_of_mmap(arguments[2], flags, descriptor);
    traits.is_private = (flags & MAP_TYPE) == MAP_PRIVATE;
    traits.is_anonymous = (flags & (MAP_ANONYMOUS | MAP_HUGETLB)) == MAP_ANONYMOUS;
    notes_add_mapping(range, traits, request->context);
    if (flags & MAP_SHARED)
        rings_note_mapping(descriptor, arguments[5], range);
    return result;
}

static long remap(const struct request *request, struct range old)
{
    const uintptr_t *arguments = request->call.arguments;
    cede(old, CEDED_TAKEN);
    if (arguments[3] & MREMAP_FIXED)
        cede(pages_at(arguments[4], arguments[2]), CEDED_TAKEN);
    const struct mapping_traits traits = notes_begin_unmapping(old);
    long result = request_run_unstopped(request);
    notes_end_unmapping(old, !os_failed(result) && !(arguments[3] & MREMAP_DONTUNMAP));
    if (!os_failed(result))
        notes_add_mapping(pages_at((uintptr_t)result, arguments[2]), traits, request->context);
    return result;
}

/* Even a call that fails may do a part. */
static long protect(const struct request *request, struct range range)
{
    const int protection = (int)request->call.arguments[2];
    cede(range, request->call.number == SYS_mprotect ? CEDED_PROTECTED : CEDED_TAKEN);
    long result = request_run_unstopped(request);
    if (result == -EINVAL || (result != 0 && !os_is_mapped(range)))
        return result;
    notes_add_protection(range, protection & PROT_WRITE, request->context);
    if (result == 0 && protection == (PROT_READ | PROT_WRITE) && heap_contains(range.start))
        ceded_note_writable(range_intersect(range, heap_range()));
    return result;
}

static long unmap(const struct request *request, struct range range)
{
    cede(range, CEDED_TAKEN);
    notes_begin_unmapping(range);
    long result = request_run_unstopped(request);
    notes_end_unmapping(range, result == 0);
    return result;
}

/* Advice that would outlive the block. */
static bool is_lasting(int advice)
{
    return advice == MADV_DONTFORK || advice == MADV_WIPEONFORK || advice == ADVICE_GUARD_INSTALL;
}

/* The kernel rounds the length up, and so may wipe the guard that follows a block. */
static void give_up_guard(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const bool wipes = (int)arguments[2] == MADV_DONTNEED || (int)arguments[2] == MADV_FREE;
    if (!wipes || arguments[1] % PAGE_BYTES == 0)
        return;
    thread_begin_busy(request->self);
    cede(range_pages(range_at(arguments[0] + arguments[1], 1)), CEDED_TAKEN);
    thread_end_busy(request->self);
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
        cede(range, CEDED_TAKEN);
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
    if (call->number == SYS_madvise && !is_lasting((int)call->arguments[2])) {
        if (checks_are_on())
            give_up_guard(request);
        return request_run(request);
    }
    long result = calls_retry_with_room(request, change);
    if (call->number == SYS_mremap && result == -EFAULT) {
        /* It takes one mapping, which a cycle may have cut in two by protecting or watching a part.
         */
        collector_suspend(request->self);
        result = change(request);
        collector_resume();
    }
    return result;
}
