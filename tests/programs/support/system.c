#include "system.h"

#include <dlfcn.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <sys/time.h>

const struct timespec nap = {.tv_nsec = NAP_MS * NANOSECONDS_PER_MS};

double now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e3 + (double)now.tv_nsec / 1e6;
}

struct timespec end_of_nap(clockid_t clock)
{
    const long second = 1000 * NANOSECONDS_PER_MS;
    struct timespec now;
    clock_gettime(clock, &now);
    long nanoseconds = now.tv_nsec + nap.tv_nsec;
    return (struct timespec){now.tv_sec + nanoseconds / second, nanoseconds % second};
}

pthread_t thread_start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void *thread_join(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void *idle_thread_main(void *unused)
{
    return unused;
}

pid_t fork_checked(void)
{
    pid_t child = fork();
    CHECK(child >= 0);
    return child;
}

int wait_status(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    return status;
}

void exit_like(pid_t child)
{
    int status = wait_status(child);
    exit(WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status));
}

void expect_death(int signal_number, void (*body)(void))
{
    pid_t child = fork_checked();
    if (child == 0) {
        CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0);
        body();
        _exit(0);
    }
    int status = wait_status(child);
    CHECK(WIFSIGNALED(status) && WTERMSIG(status) == signal_number);
}

void handle_signal(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    CHECK(sigaction(number, &action, NULL) == 0);
}

void tick_every(long microseconds)
{
    struct itimerval timer = {{0, microseconds}, {0, microseconds}};
    CHECK(setitimer(ITIMER_REAL, &timer, NULL) == 0);
}

void *map_memory(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

void connect_by_tcp(int ends[2])
{
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    const int listener = socket(AF_INET, SOCK_STREAM, 0), receives = 8 * KIB, sends = 200 * KIB;
    ends[1] = socket(AF_INET, SOCK_STREAM, 0);
    CHECK(setsockopt(listener, SOL_SOCKET, SO_RCVBUF, &receives, sizeof receives) == 0);
    CHECK(setsockopt(ends[1], SOL_SOCKET, SO_SNDBUF, &sends, sizeof sends) == 0);
    CHECK(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0);
    CHECK(getsockname(listener, &address, &(socklen_t){sizeof address}) == 0);
    CHECK(connect(ends[1], &address, sizeof address) == 0);
    CHECK((ends[0] = accept(listener, NULL, NULL)) >= 0 && close(listener) == 0);
}

mqd_t queue_open(void)
{
    char name[32];
    snprintf(name, sizeof name, "/case-%d", getpid());
    mqd_t queue = mq_open(name, O_RDWR | O_CREAT | O_EXCL, 0600,
                          &(struct mq_attr){.mq_maxmsg = 1, .mq_msgsize = 1});
    if (queue < 0)
        skip("message queues are not available");
    CHECK(mq_unlink(name) == 0);
    return queue;
}

cpu_set_t keep_to_one_processor(void)
{
    cpu_set_t before, one;
    CPU_ZERO(&one);
    CPU_SET((size_t)sched_getcpu(), &one);
    CHECK(sched_getaffinity(0, sizeof before, &before) == 0);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    return before;
}

void restart_with_limit(int resource, rlim_t value)
{
    if (getenv("RESTARTED"))
        return;
    if (setrlimit((unsigned)resource, &(struct rlimit){value, value}) != 0)
        skip("the hard limit is too low");
    CHECK(setenv("RESTARTED", "1", 1) == 0);
    CHECK(execv("/proc/self/exe", arguments) == 0);
}

void allow_signal(int number, bool allowed)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    CHECK(pthread_sigmask(allowed ? SIG_UNBLOCK : SIG_BLOCK, &set, NULL) == 0);
}

bool signal_is_blocked(int number)
{
    sigset_t set;
    CHECK(pthread_sigmask(SIG_SETMASK, NULL, &set) == 0);
    return sigismember(&set, number);
}

void *plugin_open(int flags)
{
    void *plugin = dlopen("$ORIGIN/.libs/plugin.so", RTLD_NOW | flags);
    CHECK(plugin);
    return plugin;
}
