/* The values that the kernel keeps for signals, timers and message queues to give back. */
#include <aio.h>
#include <semaphore.h>

#include "../support/leak.h"
#include "../support/system.h"

static void *take_signal_value(void)
{
    sigset_t set;
    siginfo_t info;
    sigemptyset(&set);
    sigaddset(&set, SIGRTMIN);
    CHECK(sigwaitinfo(&set, &info) == SIGRTMIN);
    return info.si_value.sival_ptr;
}

static void queue_to_process(void *parcel)
{
    CHECK(sigqueue(getpid(), SIGRTMIN, (union sigval){.sival_ptr = parcel}) == 0);
}

static void queue_to_thread(void *parcel)
{
    CHECK(pthread_sigqueue(pthread_self(), SIGRTMIN, (union sigval){.sival_ptr = parcel}) == 0);
}

CASE(values_of_queued_signals)
{
    allow_signal(SIGRTMIN, false);
    parcels_hand_over(queue_to_process);
    parcels_hand_over(queue_to_thread);
    leak();
    for (int i = 0; i < 2 * PARCELS; i++)
        CHECK(parcel_intact(take_signal_value(), HANDED_TAG));
}

static timer_t timers[PARCELS];

static void create_timer(void *parcel)
{
    static size_t count;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_ptr = parcel};
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timers[count++]) == 0);
}

CASE(values_of_timers)
{
    allow_signal(SIGRTMIN, false);
    parcels_hand_over(create_timer);
    leak();
    for (int i = 0; i < PARCELS; i++) {
        CHECK(timer_settime(timers[i], 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
        CHECK(parcel_intact(take_signal_value(), HANDED_TAG));
    }
}

struct request {
    struct aiocb control;
    struct parcel *parcel;
    char data[64];
};

static void read_zeros(void *parcel)
{
    static int count, zeros;
    zeros = zeros ? zeros : open("/dev/zero", O_RDONLY);
    struct request *request = calloc(1, sizeof *request);
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value.sival_ptr = request};
    struct aiocb *control = &request->control;
    request->parcel = parcel;
    *control = (struct aiocb){.aio_fildes = zeros,
                              .aio_lio_opcode = LIO_READ,
                              .aio_buf = request->data,
                              .aio_nbytes = sizeof request->data,
                              .aio_sigevent = event};
    if (count++ % 2) {
        control->aio_sigevent.sigev_notify = SIGEV_NONE;
        CHECK(lio_listio(LIO_NOWAIT, &control, 1, &event) == 0);
    } else {
        CHECK(aio_read(control) == 0);
    }
    CHECK(aio_suspend((const struct aiocb *[]){control}, 1, NULL) == 0);
}

/* libc's own thread queues the signal, by a call that passes no wrapper. */
CASE(values_of_finished_requests)
{
    allow_signal(SIGRTMIN, false);
    parcels_hand_over(read_zeros);
    leak();
    for (int i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(((struct request *)take_signal_value())->parcel, HANDED_TAG));
}

static mqd_t queues[PARCELS];
static struct sigevent notice;

static void ask_for_notice(void *parcel)
{
    static size_t count;
    struct sigevent event = notice;
    event.sigev_value.sival_ptr = parcel;
    queues[count] = queue_open();
    CHECK(mq_notify(queues[count++], &event) == 0);
}

/* The kernel cancels a request when any thread closes a copy of its descriptor. */
static void notify_after_leak(void)
{
    parcels_hand_over(ask_for_notice);
    leak();
    for (int i = 0; i < PARCELS; i++)
        CHECK(mq_send(queues[i], "", 0, 0) == 0);
}

CASE(mq_notify_by_signal)
{
    allow_signal(SIGRTMIN, false);
    notice = (struct sigevent){.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN};
    notify_after_leak();
    for (int i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(take_signal_value(), HANDED_TAG));
}

static sem_t noticed;

static void take_notice(union sigval value)
{
    CHECK(parcel_intact(value.sival_ptr, HANDED_TAG) && sem_post(&noticed) == 0);
}

CASE(mq_notify_by_thread)
{
    CHECK(sem_init(&noticed, 0, 0) == 0);
    notice = (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_notify_function = take_notice};
    notify_after_leak();
    for (int i = 0; i < PARCELS; i++)
        CHECK(sem_wait(&noticed) == 0);
}
