/* A library that wraps a call which Gleaner wraps too, and looks for the next one each time. */
#include <dlfcn.h>
#include <unistd.h>

int usleep(useconds_t microseconds)
{
    __typeof__(&usleep) next = dlsym(RTLD_NEXT, "usleep");
    return next(microseconds);
}

static __attribute__((destructor)) void nap(void)
{
    usleep(1);
}
