/* The calls that meet the kernel's limits on memory, against which our free units count too. */
#include <errno.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include "alloc/room.h"
#include "os/memory.h"
#include "syscalls/handlers.h"

/* ENOMEM also answers a range that is not mapped, a mapping that cannot grow where it stands, and a
 * want of huge pages. EAGAIN is the answer of a limit on locking. */
static bool may_have_met_limit(const struct system_call *call, long result)
{
    const uintptr_t *arguments = call->arguments;
    const struct range range = range_pages(range_at(arguments[0], arguments[1]));
    if (result != -ENOMEM && result != -EAGAIN)
        return false;
    if (call->number == SYS_mmap)
        return !(arguments[3] & MAP_HUGETLB);
    if (call->number == SYS_mremap && !(arguments[3] & MREMAP_MAYMOVE))
        return !os_is_partly_mapped(
            (struct range){range.end, range_pages(range_at(arguments[0], arguments[2])).end});
    return os_is_mapped(range);
}

long calls_retry_with_room(const struct request *request, long (*make)(const struct request *))
{
    const long result = make(request);
    return may_have_met_limit(&request->call, result) && give_back_memory(request->self)
               ? make(request)
               : result;
}

/* With privileges mlockall would not fail, but would make all the free units resident. */
long calls_lock_memory(const struct request *request)
{
    if (request->call.number != SYS_mlockall)
        return calls_retry_with_room(request, request_run);
    prepare_for_locking(request->self);
    return request_run(request);
}

long calls_change_limit(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments + (request->call.number == SYS_prlimit64);
    const int resource = arguments[1] ? (int)arguments[0] : -1;
    const long result = resource == RLIMIT_DATA ? calls_make_alone(request) : request_run(request);
    if ((int)result == 0 && (resource == RLIMIT_DATA || resource == RLIMIT_AS))
        give_back_memory(request->self);
    return result;
}
