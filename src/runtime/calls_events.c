/* The calls that leave a word with the kernel, which hands it back with an event. */
#include <sys/epoll.h>

#include "cycle/collector.h"
#include "cycle/facilities.h"
#include "runtime/signals.h"
#include "world/held.h"

static void hold_for_timer(struct thread *self, int timer, uintptr_t word)
{
    thread_begin_busy(self);
    held_time(timer, word);
    thread_end_busy(self);
}

/* The caller has the word until this returns, so it is enough to hold it after the call. */
static long change_timer(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const struct sigevent *event = (const void *)arguments[1];
    if (request->call.number == SYS_timer_delete) /* first, since its number can come back */
        hold_for_timer(request->self, (int)arguments[0], 0);
    long result = request_run(request);
    if ((int)result == 0 && request->call.number == SYS_timer_create && event)
        hold_for_timer(request->self, *(const int *)arguments[2],
                       (uintptr_t)event->sigev_value.sival_ptr);
    return result;
}

static uintptr_t hold_for_epoll(const struct request *request, bool is_new, uintptr_t word)
{
    const uintptr_t *arguments = request->call.arguments;
    thread_begin_busy(request->self);
    word = held_watch((int)arguments[0], (int)arguments[2], is_new, word);
    thread_end_busy(request->self);
    return word;
}

/* Holding comes first, since the call may wake a thread that changes the entry again. */
static long change_epoll(const struct request *request)
{
    const int operation = (int)request->call.arguments[1];
    struct epoll_event event = {0};
    if (operation != EPOLL_CTL_DEL)
        signals_copy(&event, request->call.arguments[3], sizeof event);
    const uintptr_t before = hold_for_epoll(request, operation == EPOLL_CTL_ADD, event.data.u64);
    long result = request_run(request);
    if ((int)result != 0 && before)
        hold_for_epoll(request, false, before);
    return result;
}

/* libc copies a thread's attributes to a block whose address only the kernel is given. */
static long ask_for_notice(const struct request *request)
{
    struct sigevent event = {0};
    signals_copy(&event, request->call.arguments[1], sizeof event);
    if (event.sigev_notify == SIGEV_THREAD && !request->context && event.sigev_notify_attributes)
        calls_give_up(request->self, FACILITY_COLLECTION, "mq_notify has hidden a block");
    collector_share_descriptors(request->self);
    thread_begin_busy(request->self);
    held_for_good((uintptr_t)event.sigev_value.sival_ptr);
    thread_end_busy(request->self);
    return request_run_unstopped(request);
}

long calls_await_events(const struct request *request)
{
    switch (request->call.number) {
    case SYS_epoll_ctl:
        return change_epoll(request);
    case SYS_mq_notify:
        return ask_for_notice(request);
    default:
        return change_timer(request);
    }
}
