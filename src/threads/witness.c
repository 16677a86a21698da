#include "threads/witness.h"

#include <sys/mman.h>

#include "containers/arena.h"
#include "os/syscall.h"
#include "os/task.h"

static bool unwiped = true;
const volatile bool *witness_flag = &unwiped;
static pid_t known_pid;

void witness_reset(void)
{
    known_pid = os_pid();
    *(volatile bool *)witness_flag = true;
}

static void arm(void)
{
    static struct table page = {.capacity = PAGE_BYTES};
    if (witness_flag != &unwiped || !table_grow(&page, page.capacity) ||
        os_syscall(SYS_madvise, page.base, page.capacity, MADV_WIPEONFORK) != 0)
        return;
    *(bool *)page.base = true;
    witness_flag = page.base;
}

void witness_init(void)
{
    witness_reset();
    arm();
}

void witness_look_again(void)
{
    if (witness_flag == &unwiped && os_pid() != known_pid)
        unwiped = false;
    else
        arm();
}
