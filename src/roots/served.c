#include "roots/served.h"

#include "arch/peek.h"
#include "os/memory.h"
#include "os/pagemap.h"
#include "os/proc.h"
#include "os/syscall.h"
#include "threads/handshake.h"

#define COPY_BYTES (256 * KIB)

static struct ranges served;
static atomic_bool is_expected;
static bool lost_a_note; /* so that everything counts as served */

void served_expect(void)
{
    is_expected = true;
}

bool served_is_expected(void)
{
    return is_expected;
}

/* The marker's own table of descriptors would not show it. */
bool served_look_for_descriptor(void)
{
    if (is_expected)
        return true;
    const pid_t living = threads_find_living();
    if (living && proc_has_userfault(living))
        served_expect();
    return is_expected;
}

void served_note(struct range range, bool is_served)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (is_served)
        lost_a_note |= !ranges_add(&served, range);
    else
        ranges_remove(&served, range);
}

bool served_overlaps(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    return lost_a_note || ranges_overlap(&served, range);
}

static void note_mapping(struct range range, bool is_served, void *cede)
{
    const struct range in_heap = range_intersect(range, heap_range());
    if (is_served && !range_is_empty(in_heap))
        (*(ceding_visitor *)cede)(in_heap, CEDED_TAKEN);
    lock_acquire(&mappings_lock);
    served_note(range, is_served);
    lock_release(&mappings_lock);
}

void served_survey(ceding_visitor cede)
{
    if (is_expected)
        proc_visit_registrations(note_mapping, &cede);
}

void served_split(struct range range, range_visitor visit_plain, range_visitor visit_served,
                  void *data)
{
    if (LIKELY(!is_expected)) {
        visit_plain(range, data);
        return;
    }
    for (struct range part = range; !range_is_empty(part);
         part = (struct range){part.end, range.end}) {
        lock_acquire(&mappings_lock);
        const bool is_served = lost_a_note || mappings_cut_at_edge(&part, &served);
        lock_release(&mappings_lock);
        if (!is_served)
            visit_plain(part, data);
        else if (visit_served)
            visit_served(range_intersect(range, peek_with_overlap(part)), data);
    }
}

struct reader {
    struct table *copy;
    int memory; /* a descriptor, or negative */
    range_visitor visit;
    void *data;
    bool has_failed;
};

/* Returns where to go on. Each copy but the last ends with the page that the next begins with. */
static uintptr_t read_from(struct reader *reader, struct range range, uintptr_t page)
{
    const size_t wanted = min_size(COPY_BYTES, range_pages(range).end - page);
    const uintptr_t copy = (uintptr_t)reader->copy->base;
    const long size = os_syscall(SYS_pread64, reader->memory, copy, wanted, page);
    if (size > 0) {
        const struct range part = range_intersect(range, range_at(page, (size_t)size));
        reader->visit(range_at(copy + (part.start - page), range_size(part)), reader->data);
        return page + (size_t)size - ((size_t)size == COPY_BYTES ? PAGE_BYTES : 0);
    }
    /* Some kernels will not read a page that is PROT_NONE in this way. */
    if (size != -EIO)
        reader->has_failed = true;
    else if (pagemap_page_is_present(page))
        reader->visit(range_intersect(range, range_at(page, PAGE_BYTES)), reader->data);
    return page + PAGE_BYTES;
}

static void read_touched(struct range range, void *data)
{
    struct reader *reader = data;
    for (uintptr_t page = range_pages(range).start; page < range.end && !reader->has_failed;)
        page = read_from(reader, range, page);
}

bool served_read(struct range range, range_visitor visit, void *data)
{
    ASSERT(threads_are_stopped());
    static struct table copy = {.capacity = COPY_BYTES}; /* a table is never a root */
    const int memory = table_grow(&copy, COPY_BYTES) ? proc_open_memory() : -1;
    struct reader reader = {&copy, memory, visit, data, false};
    os_visit_touched(range, read_touched, &reader);
    if (memory >= 0)
        os_syscall(SYS_close, memory);
    return !reader.has_failed;
}
