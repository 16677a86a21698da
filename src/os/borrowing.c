#include "os/borrowing.h"

#include "base/compiler.h"
#include "os/clock.h"
#include "os/task.h"

/* The borrower may be making the last release, and waiting for a file system that the program
 * serves. */
#define LONGEST_WAIT (2 * SECOND)

static _Atomic pid_t borrower;   /* the process, since a child may inherit this; or 0 */
static _Atomic uint32_t returns; /* a futex */

void borrowing_begin(void)
{
    borrower = os_pid();
}

void borrowing_give_back(void)
{
    returns++;
    os_wake_all(&returns);
}

void borrowing_end(void)
{
    if (atomic_exchange(&borrower, 0))
        borrowing_give_back();
}

void borrowing_await_return(void)
{
    const uint32_t seen = returns;
    const pid_t process = borrower;
    if (LIKELY(!process) || os_spin(&returns, seen) || process != os_pid())
        return;
    for (const uint64_t end = os_now() + LONGEST_WAIT; returns == seen && os_now() < end;)
        os_wait(&returns, seen, LONGEST_WAIT / 10);
}
