#include "heap/marks.h"

#include "heap/tables.h"
#include "os/assert.h"

struct marks marks;

void marks_init(void)
{
    static struct table bits, black_pages;
    marks.bits = heap_add_side_table(&bits, BIT_PER(GRANULE_BYTES));
    marks.black_pages = heap_add_side_table(&black_pages, BIT_PER(PAGE_BYTES));
}

/* The round's number, which is stored last, publishes the clearing. */
void marks_begin_round(void)
{
    ASSERT(tables_are_being_read());
    tables_clear_granule_bits(marks.bits);
    bitmap_clear_words(marks.black_pages,
                       align_up(heap.extent >> PAGE_SHIFT, WORD_BITS) / WORD_BITS);
    marks.round++;
}

size_t marks_young_bytes(void)
{
    ASSERT(tables_are_being_read());
    size_t bytes = 0;
    for (size_t index = 0; index < heap.extent >> UNIT_SHIFT; index++) {
        const struct unit unit = heap.units[index];
        const struct span *span = &heap.spans[index];
        if (unit.class == CLASS_LARGE && unit.first == index && span->made_in == marks.round &&
            realm_of_unit(unit) == heap_realm() && slot_is_marked(unit_range(index, 0).start))
            bytes += (size_t)span->units << UNIT_SHIFT;
    }
    return bytes;
}

void marks_blacken_span(struct range span)
{
    const size_t start = granule_index(span.start);
    const bool is_one_block = unit_at(span.start).class == CLASS_LARGE;
    bitmap_fill(marks.bits, start, is_one_block ? start + 1 : granule_index(span.end), true);
    marks_blacken_pages(span);
}

/* A slot that is marked already will not be greyed again, so its pages must count as black. The
 * marker marks and then looks the span up; this has assigned the span and then looks at the
 * marks. At least one of the two sees what the other did. */
void marks_note_span(size_t first, struct range added)
{
    ASSERT(unit_at(added.start).first == first);
    atomic_thread_fence(memory_order_seq_cst);
    uint32_t round = heap.spans[first].made_in = marks.round;
    if (round == 0)
        return;
    if (realm_at(added.start) == REALM_GUEST && tables_are_being_scanned() &&
        heap_realm() == REALM_MALLOC) {
        marks_blacken_span(added); /* since every guest is a root */
        return;
    }
    size_t start = granule_index(unit_range(first, 0).start);
    size_t end = unit_at(added.start).class == CLASS_LARGE ? start + 1 : granule_index(added.end);
    if (bitmap_find(marks.bits, start, end, true) < end)
        marks_blacken_pages(added);
}
