/* From 2.41 on, glibc cancels a waiting thread only if the signal finds it in glibc's own code. A
 * call that we make in its stead must thus be taken back first, and so the signal must come to us.
 * But libc installs its handler unseen, in the very call that sends the first request. */
#include <gnu/libc-version.h>
#include <pthread.h>
#include <string.h>

#include "interpose.h"

#include "glibc/descriptors.h"
#include "signals/actions.h"
#include "start/startup.h"

/* The request goes to a copy of the caller's descriptor. Cancellation is disabled in it, so libc
 * sets one bit there and sends nothing. */
static void spend_first_request(void)
{
    const pthread_t decoy = descriptor_make_decoy(find_in_libc);
    if (!decoy)
        return;
    NEXT(pthread_cancel)(decoy);
    descriptor_wipe_decoy();
    actions_reroute();
}

EXPORT int pthread_cancel(pthread_t thread)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (library_enter() && !pthread_equal(thread, pthread_self()) &&
        strverscmp(gnu_get_libc_version(), "2.41") >= 0) {
        int state;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
        pthread_once(&once, spend_first_request);
        pthread_setcancelstate(state, NULL);
    }
    return NEXT(pthread_cancel)(thread);
}
