/* The calls that leave a word with the kernel, which uses it or hands it back later. */
#include <asm/prctl.h>
#include <linux/perf_event.h>
#include <linux/usbdevice_fs.h>
#include <linux/userfaultfd.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#include "barrier/facilities.h"
#include "buffers/look.h"
#include "collector/collector.h"
#include "os/userfault.h"
#include "policy/policy.h"
#include "roots/entrusted.h"
#include "syscalls/handlers.h"
#include "syscalls/messages.h"

/* The caller has the word until this returns, so it is enough to hold it after the call. */
long calls_change_timer(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const struct sigevent *event = (const void *)arguments[1];
    if (request->call.number == SYS_timer_delete) /* first, since its number can come back */
        entrusted_to_timer((int)arguments[0], 0);
    long result = request_run(request);
    if ((int)result == 0 && request->call.number == SYS_timer_create && event)
        entrusted_to_timer(*(const int *)arguments[2], (uintptr_t)event->sigev_value.sival_ptr);
    return result;
}

/* Holding comes first, since the call may wake a thread that changes the entry again. */
long calls_change_epoll(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    const int epoll = (int)arguments[0], operation = (int)arguments[1], file = (int)arguments[2];
    struct epoll_event event = {0};
    if (operation != EPOLL_CTL_DEL)
        look_copy_in(&event, arguments[3], sizeof event);
    const uintptr_t before =
        entrusted_to_epoll(epoll, file, operation == EPOLL_CTL_ADD, event.data.u64);
    long result = request_run(request);
    if ((int)result != 0 && before)
        entrusted_to_epoll(epoll, file, false, before);
    return result;
}

/* libc copies a thread's attributes to a block whose address only the kernel is given. */
long calls_ask_for_notice(const struct request *request)
{
    struct sigevent event = {0};
    look_copy_in(&event, request->call.arguments[1], sizeof event);
    if (event.sigev_notify == SIGEV_THREAD && !request->context && event.sigev_notify_attributes)
        calls_give_up(request->self, FACILITY_COLLECTION, "mq_notify has hidden a block");
    collector_share_descriptors(request->self);
    entrusted_for_good((uintptr_t)event.sigev_value.sival_ptr);
    return request_run_unstopped(request);
}

/* The kernel writes there in its own time, with no call to trap. */
static void give_to_kernel(struct thread *self, struct range range)
{
    if (!heap_contains(range.start))
        return;
    entrusted_for_good(range.start);
    thread_begin_busy(self);
    barrier_cede(range_intersect(range, heap_range()), CEDED_TAKEN);
    thread_end_busy(self);
}

static void keep_data_of_trap(uintptr_t attributes)
{
    enum { SIGNAL_DATA = 120 }; /* the offset of sig_data, from Linux 5.13 on */
    uint32_t size = 0;
    uintptr_t word = 0;
    if (look_copy_in(&size, attributes + offsetof(struct perf_event_attr, size), sizeof size) &&
        size >= SIGNAL_DATA + sizeof word &&
        look_copy_in(&word, attributes + SIGNAL_DATA, sizeof word))
        entrusted_for_good(word);
}

long calls_register(const struct request *request)
{
    const uintptr_t *arguments = request->call.arguments;
    switch (request->call.number) {
    case SYS_set_tid_address:
        give_to_kernel(request->self, range_at(arguments[0], sizeof(pid_t)));
        break;
    case SYS_rseq:
        give_to_kernel(request->self, range_at(arguments[0], (uint32_t)arguments[1]));
        break;
    case SYS_perf_event_open:
        keep_data_of_trap(arguments[0]);
        break;
    case SYS_arch_prctl:
        if ((int)arguments[0] == ARCH_SET_GS || (int)arguments[0] == ARCH_SET_FS)
            entrusted_for_good(arguments[1]);
        return calls_leave_in_place(request);
    default:
        entrusted_for_good(arguments[0]);
    }
    return request_run(request);
}

/* A driver may keep a word from the structure that it is given, for a later call or event, and USB
 * keeps the structure's address. The request's number tells its size. Terminals and plain
 * descriptors keep nothing. To a leak check, a pointer that is held in doubt is a missed leak. */
long calls_control(const struct request *request)
{
    const unsigned number = (unsigned)request->call.arguments[1];
    if (number == USERFAULT_FROM_DEVICE)
        return calls_open_userfault(request);
    if (number == UFFDIO_REGISTER)
        return calls_register_userfault(request);
    const struct range argument = range_at(request->call.arguments[2], _IOC_SIZE(number));
    if (_IOC_TYPE(number) != _IOC_TYPE(TCGETS) && !policy->shuns_stale_words) {
        messages_note_pointers(look_readable_part(argument), NO_DESCRIPTOR, entrusted_send);
        if (number == USBDEVFS_SUBMITURB)
            entrusted_send(argument.start);
    }
    return request_run(request);
}
