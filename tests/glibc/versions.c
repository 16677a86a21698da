/* Calls each function of which libc has several, by each of its versions, and prints what tells
 * them apart. It must print the same under the library as without. */
#include <errno.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define BIND(name, version) __asm__(".symver " #name ", " version)

__typeof__(posix_spawn) old_spawn, old_spawnp;
__typeof__(quick_exit) old_quick_exit;
__typeof__(timer_create) librt_timer_create;
__typeof__(timer_delete) librt_timer_delete;
int old_timer_create(clockid_t clock, struct sigevent *event, int *timer);
int old_timer_settime(int timer, int flags, const struct itimerspec *value, struct itimerspec *old);
int old_timer_delete(int timer);
BIND(old_spawn, "posix_spawn@GLIBC_2.2.5");
BIND(old_spawnp, "posix_spawnp@GLIBC_2.2.5");
BIND(old_quick_exit, "quick_exit@GLIBC_2.10");
BIND(librt_timer_create, "timer_create@GLIBC_2.3.3");
BIND(librt_timer_delete, "timer_delete@GLIBC_2.3.3");
BIND(old_timer_create, "timer_create@GLIBC_2.2.5");
BIND(old_timer_settime, "timer_settime@GLIBC_2.2.5");
BIND(old_timer_delete, "timer_delete@GLIBC_2.2.5");

int at_thread_exit(void (*destructor)(void *), void *argument,
                   void *module) __asm__("__cxa_thread_atexit_impl");

enum { TIMERS = 16, NOTE_BYTES = 1000 };
static const struct itimerspec soon = {.it_value.tv_nsec = 1000};
static sigset_t alarm_signal;

/* Only the kernel has the note's address while the timer exists. */
static __attribute__((noinline)) struct sigevent *event_with_note(void)
{
    static struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGALRM};
    event.sigev_value.sival_ptr = memset(malloc(NOTE_BYTES), 'n', NOTE_BYTES);
    return &event;
}

static void churn(void)
{
    for (int i = 0; i < 60000; i++)
        memset(malloc(NOTE_BYTES), 0, NOTE_BYTES);
}

static int fires_with_note(void)
{
    siginfo_t info;
    return sigtimedwait(&alarm_signal, &info, &(struct timespec){.tv_sec = 2}) == SIGALRM &&
           *(char *)info.si_value.sival_ptr == 'n';
}

static void try_timers(__typeof__(&timer_create) create, __typeof__(&timer_delete) delete)
{
    timer_t timers[TIMERS];
    int good = 0;
    memset(timers, 0xff, sizeof timers); /* the oldest version would write half of each */
    for (int i = 0; i < TIMERS; i++)
        create(CLOCK_MONOTONIC, event_with_note(), &timers[i]);
    churn();
    for (int i = 0; i < TIMERS; i++)
        good +=
            !timer_settime(timers[i], 0, &soon, NULL) && fires_with_note() && !delete (timers[i]);
    printf("%d timers\n", good);
}

/* The old timers have numbers of their own, which new ones may have too. */
static void try_old_timers(void)
{
    int timers[TIMERS], good = 0;
    for (int i = 0; i < TIMERS; i++)
        old_timer_create(CLOCK_MONOTONIC, event_with_note(), &timers[i]);
    try_timers(timer_create, timer_delete);
    churn();
    for (int i = 0; i < TIMERS; i++)
        good += !old_timer_settime(timers[i], 0, &soon, NULL) && fires_with_note() &&
                !old_timer_delete(timers[i]);
    printf("%d old timers\n", good);
}

/* ./script has no #! line. */
static void try_spawn(__typeof__(&posix_spawn) spawn)
{
    int status = 0;
    const int error = spawn(NULL, "./script", NULL, NULL, (char *[]){"script", NULL}, environ);
    wait(&status);
    printf("spawn: %s, status %d\n", strerror(error), WEXITSTATUS(status));
}

static void print_line(void *line)
{
    puts(line);
}

static void try_quick_exit(__typeof__(&quick_exit) end)
{
    if (fork() == 0) {
        at_thread_exit(print_line, "a thread's destructor", &alarm_signal);
        end(0);
    }
    wait(NULL);
    puts("quick_exit");
}

int main(void)
{
    setbuf(stdout, NULL);
    sigaddset(&alarm_signal, SIGALRM);
    sigprocmask(SIG_BLOCK, &alarm_signal, NULL);
    try_timers(timer_create, timer_delete);
    try_timers(librt_timer_create, librt_timer_delete);
    try_old_timers();
    try_spawn(posix_spawn);
    try_spawn(posix_spawnp);
    try_spawn(old_spawn);
    try_spawn(old_spawnp);
    try_quick_exit(quick_exit);
    try_quick_exit(old_quick_exit);
    return 0;
}
