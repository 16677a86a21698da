/* The calls by which a process shuts itself in. The marker steps aside for them, and the log and
 * the statistics are kept open (output/outlet.h). */
#include <sys/single_threaded.h>

#include "collector/collector.h"
#include "collector/limit.h"
#include "options/current.h"
#include "os/syscall.h"
#include "output/outlet.h"
#include "signals/actions.h"
#include "syscalls/handlers.h"

/* The signals to block while cycles are suspended, so that no handler can longjmp past the end of
 * that. With threads none is blocked: libc's setuid waits for the others, which may be waiting for
 * this one to take a signal. Nor with a handler of SIGSYS, which could jump out and keep our mask.
 */
static os_sigset signals_to_defer(void)
{
    const os_sigset handled = actions_handled();
    if (!__libc_single_threaded || (handled & SIGNAL_BIT(SIGSYS)))
        return 0;
    return handled & ~(RESERVED_SIGNALS | SIGNAL_BIT(SIGNAL_SETXID));
}

/* `heir` is for outlets_keep, or NULL if the outlets stay within reach. */
static long make_alone(const struct request *request, const uid_t *heir)
{
    const os_sigset deferred = mask_block_more(signals_to_defer());
    if (!__libc_single_threaded) /* libc is about to send it, perhaps to a busy thread */
        actions_claim_once(SIGNAL_SETXID);
    collector_suspend(request->self);
    if (request->call.number == SYS_unshare || request->call.number == SYS_setns)
        collector_prepare(request->self); /* a later probe could be a new namespace's pid 1 */
    if (heir)
        outlets_keep(*heir);
    if (heir && request->call.number == SYS_chroot && options.limit == OPTION_AUTO)
        limit_from_cgroups(); /* while it still can */
    long result = request_run_unstopped(request);
    collector_resume();
    if (deferred)
        os_sigmask(SIG_UNBLOCK, deferred);
    return result;
}

long calls_make_alone(const struct request *request)
{
    return make_alone(request, NULL);
}

/* A user becomes the heir only as both the real and the effective one. seteuid's wrapper has its
 * argument first, before zeros. */
long calls_change_user(const struct request *request)
{
    const uintptr_t *users = request->call.arguments;
    const uid_t first = (uid_t)users[0];
    const uid_t second = request->call.number == SYS_setuid ? first : (uid_t)users[1];
    const uid_t user = second && second != NO_USER ? second : first;
    const bool loses_access =
        user && user != NO_USER && outlets_exist() && user != os_syscall(SYS_geteuid);
    return make_alone(request, loses_access ? &(uid_t){first == second ? user : NO_USER} : NULL);
}

long calls_change_root(const struct request *request)
{
    return make_alone(request, &(uid_t){NO_USER});
}
