/* What a thread holds while it lives, and no longer once it has ended. */
#include <dlfcn.h>
#include <poll.h>
#include <sys/syscall.h>
#include <threads.h>
#include <time.h>

#include "case.h"

static _Thread_local void *volatile local;
static pthread_key_t keys[40]; /* the later ones have their values on the heap */
static _Atomic pid_t last_thread;

static void *fill_locals(void *stays)
{
    local = make(10);
    for (size_t i = 0; i < 40; i++)
        REQUIRE(pthread_key_create(&keys[i], NULL) == 0);
    pthread_setspecific(keys[0], make(11));
    pthread_setspecific(keys[39], make(12));
    announce();
    while (stays)
        pause();
    return NULL;
}

CASE(locals_of_main, "")
{
    fill_locals(NULL);
}

CASE(locals_of_a_living_thread, "")
{
    start(fill_locals, "stays");
    await_announcement();
}

CASE(locals_of_a_finished_thread, "direct 10/1 in fill_locals; direct 11/1 in fill_locals; "
                                  "direct 12/1 in fill_locals")
{
    join(start(fill_locals, NULL));
}

static void *fill_plugin_local(void *stays)
{
    plugin_function(dlopen("./first.so", RTLD_NOW), "keep_in_thread")();
    announce();
    while (stays)
        pause();
    return NULL;
}

CASE(library_local_of_a_living_thread, "")
{
    start(fill_plugin_local, "stays");
    await_announcement();
}

CASE(library_local_of_a_finished_thread, "direct 21/1 in keep_in_thread")
{
    join(start(fill_plugin_local, NULL));
}

static void *give_result(void *unused)
{
    (void)unused;
    last_thread = gettid();
    announce();
    return make(30);
}

static void await_end_of_thread(void)
{
    await_announcement();
    while (syscall(SYS_tgkill, getpid(), last_thread, 0) == 0)
        sched_yield();
}

CASE(result_dropped, "direct 30/1 in give_result")
{
    pthread_join(start(give_result, NULL), NULL);
}

CASE(result_not_yet_joined, "")
{
    start(give_result, NULL);
    await_end_of_thread();
}

CASE(result_of_a_detached_thread, "direct 30/1 in give_result")
{
    pthread_detach(start(give_result, NULL));
    await_end_of_thread();
}

static void *ignore(void *argument)
{
    (void)argument;
    return NULL;
}

CASE(argument_dropped, "direct 31/1")
{
    join(start(ignore, make(31)));
}

static void *hold_and_wait(void *argument)
{
    void *volatile own = make(32);
    announce();
    poll(NULL, 0, -1);
    free(own);
    free(argument);
    return NULL;
}

CASE(held_by_a_waiting_thread, "")
{
    start(hold_and_wait, make(33));
    await_announcement();
}

CASE(held_by_threads_that_may_not_have_started, "")
{
    for (int i = 0; i < 8; i++)
        start(hold_and_wait, make(33));
}

CASE(cancelled, "direct 32/1 in hold_and_wait")
{
    const pthread_t thread = start(hold_and_wait, NULL);
    await_announcement();
    pthread_cancel(thread);
    join(thread);
}

static void *churn(void *unused)
{
    announce();
    for (;;)
        for (struct node *node = make_list(50, NULL), *next; node; node = next) {
            next = node->next;
            free(realloc(node, 200));
        }
    return unused;
}

CASE(others_are_allocating, "direct 34/1")
{
    for (int i = 0; i < 3; i++) {
        start(churn, NULL);
        await_announcement();
    }
    lose(34);
}

static void *lose_and_wait(void *way)
{
    lose(35);
    last_thread = gettid();
    announce();
    if (way == (void *)0)
        pause();
    if (way == (void *)1)
        sleep(1000);
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&mutex);
    for (;;)
        pthread_cond_wait(&never, &mutex);
}

CASE(lost_by_waiting_threads, "direct 105/3 in lose_and_wait")
{
    for (uintptr_t way = 0; way < 3; way++) {
        start(lose_and_wait, (void *)way);
        await_announcement();
        await_sleep(last_thread);
    }
}

static int lose_36(void *unused)
{
    (void)unused;
    lose(36);
    return 0;
}

CASE(many_finished_threads, "direct 2304/64 in lose_36")
{
    thrd_t threads[64];
    for (size_t i = 0; i < 64; i++)
        REQUIRE(thrd_create(&threads[i], lose_36, NULL) == thrd_success);
    for (size_t i = 0; i < 64; i++)
        thrd_join(threads[i], NULL);
}

static void on_timer(union sigval value)
{
    memset(value.sival_ptr, 1, 41);
    announce();
}

/* libc's thread behind these allocates, and waits for a signal that must stay blocked. */
CASE(threads_of_a_timer, "")
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD,
                             .sigev_notify_function = on_timer,
                             .sigev_value.sival_ptr = make(41)};
    REQUIRE(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    for (int i = 0; i < 200; i++) {
        REQUIRE(timer_settime(timer, 0, &(struct itimerspec){.it_value.tv_nsec = 1}, NULL) == 0);
        await_announcement();
    }
}

static void *lose_and_exit(void *unused)
{
    (void)unused;
    lose(37);
    exit(0);
}

CASE(exit_from_a_thread, "direct 37/1 in lose_and_exit")
{
    void *volatile held = make(38);
    join(start(lose_and_exit, NULL));
    free(held);
}

static void *outlive(void *main_thread)
{
    join(*(pthread_t *)main_thread);
    return NULL;
}

CASE(main_ends_first, "direct 39/1")
{
    static pthread_t main_thread;
    main_thread = pthread_self();
    start(outlive, &main_thread);
    void *volatile held = make(39);
    ESCAPE(held);
    pthread_exit(NULL);
}

CASE(main_ends_alone, "direct 40/1")
{
    lose(40);
    pthread_exit(NULL);
}
