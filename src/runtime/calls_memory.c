/* The calls that change mappings, and so the roots, or take pages of the heap from the barrier. */
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

#include "barrier/barrier.h"
#include "cycle/collector.h"
#include "heap/foreign.h"
#include "runtime/calls.h"
#include "world/mappings.h"
#include "world/rings.h"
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

/* libc unmaps what it maps where no wrapper sees it, so a trapped call is believed only until the
 * next survey. */
static void note(const struct request *request, struct range range, enum mapping_kind kind)
{
    if (request->context && kind != MAPPING_UNKNOWN)
        kind = kind == MAPPING_ROOT ? MAPPING_PASSING : MAPPING_UNKNOWN;
    if (!heap_contains(range.start))
        mappings_note(range, kind);
}

static enum mapping_kind kind_of_writable_file(int descriptor)
{
    struct stat status = {0};
    if (os_syscall(SYS_fstat, descriptor, &status) != 0 &&
        os_syscall(SYS_newfstatat, descriptor, "", &status, AT_EMPTY_PATH) != 0)
        return MAPPING_UNKNOWN;
    const bool is_device =
        S_ISBLK(status.st_mode) ||
        (S_ISCHR(status.st_mode) && status.st_rdev != makedev(1, 5)); /* /dev/zero */
    return is_device ? MAPPING_INERT : MAPPING_ROOT;
}

static long map(const struct request *request)
{
    struct system_call call = request->call;
    const uintptr_t size = call.arguments[1], protection = call.arguments[2];
    const uintptr_t flags = call.arguments[3];
    if (flags & MAP_FIXED)
        cede(pages_at(call.arguments[0], size), FOREIGN_TAKEN);
    else if (!(flags & MAP_FIXED_NOREPLACE) && arena_overlaps(pages_at(call.arguments[0], size)))
        call.arguments[0] = 0; /* a hint, and the heap may need the room */

    long result = os_perform(&call);
    if (os_failed(result))
        return result;
    if (flags & MAP_SHARED)
        rings_note_mapping((int)call.arguments[4], call.arguments[5],
                           pages_at((uintptr_t)result, size));
    enum mapping_kind kind = protection & PROT_WRITE ? MAPPING_ROOT : MAPPING_INERT;
    if (kind == MAPPING_ROOT && (flags & MAP_SHARED) && !(flags & MAP_ANONYMOUS))
        kind = kind_of_writable_file((int)call.arguments[4]);
    note(request, pages_at((uintptr_t)result, size), kind);
    if (kind == MAPPING_ROOT && (flags & MAP_TYPE) == MAP_PRIVATE)
        watch_note_private(pages_at((uintptr_t)result, size));
    return result;
}

static long remap(const struct request *request, struct range old)
{
    const uintptr_t *arguments = request->call.arguments;
    cede(old, FOREIGN_TAKEN);
    if (arguments[3] & MREMAP_FIXED)
        cede(pages_at(arguments[4], arguments[2]), FOREIGN_TAKEN);
    long result = os_perform(&request->call);
    if (os_failed(result))
        return result;
    bool inert = !range_is_empty(old) && mappings_are_inert(old);
    if (!(arguments[3] & MREMAP_DONTUNMAP))
        note(request, old, MAPPING_UNKNOWN);
    note(request, pages_at((uintptr_t)result, arguments[2]), inert ? MAPPING_INERT : MAPPING_ROOT);
    return result;
}

/* A page that is sealed keeps the pointers that it had. Even a call that fails may do a part. */
static long protect(const struct request *request, struct range range)
{
    const int protection = (int)request->call.arguments[2];
    cede(range, request->call.number == SYS_mprotect ? FOREIGN_PROTECTED : FOREIGN_TAKEN);
    long result = os_perform(&request->call);
    if (result == -EINVAL || (result != 0 && !os_is_mapped(range)))
        return result;
    if ((protection & PROT_WRITE) || (!request->context && !mappings_are_inert(range)))
        note(request, range, MAPPING_ROOT);
    if (result == 0 && protection == (PROT_READ | PROT_WRITE) && heap_contains(range.start))
        foreign_note_writable(range_intersect(range, heap_range()));
    return result;
}

static long unmap(const struct request *request, struct range range)
{
    cede(range, FOREIGN_TAKEN);
    long result = os_perform(&request->call);
    if (result == 0) {
        rings_note_unmapping(range);
        note(request, range, MAPPING_UNKNOWN);
    }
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
    lock_acquire(&mappings_lock);
    long result;
    if (call->number == SYS_mmap) {
        result = map(request);
    } else if (call->number == SYS_mremap) {
        result = remap(request, range);
    } else if (call->number == SYS_munmap) {
        result = unmap(request, range);
    } else if (call->number == SYS_madvise) {
        cede(range, FOREIGN_TAKEN);
        result = os_perform(call);
    } else {
        result = protect(request, range);
    }
    lock_release(&mappings_lock);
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
