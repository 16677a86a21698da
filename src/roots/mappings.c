#include "roots/mappings.h"

#include <string.h>

#include "arch/peek.h"
#include "glibc/descriptors.h"
#include "os/memory.h"
#include "os/pagemap.h"
#include "os/proc.h"
#include "os/syscall.h"
#include "os/userfault.h"
#include "roots/evictable.h"
#include "roots/rings.h"
#include "roots/served.h"
#include "roots/watch.h"
#include "threads/handshake.h"

/* Asking which pages of a root were touched takes time in proportion to its size. Of a larger
 * mapping that cannot be read, only the pages that the survey finds populated become roots. */
#define LARGEST_SEALED_MAPPING (64 * MIB)

/* A smaller mapping of a file is scanned faster than its written pages are found. */
#define LEAST_SIFTED_FILE (256 * KIB)

/* Of a smaller one, mincore tells as fast. */
#define LEAST_SPARSE_MAPPING (4 * MIB)

struct lock mappings_lock = LOCK_OF(RANK_MAPPINGS);

static struct ranges roots;     /* the last survey, and the notes since */
static struct ranges declared;  /* roots by their notes alone, whatever their protection is now */
static struct ranges inert;     /* what a survey without /proc can leave out */
static struct ranges mapped;    /* roots or not, as far as we know */
static struct ranges leaving;   /* in a call that may unmap them, and not mapped anew since */
static struct ranges of_files;  /* large and private, by the last survey */
static struct ranges anonymous; /* and private */
static struct ranges noted; /* since the survey began, which may have seen what was there before */
static bool lost_a_note;
static bool is_surveying;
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
    ASSERT(lock_is_held(&mappings_lock));
    if (!(member ? ranges_add(set, range) : ranges_remove(set, range)))
        lost_a_note = true;
}

bool mappings_cut_at_edge(struct range *range, const struct ranges *set)
{
    ASSERT(lock_is_held(&mappings_lock) && !range_is_empty(*range));
    const struct range next = ranges_next(set, range->start);
    if (range_is_empty(next))
        return false;
    const bool is_inside = next.start <= range->start;
    range->end = min_size(range->end, is_inside ? next.end : next.start);
    return is_inside;
}

/* For a set that errs on the safe side by lacking a range. */
static void put_or_empty(struct ranges *set, struct range range, bool member)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (!(member ? ranges_add(set, range) : ranges_remove(set, range)))
        ranges_clear(set);
}

void mappings_note(struct range range, enum mapping_kind kind)
{
    ASSERT(thread_is_shielded());
    watch_forget(range);
    put_or_empty(&of_files, range, false);
    if (is_surveying)
        put(&noted, range, true);
    put(&roots, range, kind == MAPPING_ROOT || kind == MAPPING_PASSING);
    if (kind != MAPPING_PASSING)
        put(&declared, range, kind == MAPPING_ROOT);
    put(&mapped, range, true);
    put_or_empty(&inert, range, kind == MAPPING_INERT);
    put_or_empty(&leaving, range, false);
}

void mappings_note_anonymous(struct range range, bool is_anonymous)
{
    put_or_empty(&anonymous, range, is_anonymous);
}

void mappings_begin_unmapping(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    if (!ranges_add(&leaving, range)) /* then its end will not be noted */
        put_or_empty(&inert, range, false);
}

static void note_unmapped(struct range range)
{
    mappings_note(range, MAPPING_UNKNOWN);
    mappings_note_anonymous(range, false);
    put(&mapped, range, false);
    evictable_note(range, BACKING_NONE);
    rings_note_unmapping(range);
    served_note(range, false);
}

/* If the call has failed, a part that is no longer leaving was taken for unmapped by a slow thread
 * that had it before us. */
void mappings_end_unmapping(struct range range, bool is_unmapped)
{
    for (struct range part = range; !range_is_empty(part);
         part = (struct range){part.end, range.end}) {
        const bool is_leaving = mappings_cut_at_edge(&part, &leaving);
        if (is_unmapped && is_leaving)
            note_unmapped(part);
        else if (!is_unmapped && !is_leaving && os_is_mapped(part))
            put(&roots, part, true);
    }
    put_or_empty(&leaving, range, false);
}

bool mappings_are_inert(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    struct range found = ranges_next(&inert, range.start);
    return found.start <= range.start && range.end <= found.end;
}

static bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* Reading a device can change it. */
static bool is_device(const char *path)
{
    return starts_with(path, "/dev/") && !starts_with(path, "/dev/zero") &&
           !starts_with(path, "/dev/shm/") && !starts_with(path, "/dev/hugepages");
}

static bool can_hold_pointers(const struct mapping *mapping)
{
    const char *path = mapping->path;
    if (starts_with(path, "[v") || is_device(path)) /* vdso, vvar and vsyscall */
        return false;
    /* Anonymous memory may have been writable once, and sealed by a call that we did not see. */
    return (mapping->protection & PROT_WRITE) || !*path || *path == '[' ||
           starts_with(path, "/dev/zero") || starts_with(path, "/anon_hugepage");
}

static bool is_really_memory(const char *path)
{
    return starts_with(path, "/dev/") || strstr(path, " (deleted)");
}

/* A file has no pointers of ours, unless it is really memory or the program has shared it. */
static bool can_be_sifted(const struct mapping *mapping)
{
    const char *path = mapping->path;
    return *path == '/' && !mapping->shared && range_size(mapping->range) >= LEAST_SIFTED_FILE &&
           !is_really_memory(path) && !evictable_has_had_files();
}

enum { NOT_YET_OPENED = INT32_MIN };

struct surveyor {
    struct survey *survey;
    ceding_visitor cede;
    int pagemap;
};

static void add_root(struct range range, void *unused)
{
    (void)unused;
    lock_acquire(&mappings_lock);
    put(&roots, range, true);
    lock_release(&mappings_lock);
}

static void add_populated_pages(struct surveyor *surveyor, struct range range)
{
    if (surveyor->pagemap == NOT_YET_OPENED)
        surveyor->pagemap = pagemap_open();
    if (surveyor->pagemap >= 0)
        pagemap_visit_populated(surveyor->pagemap, range, add_root, NULL);
}

static void add_unless_noted(struct ranges *set, struct range range)
{
    for (struct range part = range; !range_is_empty(part);
         part = (struct range){part.end, range.end})
        if (!mappings_cut_at_edge(&part, &noted))
            put_or_empty(set, part, true);
}

static void add_mapping(const struct mapping *mapping, void *data)
{
    struct surveyor *surveyor = data;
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
        surveyor->cede(in_heap, is_file ? CEDED_TAKEN : CEDED_PROTECTED);

    const bool is_root = can_hold_pointers(mapping);
    const bool is_reservation =
        !mapping->protection && range_size(mapping->range) > LARGEST_SEALED_MAPPING;
    if (is_root && is_reservation)
        add_populated_pages(surveyor, mapping->range);
    const bool may_be_shared = mapping->shared || is_really_memory(mapping->path);
    lock_acquire(&mappings_lock);
    surveyor->survey->has_shared_memory |=
        may_be_shared && (is_root || ranges_overlap(&declared, mapping->range));
    put(&mapped, mapping->range, true);
    if (is_root && !is_reservation)
        put(&roots, mapping->range, true);
    if (can_be_sifted(mapping))
        add_unless_noted(&of_files, mapping->range);
    if (!mapping->shared && (!*mapping->path || starts_with(mapping->path, "[anon:")))
        add_unless_noted(&anonymous, mapping->range);
    if (is_root && !mapping->shared && (mapping->protection & PROT_WRITE))
        watch_note_private(mapping->range);
    lock_release(&mappings_lock);
}

static void add_unless_inert(struct range range, void *unused)
{
    (void)unused;
    lock_acquire(&mappings_lock);
    put(&mapped, range, true);
    for (struct range part = range; !range_is_empty(part);
         part = (struct range){part.end, range.end})
        if (!mappings_cut_at_edge(&part, &inert))
            put(&roots, part, true);
    lock_release(&mappings_lock);
}

bool mappings_survey(struct survey *survey, ceding_visitor cede)
{
    lock_acquire(&mappings_lock);
    ranges_clear(&roots);
    ranges_clear(&mapped);
    ranges_clear(&of_files);
    ranges_clear(&anonymous);
    ranges_clear(&noted);
    watch_begin_survey();
    lost_a_note = false;
    is_surveying = true;
    for (struct range range = {0}; !range_is_empty(range = ranges_next(&declared, range.end));)
        put(&roots, range, true);
    lock_release(&mappings_lock);

    *survey = (struct survey){0};
    struct surveyor surveyor = {survey, cede, NOT_YET_OPENED};
    const bool is_complete =
        proc_visit_mappings(add_mapping, &surveyor) || os_probe_mappings(add_unless_inert, NULL);
    if (surveyor.pagemap >= 0)
        os_syscall(SYS_close, surveyor.pagemap);
    lock_acquire(&mappings_lock);
    is_surveying = false;
    lock_release(&mappings_lock);
    served_survey(cede);
    return is_complete;
}

void mappings_visit_touched(struct range range, range_visitor visit, void *data)
{
    for (struct range part = range; !range_is_empty(part);
         part = (struct range){part.end, range.end}) {
        lock_acquire(&mappings_lock);
        const bool is_of_file = mappings_cut_at_edge(&part, &of_files);
        const bool is_anonymous =
            range_size(part) >= LEAST_SPARSE_MAPPING && mappings_cut_at_edge(&part, &anonymous);
        lock_release(&mappings_lock);
        (is_of_file ? os_visit_copied
         : is_anonymous
             ? os_visit_populated
             : os_visit_touched)(range_intersect(range, peek_with_overlap(part)), visit, data);
    }
}

struct range mappings_widen_to_main_stack(struct range range)
{
    ASSERT(lock_is_held(&mappings_lock));
    const struct range stack = ranges_next(&roots, (uintptr_t)libc_stack_end);
    if (range_is_empty(range_intersect(range, stack)))
        return range;
    uintptr_t floor = stack.start;
    for (struct range below = {0};
         !range_is_empty(below = ranges_next(&mapped, below.end)) && below.end < stack.start;)
        floor = below.end;
    return (struct range){min_size(range.start, floor), max_size(range.end, stack.end)};
}

/* The main stack, and any other mapping with MAP_GROWSDOWN, grows without a call that we would see.
 * Nothing cheap tells which those are. But in a pause every call has been noted or surveyed, and so
 * they show by pages below a root that nobody has mapped. */
static void add_growth_below(struct range root)
{
    ASSERT(threads_are_stopped());
    struct range grown = {root.start, root.start};
    while (grown.start && !ranges_contain(&mapped, grown.start - 1) &&
           os_is_mapped(range_at(grown.start - PAGE_BYTES, PAGE_BYTES)))
        grown.start -= PAGE_BYTES;
    put(&roots, grown, true);
    put(&mapped, grown, true);
}

bool mappings_visit_roots(bool world_is_stopped, range_visitor visit, void *data)
{
    lock_acquire(&mappings_lock);
    put(&roots, range_pages(mappings_break()), true);
    for (struct range root = {0};
         world_is_stopped && !range_is_empty(root = ranges_next(&roots, root.end));)
        add_growth_below(root);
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
