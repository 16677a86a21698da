/* Other processes that write into this one's heap, as the ranks of an MPI job do. */
#include <sys/prctl.h>
#include <sys/uio.h>

#include "../support/leak.h"
#include "../support/system.h"

/* For each address that it is sent, it answers with the result of a write there. */
static _Noreturn void write_to_parent(pid_t parent, int requests, int answers)
{
    static char bytes[COLD_BYTES];
    for (void *target; read(requests, &target, sizeof target) == sizeof target;) {
        const struct iovec own = {bytes, sizeof bytes}, parents = {target, sizeof bytes};
        const int error = process_vm_writev(parent, &own, 1, &parents, 1, 0) < 0 ? errno : 0;
        CHECK(write(answers, &error, sizeof error) == sizeof error);
    }
    _exit(0);
}

CASE(invited_peer_writes_to_the_heap)
{
    int requests[2], answers[2];
    CHECK(pipe(requests) == 0 && pipe(answers) == 0);
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0); /* it fails where Yama is absent */
    const pid_t parent = getpid(), child = fork_checked();
    if (child == 0) {
        close(requests[1]);
        write_to_parent(parent, requests[0], answers[1]);
    }
    WHILE_LEAKING {
        void *target = cold_buffer();
        int error = 0;
        CHECK(write(requests[1], &target, sizeof target) == sizeof target);
        CHECK(read(answers[0], &error, sizeof error) == sizeof error);
        if (error == EPERM || error == ENOSYS)
            skip("a child may not write to its parent's memory");
        CHECK(error == 0);
    }
    close(requests[1]);
    CHECK(wait_status(child) == 0);
}
