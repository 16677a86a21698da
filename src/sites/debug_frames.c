#include "sites/debug_frames.h"

#include <string.h>

#include "containers/map.h"
#include "sites/debug_file.h"
#include "unwind/inflate.h"

#define STORE_CAPACITY (4 * GIB)

/* Deflate cannot do better, so a header that claims more is damaged. */
enum { BEST_COMPRESSION = 1032 };

/* Where a linker cannot build an index, it writes the header alone. */
enum { EMPTY_INDEX_BYTES = 12 };

/* Addresses are in the file's own terms, which hold wherever the module is loaded. */
struct function {
    uintptr_t start;
    size_t entry;
};

struct indexed_section {
    struct cfi_section section;
    struct function *functions; /* by their start */
    size_t count;
};

struct frames {
    struct indexed_section debug, unindexed;
};

static struct {
    struct map by_module; /* to its struct frames */
    struct table memory;
    size_t used;
} store;

/* Returns NULL if there is no memory. Pieces follow each other, with no gaps but for alignment. */
static void *store_take(size_t bytes)
{
    if (bytes > STORE_CAPACITY || !table_reserve(&store.memory, store.used + bytes, STORE_CAPACITY))
        return NULL;
    void *piece = (char *)store.memory.base + store.used;
    store.used += align_up(bytes, sizeof(uintptr_t));
    return piece;
}

static struct range keep_plain(struct range contents)
{
    void *copy = range_is_empty(contents) ? NULL : store_take(range_size(contents));
    if (!copy)
        return (struct range){0};
    memcpy(copy, (const void *)contents.start, range_size(contents));
    return range_at((uintptr_t)copy, range_size(contents));
}

static struct range keep_expanded(struct range contents, size_t header_bytes, uint64_t size)
{
    const struct range stream = {contents.start + header_bytes, contents.end};
    void *copy = size / BEST_COMPRESSION <= range_size(stream) ? store_take(size) : NULL;
    const struct range expanded = range_at((uintptr_t)copy, size);
    return copy && inflate_zlib(stream, expanded) ? expanded : (struct range){0};
}

static bool read_header(struct range contents, void *header, size_t size)
{
    return range_size(contents) >= size && memcpy(header, (const void *)contents.start, size);
}

/* Before ELF had a flag for compressed sections, GNU's tools gave them other names. */
static struct range keep_debug_frame(const struct image *image)
{
    const Elf64_Shdr *section = image_section_named(image, ".debug_frame");
    const struct range contents =
        image_contents(image, section ? section : image_section_named(image, ".zdebug_frame"));
    Elf64_Chdr header;
    struct __attribute__((packed)) {
        char magic[4];
        uint64_t big_endian_size;
    } old;
    if (!section && read_header(contents, &old, sizeof old))
        return keep_expanded(contents, sizeof old, __builtin_bswap64(old.big_endian_size));
    if (section && !(section->sh_flags & SHF_COMPRESSED))
        return keep_plain(contents);
    if (read_header(contents, &header, sizeof header) && header.ch_type == ELFCOMPRESS_ZLIB)
        return keep_expanded(contents, sizeof header, header.ch_size);
    return (struct range){0};
}

static void swap(struct function *one, struct function *other)
{
    const struct function kept = *one;
    *one = *other;
    *other = kept;
}

static void sift_down(struct function *heap, size_t count, size_t parent)
{
    for (size_t child; (child = 2 * parent + 1) < count; parent = child) {
        child += child + 1 < count && heap[child + 1].start > heap[child].start;
        if (heap[child].start <= heap[parent].start)
            return;
        swap(&heap[parent], &heap[child]);
    }
}

/* A heapsort, since qsort allocates. */
static void sort(struct function *functions, size_t count)
{
    for (size_t parent = count / 2; parent--;)
        sift_down(functions, count, parent);
    while (count-- > 1) {
        swap(&functions[0], &functions[count]);
        sift_down(functions, count, 0);
    }
}

/* The entry of a function that the linker has dropped stays behind, and starts at 0. */
static void add_function(struct range code, size_t entry, void *data)
{
    struct indexed_section *indexed = data;
    struct function *function =
        code.start && !range_is_empty(code) ? store_take(sizeof *function) : NULL;
    if (!function)
        return;
    *function = (struct function){code.start, entry};
    if (!indexed->count++)
        indexed->functions = function;
}

static struct indexed_section make_index(struct cfi_section section)
{
    struct indexed_section indexed = {.section = section};
    cfi_visit(&section, add_function, &indexed);
    sort(indexed.functions, indexed.count);
    return indexed;
}

static void read_file(const struct image *image, void *data)
{
    struct frames *frames = data;
    if (!frames->debug.count)
        frames->debug = make_index((struct cfi_section){keep_debug_frame(image), 0, true});

    const Elf64_Shdr *loaded = image_section_named(image, ".eh_frame"),
                     *index = image_section_named(image, ".eh_frame_hdr");
    if (loaded && !frames->unindexed.count && (!index || index->sh_size <= EMPTY_INDEX_BYTES))
        frames->unindexed = make_index((struct cfi_section){
            keep_plain(image_contents(image, loaded)), loaded->sh_addr, false});
}

static const struct frames *frames_of(module_id module)
{
    uintptr_t *known = map_insert(&store.by_module, module);
    if (known && !*known) {
        *known = (uintptr_t)store_take(sizeof(struct frames));
        if (*known)
            debug_file_visit(depot_module(module), read_file, (void *)*known);
    }
    return known ? (const struct frames *)*known : NULL;
}

static bool find_row(const struct indexed_section *indexed, uintptr_t address, struct cfi_row *row)
{
    size_t low = 0, high = indexed->count;
    while (high - low > 1) {
        const size_t middle = low + (high - low) / 2;
        if (indexed->functions[middle].start <= address)
            low = middle;
        else
            high = middle;
    }
    return high && cfi_read_row(&indexed->section, indexed->functions[low].entry, address, row);
}

bool debug_frames_find_row(module_id module, uintptr_t address, struct cfi_row *row)
{
    const struct frames *frames = frames_of(module);
    const uintptr_t in_file = address - depot_module(module)->bias;
    return frames &&
           (find_row(&frames->debug, in_file, row) || find_row(&frames->unindexed, in_file, row));
}
