/* A second preloaded library, as tracers and fault injectors are. It counts the calls that it
 * wraps, allocates on the way, and puts a handler of its own in front of the program's. */
#include <dlfcn.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "neighbour.h"

#define NEXT(name) ((__typeof__(&(name)))dlsym(RTLD_NEXT, #name))

struct neighbour_counts neighbour_counts;

static void count(unsigned *calls)
{
    void *volatile note = malloc(100);
    free(note);
    ++*calls;
}

ssize_t read(int descriptor, void *buffer, size_t size)
{
    count(&neighbour_counts.read);
    return NEXT(read)(descriptor, buffer, size);
}

ssize_t pread64(int descriptor, void *buffer, size_t size, off_t offset)
{
    count(&neighbour_counts.pread64);
    return NEXT(pread64)(descriptor, buffer, size, offset);
}

/* It goes on by the function's other name. */
void *mmap(void *address, size_t size, int protection, int flags, int file, off_t offset)
{
    count(&neighbour_counts.mmap);
    return NEXT(mmap64)(address, size, protection, flags, file, offset);
}

int munmap(void *address, size_t size)
{
    count(&neighbour_counts.munmap);
    return NEXT(munmap)(address, size);
}

long syscall(long number, ...)
{
    va_list rest;
    va_start(rest, number);
    const long first = va_arg(rest, long);
    va_end(rest);
    count(&neighbour_counts.syscall);
    return NEXT(syscall)(number, first);
}

static struct sigaction chained;

static void pass_on(int number)
{
    neighbour_counts.signals++;
    chained.sa_handler(number);
}

int sigaction(int number, const struct sigaction *action, struct sigaction *previous)
{
    const int result = NEXT(sigaction)(number, action, previous);
    if (result == 0 && action)
        NEXT(sigaction)(number, &(struct sigaction){.sa_handler = pass_on}, &chained);
    return result;
}
