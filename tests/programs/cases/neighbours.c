/* A program beside another preloaded library, which must see its calls as it would without us. The
 * library is linked/neighbour.c, and without it the case only checks the results. */
#include <dlfcn.h>

#include "../linked/neighbour.h"
#include "../support/leak.h"
#include "../support/system.h"

static volatile unsigned signals_taken;

static void take_signal(int number)
{
    (void)number;
    signals_taken++;
}

CASE(calls_pass_through_a_second_preload)
{
    const struct neighbour_counts *counts = dlsym(RTLD_DEFAULT, "neighbour_counts");
    const struct neighbour_counts before = counts ? *counts : (struct neighbour_counts){0};
    const int zeros = open("/dev/zero", O_RDONLY);
    parcel_slot *slots = map_memory(PAGE);
    parcels_fill(slots);
    CHECK(sigaction(SIGUSR1, &(struct sigaction){.sa_handler = take_signal}, NULL) == 0);

    unsigned rounds = 0;
    WHILE_LEAKING {
        CHECK(read(zeros, cold_buffer(), COLD_BYTES) == COLD_BYTES);
        CHECK(pread64(zeros, cold_buffer(), COLD_BYTES, 0) == COLD_BYTES);
        CHECK(munmap(map_memory(PAGE), PAGE) == 0);
        CHECK(munmap((void *)1, PAGE) == -1 && errno == EINVAL);
        CHECK(syscall(SYS_uname, cold_buffer()) == 0);
        CHECK(syscall(SYS_close, -1) == -1 && errno == EBADF);
        CHECK(raise(SIGUSR1) == 0 && signals_taken == ++rounds);
    }
    parcels_verify(slots);
    if (!counts)
        return;
    CHECK(counts->read - before.read >= rounds && counts->pread64 - before.pread64 == rounds);
    CHECK(counts->mmap - before.mmap > rounds && counts->munmap - before.munmap == 2 * rounds);
    CHECK(counts->syscall - before.syscall == 2 * rounds && counts->signals == rounds);
}
