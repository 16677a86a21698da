#include "roots/rings.h"

#include "buffers/look.h"
#include "roots/mappings.h"
#include "threads/thread.h"

enum {
    MOST_DESCRIPTORS = 1 << 20,
    SETUP_SQE128 = 1 << 10, /* newer than some headers */
    SETUP_NO_SQARRAY = 1 << 16,
    /* With any other flag the kernel takes requests by itself, or from elsewhere. */
    SETUP_UNDERSTOOD = (((1 << 14) - 1) & ~IORING_SETUP_SQPOLL) | SETUP_NO_SQARRAY,
};

struct ring {
    uint32_t entries, flags; /* no entries unless the descriptor is a ring */
    struct io_sqring_offsets offsets;
    uintptr_t queue, requests;
};

static struct table rings = {.capacity = MOST_DESCRIPTORS * sizeof(struct ring)};
static struct ranges mapped;

static struct ring *find(int descriptor)
{
    ASSERT(lock_is_held(&mappings_lock) && thread_is_shielded());
    if (descriptor < 0 || (size_t)descriptor >= rings.mapped / sizeof(struct ring))
        return NULL;
    struct ring *ring = (struct ring *)rings.base + descriptor;
    return ring->entries ? ring : NULL;
}

static bool add(int descriptor, const struct io_uring_params *layout)
{
    if ((layout->flags & ~(uint32_t)SETUP_UNDERSTOOD) ||
        !table_grow(&rings, ((size_t)descriptor + 1) * sizeof(struct ring)))
        return false;
    ((struct ring *)rings.base)[descriptor] = (struct ring){
        .entries = layout->sq_entries, .flags = layout->flags, .offsets = layout->sq_off};
    return true;
}

bool rings_add(int descriptor, const struct io_uring_params *layout)
{
    lock_acquire(&mappings_lock);
    const bool is_added = add(descriptor, layout);
    lock_release(&mappings_lock);
    return is_added;
}

static void note_mapping(struct ring *ring, uint64_t offset, struct range range)
{
    ranges_add(&mapped, range);
    if (offset == IORING_OFF_SQ_RING)
        ring->queue = range.start;
    else if (offset == IORING_OFF_SQES)
        ring->requests = range.start;
}

void rings_note_mapping(int descriptor, uint64_t offset, struct range range)
{
    lock_acquire(&mappings_lock);
    struct ring *ring = find(descriptor);
    if (ring)
        note_mapping(ring, offset, range);
    lock_release(&mappings_lock);
}

void rings_note_unmapping(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    ranges_remove(&mapped, range);
}

void rings_add_context(uintptr_t address)
{
    lock_acquire(&mappings_lock);
    ranges_add(&mapped, range_at(address, 1));
    lock_release(&mappings_lock);
}

bool rings_have_mapped(uintptr_t address)
{
    ASSERT(lock_is_held(&mappings_lock));
    return ranges_contain(&mapped, address);
}

static bool read_field(const struct ring *ring, size_t offset, uint32_t *value)
{
    return look_copy_in(value, ring->queue + offset, sizeof *value);
}

static bool visit_request(const struct ring *ring, uint32_t position, request_visitor visit)
{
    uint32_t index = position % ring->entries;
    if (!(ring->flags & SETUP_NO_SQARRAY) &&
        !read_field(ring, ring->offsets.array + index * sizeof index, &index))
        return false;
    struct io_uring_sqe request[2];
    const size_t size = sizeof *request * (ring->flags & SETUP_SQE128 ? 2 : 1);
    if (!look_copy_in(request, ring->requests + index % ring->entries * size, size))
        return false;
    visit(request, size);
    return true;
}

static bool visit_requests(int descriptor, request_visitor visit)
{
    const struct ring *ring = find(descriptor);
    uint32_t head = 0, tail = 0;
    if (!ring || !read_field(ring, ring->offsets.head, &head) ||
        !read_field(ring, ring->offsets.tail, &tail))
        return false;
    for (uint32_t i = 0; i < min_size(tail - head, ring->entries); i++)
        if (!visit_request(ring, head + i, visit))
            return false;
    return true;
}

bool rings_visit_requests(int descriptor, request_visitor visit)
{
    lock_acquire(&mappings_lock);
    const bool are_found = visit_requests(descriptor, visit);
    lock_release(&mappings_lock);
    return are_found;
}
