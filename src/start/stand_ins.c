#include "start/stand_ins.h"

#include <errno.h>
#include <string.h>

#include "start/malloc.h"

/* In place of an alignment: any will do, or the request is one for the original. */
enum { ANY = 1, NOT_FOR_US = 0 };

/* An impossible size in place of one that overflows. */
static size_t product(size_t count, size_t size)
{
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? SIZE_MAX : total;
}

static struct range rival_code;

void stand_ins_exempt(struct range code)
{
    rival_code = code;
}

static bool is_power_of_two(size_t number)
{
    return number && !(number & (number - 1));
}

ENTRY_POINT_PART void *make(size_t size, size_t alignment)
{
    if (!is_power_of_two(alignment) || range_contains(rival_code, CALLER))
        return NULL;
    return alignment <= BLOCK_ALIGNMENT ? allocate_zeroed(size) : allocate_aligned(size, alignment);
}

/* Returns `target`. If that is NULL, the block stays as it is. */
ENTRY_POINT_PART void *move(void *block, void *target, size_t size)
{
    if (block && target) {
        memcpy(target, block, min_size(size, usable_size(block)));
        release(block);
    }
    return target;
}

ENTRY_POINT_PART void *resize(void *block, size_t size, size_t alignment)
{
    if (block && is_power_of_two(alignment) && alignment <= BLOCK_ALIGNMENT)
        return reallocate(block, max_size(size, 1));
    return move(block, make(size, alignment), size);
}

/* Every function here takes at most six arguments, all integers or pointers. So each is declared
 * with six, a to f, and a row below says what they mean to it. */
#define SIX_WORDS uintptr_t a, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f
#define ORIGINAL(name) ((void *(*)(SIX_WORDS))row_##name.original)

/* The function's body follows. The alignment keeps the compiler from leaving gaps between rows. */
#define STAND_IN(name)                                                                   \
    static void *stand_in_##name(SIX_WORDS);                                             \
    static struct stand_in row_##name                                                    \
        __attribute__((used, section("gleaner_stand_ins"), aligned(sizeof(void *)))) = { \
            #name, (void *)stand_in_##name, NULL};                                       \
    static void *stand_in_##name(SIX_WORDS)

#define END_OF_ROW(name) _Static_assert(sizeof row_##name, "a row takes a semicolon")

#define MAKES(name, size, alignment)                             \
    STAND_IN(name)                                               \
    {                                                            \
        void *block = make(size, alignment);                     \
        return block ? block : ORIGINAL(name)(a, b, c, d, e, f); \
    }                                                            \
    END_OF_ROW(name)

/* `answer` is what it does with one of our blocks. */
#define TAKES(name, block, answer)                                                         \
    STAND_IN(name)                                                                         \
    {                                                                                      \
        return heap_contains(block) ? (void *)(answer) : ORIGINAL(name)(a, b, c, d, e, f); \
    }                                                                                      \
    END_OF_ROW(name)

#define FREES(name) TAKES(name, a, (release((void *)a), NULL))
#define MEASURES(name, block) TAKES(name, block, usable_size((void *)(block)))

/* Given NULL the original makes a new block, which is how one of ours can move to the rival. */
#define RESIZES(name, block, size, alignment)                                         \
    STAND_IN(name)                                                                    \
    {                                                                                 \
        if ((block) && !heap_contains(block))                                         \
            return ORIGINAL(name)(a, b, c, d, e, f);                                  \
        void *old = (void *)(block), *resized = resize(old, size, alignment);         \
        (block) = 0;                                                                  \
        return resized ? resized : move(old, ORIGINAL(name)(a, b, c, d, e, f), size); \
    }                                                                                 \
    END_OF_ROW(name)

/* A program may use as many bytes as this says that it would get, from whichever heap. */
#define ROUNDS(name, size)                                                          \
    STAND_IN(name)                                                                  \
    {                                                                               \
        return ORIGINAL(name)(a, b, c, d, e, f) ? (void *)max_size(size, 1) : NULL; \
    }                                                                               \
    END_OF_ROW(name)

/* operator new, new[], delete and delete[], with a size, an alignment or std::nothrow. */

MAKES(_Znwm, a, ANY);
MAKES(_Znam, a, ANY);
MAKES(_ZnwmRKSt9nothrow_t, a, ANY);
MAKES(_ZnamRKSt9nothrow_t, a, ANY);
MAKES(_ZnwmSt11align_val_t, a, b);
MAKES(_ZnamSt11align_val_t, a, b);
MAKES(_ZnwmSt11align_val_tRKSt9nothrow_t, a, b);
MAKES(_ZnamSt11align_val_tRKSt9nothrow_t, a, b);
FREES(_ZdlPv);
FREES(_ZdaPv);
FREES(_ZdlPvm);
FREES(_ZdaPvm);
FREES(_ZdlPvRKSt9nothrow_t);
FREES(_ZdaPvRKSt9nothrow_t);
FREES(_ZdlPvSt11align_val_t);
FREES(_ZdaPvSt11align_val_t);
FREES(_ZdlPvmSt11align_val_t);
FREES(_ZdaPvmSt11align_val_t);
FREES(_ZdlPvSt11align_val_tRKSt9nothrow_t);
FREES(_ZdaPvSt11align_val_tRKSt9nothrow_t);

/* What other C libraries have, and newer ones. */

FREES(__libc_cfree);
FREES(free_aligned_sized);
FREES(free_sized);
FREES(vfree);
MEASURES(malloc_size, a);
RESIZES(reallocf, a, b, ANY);
ROUNDS(malloc_good_size, a);

/* jemalloc. The flags have the alignment's logarithm in their lowest bits, and in their highest an
 * arena, whose memory may be of a kind that the program has chosen. */

static size_t alignment_in(uintptr_t flags)
{
    enum { LOGARITHM_MASK = 0x3f, ARENA_SHIFT = 20 };
    return (uint32_t)flags >> ARENA_SHIFT ? NOT_FOR_US : (size_t)1 << (flags & LOGARITHM_MASK);
}

MAKES(mallocx, a, alignment_in(b));
FREES(dallocx);
FREES(sdallocx);
MEASURES(sallocx, a);
MEASURES(xallocx, a); /* which may decline to resize */
ROUNDS(nallocx, a);
TAKES(rallocx, a,
      alignment_in(c) ? resize((void *)a, b, alignment_in(c))
                      : move((void *)a, ORIGINAL(mallocx)(b, c, 0, 0, 0, 0), b));

/* tcmalloc. */

MAKES(tc_malloc, a, ANY);
MAKES(tc_malloc_skip_new_handler, a, ANY);
MAKES(tc_calloc, product(a, b), ANY);
MAKES(tc_memalign, b, a);
MAKES(tc_new, a, ANY);
MAKES(tc_new_nothrow, a, ANY);
MAKES(tc_new_aligned, a, b);
MAKES(tc_new_aligned_nothrow, a, b);
MAKES(tc_newarray, a, ANY);
MAKES(tc_newarray_nothrow, a, ANY);
MAKES(tc_newarray_aligned, a, b);
MAKES(tc_newarray_aligned_nothrow, a, b);
FREES(tc_free);
FREES(tc_free_sized);
FREES(tc_cfree);
FREES(tc_delete);
FREES(tc_delete_sized);
FREES(tc_delete_nothrow);
FREES(tc_delete_aligned);
FREES(tc_delete_sized_aligned);
FREES(tc_delete_aligned_nothrow);
FREES(tc_deletearray);
FREES(tc_deletearray_sized);
FREES(tc_deletearray_nothrow);
FREES(tc_deletearray_aligned);
FREES(tc_deletearray_sized_aligned);
FREES(tc_deletearray_aligned_nothrow);
MEASURES(tc_malloc_size, a);
MEASURES(MallocExtension_GetAllocatedSize, a);
MEASURES(_ZN22TCMallocImplementation16GetAllocatedSizeEPKv, b);
ROUNDS(tc_nallocx, a);

STAND_IN(tc_realloc)
{
    if (a && !heap_contains(a))
        return ORIGINAL(tc_realloc)(a, b, c, d, e, f);
    if (!a || b)
        return resize((void *)a, b, ANY);
    release((void *)a);
    return NULL;
}

/* mimalloc. Some functions align the byte at an offset into the block. A block that starts in a
 * heap which the program names must be there, since it ends with that heap. */

static size_t alignment_at(size_t alignment, size_t offset)
{
    return offset & (alignment - 1) ? NOT_FOR_US : alignment;
}

#define RESIZES_IN_HEAP(name, size, alignment) RESIZES(name, b, size, b ? (alignment) : NOT_FOR_US)

MAKES(mi_malloc, a, ANY);
MAKES(mi_malloc_small, a, ANY);
MAKES(mi_malloc_aligned, a, b);
MAKES(mi_mallocn, product(a, b), ANY);
MAKES(mi_zalloc, a, ANY);
MAKES(mi_zalloc_small, a, ANY);
MAKES(mi_zalloc_aligned, a, b);
MAKES(mi_calloc, product(a, b), ANY);
MAKES(mi_calloc_aligned, product(a, b), c);
MAKES(mi_new, a, ANY);
MAKES(mi_new_n, product(a, b), ANY);
MAKES(mi_new_nothrow, a, ANY);
MAKES(mi_new_aligned, a, b);
MAKES(mi_new_aligned_nothrow, a, b);
FREES(mi_free);
FREES(mi_free_size);
FREES(mi_free_aligned);
FREES(mi_free_size_aligned);
FREES(mi_cfree);
MEASURES(mi_usable_size, a);
MEASURES(mi_malloc_size, a);
MEASURES(mi_malloc_usable_size, a);
ROUNDS(mi_good_size, a);
ROUNDS(mi_malloc_good_size, a);
TAKES(mi_expand, a, b <= usable_size((void *)a) ? a : 0);
TAKES(mi__expand, a, b <= usable_size((void *)a) ? a : 0);
RESIZES(mi_realloc, a, b, ANY);
RESIZES(mi_reallocf, a, b, ANY);
RESIZES(mi_reallocn, a, product(b, c), ANY);
RESIZES(mi_reallocarray, a, product(b, c), ANY);
RESIZES(mi_realloc_aligned, a, b, c);
RESIZES(mi_realloc_aligned_at, a, b, alignment_at(c, d));
RESIZES(mi_rezalloc, a, b, ANY);
RESIZES(mi_rezalloc_aligned, a, b, c);
RESIZES(mi_rezalloc_aligned_at, a, b, alignment_at(c, d));
RESIZES(mi_recalloc, a, product(b, c), ANY);
RESIZES(mi_recalloc_aligned, a, product(b, c), d);
RESIZES(mi_recalloc_aligned_at, a, product(b, c), alignment_at(d, e));
RESIZES(mi_aligned_recalloc, a, product(b, c), d);
RESIZES(mi_aligned_offset_recalloc, a, product(b, c), alignment_at(d, e));
RESIZES(mi_new_realloc, a, b, ANY);
RESIZES(mi_new_reallocn, a, product(b, c), ANY);
RESIZES_IN_HEAP(mi_heap_realloc, c, ANY);
RESIZES_IN_HEAP(mi_heap_reallocf, c, ANY);
RESIZES_IN_HEAP(mi_heap_reallocn, product(c, d), ANY);
RESIZES_IN_HEAP(mi_heap_realloc_aligned, c, d);
RESIZES_IN_HEAP(mi_heap_realloc_aligned_at, c, alignment_at(d, e));
RESIZES_IN_HEAP(mi_heap_rezalloc, c, ANY);
RESIZES_IN_HEAP(mi_heap_rezalloc_aligned, c, d);
RESIZES_IN_HEAP(mi_heap_rezalloc_aligned_at, c, alignment_at(d, e));
RESIZES_IN_HEAP(mi_heap_recalloc, product(c, d), ANY);
RESIZES_IN_HEAP(mi_heap_recalloc_aligned, product(c, d), e);
RESIZES_IN_HEAP(mi_heap_recalloc_aligned_at, product(c, d), alignment_at(e, f));

/* These take the address of the pointer, and return an error number. */
#define RESIZES_THROUGH(name)                               \
    STAND_IN(name)                                          \
    {                                                       \
        void **place = (void **)a;                          \
        if (!place || !heap_contains((uintptr_t)*place))    \
            return ORIGINAL(name)(a, b, c, d, e, f);        \
        void *resized = resize(*place, product(b, c), ANY); \
        if (resized)                                        \
            *place = resized;                               \
        return (void *)(uintptr_t)(resized ? 0 : ENOMEM);   \
    }                                                       \
    END_OF_ROW(name)

RESIZES_THROUGH(mi_reallocarr);
RESIZES_THROUGH(reallocarr);

extern struct stand_in first_row[] __asm__("__start_gleaner_stand_ins")
    __attribute__((visibility("hidden")));
extern struct stand_in rows_end[] __asm__("__stop_gleaner_stand_ins")
    __attribute__((visibility("hidden")));

struct stand_in *stand_in_after(struct stand_in *stand_in)
{
    struct stand_in *next = stand_in ? stand_in + 1 : first_row;
    return next == rows_end ? NULL : next;
}
