#include "members.h"

#include <pthread.h>
#include <sys/queue.h>

#include "libgc.h"

struct member {
    LIST_ENTRY(member) link;
    pthread_t thread;
    bool joined, cancelled;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, member) members;
static _Thread_local struct member self __attribute__((tls_model("initial-exec")));

void members_join(void)
{
    pthread_mutex_lock(&lock);
    self.thread = pthread_self();
    self.joined = true;
    LIST_INSERT_HEAD(&members, &self, link);
    pthread_mutex_unlock(&lock);
}

bool members_leave(void)
{
    pthread_mutex_lock(&lock);
    LIST_REMOVE(&self, link);
    self.joined = false;
    if (self.cancelled)
        GC_enable();
    const bool was_last = LIST_EMPTY(&members);
    pthread_mutex_unlock(&lock);
    return was_last;
}

void members_forget_others(void)
{
    pthread_mutex_init(&lock, NULL);
    LIST_INIT(&members);
    if (self.joined)
        members_join();
    while (GC_is_disabled())
        GC_enable();
    if (self.joined && self.cancelled)
        GC_disable();
}

/* A thread may act on its cancellation inside libgc's signal handler, and then never answer
 * another stop. So nothing is collected until it has ended, as with GC_pthread_cancel. */
EXPORT int pthread_cancel(pthread_t thread)
{
    pthread_mutex_lock(&lock);
    for (struct member *member = LIST_FIRST(&members); member; member = LIST_NEXT(member, link)) {
        if (pthread_equal(member->thread, thread) && !member->cancelled) {
            member->cancelled = true;
            GC_disable();
        }
    }
    pthread_mutex_unlock(&lock);
    return NEXT(pthread_cancel)(thread);
}
