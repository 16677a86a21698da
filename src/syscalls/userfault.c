/* The calls by which the program gets a userfaultfd of its own, and registers memory with it. */
#include <linux/userfaultfd.h>

#include "barrier/facilities.h"
#include "buffers/look.h"
#include "collector/collector.h"
#include "roots/notes.h"
#include "roots/served.h"
#include "syscalls/handlers.h"

/* A mapping can be registered with only one userfaultfd, and whoever has the program's may register
 * anything at any time. So ours must be gone before theirs exists. */
static void give_way(struct thread *self)
{
    served_expect();
    if (facilities_have(FACILITY_USERFAULT))
        calls_give_up(self, FACILITY_USERFAULT, FACILITY_REASON_OWN_USERFAULT);
}

long calls_open_userfault(const struct request *request)
{
    give_way(request->self);
    return request_run(request);
}

static void note_served(struct thread *self, struct range range)
{
    const struct range in_heap = range_intersect(range, heap_range());
    thread_begin_busy(self);
    notes_add_served(range);
    if (!range_is_empty(in_heap))
        barrier_cede(in_heap, CEDED_TAKEN);
    thread_end_busy(self);
}

/* No cycle runs meanwhile, since it might be in the middle of reading that very range. */
long calls_register_userfault(const struct request *request)
{
    struct uffdio_range range = {0};
    if (!look_copy_in(&range, request->call.arguments[2], sizeof range))
        return request_run(request);
    give_way(request->self);
    collector_suspend(request->self);
    const long result = request_run_unstopped(request);
    if ((int)result == 0)
        note_served(request->self, range_at(range.start, range.len));
    collector_resume();
    return result;
}
