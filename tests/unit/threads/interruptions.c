/* A thread is stopped in a call that no wrapper covers. The pause must not end the call, and a
 * signal of the program's that comes during the pause must do to it what it always would. */
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../support/stepper.h"

#include "os/clock.h"
#include "os/syscall.h"
#include "os/task.h"
#include "signals/actions.h"
#include "start/startup.h"
#include "threads/handshake.h"
#include "threads/region.h"

static int ends[2];

static long wait_in_read(void)
{
    return read(ends[0], &(char){0}, 1);
}

static long wait_in_recv(void)
{
    return recv(ends[0], &(char){0}, 1, 0);
}

static long wait_in_poll(void)
{
    return poll(&(struct pollfd){.fd = ends[0], .events = POLLIN}, 1, -1);
}

static const struct wait {
    const char *name;
    long (*make)(void);
    long number;
    bool restarts; /* under SA_RESTART */
} waits[] = {
    {"read", wait_in_read, SYS_read, true},
    {"recv", wait_in_recv, SYS_recvfrom, true},
    {"poll", wait_in_poll, SYS_poll, false},
};

enum disturbance { NO_SIGNAL, INTERRUPTING_SIGNAL, RESTARTING_SIGNAL };

static const struct wait *awaited;
static enum disturbance disturbance;
static _Atomic pid_t waiter;
static atomic_int signals_taken;
static atomic_bool returned;

static void take_signal(int number)
{
    signals_taken += number == SIGUSR1;
}

static void *wait_once(void *result)
{
    CHECK(library_enter());
    waiter = os_tid();
    const long count = awaited->make();
    *(long *)result = count < 0 ? -errno : count;
    returned = true;
    return NULL;
}

/* The file starts with the call's number, or with a word while the thread runs. */
static bool is_blocked_in_call(void)
{
    char path[64], line[32] = "", *end = line;
    snprintf(path, sizeof path, "/proc/self/task/%d/syscall", waiter);
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    const bool blocked =
        fgets(line, sizeof line, file) && strtol(line, &end, 10) == awaited->number && end != line;
    fclose(file);
    return blocked;
}

static long pause_and_signal(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    CHECK(threads_stop(10 * SECOND, true));
    if (disturbance != NO_SIGNAL)
        CHECK(tgkill(os_pid(), waiter, SIGUSR1) == 0);
    threads_resume();
    return 0;
}

static void call_meets_pause(void)
{
    struct thread *self = start_collector("");
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    const struct sigaction action = {.sa_handler = take_signal,
                                     .sa_flags = disturbance == RESTARTING_SIGNAL ? SA_RESTART : 0};
    CHECK(sigaction(SIGUSR1, &action, NULL) == 0);
    actions_reroute();

    long result = 0;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, wait_once, &result) == 0);
    while (!is_blocked_in_call())
        sched_yield();
    region_run(self, &(struct open_call){.call.number = SYS_pause, .shape.outputs = OUTPUTS_NONE},
               pause_and_signal, NULL);
    while (signals_taken < (disturbance != NO_SIGNAL) || !(returned || is_blocked_in_call()))
        sched_yield();
    CHECK(write(ends[1], "x", 1) == 1 && pthread_join(thread, NULL) == 0);

    const bool goes_on =
        disturbance == NO_SIGNAL || (disturbance == RESTARTING_SIGNAL && awaited->restarts);
    CHECK_EQUAL(result, goes_on ? 1 : -EINTR);
    CHECK_EQUAL(signals_taken, disturbance != NO_SIGNAL);
}

static long published_call(const struct system_call *call, void *unused)
{
    (void)call, (void)unused;
    return current_thread->region.open.stack ? current_thread->region.open.call.number : -1;
}

static struct thread *_Atomic entering;

static void *enter_while_asked(void *result)
{
    struct thread *self = library_enter();
    self->handshake.word |= THREAD_ASKED | THREAD_SENDING;
    entering = self;
    waiter = os_tid();
    *(long *)result = region_run(
        self, &(struct open_call){.call.number = SYS_read, .shape.outputs = OUTPUTS_NONE},
        published_call, NULL);
    return NULL;
}

/* The test is the marker, held up between asking and sending. The barrier pins what is published.
 */
static void region_survives_the_signal_it_waits_for(void)
{
    start_collector("");
    awaited = &(struct wait){.number = SYS_futex};
    long result = 0;
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, enter_while_asked, &result) == 0);
    while (!entering || !is_blocked_in_call())
        sched_yield();
    actions_claim(SIGNAL_SETXID); /* from the first pthread_create */
    os_signal_thread(waiter, &(siginfo_t){.si_signo = SIGNAL_SETXID, .si_code = SI_QUEUE});
    while (!entering->masks.handling)
        sched_yield();
    entering->handshake.word &= ~(uint32_t)THREAD_SENDING;
    os_wake_all(&entering->handshake.word);
    CHECK(pthread_join(thread, NULL) == 0);
    CHECK_EQUAL(result, SYS_read);
}

static void send_and_exec(void)
{
    start_collector("");
    os_sigmask(SIG_BLOCK, SIGNAL_BIT(SIGNAL_SETXID));
    CHECK(!threads_handshake(MILLISECOND)); /* it asks this very thread */
    os_sigset pending = 0;
    CHECK(os_syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0 && pending);
    execlp("grep", "grep", "-q", "^SigPnd:.0*$", "/proc/self/status", (char *)NULL);
}

static void exec_discards_the_signal(void)
{
    int status = -1;
    const pid_t child = fork();
    if (child == 0) {
        send_and_exec();
        _exit(1);
    }
    CHECK(waitpid(child, &status, 0) == child);
    CHECK_EQUAL(status, 0);
}

int main(void)
{
    static const char *const names[] = {[NO_SIGNAL] = "alone",
                                        [INTERRUPTING_SIGNAL] = "with a signal",
                                        [RESTARTING_SIGNAL] = "with a signal under SA_RESTART"};
    for (awaited = waits; awaited < waits + COUNT_OF(waits); awaited++)
        for (disturbance = NO_SIGNAL; disturbance < COUNT_OF(names); disturbance++)
            test(call_meets_pause, "%s meets a pause %s", awaited->name, names[disturbance]);
    test(region_survives_the_signal_it_waits_for, "a region survives the signal that it waits for");
    test(exec_discards_the_signal, "exec discards a handshake that is pending");
    return tests_done();
}
