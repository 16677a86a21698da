/* Cancellation acts where it does under glibc, unwinds through any wait, and acts nowhere else. */
#include <poll.h>
#include <semaphore.h>

#include "../support/leak.h"
#include "../support/system.h"

static int ends[2];
static sem_t started;
static atomic_bool cleaned_up;

static void clean_up(void *parcel)
{
    CHECK(parcel_intact(parcel, 1));
    write_to_ballast();
    cleaned_up = true;
}

static void *run_until_cancelled(void *wait)
{
    pthread_cleanup_push(clean_up, parcel_new(1));
    sem_post(&started);
    (*(void (**)(void))wait)();
    CHECK(false);
    pthread_cleanup_pop(0);
    return NULL;
}

static void prepare_waits(void)
{
    CHECK(pipe(ends) == 0 && sem_init(&started, 0, 0) == 0);
}

static void cancel(pthread_t thread)
{
    CHECK(pthread_cancel(thread) == 0 && thread_join(thread) == PTHREAD_CANCELED && cleaned_up);
}

/* The request comes before the wait, or after a while in it. */
static void cancel_in(void (*const *waits)(void), size_t count)
{
    prepare_waits();
    size_t round = 0;
    WHILE_LEAKING {
        cleaned_up = false;
        pthread_t thread = thread_start(run_until_cancelled, (void *)&waits[round % count]);
        CHECK(sem_wait(&started) == 0);
        if (round++ / count % 3)
            usleep(1000);
        cancel(thread);
    }
}

static void in_sleep(void)
{
    sleep(100);
}

static void in_poll(void)
{
    poll(NULL, 0, -1);
}

static void in_pause(void)
{
    pause();
}

static void in_semaphore(void)
{
    sem_t *semaphore = malloc(sizeof *semaphore);
    CHECK(semaphore && sem_init(semaphore, 0, 0) == 0);
    sem_wait(semaphore);
}

CASE(in_waits_that_the_program_calls)
{
    void (*const waits[])(void) = {in_sleep, in_poll, in_pause, in_semaphore};
    cancel_in(waits, COUNT_OF(waits));
}

static void in_stdio(void)
{
    static FILE *stream;
    CHECK(stream || (stream = fdopen(ends[0], "r")));
    fgetc(stream);
}

static void in_condition(void)
{
    pthread_mutex_t *mutex = calloc(1, sizeof(pthread_mutex_t));
    pthread_cond_t *condition = calloc(1, sizeof(pthread_cond_t));
    CHECK(mutex && condition && pthread_mutex_lock(mutex) == 0);
    while (pthread_cond_wait(condition, mutex) == 0)
        continue;
}

CASE(in_waits_inside_libc)
{
    void (*const waits[])(void) = {in_stdio, in_condition};
    cancel_in(waits, COUNT_OF(waits));
}

/* libc installs its handler only now, when the thread has waited through many cycles. */
CASE(first_request_comes_late)
{
    prepare_waits();
    pthread_t thread = thread_start(run_until_cancelled, &(void (*)(void)){in_stdio});
    leak();
    usleep(100000); /* for the last cycle to end */
    cancel(thread);
}

static void in_computation(void)
{
    /* NOLINTNEXTLINE(cert-pos47-c) */
    CHECK(pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL) == 0);
    for (;;)
        write_to_ballast();
}

CASE(asynchronously)
{
    void (*const waits[])(void) = {in_computation};
    cancel_in(waits, COUNT_OF(waits));
}

static void *leak_with_request_pending(void *unused)
{
    CHECK(pthread_cancel(pthread_self()) == 0);
    leak();
    CHECK(munmap(map_memory(PAGE), PAGE) == 0 && syscall(SYS_nanosleep, &nap, NULL) == 0);
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, NULL) == 0);
    CHECK_FULL_NAP(nanosleep(&nap, NULL) == 0);
    cleaned_up = true;
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, NULL) == 0);
    pthread_testcancel();
    return unused;
}

CASE(not_in_malloc_nor_while_disabled)
{
    CHECK(thread_join(thread_start(leak_with_request_pending, NULL)) == PTHREAD_CANCELED);
    CHECK(cleaned_up);
}
