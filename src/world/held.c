#include "world/held.h"

#include "base/map.h"
#include "heap/heap.h"

static struct lock lock;
static struct map words;       /* by key */
static struct map messages[2]; /* pointer to count: the newer and the older ones */
static size_t newer;
static atomic_bool any_messages;
static bool lost_a_pointer;

static bool might_be_pointer(uintptr_t word)
{
    return heap_contains(word & (((uintptr_t)1 << ADDRESS_BITS) - 1));
}

uint64_t held_timer_key(int timer)
{
    return ~(uint64_t)(uint32_t)timer;
}

uint64_t held_epoll_key(int epoll, int descriptor)
{
    return ((uint64_t)(uint32_t)epoll << 32 | (uint32_t)descriptor) + 1;
}

void held_set(uint64_t key, uintptr_t word)
{
    lock_acquire(&lock);
    if (might_be_pointer(word)) {
        uintptr_t *place = map_insert(&words, key);
        if (place)
            *place = word;
        lost_a_pointer |= !place;
    } else {
        map_remove(&words, key);
    }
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
    const struct range memory[] = {map_memory(&words), map_memory(&messages[0]),
                                   map_memory(&messages[1])};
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
