#include "roots/entrusted.h"

#include "containers/map.h"
#include "os/proc.h"
#include "os/syscall.h"
#include "threads/sharers.h"
#include "threads/worker.h"

/* Pointers with counts. They are forgotten a generation at a time. */
struct recent {
    struct map generations[2];
    size_t newer;
};

static struct lock lock = LOCK_OF(RANK_ENTRUSTED);
static struct map words; /* by key */
static struct recent messages, lent;
static size_t newly_lent_bytes;
static struct map requests;
static struct {
    struct map words, under_review;
} doubtful;
static atomic_bool any_messages;
static bool lost_a_pointer;

struct entrance {
    struct thread *self; /* which is busy meanwhile; or NULL */
    os_sigset blocked;
};

/* A task that shares another's record cannot become busy, and blocks signals instead. */
static struct entrance enter(void)
{
    struct entrance entrance = {current_thread, 0};
    if (entrance.self && sharers_may_use(entrance.self))
        entrance.self = NULL;
    if (entrance.self)
        thread_begin_busy(entrance.self);
    else if (!is_worker_thread)
        entrance.blocked = mask_block_more(mask_of_silence());
    lock_acquire(&lock);
    return entrance;
}

static void leave(struct entrance entrance)
{
    lock_release(&lock);
    if (entrance.self)
        thread_end_busy(entrance.self);
    else if (entrance.blocked)
        os_sigmask(SIG_UNBLOCK, entrance.blocked);
}

static bool might_be_pointer(uintptr_t word)
{
    return heap_contains(word & (((uintptr_t)1 << ADDRESS_BITS) - 1));
}

static void put(struct map *map, uintptr_t key, uintptr_t value)
{
    ASSERT(lock_is_held(&lock));
    uintptr_t *place = map_insert(map, key);
    if (place)
        *place = value;
    lost_a_pointer |= !place;
}

static void set_word(uint64_t key, uintptr_t word)
{
    ASSERT(lock_is_held(&lock));
    if (might_be_pointer(word))
        put(&words, key, word);
    else
        map_remove(&words, key);
}

/* Returns whether the newer generation did not have it yet. */
static bool add_recent(struct recent *recent, uintptr_t pointer, bool newer_is_full)
{
    ASSERT(lock_is_held(&lock));
    if (newer_is_full) {
        recent->newer = !recent->newer;
        map_clear(&recent->generations[recent->newer]);
    }
    uintptr_t *count = map_insert(&recent->generations[recent->newer], pointer);
    lost_a_pointer |= !count;
    return count && ++*count == 1;
}

static void add_message(uintptr_t pointer)
{
    add_recent(&messages, pointer, messages.generations[messages.newer].count >= MESSAGES_KEPT);
    any_messages = true;
}

/* A signal that the timer has queued may outlive it. */
void entrusted_to_timer(int timer, uintptr_t word)
{
    const uint64_t key = ~(uint64_t)(uint32_t)timer;
    const struct entrance entrance = enter();
    const uintptr_t *place = map_find(&words, key), old = place ? *place : 0;
    set_word(key, word);
    os_sigset pending = 0;
    if (old && os_syscall(SYS_rt_sigpending, &pending, sizeof pending) == 0 && pending)
        add_message(old);
    leave(entrance);
}

/* A descriptor's number comes back after a close. The old entry has then ended, unless a duplicate
 * keeps its file open. */
uintptr_t entrusted_to_epoll(int epoll, int descriptor, bool is_new, uintptr_t word)
{
    const uint64_t key = ((uint64_t)(uint32_t)epoll << 32 | (uint32_t)descriptor) + 1;
    const struct entrance entrance = enter();
    const uintptr_t *place = map_find(&words, key), old = place ? *place : 0;
    if (is_new && old && old != word)
        put(&doubtful.words, old, 0);
    set_word(key, word);
    leave(entrance);
    return old;
}

static void keep_if_reviewed(uintptr_t word, void *unused)
{
    (void)unused;
    lock_acquire(&lock);
    if (word && map_find(&doubtful.under_review, word))
        put(&doubtful.words, word, 0);
    lock_release(&lock);
}

static void doubt_if_watched(uintptr_t key, uintptr_t word, void *timers)
{
    if ((intptr_t)key < 0)
        put(timers, key, word);
    else
        put(&doubtful.under_review, word, 0);
}

static void doubt_again(uintptr_t word, uintptr_t unused, void *data)
{
    (void)unused, (void)data;
    put(&doubtful.under_review, word, 0);
}

void entrusted_doubt_all(void)
{
    static struct map timers;
    lock_acquire(&lock);
    map_visit(&doubtful.words, doubt_again, NULL);
    map_clear(&doubtful.words);
    map_clear(&timers);
    map_visit(&words, doubt_if_watched, &timers);
    map_move(&words, &timers);
    lock_release(&lock);
}

/* The kernel lists an epoll's entries under its lock, so this waits for enough to be worth it. */
void entrusted_review(pid_t tid)
{
    lock_acquire(&lock);
    if (!doubtful.under_review.count && doubtful.words.count > words.count / 4)
        map_move(&doubtful.under_review, &doubtful.words);
    const bool is_due = doubtful.under_review.count;
    lock_release(&lock);
    if (!is_due || !proc_visit_epoll_data(tid, keep_if_reviewed, NULL))
        return;
    lock_acquire(&lock);
    map_clear(&doubtful.under_review);
    lock_release(&lock);
}

void entrusted_for_good(uintptr_t word)
{
    if (!might_be_pointer(word))
        return;
    const struct entrance entrance = enter();
    put(&requests, word, 0);
    leave(entrance);
}

void entrusted_send(uintptr_t pointer)
{
    if (!might_be_pointer(pointer))
        return;
    const struct entrance entrance = enter();
    add_message(pointer);
    leave(entrance);
}

void entrusted_receive(uintptr_t pointer)
{
    if (!any_messages || !might_be_pointer(pointer))
        return;
    const struct entrance entrance = enter();
    struct map *const generations = messages.generations, *map = &generations[!messages.newer];
    if (!map_find(map, pointer))
        map = &generations[messages.newer];
    uintptr_t *count = map_find(map, pointer);
    if (count && --*count == 0)
        map_remove(map, pointer);
    any_messages = generations[0].count || generations[1].count;
    leave(entrance);
}

/* A timer's value is kept by its timer, and a message queue's for good. */
void entrusted_receive_signal(const siginfo_t *info)
{
    if (info->si_code == SI_QUEUE || info->si_code == SI_ASYNCIO || info->si_code == SI_ASYNCNL)
        entrusted_receive((uintptr_t)info->si_value.sival_ptr);
}

void entrusted_lend(struct range bytes)
{
    if (!heap_contains(bytes.start))
        return;
    const struct range block = slot_around(bytes.start);
    const struct entrance entrance = enter();
    const bool is_full = newly_lent_bytes >= LENT_BYTES_KEPT;
    if (is_full)
        newly_lent_bytes = 0;
    if (add_recent(&lent, block.start, is_full))
        newly_lent_bytes += min_size(range_size(block), range_size(range_pages(bytes)));
    leave(entrance);
}

bool entrusted_any_messages(void)
{
    return any_messages;
}

void entrusted_forget_messages(void)
{
    lock_acquire(&lock);
    for (size_t i = 0; i < COUNT_OF(messages.generations); i++) {
        map_clear(&messages.generations[i]);
        map_clear(&lent.generations[i]);
    }
    any_messages = false;
    lock_release(&lock);
}

bool entrusted_visit(range_visitor visit, void *data)
{
    lock_acquire(&lock);
    const struct range memory[] = {map_memory(&words),
                                   map_memory(&messages.generations[0]),
                                   map_memory(&messages.generations[1]),
                                   map_memory(&lent.generations[0]),
                                   map_memory(&lent.generations[1]),
                                   map_memory(&requests),
                                   map_memory(&doubtful.words),
                                   map_memory(&doubtful.under_review)};
    bool complete = !lost_a_pointer;
    lock_release(&lock);
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        visit(memory[i], data);
    return complete;
}

void entrusted_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
