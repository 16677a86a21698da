/* Threads, the allocation lock and fork. */
#include <semaphore.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "case.h"

enum { MIB = 1 << 20, THREADS = 3 };

static sem_t ready, may_end;

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0)
        continue;
}

static NOINLINE void *new_watched_blocks(void)
{
    void **places = GC_malloc(MANY * sizeof *places);
    for (int i = 0; i < MANY; i++)
        places[i] = watched_block();
    return places;
}

static void *wait_blocked(void *argument)
{
    sem_post(&ready);
    await(&may_end);
    return argument;
}

static void *hold_argument(void *argument)
{
    CHECK(GC_thread_is_registered());
    return GC_do_blocking(wait_blocked, argument);
}

static NOINLINE pthread_t start_holder(const pthread_attr_t *attributes)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, attributes, hold_argument, new_watched_blocks()) == 0);
    return thread;
}

static void check_argument_and_result(const pthread_attr_t *attributes)
{
    const pthread_t thread = start_holder(attributes);
    collect();
    await(&ready);
    collect();
    sem_post(&may_end);
    collect();
    collect();
    void *result;
    CHECK(pthread_join(thread, &result) == 0 && count_watched() == MANY && GC_base(result));
}

CASE(a_threads_argument_and_result_are_kept)
{
    check_argument_and_result(NULL);
}

CASE(also_if_its_stack_is_from_malloc)
{
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK(pthread_attr_setstack(&attributes, aligned_alloc(4096, MIB), MIB) == 0);
    check_argument_and_result(&attributes);
}

static void reach_cancellation_point(void)
{
    pthread_testcancel();
}

static void *collect_when_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    GC_gcollect();
    pthread_testcancel();
    return unused;
}

CASE(no_thread_is_cancelled_in_a_callback)
{
    pthread_t thread;
    void *result;
    GC_set_start_callback(reach_cancellation_point);
    CHECK(pthread_create(&thread, NULL, collect_when_cancelled, NULL) == 0);
    CHECK(pthread_join(thread, &result) == 0 && result == PTHREAD_CANCELED);
    CHECK(GC_try_to_collect(GC_get_stop_func()));
}

static void *register_and_hold(void *unused)
{
    struct GC_stack_base base;
    CHECK(!GC_thread_is_registered() && GC_get_stack_base(&base) == GC_SUCCESS);
    CHECK((char *)base.mem_base > (char *)&base);
    CHECK(GC_register_my_thread(&base) == GC_SUCCESS);
    CHECK(GC_register_my_thread(&base) == GC_DUPLICATE);
    void *volatile kept = new_watched_blocks();
    wait_blocked(NULL);
    CHECK(GC_base(kept) && GC_unregister_my_thread() == GC_SUCCESS);
    return unused;
}

#undef pthread_create
#undef pthread_join

CASE(a_registered_threads_stack_counts_until_it_ends)
{
    pthread_t thread;
    GC_allow_register_threads();
    CHECK(pthread_create(&thread, NULL, register_and_hold, NULL) == 0);
    await(&ready);
    collect();
    CHECK(count_watched() == MANY);
    sem_post(&may_end);
    CHECK(pthread_join(thread, NULL) == 0);
    collect();
    CHECK(count_watched() <= FEW);
}

/* A cache of weak links, as a symbol table has. An entry knows its own place. */
enum { ENTRIES = 512, ENTRY_WORDS = 6 };
static GC_hidden_pointer cache[ENTRIES];
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static _Atomic int hits;

static void *reveal(void *link)
{
    const GC_hidden_pointer hidden = *(GC_hidden_pointer *)link;
    return hidden ? GC_REVEAL_POINTER(hidden) : NULL;
}

static size_t *look_up(size_t place)
{
    pthread_mutex_lock(&cache_lock);
    size_t *entry = GC_call_with_alloc_lock(reveal, &cache[place]);
    hits += entry != NULL;
    if (!entry) {
        entry = GC_malloc(ENTRY_WORDS * sizeof *entry);
        entry[1] = place;
        cache[place] = GC_HIDE_POINTER(entry);
        CHECK(GC_general_register_disappearing_link((void **)&cache[place], entry) == GC_SUCCESS);
    }
    pthread_mutex_unlock(&cache_lock);
    return entry;
}

static void *use_cache(void *seed)
{
    enum { KEPT = 16 };
    unsigned state = (unsigned)(uintptr_t)seed;
    size_t **kept = GC_malloc(KEPT * sizeof *kept), places[KEPT] = {0};
    for (int i = 0; i < 15000; i++) {
        const int slot = i % KEPT;
        CHECK(!kept[slot] ||
              (kept[slot][1] == places[slot] && look_up(places[slot]) == kept[slot]));
        places[slot] = (size_t)rand_r(&state) % ENTRIES;
        kept[slot] = look_up(places[slot]);
        churn(400);
    }
    return NULL;
}

CASE(threads_share_a_weak_cache)
{
    pthread_t threads[THREADS];
    for (uintptr_t i = 0; i < THREADS; i++)
        CHECK(GC_pthread_create(&threads[i], NULL, use_cache, (void *)i) == 0);
    for (int i = 0; i < THREADS; i++)
        CHECK(GC_pthread_join(threads[i], NULL) == 0);
    CHECK(hits > 0 && GC_get_gc_no() > 1);
}

static void *collect_meanwhile(void *unused)
{
    sem_post(&ready);
    collect();
    return unused;
}

static void *hold_lock(void *thread)
{
    const GC_word before = GC_get_gc_no();
    CHECK(pthread_create(thread, NULL, collect_meanwhile, NULL) == 0);
    await(&ready);
    for (int i = 0; i < 2000; i++)
        sched_yield();
    CHECK(GC_get_gc_no() == before && count_watched() == MANY);
    return NULL;
}

OURS(a_collection_waits_for_the_lock)
{
    pthread_t thread;
    GC_set_disable_automatic_collection(true);
    collect();
    new_watched_blocks();
    GC_call_with_alloc_lock(hold_lock, &thread);
    CHECK(pthread_join(thread, NULL) == 0);
    collect();
    CHECK(count_watched() <= FEW);
}

static atomic_bool is_over;

static void *churn_until_over(void *unused)
{
    while (!is_over)
        churn(MIB / 10);
    return unused;
}

OURS(a_child_collects_whenever_it_was_forked)
{
    pthread_t thread;
    CHECK(GC_pthread_create(&thread, NULL, churn_until_over, NULL) == 0);
    for (int i = 0; i < 5; i++) {
        churn(MIB);
        const pid_t child = fork();
        if (child == 0) {
            void *volatile kept = new_watched_blocks();
            collect();
            CHECK(count_watched() == MANY);
            memset(kept, 0, MANY * sizeof kept);
            collect();
            _exit(count_watched() > FEW);
        }
        int status;
        CHECK(waitpid(child, &status, 0) == child && status == 0);
    }
    is_over = true;
    CHECK(GC_pthread_join(thread, NULL) == 0);
}

static volatile bool is_half_done;

static void *change_in_two_steps(void *unused)
{
    is_half_done = true;
    sem_post(&ready);
    for (int i = 0; i < 2000; i++)
        sched_yield();
    is_half_done = false;
    return unused;
}

static void *change_under_lock(void *unused)
{
    return GC_call_with_alloc_lock(change_in_two_steps, unused);
}

OURS(a_fork_waits_for_the_lock_if_it_is_asked_to)
{
    pthread_t thread;
    int status;
    GC_set_handle_fork(1);
    CHECK(GC_pthread_create(&thread, NULL, change_under_lock, NULL) == 0);
    await(&ready);
    const pid_t child = fork();
    if (child == 0)
        _exit(is_half_done || !GC_try_to_collect(GC_get_stop_func()));
    CHECK(waitpid(child, &status, 0) == child && status == 0 && GC_pthread_join(thread, NULL) == 0);
}

CASE(blocks_are_collected_though_every_allocation_is_followed_by_setuid)
{
    for (int i = 0; i < 30; i++) {
        CHECK(GC_malloc_atomic(MIB) && setuid(getuid()) == 0);
        CHECK(GC_get_heap_size() < 15 * MIB);
    }
}

OURS(setuid_does_not_wait_for_a_host)
{
    for (int i = 0; i < 10; i++) {
        GC_start_incremental_collection();
        CHECK(setuid(getuid()) == 0);
    }
    new_watched_blocks();
    collect();
    CHECK(count_watched() <= FEW);
}
