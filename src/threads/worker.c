#include "threads/worker.h"

#include "arch/cpu.h"
#include "os/borrowing.h"
#include "os/clock.h"

THREAD_LOCAL bool is_worker_thread;

static void worker_main(void *data)
{
    struct worker *worker = data;
    is_worker_thread = true;
    cpu_lift_keys();
    if (worker->descriptors != WORKER_SHARES_DESCRIPTORS) {
        borrowing_begin();
        task_take_own_descriptors(worker->descriptors);
        borrowing_end();
    }
    if (worker->prepare)
        worker->prepare();
    if (atomic_exchange(&worker->is_starting, false))
        os_wake_all(&worker->is_starting);
    worker->body();
}

/* A thread with a table of its own has copies of the program's descriptors for a moment. Until it
 * has closed them, the program's own close would not release a lock or a port. */
bool worker_start(struct worker *worker, void (*body)(void), int descriptors)
{
    struct table *memory = &worker->memory;
    memory->capacity = task_memory_size();
    if (worker_is_running(worker) || !table_grow(memory, memory->capacity))
        return false;
    worker->body = body;
    worker->descriptors = descriptors;
    worker->is_starting = descriptors != WORKER_SHARES_DESCRIPTORS || worker->prepare;
    if (!task_start(&worker->task, range_at((uintptr_t)memory->base, memory->capacity), worker_main,
                    worker))
        return false;
    while (worker->is_starting)
        os_wait(&worker->is_starting, true, FOREVER);
    return true;
}

void worker_wait(struct worker *worker)
{
    task_wait(&worker->task);
}

void worker_wait_until_gone(struct worker *worker)
{
    task_wait_until_gone(&worker->task);
}

void worker_forget(struct worker *worker)
{
    worker->task = (struct task){0};
}
