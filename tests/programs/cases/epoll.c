/* The data of epoll entries, which keeps its block for as long as the entry lasts. */
#include <sched.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>

#include "../support/leak.h"
#include "../support/system.h"

static int epoll;

static void watch(int operation, int descriptor, void *data)
{
    struct epoll_event event = {.events = EPOLLIN, .data.ptr = data};
    CHECK(epoll_ctl(epoll, operation, descriptor, &event) == 0);
}

static void receive_parcels(void)
{
    static struct epoll_event events[PARCELS];
    CHECK(epoll_wait(epoll, events, PARCELS, 0) == PARCELS);
    for (int i = 0; i < PARCELS; i++)
        CHECK(parcel_intact(events[i].data.ptr, HANDED_TAG));
}

/* The registration outlives the descriptor that made it, since a duplicate keeps the file open. */
static void watch_through_closed_descriptor(void *parcel)
{
    int descriptor = eventfd(1, 0);
    watch(EPOLL_CTL_ADD, descriptor, NULL);
    watch(EPOLL_CTL_MOD, descriptor, parcel);
    CHECK(dup(descriptor) >= 0 && close(descriptor) == 0);
}

CASE(data_outlives_its_descriptor)
{
    epoll = epoll_create1(0);
    parcels_hand_over(watch_through_closed_descriptor);
    leak();
    receive_parcels();
}

static void *receive_after_main(void *main_thread)
{
    thread_join(*(pthread_t *)main_thread);
    leak();
    receive_parcels();
    exit(memory_verdict());
}

/* Neither the old number nor /proc/self leads to the entries any more. */
CASE(data_outlives_the_main_thread_and_the_number)
{
    static pthread_t main_thread;
    const int original = epoll = epoll_create1(0);
    parcels_hand_over(watch_through_closed_descriptor);
    CHECK((epoll = dup(original)) >= 0 && close(original) == 0);
    main_thread = pthread_self();
    thread_start(receive_after_main, &main_thread);
    scrub_stack();
    pthread_exit(NULL);
}

CASE(data_stays_when_no_file_can_be_opened)
{
    struct rlimit files;
    epoll = epoll_create1(0);
    parcels_hand_over(watch_through_closed_descriptor);
    CHECK(getrlimit(RLIMIT_NOFILE, &files) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, files.rlim_max}) == 0);
    leak();
    CHECK(setrlimit(RLIMIT_NOFILE, &files) == 0);
    receive_parcels();
}

static int do_nothing(void *unused)
{
    (void)unused;
    return 0;
}

CASE(added_while_a_clone_shares_the_memory)
{
    static _Alignas(16) char stack[64 * KIB];
    const pid_t child = clone(do_nothing, stack + sizeof stack, CLONE_VM | SIGCHLD, NULL);
    epoll = epoll_create1(0);
    parcels_hand_over(watch_through_closed_descriptor);
    CHECK(wait_status(child) == 0);
    leak();
    receive_parcels();
}

static void leak_connections(bool unregister)
{
    epoll = epoll_create1(0);
    for (size_t done = 0; done < LEAK_MIB * MIB; done += 2 * LARGE_BYTES) {
        int descriptor = eventfd(0, 0);
        watch(EPOLL_CTL_ADD, descriptor, large_block());
        watch(EPOLL_CTL_MOD, descriptor, large_block());
        if (unregister)
            watch(EPOLL_CTL_DEL, descriptor, NULL);
        CHECK(close(descriptor) == 0);
    }
}

CASE(removed_and_leaked)
{
    leak_connections(true);
}

CASE(closed_and_leaked)
{
    leak_connections(false);
}

static void replace_data(void *parcel)
{
    struct epoll_event event;
    CHECK(epoll_wait(epoll, &event, 1, -1) == 1);
    watch(EPOLL_CTL_MOD, event.data.fd, parcel);
}

static void *replace_all_data(void *unused)
{
    parcels_hand_over(replace_data);
    scrub_stack();
    return unused;
}

static void *await_writing(void *descriptors)
{
    CHECK(pthread_setschedparam(pthread_self(), SCHED_IDLE, &(struct sched_param){0}) == 0);
    for (int i = 0; i < PARCELS; i++) {
        struct epoll_event event = {.events = EPOLLOUT, .data.fd = ((int *)descriptors)[i]};
        CHECK(epoll_ctl(epoll, EPOLL_CTL_MOD, event.data.fd, &event) == 0);
    }
    return NULL;
}

/* On one processor the thread that a call wakes changes the entry before that call returns. */
CASE(changed_by_the_thread_that_it_wakes)
{
    int descriptors[PARCELS];
    epoll = epoll_create1(0);
    for (int i = 0; i < PARCELS; i++) {
        descriptors[i] = eventfd(0, 0);
        watch(EPOLL_CTL_ADD, descriptors[i], NULL);
    }
    const cpu_set_t allowed = keep_to_one_processor();
    const pthread_t replacer = thread_start(replace_all_data, NULL);
    thread_join(thread_start(await_writing, descriptors));
    thread_join(replacer);
    CHECK(sched_setaffinity(0, sizeof allowed, &allowed) == 0);

    leak();
    for (int i = 0; i < PARCELS; i++)
        CHECK(eventfd_write(descriptors[i], 1) == 0);
    receive_parcels();
}
