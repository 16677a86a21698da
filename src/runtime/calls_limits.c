/* The calls that meet the kernel's limits on memory, against which our free units count too. */
#include "runtime/allocate.h"
#include "runtime/calls.h"

long calls_retry_with_room(const struct request *request, long (*make)(const struct request *))
{
    const long result = make(request);
    const bool lacked_room = result == -ENOMEM || result == -EAGAIN; /* the second, to lock */
    return lacked_room && give_back_memory(request->self) ? make(request) : result;
}

/* With privileges mlockall would not fail, but would make all the free units resident. */
long calls_lock_memory(const struct request *request)
{
    if (request->call.number != SYS_mlockall)
        return calls_retry_with_room(request, request_run);
    prepare_for_locking(request->self);
    return request_run(request);
}
