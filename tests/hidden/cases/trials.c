/* Programs that only a trial or a plan can make safe, or that are hard for a trial to follow. */
#include <spawn.h>
#include <sys/uio.h>

#include "../../programs/support/system.h"
#include "../records.h"

CASE(hides_in_a_child)
{
    const pid_t child = fork_checked();
    if (child)
        exit_like(child);
    read_while_leaking(&xored);
}

/* Tells the FIFO `ready` its pid and its parent's, and never exits by itself. */
static _Noreturn void serve(const struct hideout *hideout)
{
    alarm(100);
    read_while_leaking(hideout);
    const int ready = open("ready", O_WRONLY | O_CLOEXEC);
    CHECK(ready >= 0 && dprintf(ready, "%d %d\n", getpid(), getppid()) > 0);
    for (;;)
        pause();
}

CASE(daemon_that_hides)
{
    serve(&xored);
}

CASE(daemon_that_only_leaks)
{
    serve(&in_the_open);
}

/* The default cannot tell this from a leak. */
CASE(growing_and_only_read)
{
    for (int round = 0; round < ROUNDS; round++) {
        make_hidden(&xored, FEW);
        leak_round(NULL);
    }
    read_hidden(&xored);
    conclude(BOUND_MIB);
}

/* Before it is hidden, or this would be the use that a trial finds. */
static void put_command(size_t index, struct record *record)
{
    memcpy(record->filling, "exit 0", sizeof "exit 0");
    xored.put(index, record);
}

/* Each record's filling is a command, and the last step gives one to the kernel. */
static char *hidden_command_after_a_leak(void)
{
    make_hidden(&(struct hideout){put_command, xored.get}, FEW);
    for (int round = 0; round < ROUNDS; round++)
        leak_round(NULL);
    return (char *)xored.get(FEW / 2)->filling;
}

CASE(command_for_system)
{
    CHECK(system(hidden_command_after_a_leak()) == 0); /* NOLINT(cert-env33-c) */
}

CASE(argument_for_spawn)
{
    char *command[] = {(char[]){"sh"}, (char[]){"-c"}, hidden_command_after_a_leak(), NULL};
    pid_t child;
    CHECK(posix_spawn(&child, "/bin/sh", NULL, NULL, command, environ) == 0);
    CHECK(wait_status(child) == 0);
}

CASE(argument_for_exec)
{
    CHECK(execl("/bin/sh", "sh", "-c", hidden_command_after_a_leak(), NULL) == 0);
}

CASE(buffer_for_pwritev)
{
    const struct iovec part = {hidden_command_after_a_leak(), 4};
    CHECK(pwritev(open("out", O_WRONLY | O_CREAT | O_CLOEXEC, 0600), &part, 1, 0) == 4);
}

/* The child's pages are open, so only a checksum can show this. */
CASE(written_between_fork_and_exec)
{
    char *command = hidden_command_after_a_leak();
    const pid_t child = fork_checked();
    if (child)
        exit_like(child);
    *command = 0;
    CHECK(execl("/bin/true", "true", NULL) == 0);
}
