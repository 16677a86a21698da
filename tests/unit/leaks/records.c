/* The records of threads that have ended are used again, though no cycle comes to look for them. */
#include <pthread.h>
#include <unistd.h>

#include "../support/stepper.h"

#include "start/startup.h"

enum { STAYING = 64, PASSING = 4000 };

static pthread_barrier_t all_have_entered;

static void *stay(void *unused)
{
    CHECK(library_enter());
    pthread_barrier_wait(&all_have_entered);
    for (;;)
        pause();
    return unused;
}

static void *pass(void *number)
{
    *(size_t *)number = thread_number(library_enter());
    return NULL;
}

static void records_follow_the_living(void)
{
    pthread_t thread;
    start_collector("");
    CHECK(pthread_barrier_init(&all_have_entered, NULL, STAYING + 1) == 0);
    for (int i = 0; i < STAYING; i++)
        CHECK(pthread_create(&thread, NULL, stay, NULL) == 0);
    pthread_barrier_wait(&all_have_entered);

    for (int i = 0; i < PASSING; i++) {
        size_t number = 0;
        CHECK(pthread_create(&thread, NULL, pass, &number) == 0 && pthread_join(thread, NULL) == 0);
        CHECK(number > 0 && number < (size_t)3 * STAYING);
    }
}

int main(void)
{
    test(records_follow_the_living, "records stay in proportion to the living threads");
    return tests_done();
}
