/* Threads of every origin start, hold roots and end while cycles run. */
#include <aio.h>
#include <semaphore.h>
#include <threads.h>

#include "../support/leak.h"
#include "../support/system.h"

static sem_t ready, done;

static void wait_for(sem_t *semaphore)
{
    CHECK(sem_wait(semaphore) == 0);
}

__attribute__((constructor)) static void prepare_semaphores(void)
{
    CHECK(sem_init(&ready, 0, 0) == 0 && sem_init(&done, 0, 0) == 0);
}

/* It calls nothing that would announce its thread: the parcels were made elsewhere. */
static void hold_without_allocating(parcel_slot *given)
{
    parcel_slot slots[PARCELS];
    for (size_t i = 0; i < PARCELS; i++)
        slots[i] = given[i], given[i] = NULL;
    sem_post(&ready);
    while (!leak_finished)
        write_to_ballast();
    parcels_verify(slots);
    sem_post(&done);
}

static parcel_slot *parcels_to_give(void)
{
    static parcel_slot slots[PARCELS];
    parcels_fill(slots);
    return slots;
}

static void leak_while_held(void)
{
    wait_for(&ready);
    leak_elsewhere();
    wait_for(&done);
}

static int c11_body(void *given)
{
    hold_without_allocating(given);
    return -7;
}

CASE(c11_thread)
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, c11_body, (void *)parcels_to_give()) == thrd_success);
    leak_while_held();
    CHECK(thrd_join(thread, &result) == thrd_success && result == -7);
}

static void hold_when_notified(union sigval value)
{
    hold_without_allocating(value.sival_ptr);
}

static struct sigevent on_new_thread(void (*function)(union sigval), void *value)
{
    return (struct sigevent){.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = function,
                             .sigev_value.sival_ptr = value};
}

static const struct itimerspec at_once = {.it_value.tv_nsec = 1};

CASE(timer_thread)
{
    timer_t timer;
    struct sigevent event = on_new_thread(hold_when_notified, (void *)parcels_to_give());
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(timer_settime(timer, 0, &at_once, NULL) == 0);
    leak_while_held();
}

static void check_when_notified(union sigval value)
{
    CHECK(parcel_intact(value.sival_ptr, 1));
    write_to_ballast();
    sem_post(&done);
}

CASE(timer_threads_come_and_go)
{
    timer_t timer;
    struct sigevent event = on_new_thread(check_when_notified, parcel_new(1));
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    WHILE_LEAKING {
        CHECK(timer_settime(timer, 0, &at_once, NULL) == 0);
        wait_for(&done);
    }
}

/* glibc's worker blocks every signal, and reads into the heap. */
CASE(aio_threads)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    WHILE_LEAKING {
        struct aiocb *request = malloc(sizeof *request);
        CHECK(request);
        *request =
            (struct aiocb){.aio_fildes = ends[0],
                           .aio_buf = cold_buffer(),
                           .aio_nbytes = 3,
                           .aio_sigevent = on_new_thread(check_when_notified, parcel_new(1))};
        CHECK(aio_read(request) == 0 && usleep(2000) == 0 && write(ends[1], "aio", 3) == 3);
        wait_for(&done);
        CHECK(aio_error(request) == 0 && aio_return(request) == 3);
    }
}

static void *hold_with_all_blocked(void *given)
{
    CHECK(signal_is_blocked(SIGSEGV) && signal_is_blocked(SIGSYS) && signal_is_blocked(SIGTERM));
    hold_without_allocating(given);
    return NULL;
}

CASE(born_with_all_signals_blocked)
{
    pthread_attr_t attributes;
    pthread_t thread;
    sigset_t all;
    sigfillset(&all);
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setsigmask_np(&attributes, &all) == 0);
    CHECK(pthread_create(&thread, &attributes, hold_with_all_blocked, (void *)parcels_to_give()) ==
          0);
    leak_while_held();
}

static void *check_argument(void *parcel)
{
    CHECK(parcel_intact(parcel, 1));
    sem_post(&done);
    return NULL;
}

/* They start detached, since pthread_detach may read a stack that is gone if its thread ends
 * meanwhile. */
CASE(bursts_of_detached_threads)
{
    pthread_attr_t attributes;
    pthread_t thread;
    CHECK(pthread_attr_init(&attributes) == 0 &&
          pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED) == 0);
    WHILE_LEAKING {
        for (int i = 0; i < PARCELS; i++)
            CHECK(pthread_create(&thread, &attributes, check_argument, parcel_new(1)) == 0);
        for (int i = 0; i < PARCELS; i++)
            wait_for(&done);
    }
}

static pthread_barrier_t all_there;

static void *hold_across_barriers(void *tag)
{
    parcel_slot parcel = parcel_new((uintptr_t)tag);
    pthread_barrier_wait(&all_there);
    leak_bytes(MIB);
    pthread_barrier_wait(&all_there);
    CHECK(parcel_intact(parcel, (uintptr_t)tag));
    return NULL;
}

CASE(hundreds_of_threads)
{
    pthread_t threads[LEAK_MIB];
    pthread_barrier_init(&all_there, NULL, COUNT_OF(threads));
    for (uintptr_t i = 0; i < COUNT_OF(threads); i++)
        threads[i] = thread_start(hold_across_barriers, (void *)i);
    for (size_t i = 0; i < COUNT_OF(threads); i++)
        thread_join(threads[i]);
}

static pthread_key_t keys[40];
static atomic_size_t destructor_calls;

/* Sets its key again, so that glibc calls it as late as it can. */
static void destroy_again(void *parcel)
{
    CHECK(parcel_intact(parcel, 1));
    free(parcel);
    write_to_ballast();
    destructor_calls++;
    CHECK(pthread_setspecific(keys[COUNT_OF(keys) - 1], parcel_new(1)) == 0);
}

static void *leave_work_for_exit(void *unused)
{
    (void)unused;
    CHECK(pthread_setspecific(keys[COUNT_OF(keys) - 1], parcel_new(1)) == 0);
    CHECK(strerror(-1) && strsignal(1000));
    pthread_exit(parcel_new(2));
}

/* glibc frees its own buffers after the last destructor. */
CASE(allocation_while_exiting)
{
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        CHECK(pthread_key_create(&keys[i], destroy_again) == 0);
    WHILE_LEAKING {
        destructor_calls = 0;
        CHECK(parcel_intact(thread_join(thread_start(leave_work_for_exit, NULL)), 2));
        CHECK(destructor_calls == TSS_DTOR_ITERATIONS);
    }
}

static void *return_large_block(void *unused)
{
    (void)unused;
    return memset(malloc(MIB), 0xee, MIB);
}

CASE(results_of_joined_threads_are_reclaimed)
{
    for (int i = 0; i < LEAK_MIB; i++)
        CHECK(is_filled(thread_join(thread_start(return_large_block, NULL)), 0xee, MIB));
}

static pthread_mutex_t *mutex_new(int robustness, int protocol)
{
    pthread_mutexattr_t attributes;
    pthread_mutex_t *mutex = cold_buffer();
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setrobust(&attributes, robustness);
    pthread_mutexattr_setprotocol(&attributes, protocol);
    if (pthread_mutex_init(mutex, &attributes) != 0)
        skip("the kernel lacks this kind of mutex");
    return mutex;
}

static void *die_holding(void *mutex)
{
    CHECK(pthread_mutex_lock(mutex) == 0 && usleep(3000) == 0);
    return NULL;
}

/* The kernel marks the mutex when its owner exits, with no call that could be trapped. */
CASE(robust_mutex_in_the_heap)
{
    WHILE_LEAKING {
        pthread_mutex_t *mutex = mutex_new(PTHREAD_MUTEX_ROBUST, PTHREAD_PRIO_NONE);
        thread_join(thread_start(die_holding, mutex));
        CHECK(pthread_mutex_trylock(mutex) == EOWNERDEAD);
        CHECK(pthread_mutex_consistent(mutex) == 0 && pthread_mutex_unlock(mutex) == 0);
    }
}

static pthread_mutex_t *contended;

static void contend(void)
{
    CHECK(pthread_mutex_lock(contended) == 0 && usleep(1000) == 0);
    CHECK(pthread_mutex_unlock(contended) == 0);
}

/* The kernel writes the new owner into the mutex. */
CASE(priority_inheritance_in_the_heap)
{
    contended = mutex_new(PTHREAD_MUTEX_STALLED, PTHREAD_PRIO_INHERIT);
    REPEAT_WHILE_LEAKING(contend, contend, contend);
}

static void *hold_after_main(void *main_thread)
{
    CHECK(parcel_intact(thread_join(*(pthread_t *)main_thread), 8));
    hold_without_allocating(parcels_to_give());
    exit(memory_verdict());
}

static void *leak_when_ready(void *unused)
{
    wait_for(&ready);
    leak_elsewhere();
    return unused;
}

CASE(others_outlive_the_main_thread)
{
    static pthread_t main_thread;
    main_thread = pthread_self();
    thread_start(hold_after_main, &main_thread);
    thread_start(leak_when_ready, NULL);
    pthread_exit(parcel_new(8));
}

static void *leak_until_exit(void *unused)
{
    leak();
    sem_post(&done);
    for (int i = 0; i < 32; i++)
        leak_bytes(MIB);
    return unused;
}

CASE(exit_while_others_allocate)
{
    thread_start(leak_until_exit, NULL);
    wait_for(&done);
}
