/* A family of processes that hold known amounts of memory until their parent has looked at them.
 * Usage: holder shared|separate. Each of three processes has 64 MiB: one block, or one each. */
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "../workloads/workload.h"

enum { BYTES = 64 << 20, CHILDREN = 2, LOOKS = 30 };

static char *volatile block;

/* The parent sleeps between one look and the next. */
static long times_parent_slept(void)
{
    static const char key[] = "voluntary_ctxt_switches:";
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", getppid());
    FILE *status = fopen(line, "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, key, strlen(key)) == 0) {
            fclose(status);
            return strtol(line + strlen(key), NULL, 10);
        }
    }
    abort();
}

int main(int argc, char **argv)
{
    if (argc != 2)
        usage("holder shared|separate");
    int ready[2], done[2];
    char byte = 0;
    if (pipe(ready) != 0 || pipe(done) != 0)
        abort();
    block = memset(allocate(BYTES), 1, BYTES);
    for (int i = 0; i < CHILDREN; i++) {
        if (fork() == 0) {
            close(done[1]);
            if (strcmp(argv[1], "separate") == 0)
                memset(block, 2, BYTES);
            return write(ready[1], &byte, 1) != 1 || read(done[0], &byte, 1) != 0;
        }
        if (read(ready[0], &byte, 1) != 1)
            abort();
    }
    for (const long before = times_parent_slept(); times_parent_slept() < before + LOOKS;)
        usleep(1000);
    return 0;
}
