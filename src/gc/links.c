#include "gc/links.h"

#include "barrier/barrier.h"
#include "gc/colours.h"
#include "gc/locks.h"
#include "gc/registry.h"
#include "gc/settings.h"
#include "threads/handshake.h"

/* The key is the link's address, and the value its guest's. */
static struct registry links[LINK_LENGTHS];

static void check_link(void *const *link)
{
    if (!link || (uintptr_t)link % sizeof *link)
        gc_fail("the program has registered a disappearing link that is NULL or not aligned");
}

int links_register(struct thread *self, enum link_length length, void **link, const void *block)
{
    check_link(link);
    records_lock(self);
    const struct registration *old = registry_find(&links[length], (uintptr_t)link);
    if (old)
        registry_remove(&links[length], old);
    const bool has_room = registry_add(
        &links[length], (struct registration){.key = (uintptr_t)link, .value = (uintptr_t)block});
    records_unlock(self);
    return old ? GC_DUPLICATE : has_room ? GC_SUCCESS : GC_NO_MEMORY;
}

static int move(struct registry *registry, uintptr_t from, uintptr_t to)
{
    const struct registration *old = registry_find(registry, from);
    if (!old)
        return GC_NOT_FOUND;
    if (registry_find(registry, to))
        return from == to ? GC_SUCCESS : GC_DUPLICATE;
    const struct registration moved = {.key = to, .value = old->value};
    registry_remove(registry, old);
    registry_add(registry, moved);
    return GC_SUCCESS;
}

int links_move(struct thread *self, enum link_length length, void **link, void **new_link)
{
    check_link(new_link);
    records_lock(self);
    const int result = move(&links[length], (uintptr_t)link, (uintptr_t)new_link);
    records_unlock(self);
    return result;
}

int links_unregister(struct thread *self, enum link_length length, void **link)
{
    records_lock(self);
    const struct registration *old = registry_find(&links[length], (uintptr_t)link);
    if (old)
        registry_remove(&links[length], old);
    records_unlock(self);
    return old != NULL;
}

void links_visit_roots(range_visitor visit, void *data)
{
    for (size_t length = 0; length < LINK_LENGTHS; length++) {
        records_lock(NULL);
        const struct range memory = registry_memory(&links[length]);
        records_unlock(NULL);
        visit(memory, data);
    }
}

void links_unsettle(void)
{
    records_lock(NULL);
    for (size_t length = 0; length < LINK_LENGTHS; length++)
        registry_unsettle(&links[length]);
    records_unlock(NULL);
}

static bool is_settled(const struct registration *link, void *unused)
{
    (void)unused;
    return !is_dying(link->value) && !is_dying(link->key);
}

void links_settle(void)
{
    for (size_t length = 0; length < LINK_LENGTHS; length++)
        registry_settle(&links[length], is_settled, NULL);
}

/* The contract forbids freeing a link that is registered. Its page may be gone if the program has.
 */
static bool has_been_freed(uintptr_t link)
{
    uintptr_t word;
    return (heap_contains(link) && !slot_state(slot_around(link).start)) || !peek_word(link, &word);
}

static bool clear_if_dying(const struct registration *link, void *unused)
{
    (void)unused;
    if (!is_dying(link->value))
        return false;
    if (has_been_freed(link->key))
        return true;
    if (heap_contains(link->key))
        barrier_open(range_at(link->key, sizeof(void *)));
    *(void **)link->key = NULL;
    return true;
}

void links_clear(enum link_length length)
{
    ASSERT(threads_are_stopped());
    records_lock(NULL);
    registry_sift(&links[length], clear_if_dying, NULL);
    records_unlock(NULL);
}

static bool lies_in_dying_block(const struct registration *link, void *unused)
{
    (void)unused;
    return is_dying(link->key);
}

void links_forget_dying(void)
{
    ASSERT(threads_are_stopped());
    records_lock(NULL);
    for (size_t length = 0; length < LINK_LENGTHS; length++)
        registry_sift(&links[length], lies_in_dying_block, NULL);
    records_unlock(NULL);
}
