/* Runs a command under a seccomp filter, as a container or a service manager would. */
#include "support/case.h"
#include "support/filter.h"

int main(int argc, char **argv)
{
    struct filter filter;
    if (argc < 4 || !filter_deny(&filter, argv[1], argv[2])) {
        fputs("usage: deny FACILITY[+FACILITY]... ACTION COMMAND...\n", stderr);
        return 2;
    }
    if (!filter_install(&filter, 0)) {
        fputs("the kernel has no seccomp filters\n", stderr);
        return EXIT_SKIP;
    }
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    return 127;
}
