#include "world/mappings.h"

#include <string.h>

#include "base/ranges.h"
#include "heap/heap.h"
#include "os/proc.h"
#include "world/rings.h"
#include "world/watch.h"

/* Asking which pages of a range were touched takes time in proportion to its size. */
#define LARGEST_SEALED_MAPPING (64 * MIB)

struct lock mappings_lock;

static struct ranges roots;    /* the last survey, and the notes since */
static struct ranges declared; /* roots by their notes alone, whatever their protection is now */
static struct ranges inert;    /* what a survey without /proc can leave out */
static bool lost_a_note;
static uintptr_t first_break;

static uintptr_t current_break(void)
{
    return (uintptr_t)os_syscall(SYS_brk, 0);
}

/* The set gets its first page now, for a collection when memory has run out. */
void mappings_init(void)
{
    first_break = current_break();
    ranges_add(&roots, range_at(first_break, 1));
}

struct range mappings_break(void)
{
    return (struct range){first_break, current_break()};
}

static void put(struct ranges *set, struct range range, bool member)
{
    if (!(member ? ranges_add(set, range) : ranges_remove(set, range)))
        lost_a_note = true;
}

void mappings_note(struct range range, enum mapping_kind kind)
{
    watch_forget(range);
    put(&roots, range, kind == MAPPING_ROOT || kind == MAPPING_PASSING);
    if (kind != MAPPING_PASSING)
        put(&declared, range, kind == MAPPING_ROOT);
    if (!(kind == MAPPING_INERT ? ranges_add(&inert, range) : ranges_remove(&inert, range)))
        inert.count = 0;
}

bool mappings_are_inert(struct range range)
{
    struct range found = ranges_next(&inert, range.start);
    return found.start <= range.start && range.end <= found.end;
}

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

static bool can_hold_pointers(const struct mapping *mapping)
{
    const char *path = mapping->path;
    if (starts_with(path, "[v")) /* vdso, vvar and vsyscall */
        return false;
    if (starts_with(path, "/dev/") && !starts_with(path, "/dev/zero") &&
        !starts_with(path, "/dev/shm/"))
        return false; /* reading a device can change it */
    if (mapping->protection & PROT_WRITE)
        return true;
    /* Anonymous memory may have been writable once, and sealed by a call that we did not see. */
    return (!*path || *path == '[') &&
           (mapping->protection || range_size(mapping->range) <= LARGEST_SEALED_MAPPING);
}

struct surveyor {
    struct survey *survey;
    foreign_visitor foreign;
};

static void add_mapping(const struct mapping *mapping, void *data)
{
    const struct surveyor *surveyor = data;
    surveyor->survey->mapping_count++;
    const bool is_aio = starts_with(mapping->path, "/[aio]");
    if (is_aio || starts_with(mapping->path, "anon_inode:[io_uring]")) {
        lock_acquire(&mappings_lock);
        surveyor->survey->has_unseen_requests |= !rings_have_mapped(mapping->range.start);
        lock_release(&mappings_lock);
    }
    surveyor->survey->has_kernel_aio |= is_aio;

    struct range in_heap = range_intersect(mapping->range, heap_range());
    const bool is_file = *mapping->path == '/';
    if (!range_is_empty(in_heap) && (is_file || mapping->protection != (PROT_READ | PROT_WRITE)))
        surveyor->foreign(in_heap, is_file ? FOREIGN_TAKEN : FOREIGN_PROTECTED);
    if (can_hold_pointers(mapping)) {
        lock_acquire(&mappings_lock);
        put(&roots, mapping->range, true);
        if (!mapping->shared && (mapping->protection & PROT_WRITE))
            watch_note_private(mapping->range);
        lock_release(&mappings_lock);
    }
}

static void add_unless_inert(struct range range, void *unused)
{
    (void)unused;
    lock_acquire(&mappings_lock);
    while (!range_is_empty(range)) {
        struct range skipped = range_intersect(range, ranges_next(&inert, range.start));
        if (range_is_empty(skipped))
            skipped = (struct range){range.end, range.end};
        put(&roots, (struct range){range.start, skipped.start}, true);
        range.start = skipped.end;
    }
    lock_release(&mappings_lock);
}

bool mappings_survey(struct survey *survey, foreign_visitor foreign)
{
    lock_acquire(&mappings_lock);
    roots.count = 0;
    lost_a_note = false;
    for (struct range range = {0}; !range_is_empty(range = ranges_next(&declared, range.end));)
        put(&roots, range, true);
    lock_release(&mappings_lock);

    *survey = (struct survey){0};
    return proc_visit_mappings(add_mapping, &(struct surveyor){survey, foreign}) ||
           os_probe_mappings(add_unless_inert, NULL);
}

/* The main stack and the break grow without a call that we would see. */
static void add_growth(void)
{
    struct range stack = ranges_next(&roots, (uintptr_t)libc_stack_end);
    while (stack.start && os_is_mapped(range_at(stack.start - PAGE_BYTES, PAGE_BYTES)))
        stack.start -= PAGE_BYTES;
    put(&roots, stack, true);
    put(&roots, range_pages(mappings_break()), true);
}

bool mappings_visit_roots(range_visitor visit, void *data)
{
    lock_acquire(&mappings_lock);
    add_growth();
    for (uintptr_t done = 0;;) {
        struct range range = ranges_next(&roots, done);
        bool complete = !lost_a_note;
        lock_release(&mappings_lock);
        if (range_is_empty(range))
            return complete;
        arena_visit_outside((struct range){max_size(range.start, done), range.end}, visit, data);
        done = range.end;
        lock_acquire(&mappings_lock);
    }
}
