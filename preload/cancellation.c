/* From 2.41 on, glibc cancels a waiting thread only if the signal finds it in glibc's own code. A
 * call that we make in its stead must thus be taken back first, and so the signal must come to us.
 * But libc installs its handler unseen, in the very call that sends the first request. */
#include <gnu/libc-version.h>
#include <pthread.h>
#include <string.h>
#include <unistd.h>

#include "interpose.h"
#include "world/actions.h"

static void *await_cancellation(void *unused)
{
    for (;;)
        pause();
    return unused;
}

static void spend_first_request(void)
{
    pthread_attr_t attributes;
    pthread_t decoy;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    if (pthread_attr_setsigmask_np(&attributes, &all) == 0 &&
        pthread_create(&decoy, &attributes, await_cancellation, NULL) == 0) {
        NEXT(pthread_cancel)(decoy);
        pthread_join(decoy, NULL);
        actions_reroute();
    }
    pthread_attr_destroy(&attributes);
}

EXPORT int pthread_cancel(pthread_t thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (runtime_enter() && !pthread_equal(thread, pthread_self()) &&
        strverscmp(gnu_get_libc_version(), "2.41") >= 0) {
        int state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        pthread_once(&once, spend_first_request);
        pthread_setcancelstate(state, NULL);
    }
    return NEXT(pthread_cancel)(thread);
}
