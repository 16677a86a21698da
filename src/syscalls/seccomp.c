/* The calls by which the program installs a seccomp filter. */
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include "buffers/look.h"
#include "collector/collector.h"
#include "collector/confinement.h"
#include "os/sandbox.h"
#include "os/syscall.h"
#include "syscalls/handlers.h"

#define ALLOW_CALL(number) \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, number, 0, 1), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)

static const struct sock_filter strict_mode[] = {
    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
    ALLOW_CALL(SYS_read),
    ALLOW_CALL(SYS_write),
    ALLOW_CALL(SYS_exit),
    ALLOW_CALL(SYS_rt_sigreturn),
    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_THREAD),
};

/* Returns NULL if the kernel is going to refuse the call, or if it installs nothing. */
static struct filter *copy_filter(const struct system_call *call)
{
    static struct filter forbids_everything;
    const uintptr_t *arguments = call->arguments;
    const bool by_prctl = call->number == SYS_prctl;
    struct sock_fprog program = {COUNT_OF(strict_mode), (struct sock_filter *)strict_mode};
    if (by_prctl ? arguments[1] == SECCOMP_MODE_FILTER
                 : (unsigned)arguments[0] == SECCOMP_SET_MODE_FILTER) {
        if (!arguments[2] || !look_copy_in(&program, arguments[2], sizeof program))
            return NULL;
    } else if (by_prctl ? arguments[1] != SECCOMP_MODE_STRICT
                        : (unsigned)arguments[0] != SECCOMP_SET_MODE_STRICT || arguments[1]) {
        return NULL;
    }

    const size_t bytes = program.len * sizeof *program.filter;
    const long memory = os_syscall(SYS_mmap, NULL, sizeof(struct filter) + bytes,
                                   PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    if (os_failed(memory))
        return &forbids_everything;
    struct filter *filter = (struct filter *)memory;
    filter->length = program.len;
    return look_copy_in(filter->code, (uintptr_t)program.filter, bytes) ? filter : NULL;
}

/* The copy stands before the filter does, and there is no marker until we have stepped down. */
long calls_install_filter(const struct request *request)
{
    const struct system_call *call = &request->call;
    struct filter *filter = copy_filter(call);
    if (!filter)
        return request_run(request);
    const uintptr_t flags = call->number == SYS_seccomp ? call->arguments[1] : 0;
    const bool binds_all_threads = flags & SECCOMP_FILTER_FLAG_TSYNC;
    collector_suspend(request->self);
    collector_prepare(request->self); /* the last chance to probe */

    const struct former_filters former = sandbox_add_filter(filter, binds_all_threads);
    const long result = request_run_unstopped(request);
    if ((int)result == 0 || ((int)result > 0 && (flags & SECCOMP_FILTER_FLAG_NEW_LISTENER)))
        confinement_step_down();
    else
        sandbox_withdraw_filter(former, binds_all_threads);
    collector_resume();
    return result;
}
