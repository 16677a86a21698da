/* A mostly idle daemon: 256 MiB stay live, and it loses 8 MiB a second for 40 seconds.
 * Prints its peak over the live data, and the share of a core that it took in those seconds. */
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "workload.h"

enum { LIVE_MIB = 256, SECONDS = 40, TICKS_PER_SECOND = 100 };

int main(void)
{
    keep(LIVE_MIB * MIB / 128, 120);
    const clock_t start = clock();
    for (int tick = 0; tick < SECONDS * TICKS_PER_SECOND; tick++) {
        for (int i = 0; i < 84; i++)
            lose(1000);
        usleep(1000000 / TICKS_PER_SECOND);
    }
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    printf("{\"peak_over_live\": %.3f, \"core_share\": %.4f}\n",
           (double)used.ru_maxrss / 1024 / LIVE_MIB,
           (double)(clock() - start) / CLOCKS_PER_SEC / SECONDS);
    return 0;
}
