#include "threads/scribe.h"

#include <errno.h>

#include "os/assert.h"
#include "os/clock.h"
#include "threads/worker.h"

/* A reader that has stalled holds up the scribe, and not the cycles. */
#define PATIENCE SECOND

enum state { ABSENT, IDLE, WRITING, DISMISSED };

static struct {
    struct worker worker;
    _Atomic uint32_t state; /* a futex */
    scribe_job job;
    void *data;
    long result;
    struct text text;
    char bytes[SCRIBE_BYTES];
} scribe;

static void become(enum state state)
{
    scribe.state = state;
    os_wake_all(&scribe.state);
}

static void scribe_main(void)
{
    for (uint32_t state; (state = scribe.state) != DISMISSED;) {
        if (state == WRITING) {
            scribe.result = scribe.job(&scribe.text, scribe.data);
            become(IDLE);
        } else {
            os_wait(&scribe.state, state, FOREVER);
        }
    }
}

bool scribe_start(void)
{
    ASSERT(scribe.state == ABSENT);
    if (worker_start(&scribe.worker, scribe_main, WORKER_SHARES_DESCRIPTORS))
        become(IDLE);
    return scribe.state == IDLE;
}

void scribe_dismiss(void)
{
    if (scribe.state == ABSENT)
        return;
    while (scribe.state == WRITING)
        os_wait(&scribe.state, WRITING, FOREVER);
    become(DISMISSED);
    worker_wait_until_gone(&scribe.worker);
    scribe.state = ABSENT;
}

long scribe_run(scribe_job job, const struct text *text, void *data)
{
    if (!task_has_own_descriptors() || scribe.state == ABSENT)
        return job(text, data);
    if (scribe.state != IDLE)
        return -EAGAIN;
    scribe.job = job;
    scribe.data = data;
    scribe.text = (struct text){.bytes = scribe.bytes, .capacity = sizeof scribe.bytes};
    text_add_bytes(&scribe.text, text->bytes, text->length);
    become(WRITING);
    for (const uint64_t end = os_now() + PATIENCE; scribe.state == WRITING && os_now() < end;)
        os_wait(&scribe.state, WRITING, PATIENCE);
    return scribe.state == WRITING ? 0 : scribe.result;
}

pid_t scribe_tid(void)
{
    return (pid_t)scribe.worker.task.running;
}

void scribe_forget(void)
{
    worker_forget(&scribe.worker);
    scribe.state = ABSENT;
}
