#include "world/held.h"

#include "base/map.h"
#include "heap/heap.h"
#include "os/proc.h"

static struct lock lock;
static struct map words;       /* by key */
static struct map messages[2]; /* pointer to count: the newer and the older ones */
static struct map requests;
static struct {
    struct map words, under_review;
} doubtful;
static size_t newer;
static atomic_bool any_messages;
static bool lost_a_pointer;

static bool might_be_pointer(uintptr_t word)
{
    return heap_contains(word & (((uintptr_t)1 << ADDRESS_BITS) - 1));
}

static void put(struct map *map, uintptr_t key, uintptr_t value)
{
    uintptr_t *place = map_insert(map, key);
    if (place)
        *place = value;
    lost_a_pointer |= !place;
}

static void set_word(uint64_t key, uintptr_t word)
{
    if (might_be_pointer(word))
        put(&words, key, word);
    else
        map_remove(&words, key);
}

void held_time(int timer, uintptr_t word)
{
    lock_acquire(&lock);
    set_word(~(uint64_t)(uint32_t)timer, word);
    lock_release(&lock);
}

/* A descriptor's number comes back after a close. The old entry has then ended, unless a duplicate
 * keeps its file open. */
uintptr_t held_watch(int epoll, int descriptor, bool is_new, uintptr_t word)
{
    const uint64_t key = ((uint64_t)(uint32_t)epoll << 32 | (uint32_t)descriptor) + 1;
    lock_acquire(&lock);
    const uintptr_t *place = map_find(&words, key), old = place ? *place : 0;
    if (is_new && old && old != word)
        put(&doubtful.words, old, 0);
    set_word(key, word);
    lock_release(&lock);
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

void held_doubt_all(void)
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
void held_review(pid_t tid)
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

void held_for_good(uintptr_t word)
{
    if (!might_be_pointer(word))
        return;
    lock_acquire(&lock);
    put(&requests, word, 0);
    lock_release(&lock);
}

void held_send(uintptr_t pointer)
{
    if (!might_be_pointer(pointer))
        return;
    lock_acquire(&lock);
    if (messages[newer].count >= MESSAGES_HELD) {
        newer = !newer;
        map_clear(&messages[newer]);
    }
    uintptr_t *count = map_insert(&messages[newer], pointer);
    if (count)
        ++*count;
    lost_a_pointer |= !count;
    any_messages = true;
    lock_release(&lock);
}

void held_receive(uintptr_t pointer)
{
    if (!any_messages || !might_be_pointer(pointer))
        return;
    lock_acquire(&lock);
    struct map *map = &messages[map_find(&messages[!newer], pointer) ? !newer : newer];
    uintptr_t *count = map_find(map, pointer);
    if (count && --*count == 0)
        map_remove(map, pointer);
    any_messages = messages[0].count || messages[1].count;
    lock_release(&lock);
}

bool held_any_messages(void)
{
    return any_messages;
}

bool held_visit(range_visitor visit, void *data)
{
    lock_acquire(&lock);
    const struct range memory[] = {map_memory(&words),          map_memory(&messages[0]),
                                   map_memory(&messages[1]),    map_memory(&requests),
                                   map_memory(&doubtful.words), map_memory(&doubtful.under_review)};
    bool complete = !lost_a_pointer;
    lock_release(&lock);
    for (size_t i = 0; i < COUNT_OF(memory); i++)
        visit(memory[i], data);
    return complete;
}

void held_at_fork(enum fork_stage stage)
{
    lock_at_fork(&lock, stage);
}
