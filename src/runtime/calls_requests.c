/* The calls of io_uring and the kernel's AIO, whose requests outlive the call that submits them. */
#include <linux/aio_abi.h>

#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "runtime/signals.h"
#include "world/actions.h"
#include "world/held.h"
#include "world/mappings.h"
#include "world/rings.h"

enum {
    ENTER_REGISTERED_RING = 1 << 4, /* newer than some headers */
    REGISTER_RESIZE_RINGS = 33,
};

static void lose_sight(struct thread *self)
{
    if (facilities_have(FACILITY_COLLECTION))
        calls_give_up(self, FACILITY_COLLECTION, FACILITY_REASON_UNSEEN_RING);
}

static void lock_rings(struct thread *self)
{
    thread_begin_busy(self);
    lock_acquire(&mappings_lock);
}

static void unlock_rings(struct thread *self, bool followed)
{
    lock_release(&mappings_lock);
    thread_end_busy(self);
    if (!followed)
        lose_sight(self);
}

/* No cycle may find the new mapping before it is noted. A program that had to be trapped makes its
 * other calls unseen, too. */
static long set_up(const struct request *request)
{
    const void *outcome = (const void *)request->call.arguments[1];
    collector_hold(request->self);
    facilities_lose(FACILITY_MPROTECT, FACILITY_REASON_ASYNCHRONOUS);
    const long result = request_run(request);
    if (result >= 0) {
        bool followed = !request->context;
        lock_rings(request->self);
        if (request->call.number == SYS_io_setup)
            rings_add_context(*(const aio_context_t *)outcome);
        else
            followed = followed && rings_add((int)result, outcome);
        unlock_rings(request->self, followed);
    }
    collector_release();
    return result;
}

static void hold_ring_requests(struct thread *self, const uintptr_t *arguments)
{
    actions_claim_once(SIGSEGV);
    lock_rings(self);
    unlock_rings(self,
                 !(arguments[3] & ENTER_REGISTERED_RING) && rings_hold_requests((int)arguments[0]));
}

static void hold_control_blocks(struct thread *self, const uintptr_t *arguments)
{
    uintptr_t address = 0;
    struct iocb block;
    for (size_t i = 0; (long)i < (long)arguments[1]; i++) {
        if (!signals_copy(&address, arguments[2] + i * sizeof address, sizeof address) ||
            !signals_copy(&block, address, sizeof block))
            return;
        thread_begin_busy(self);
        held_for_good(address);
        held_for_good(block.aio_data);
        held_for_good(block.aio_buf);
        thread_end_busy(self);
    }
}

long calls_queue_requests(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    switch (request->call.number) {
    case SYS_io_submit:
        hold_control_blocks(request->self, arguments);
        break;
    case SYS_io_uring_enter:
        if ((unsigned)arguments[1] && facilities_have(FACILITY_COLLECTION))
            hold_ring_requests(request->self, arguments);
        break;
    case SYS_io_uring_register:
        if ((uint8_t)arguments[1] == REGISTER_RESIZE_RINGS)
            lose_sight(request->self);
        break;
    default:
        return set_up(request);
    }
    return request_run(request);
}
