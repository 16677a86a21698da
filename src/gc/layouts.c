#include "gc/layouts.h"

#include "gc/colours.h"
#include "gc/locks.h"
#include "gc/settings.h"

enum { WORD_BYTES = sizeof(GC_word), SHORT_BITMAP_WORDS = WORD_BITS - GC_DS_TAG_BITS };
enum { MOST_KINDS = 256 };

/* Two of the procedures that libgc reserves stand for descriptors of ours. */
enum {
    PROCEDURE_LONG_BITMAP = 1, /* its environment is a place in `bitmaps` */
    PROCEDURE_ARRAY = 2, /* the size of an element, whose descriptor is the trailer's other word */
};

/* In a trailer, in place of a tag that a typed block cannot have. */
enum { TAG_OWN_KIND = GC_DS_PER_OBJECT };

#define BITMAPS_CAPACITY GIB

/* Each grows under records_lock. A count is stored after what it covers, and a tracer checks
 * against it, since it may read a trailer whose slot has changed hands. */
static struct {
    struct own_kind {
        GC_word descriptor;
        bool adds_size;
    } kinds[MOST_KINDS];
    _Atomic unsigned kind_count;
    _Atomic GC_mark_proc procedures[GC_MAX_MARK_PROCS];
    unsigned procedure_count;
    struct table bitmaps; /* each is its length in bits, and then those */
    _Atomic size_t bitmap_words;
    atomic_bool any_is_procedural;
} layouts;

static GC_word tag_of(GC_word descriptor)
{
    return descriptor & GC_DS_TAGS;
}

static size_t procedure_of(GC_word descriptor)
{
    return (descriptor >> GC_DS_TAG_BITS) % GC_MAX_MARK_PROCS;
}

static GC_word environment_of(GC_word descriptor)
{
    return descriptor >> (GC_DS_TAG_BITS + GC_LOG_MAX_MARK_PROCS);
}

static bool names_procedure(GC_word descriptor, size_t procedure)
{
    return tag_of(descriptor) == GC_DS_PROC && procedure_of(descriptor) == procedure;
}

/* A descriptor that lies in the block may turn into a procedure's at any time. */
static bool needs_host(GC_word descriptor)
{
    return tag_of(descriptor) == GC_DS_PER_OBJECT ||
           (tag_of(descriptor) == GC_DS_PROC && procedure_of(descriptor) >= GC_RESERVED_MARK_PROCS);
}

static bool has_bit(const GC_word *bitmap, size_t index)
{
    return bitmap[index / WORD_BITS] & bit_in_word(index);
}

/* Without memory for it, all the words count. */
static GC_descr describe_at_length(struct thread *self, const GC_word *bitmap, size_t words)
{
    const size_t added = 1 + align_up(words, WORD_BITS) / WORD_BITS;
    GC_descr descriptor = words * WORD_BYTES | GC_DS_LENGTH;
    records_lock(self);
    const size_t place = layouts.bitmap_words;
    if (table_reserve(&layouts.bitmaps, (place + added) * WORD_BYTES, BITMAPS_CAPACITY)) {
        GC_word *copy = (GC_word *)layouts.bitmaps.base + place;
        *copy = words;
        memcpy(copy + 1, bitmap, (added - 1) * WORD_BYTES);
        layouts.bitmap_words = place + added;
        descriptor = GC_MAKE_PROC(PROCEDURE_LONG_BITMAP, place);
    }
    records_unlock(self);
    return descriptor;
}

GC_descr layouts_describe(struct thread *self, const GC_word *bitmap, size_t words)
{
    while (words && !has_bit(bitmap, words - 1))
        words--;
    if (words > SHORT_BITMAP_WORDS)
        return describe_at_length(self, bitmap, words);
    GC_descr descriptor = words ? GC_DS_BITMAP : GC_DS_LENGTH;
    for (size_t index = 0; index < words; index++)
        if (has_bit(bitmap, index))
            descriptor |= bit_in_word(WORD_BITS - 1 - index);
    return descriptor;
}

unsigned layouts_add_kind(struct thread *self, GC_word descriptor, bool adds_size)
{
    records_lock(self);
    const unsigned place = layouts.kind_count;
    if (place == MOST_KINDS)
        gc_refuse("GC_new_kind, more than 256 times,");
    layouts.kinds[place] = (struct own_kind){descriptor, adds_size};
    layouts.kind_count++;
    records_unlock(self);
    return FIRST_OWN_KIND + place;
}

unsigned layouts_add_procedure(struct thread *self, GC_mark_proc procedure)
{
    records_lock(self);
    const unsigned number = GC_RESERVED_MARK_PROCS + layouts.procedure_count++;
    if (number >= GC_MAX_MARK_PROCS)
        gc_refuse("GC_new_proc, more than 56 times,");
    layouts.procedures[number] = procedure;
    records_unlock(self);
    return number;
}

static struct layout with_trailer(GC_word descriptor, GC_word last_word)
{
    if (needs_host(descriptor) && !layouts.any_is_procedural)
        layouts.any_is_procedural = true;
    return (struct layout){.kind =
                               needs_host(descriptor) ? KIND_GUEST_PROCEDURAL : KIND_GUEST_TYPED,
                           .trailer_words = 1,
                           .trailer = {last_word}};
}

bool layouts_include_procedural(void)
{
    return layouts.any_is_procedural;
}

struct layout layout_of_kind(int kind)
{
    if (kind >= 0 && kind < FIRST_OWN_KIND) {
        const bool is_atomic = kind == GC_I_PTRFREE || kind == GC_KIND_ATOMIC_UNCOLLECTABLE;
        return (struct layout){.kind = is_atomic ? KIND_GUEST_LEAF : KIND_GUEST_PLAIN,
                               .is_uncollectable = kind >= GC_KIND_UNCOLLECTABLE};
    }
    const GC_word place = (GC_word)kind - FIRST_OWN_KIND;
    if (place >= layouts.kind_count)
        gc_refuse("a kind of block that GC_new_kind has not made");
    return with_trailer(layouts.kinds[place].descriptor, place << GC_DS_TAG_BITS | TAG_OWN_KIND);
}

struct layout layout_of_typed(GC_descr descriptor)
{
    if (tag_of(descriptor) == TAG_OWN_KIND)
        gc_refuse("a typed block with a descriptor of GC_DS_PER_OBJECT");
    return with_trailer(descriptor, descriptor);
}

/* Elements that do not all begin at a word can only be scanned whole. */
struct layout layout_of_array(GC_descr descriptor, size_t element_bytes)
{
    if (!element_bytes || element_bytes % WORD_BYTES)
        return layout_of_kind(GC_I_NORMAL);
    struct layout layout = layout_of_typed(descriptor);
    layout.trailer_words = 2;
    layout.trailer[0] = GC_MAKE_PROC(PROCEDURE_ARRAY, element_bytes);
    layout.trailer[1] = descriptor;
    return layout;
}

static GC_word word_at(uintptr_t place)
{
    uintptr_t word;
    return peek_word(place, &word) ? word : 0;
}

static GC_word *trailer_word(struct range block, unsigned index)
{
    return (GC_word *)block.end - 1 - index;
}

struct layout layout_of_block(uintptr_t block)
{
    struct layout layout = {.kind = kind_at(block),
                            .is_uncollectable = slot_state(block) & STATE_UNCOLLECTABLE};
    if (layout.kind == KIND_GUEST_PLAIN || layout.kind == KIND_GUEST_LEAF)
        return layout;
    const struct range whole = slot_around(block);
    layout.trailer_words = names_procedure(*trailer_word(whole, 0), PROCEDURE_ARRAY) ? 2 : 1;
    for (unsigned index = 0; index < layout.trailer_words; index++)
        layout.trailer[index] = *trailer_word(whole, index);
    return layout;
}

/* Typed blocks have no number that a program could know, and so count as normal. */
int layout_kind_number(const struct layout *layout)
{
    if (layout->trailer_words && tag_of(layout->trailer[0]) == TAG_OWN_KIND)
        return FIRST_OWN_KIND + (int)(layout->trailer[0] >> GC_DS_TAG_BITS);
    if (layout->kind == KIND_GUEST_LEAF)
        return layout->is_uncollectable ? GC_KIND_ATOMIC_UNCOLLECTABLE : GC_I_PTRFREE;
    return layout->is_uncollectable ? GC_KIND_UNCOLLECTABLE : GC_I_NORMAL;
}

/* The program's stores come later, and dirty their own pages. */
void layout_write_trailer(const struct layout *layout, struct range block)
{
    for (unsigned index = 0; index < layout->trailer_words; index++)
        *trailer_word(block, index) = layout->trailer[index];
}

static void read_word(const struct layout_reading *reading, uintptr_t place)
{
    const uintptr_t word = word_at(place);
    if (!range_contains(reading->ignored, word))
        shade_word(reading->tracer, word);
}

static void read_all_words(const struct layout_reading *reading, struct range part)
{
    for (uintptr_t place = part.start; place < part.end; place += WORD_BYTES)
        read_word(reading, place);
}

static void read_by_short_bitmap(const struct layout_reading *reading, GC_word descriptor,
                                 uintptr_t start, struct range part)
{
    for (GC_word bits = descriptor - GC_DS_BITMAP; bits; bits &= bits - 1) {
        const uintptr_t place = start + (WORD_BITS - 1 - lowest_bit(bits)) * WORD_BYTES;
        if (range_contains(part, place))
            read_word(reading, place);
    }
}

static void read_by_long_bitmap(const struct layout_reading *reading, size_t where, uintptr_t start,
                                struct range part)
{
    const size_t known = layouts.bitmap_words;
    if (where >= known)
        return;
    const GC_word *bitmap = (const GC_word *)layouts.bitmaps.base + where;
    const size_t words = min_size(*bitmap, (known - where - 1) * WORD_BITS);
    part = range_intersect(part, range_at(start, words * WORD_BYTES));
    for (uintptr_t place = part.start; place < part.end; place += WORD_BYTES)
        if (has_bit(bitmap + 1, (place - start) / WORD_BYTES))
            read_word(reading, place);
}

/* GC_mark_and_push keeps no stack of the program's, so it gets one that always has room. */
static void run_procedure(GC_word descriptor, uintptr_t start)
{
    static struct GC_ms_entry stack[GC_PROC_BYTES];
    const GC_mark_proc procedure = layouts.procedures[procedure_of(descriptor)];
    if (procedure)
        procedure((GC_word *)start, stack, stack + COUNT_OF(stack), environment_of(descriptor));
}

/* For a descriptor that is neither an array's nor in the block. `part` lies inside the object. */
static void read_object(const struct layout_reading *reading, GC_word descriptor, uintptr_t start,
                        struct range part)
{
    if (tag_of(descriptor) == GC_DS_LENGTH)
        read_all_words(reading, range_intersect(part, range_at(start, descriptor)));
    else if (tag_of(descriptor) == GC_DS_BITMAP)
        read_by_short_bitmap(reading, descriptor, start, part);
    else if (names_procedure(descriptor, PROCEDURE_LONG_BITMAP))
        read_by_long_bitmap(reading, environment_of(descriptor), start, part);
    else if (tag_of(descriptor) == GC_DS_PROC && reading->may_run_procedures)
        run_procedure(descriptor, start);
}

static void read_array(const struct layout_reading *reading, size_t element_bytes,
                       struct range block, struct range part)
{
    const uintptr_t trailer = (uintptr_t)trailer_word(block, 1);
    const GC_word descriptor = word_at(trailer);
    if (!element_bytes)
        return;
    for (uintptr_t start = part.start - (part.start - block.start) % element_bytes;
         start < part.end && element_bytes <= trailer - min_size(trailer, start);
         start += element_bytes)
        read_object(reading, descriptor, start,
                    range_intersect(part, range_at(start, element_bytes)));
}

/* It lies in the block at an offset, or else in what the block's first word points to. */
static GC_word descriptor_in_block(GC_word descriptor, uintptr_t start)
{
    const intptr_t offset = (intptr_t)(descriptor - GC_DS_PER_OBJECT);
    if (offset >= 0)
        return word_at(start + (uintptr_t)offset);
    const uintptr_t type = word_at(start);
    return type ? word_at(type - (uintptr_t)offset - GC_INDIR_PER_OBJ_BIAS) : 0;
}

static GC_word descriptor_of_kind(GC_word place, struct range object)
{
    if (place >= layouts.kind_count)
        return 0;
    const struct own_kind kind = layouts.kinds[place];
    const GC_word descriptor = kind.descriptor + (kind.adds_size ? range_size(object) : 0);
    return tag_of(descriptor) == GC_DS_PER_OBJECT ? descriptor_in_block(descriptor, object.start)
                                                  : descriptor;
}

void layout_read(const struct layout_reading *reading, struct range block, struct range part)
{
    const enum block_kind kind = kind_at(block.start);
    if (kind == KIND_GUEST_PLAIN)
        read_all_words(reading, part);
    if (kind != KIND_GUEST_TYPED && kind != KIND_GUEST_PROCEDURAL)
        return;
    const struct range object = {block.start, (uintptr_t)trailer_word(block, 0)};
    GC_word descriptor = word_at(object.end);
    if (tag_of(descriptor) == TAG_OWN_KIND)
        descriptor = descriptor_of_kind(descriptor >> GC_DS_TAG_BITS, object);
    if (names_procedure(descriptor, PROCEDURE_ARRAY))
        read_array(reading, environment_of(descriptor), block, part);
    else
        read_object(reading, descriptor, block.start, range_intersect(part, object));
}
