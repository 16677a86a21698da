#include "tap.h"

#include <inttypes.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "options/options.h"

enum { HANG_SECONDS = 300, EXIT_SKIP = 77, NOTE_BYTES = 512 };

static int tests, failures;
static char *note; /* shared with the test: why it failed, or was skipped */

static _Noreturn void bail_out(const char *call)
{
    printf("Bail out! %s failed\n", call);
    exit(EXIT_FAILURE);
}

/* Returns the wait status. */
static int run_in_child(void (*body)(void), int standard_error)
{
    int status = 0;
    fflush(stdout);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        setrlimit(RLIMIT_CORE, &(struct rlimit){0});
        dup2(standard_error, STDERR_FILENO);
        alarm(HANG_SECONDS);
        body();
        _exit(EXIT_SUCCESS);
    }
    if (child < 0 || waitpid(child, &status, 0) != child)
        bail_out("fork");
    return status;
}

static bool was_skipped(int status)
{
    return WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SKIP;
}

void test(void (*body)(void), const char *format, ...)
{
    if (!note)
        note = mmap(NULL, NOTE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (note == MAP_FAILED)
        bail_out("mmap");
    *note = '\0';
    /* For a test that enters the library. The default spares lost blocks, and would hide faults. */
    if (setenv(OPTIONS_VARIABLE, "reclaim=on", true) != 0)
        bail_out("setenv");
    const int status = run_in_child(body, STDERR_FILENO);
    const bool failed = status != 0 && !was_skipped(status);
    failures += failed;

    va_list arguments;
    va_start(arguments, format);
    printf("%sok %d - ", failed ? "not " : "", ++tests);
    vprintf(format, arguments);
    va_end(arguments);
    if (was_skipped(status))
        printf(" # SKIP %s", note);
    else if (failed)
        printf("\n# %s", WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : note);
    putchar('\n');
}

int tests_done(void)
{
    printf("1..%d\n", tests);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

_Noreturn void fail(const char *file, int line, const char *condition)
{
    snprintf(note, NOTE_BYTES, "%s:%d: failed: %s", file, line, condition);
    _exit(EXIT_FAILURE);
}

void check_equal(const char *file, int line, const char *name, uint64_t found, uint64_t wanted)
{
    if (found == wanted)
        return;
    snprintf(note, NOTE_BYTES, "%s:%d: %s is %" PRId64 ", not %" PRId64, file, line, name,
             (int64_t)found, (int64_t)wanted);
    _exit(EXIT_FAILURE);
}

_Noreturn void skip(const char *reason)
{
    snprintf(note, NOTE_BYTES, "%s", reason);
    _exit(EXIT_SKIP);
}

bool aborts_saying(void (*body)(void), const char *message)
{
    char said[1024] = {0};
    const int file = memfd_create("standard error", 0);
    CHECK(file >= 0);
    const int status = run_in_child(body, file);
    if (WIFEXITED(status) && status != 0)
        _exit(WEXITSTATUS(status)); /* it has left its own note */
    CHECK(pread(file, said, sizeof said - 1, 0) >= 0 && close(file) == 0);
    return WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT && strstr(said, message);
}
