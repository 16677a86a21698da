/* A leaky service with 256 MiB live, in the company of something ordinary.
 * usage: company alone|ioctl|driver|vfork|system|fork|files|reserve|threads|waking
 * Those up to `files` happen every 20 ms; `driver` is an ioctl that only a device's driver
 * understands. `reserve` maps 256 GiB and touches one page. `threads` has 2,000 idle threads, and
 * `waking` 200 that wake every 20 ms. */
#include <dirent.h>
#include <linux/sockios.h>
#include <net/if.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "workload.h"

enum { INTERVAL_US = 20000 };

static void ask_for_interface(void)
{
    if_nametoindex("lo");
}

static void ask_driver(void)
{
    struct ifreq request = {.ifr_name = "lo"};
    const int descriptor = socket(AF_UNIX, SOCK_DGRAM, 0);
    ioctl(descriptor, SIOCDEVPRIVATE, &request);
    close(descriptor);
}

static void call_vfork(void)
{
    const pid_t child = vfork(); /* NOLINT(clang-analyzer-security.insecureAPI.vfork) */
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static void call_fork(void)
{
    const pid_t child = fork();
    if (child == 0)
        _exit(0);
    waitpid(child, NULL, 0);
}

static void call_system(void)
{
    if (system("exit 0")) /* NOLINT(cert-env33-c) */
        abort();
}

static void list_files(void)
{
    DIR *folder = opendir("/usr/bin");
    if (!folder)
        abort();
    while (readdir(folder))
        continue;
    closedir(folder);
}

static void *stay_idle(void *unused)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t work = PTHREAD_COND_INITIALIZER;
    pthread_mutex_lock(&lock);
    for (;;)
        pthread_cond_wait(&work, &lock);
    return unused;
}

static void *wake_often(void *unused)
{
    for (;;) {
        void *volatile request = allocate(300);
        usleep(INTERVAL_US);
        free(request);
    }
    return unused;
}

static const struct company {
    const char *name;
    void (*habit)(void);
    size_t reserved;
    int threads;
    void *(*body)(void *);
} companies[] = {{.name = "alone"},
                 {"ioctl", .habit = ask_for_interface},
                 {"driver", .habit = ask_driver},
                 {"vfork", .habit = call_vfork},
                 {"system", .habit = call_system},
                 {"fork", .habit = call_fork},
                 {"files", .habit = list_files},
                 {"reserve", .reserved = 256 * MIB * 1024},
                 {"threads", .threads = 2000, .body = stay_idle},
                 {"waking", .threads = 200, .body = wake_often}};

static void *keep_company(void *data)
{
    for (const struct company *company = data;; usleep(INTERVAL_US))
        if (company->habit)
            company->habit();
    return data;
}

static void start(void *(*body)(void *), const void *data)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, body, (void *)data))
        abort();
}

static void serve(const struct company *company)
{
    if (company->reserved)
        *(volatile char *)mmap(NULL, company->reserved, PROT_READ | PROT_WRITE,
                               MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) = 1;
    keep(256 * MIB / 64, 56);
    start(keep_company, company);
    for (int i = 0; i < company->threads; i++)
        start(company->body, NULL);
    for (size_t i = 0; i < 2048 * MIB / 1000; i++)
        lose(1000);
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 2 && i < sizeof companies / sizeof *companies; i++)
        if (strcmp(argv[1], companies[i].name) == 0) {
            serve(&companies[i]);
            return 0;
        }
    usage("company alone|ioctl|driver|vfork|system|fork|files|reserve|threads|waking");
}
