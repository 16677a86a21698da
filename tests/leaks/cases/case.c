#include "case.h"

#include <dlfcn.h>
#include <semaphore.h>

extern const struct known_case *const first_case[] __asm__("__start_known_cases");
extern const struct known_case *const end_of_cases[] __asm__("__stop_known_cases");

void *volatile kept;
const char *program;
static sem_t announcements;

void give_up(const char *condition)
{
    printf("%s failed: %s\n", condition, strerror(errno));
    exit(EXIT_FAILURE);
}

NOINLINE void *make(size_t size)
{
    void *block = calloc(1, size);
    REQUIRE(block);
    return block;
}

NOINLINE void lose(size_t size)
{
    ESCAPE(make(size));
}

NOINLINE struct node *make_list(int length, struct node **last)
{
    struct node *head = NULL;
    for (int i = 0; i < length; i++) {
        struct node *node = make(sizeof *node);
        node->next = head;
        head = node;
        if (i == 0 && last)
            *last = node;
    }
    return head;
}

NOINLINE struct node *make_ring(int length)
{
    struct node *last = NULL, *head = make_list(length, &last);
    return last->next = head;
}

NOINLINE void move_on(void)
{
    char text[8192] = "";
    snprintf(text, sizeof text, "%d %f %s", 1, 2.0, "three");
    ESCAPE(text);
}

pthread_t start(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    REQUIRE(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

void *join(pthread_t thread)
{
    void *result = NULL;
    REQUIRE(pthread_join(thread, &result) == 0);
    return result;
}

void announce(void)
{
    sem_post(&announcements);
}

void await_announcement(void)
{
    REQUIRE(sem_wait(&announcements) == 0);
}

void await_sleep(pid_t thread)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/self/task/%d/stat", thread);
    for (;; sched_yield()) {
        char status[256] = "";
        const int file = open(path, O_RDONLY);
        REQUIRE(file >= 0 && read(file, status, sizeof status - 1) > 0 && close(file) == 0);
        if (strstr(status, ") S "))
            return;
    }
}

int in_child(void (*body)(void))
{
    const pid_t child = fork();
    if (child == 0) {
        body();
        exit(0);
    }
    int status = 0;
    REQUIRE(waitpid(child, &status, 0) == child);
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY(WTERMSIG(status));
}

void (*plugin_function(void *plugin, const char *name))(void)
{
    REQUIRE(plugin);
    return (void (*)(void))dlsym(plugin, name);
}

int main(int argc, char **argv)
{
    program = argv[0];
    sem_init(&announcements, 0, 0);
    for (const struct known_case *const *entry = first_case; entry != end_of_cases; entry++) {
        const struct known_case *known = *entry;
        const char *file = basename(known->file);
        if (argc < 2) {
            printf("%.*s\t%s\t%d\t%s\n", (int)strcspn(file, "."), file, known->name, known->status,
                   known->leaks);
        } else if (strcmp(argv[1], known->name) == 0) {
            known->run();
            return 0;
        }
    }
    return argc < 2 ? 0 : 2;
}
