#include "case.h"

#include "leak.h"

extern const struct test_case *const first_case[] __asm__("__start_test_cases");
extern const struct test_case *const end_of_cases[] __asm__("__stop_test_cases");

char **arguments;
size_t bound_mib = LEAK_MIB / 2;

static _Noreturn void leave(int status, const char *message)
{
    bool written = write(STDERR_FILENO, message, strlen(message)) > 0;
    _exit(written ? status : EXIT_FAILURE);
}

void check_failed(const char *file, int line, const char *condition)
{
    char message[512];
    snprintf(message, sizeof message, "%s:%d: %s (errno %d)\n", file, line, condition, errno);
    leave(EXIT_FAILURE, message);
}

void skip(const char *reason)
{
    leave(EXIT_SKIP, reason);
}

int memory_verdict(void)
{
    struct rusage usage;
    CHECK(getrusage(RUSAGE_SELF, &usage) == 0);
    return (size_t)usage.ru_maxrss / KIB <= bound_mib ? 0 : EXIT_UNBOUNDED;
}

void leak_and_judge_child(void)
{
    leak_bytes(LEAK_MIB / 3 * MIB);
    bound_mib = LEAK_MIB / 3;
    if (memory_verdict())
        _exit(EXIT_UNBOUNDED);
}

int main(int argc, char **argv)
{
    arguments = argv;
    for (const struct test_case *const *entry = first_case; entry != end_of_cases; entry++) {
        const char *file = basename((*entry)->file);
        char name[128];
        snprintf(name, sizeof name, "%.*s/%s", (int)strcspn(file, "."), file, (*entry)->name);
        if (argc < 2) {
            puts(name);
        } else if (strcmp(argv[1], name) == 0) {
            add_ballast(8 * MIB);
            (*entry)->run();
            return memory_verdict();
        }
    }
    if (argc < 2)
        return 0;
    fprintf(stderr, "no such case: %s\n", argv[1]);
    return 2;
}
