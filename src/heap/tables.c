#include "heap/tables.h"

#include "heap/marks.h"
#include "os/assert.h"
#include "os/memory.h"

enum {
    MAX_SIDE_TABLES = 32,
    MOST_BARE_RUNS = 256, /* each takes one of the kernel's mappings in each of the larger tables */
    CHUNK_GRANULES = CHUNK_BYTES / GRANULE_BYTES,
};

static struct table blocks = {.capacity = HEAP_CAPACITY};

static struct side_table {
    struct table *table;
    size_t heap_bytes_per_byte;
} side_tables[MAX_SIDE_TABLES];
static size_t side_table_count;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares the name. */
#define FOR_EACH_SIDE_TABLE(side) \
    for (const struct side_table *side = side_tables; side < side_tables + side_table_count; side++)
/* NOLINTEND(bugprone-macro-parentheses) */

static struct {
    bitmap_word *bare; /* a bit for each chunk */
    size_t bare_runs;
    size_t greatest_extent;
    _Atomic enum cycle_stage stage;
    _Alignas(64) _Atomic unsigned readers;
} tables;

void *heap_add_side_table(struct table *table, size_t heap_bytes_per_byte)
{
    ASSERT(!heap.extent);
    if (side_table_count == MAX_SIDE_TABLES)
        __builtin_trap();
    side_tables[side_table_count++] = (struct side_table){table, heap_bytes_per_byte};
    table->capacity = HEAP_CAPACITY / heap_bytes_per_byte + PAGE_BYTES;
    return table_place(table);
}

uintptr_t tables_init(void)
{
    static struct table bare;
    tables.bare = heap_add_side_table(&bare, BIT_PER(CHUNK_BYTES));
    return (uintptr_t)table_place_as_heap(&blocks);
}

void tables_begin_reading(void)
{
    tables.readers++;
}

void tables_end_reading(void)
{
    ASSERT(tables.readers);
    tables.readers--;
}

void tables_note_cycle(enum cycle_stage stage)
{
    tables.stage = stage;
}

bool tables_are_at_rest(void)
{
    return tables.stage == STAGE_IDLE;
}

bool tables_are_being_scanned(void)
{
    return tables.stage == STAGE_SCANNING;
}

bool tables_are_being_read(void)
{
    return tables.stage != STAGE_IDLE || tables.readers;
}

void tables_reset(void)
{
    tables.readers = 0;
    tables.stage = STAGE_IDLE;
}

/* A reader announces itself and then looks at the heap. Whoever takes a part away says so in the
 * heap and then asks this. At least one of the two sees what the other did. */
static bool has_readers(void)
{
    atomic_thread_fence(memory_order_seq_cst);
    return tables_are_being_read();
}

void tables_clear_granule_bits(bitmap_word *bits)
{
    ASSERT(tables_are_being_read());
    enum { CHUNK_WORDS = CHUNK_GRANULES / WORD_BITS };
    const size_t words = (heap.extent >> GRANULE_SHIFT) / WORD_BITS;
    for (size_t first = 0; first < words; first += CHUNK_WORDS)
        if (!bitmap_get(tables.bare, first / CHUNK_WORDS))
            bitmap_clear_words(bits + first, min_size(CHUNK_WORDS, words - first));
}

/* A word that pointed here earlier in the cycle has marked nothing, though a mark belongs to an
 * address (heap/marks.h). So all that is put here in the rest of the cycle is born black. Until the
 * first scan it must not be: its pages might yet be protected with nobody having read them. */
static void make_up_for_missed_marks(size_t first_offset, size_t end_offset)
{
    atomic_thread_fence(memory_order_seq_cst);
    if (tables.stage == STAGE_SCANNING)
        bitmap_fill(marks.bits, first_offset >> GRANULE_SHIFT, end_offset >> GRANULE_SHIFT, true);
}

static bool has_pages_per_chunk(const struct side_table *side)
{
    return CHUNK_BYTES % (side->heap_bytes_per_byte * PAGE_BYTES) == 0;
}

/* A search in one of the smaller bitmaps may read the word after the last. */
static size_t bytes_for(const struct side_table *side, size_t extent)
{
    return extent / side->heap_bytes_per_byte +
           (has_pages_per_chunk(side) ? 0 : sizeof(bitmap_word));
}

void tables_fit_to_extent(void)
{
    FOR_EACH_SIDE_TABLE (side)
        table_shrink(side->table, bytes_for(side, heap.extent));
}

bool tables_grow(size_t extent)
{
    ASSERT(extent > heap.extent && extent % UNIT_BYTES == 0);
    const size_t old = heap.extent;
    bool grown = table_grow(&blocks, extent);
    FOR_EACH_SIDE_TABLE (side)
        grown = grown && table_grow(side->table, bytes_for(side, extent));
    if (!grown) { /* near RLIMIT_AS, what this took may be what a smaller request needs */
        table_shrink(&blocks, old);
        tables_fit_to_extent();
        return false;
    }
    heap.extent = extent;
    make_up_for_missed_marks(old, min_size(extent, tables.greatest_extent));
    tables.greatest_extent = max_size(tables.greatest_extent, extent);
    return true;
}

static struct range pages_for(const struct side_table *side, struct run chunks)
{
    const size_t bytes = CHUNK_BYTES / side->heap_bytes_per_byte;
    return range_at((uintptr_t)side->table->base + chunks.first * bytes,
                    (chunks.end - chunks.first) * bytes);
}

static void set_bare(struct run chunks, bool is_bare)
{
    tables.bare_runs -= bitmap_count_runs_touching(tables.bare, chunks);
    bitmap_fill(tables.bare, chunks.first, chunks.end, is_bare);
    tables.bare_runs += bitmap_count_runs_touching(tables.bare, chunks);
    heap_assign_units(chunks.first * CHUNK_UNITS, (chunks.end - chunks.first) * CHUNK_UNITS,
                      (struct unit){is_bare ? UNIT_IS_BARE : 0, CLASS_FREE});
    if (!is_bare)
        make_up_for_missed_marks(chunks.first * CHUNK_BYTES, chunks.end * CHUNK_BYTES);
}

static void unmap_tables(struct run chunks)
{
    FOR_EACH_SIDE_TABLE (side)
        if (has_pages_per_chunk(side))
            os_unmap(pages_for(side, chunks));
}

bool tables_strip(struct run hole)
{
    const size_t end = hole.end / CHUNK_UNITS;
    struct run chunks = {.end = align_up(hole.first, CHUNK_UNITS) / CHUNK_UNITS};
    while (bitmap_next_run(tables.bare, &chunks, end, false)) {
        if (tables.bare_runs >= MOST_BARE_RUNS && !bitmap_count_runs_touching(tables.bare, chunks))
            continue;
        if (has_readers())
            return false;
        set_bare(chunks, true);
        if (has_readers()) {
            set_bare(chunks, false);
            return false;
        }
        unmap_tables(chunks);
    }
    return true;
}

/* It maps over what is there, since the kernel may have refused to unmap a part. */
static bool map_tables(struct run chunks)
{
    FOR_EACH_SIDE_TABLE (side)
        if (has_pages_per_chunk(side) && !os_remap(pages_for(side, chunks))) {
            unmap_tables(chunks);
            return false;
        }
    return true;
}

bool tables_restore(struct run units)
{
    const size_t end = align_up(units.end, CHUNK_UNITS) / CHUNK_UNITS;
    struct run chunks = {.end = units.first / CHUNK_UNITS};
    while (bitmap_next_run(tables.bare, &chunks, end, true)) {
        if (!map_tables(chunks))
            return false;
        set_bare(chunks, false);
    }
    return true;
}

size_t tables_needed_extent(void)
{
    const size_t chunks = align_up(heap.extent, CHUNK_BYTES) / CHUNK_BYTES;
    return min_size(bitmap_run_start(tables.bare, 0, chunks, true) * CHUNK_BYTES, heap.extent);
}

bool tables_shrink(size_t extent)
{
    ASSERT(extent < heap.extent && extent % CHUNK_BYTES == 0);
    if (has_readers())
        return false;
    const size_t old = atomic_exchange(&heap.extent, extent);
    if (has_readers()) {
        heap.extent = old;
        return false;
    }
    tables.bare_runs--;
    blocks.mapped = extent;
    bitmap_fill(tables.bare, extent / CHUNK_BYTES, old / CHUNK_BYTES, false);
    heap_assign_units(extent >> UNIT_SHIFT, (old - extent) >> UNIT_SHIFT, (struct unit){0});
    return true;
}
