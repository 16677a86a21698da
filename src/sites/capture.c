#include "sites/capture.h"

#include "arch/decode.h"
#include "arch/peek.h"
#include "base/hash.h"
#include "containers/map.h"
#include "sites/debug_frames.h"
#include "threads/aside.h"
#include "threads/faults.h"

enum {
    WORD = sizeof(uintptr_t),
    MEMO_SETS = 256,
    MEMO_WAYS = 8,
    MEMO_WORDS = 84,
    MOST_OWN_FRAMES = 32,
};

/* How far above the stack pointer a word may point, and still be taken for a frame pointer. */
#define LARGEST_UNKNOWN_FRAME (8 * MIB)

/* The words that a walk read, at their distances from where it began. */
struct memo {
    uintptr_t base;
    stack_id stack;
    uint32_t count;
    struct __attribute__((packed)) {
        uint32_t distance;
        uintptr_t value;
    } words[MEMO_WORDS];
};

struct memos {
    uint32_t era, next_way;
    uint32_t tags[MEMO_SETS][MEMO_WAYS]; /* 0 for none */
    struct memo of[MEMO_SETS][MEMO_WAYS];
};

union site {
    struct __attribute__((packed)) {
        uint32_t kind : 3, bytes : RULE_SIZE_BITS;
        uint32_t is_plausible : 1; /* as a return address */
        uint16_t frame_pointer_depth;
        module_id module;
    };
    uintptr_t word;
};
_Static_assert(sizeof(union site) == WORD, "a site is a value in a map");

static struct {
    size_t frames;
    struct range own_code;
    struct table memos;   /* by thread number */
    _Atomic uint32_t era; /* counts unloadings */

    _Alignas(64) struct lock lock; /* for the rest, the depot and the debug frames */
    struct map sites;              /* by return address */
    struct map modules;            /* by the start of their range */
    struct depot_frame found[MOST_KEPT_FRAMES];
} capture = {.lock = LOCK_OF(RANK_CAPTURE)};

void capture_init(size_t frames, struct range own_code)
{
    capture.frames = min_size(frames, MOST_KEPT_FRAMES);
    capture.own_code = own_code;
}

static module_id module_around(uintptr_t return_address)
{
    ASSERT(lock_is_held(&capture.lock));
    struct module module;
    if (!module_find(return_address - 1, &module))
        return 0;
    uintptr_t *id = map_insert(&capture.modules, module.range.start);
    if (id && !*id)
        *id = depot_add_module(&module);
    return id ? (module_id)*id : 0;
}

static struct depot_frame frame_in(module_id module, uintptr_t return_address)
{
    const uintptr_t offset = return_address - (module ? depot_module(module)->bias : 0);
    return (struct depot_frame){offset & (((uintptr_t)1 << 48) - 1), module};
}

static bool find_row(module_id module, uintptr_t return_address, struct cfi_row *row)
{
    return unwinder_find_row(return_address - 1, row) ||
           (module && debug_frames_find_row(module, return_address - 1, row));
}

static union site learn_site(uintptr_t return_address)
{
    const module_id module = module_around(return_address);
    struct cfi_row row;
    const bool is_described = find_row(module, return_address, &row);
    const struct frame_rule rule =
        is_described ? unwinder_simplify(&row) : (struct frame_rule){.kind = RULE_UNKNOWN};
    return (union site){{.kind = rule.kind & 7,
                         .bytes = rule.bytes & ((1 << RULE_SIZE_BITS) - 1),
                         .is_plausible = is_described || decode_follows_call(return_address),
                         .frame_pointer_depth = rule.frame_pointer_depth,
                         .module = module}};
}

static union site site_of(uintptr_t return_address)
{
    ASSERT(lock_is_held(&capture.lock));
    const uintptr_t *known = map_find(&capture.sites, return_address);
    if (LIKELY(known))
        return (union site){.word = *known};
    const union site site = learn_site(return_address);
    uintptr_t *place = map_insert(&capture.sites, return_address);
    if (place)
        *place = site.word;
    return site;
}

struct walk {
    struct frame frame;
    uintptr_t frame_pointer_place; /* it is read only when a rule needs it */
    struct memo *memo;
    bool is_memorable;
};

static bool read_word(struct walk *walk, uintptr_t address, uintptr_t *value)
{
    struct memo *memo = walk->memo;
    const bool readable = peek_word(address, value);
    walk->is_memorable = walk->is_memorable && readable && memo->count < MEMO_WORDS &&
                         address - memo->base <= UINT32_MAX;
    if (walk->is_memorable) {
        memo->words[memo->count].distance = (uint32_t)(address - memo->base);
        memo->words[memo->count++].value = *value;
    }
    return readable;
}

static bool fetch_frame_pointer(struct walk *walk)
{
    const uintptr_t place = walk->frame_pointer_place;
    walk->frame_pointer_place = 0;
    return !place || read_word(walk, place, &walk->frame.frame_pointer);
}

static bool enter_caller(struct walk *walk, uintptr_t top, size_t frame_pointer_depth)
{
    if (frame_pointer_depth)
        walk->frame_pointer_place = top - frame_pointer_depth;
    walk->frame.stack_pointer = top;
    return read_word(walk, top - WORD, &walk->frame.return_address);
}

static bool follow_frame_pointer(struct walk *walk, size_t largest_frame)
{
    const struct frame *frame = &walk->frame;
    return fetch_frame_pointer(walk) && frame->frame_pointer >= frame->stack_pointer &&
           frame->frame_pointer - frame->stack_pointer <= largest_frame &&
           enter_caller(walk, frame->frame_pointer + 2 * WORD, 2 * WORD);
}

static bool step_irregularly(struct walk *walk, module_id module)
{
    struct cfi_row row;
    walk->is_memorable = false;
    return fetch_frame_pointer(walk) && find_row(module, walk->frame.return_address, &row) &&
           unwinder_step(&row, &walk->frame);
}

static bool step(struct walk *walk, union site site)
{
    const struct frame *frame = &walk->frame;
    switch (site.kind) {
    case RULE_FIXED_SIZE:
        return enter_caller(walk, frame->stack_pointer + site.bytes, site.frame_pointer_depth);
    case RULE_FRAME_POINTER:
        return follow_frame_pointer(walk, SIZE_MAX);
    case RULE_UNKNOWN: /* a guess, which must lead to what looks like a return address */
        return follow_frame_pointer(walk, LARGEST_UNKNOWN_FRAME) &&
               frame->return_address >= PAGE_BYTES &&
               (bool)site_of(frame->return_address).is_plausible;
    case RULE_IRREGULAR:
        return step_irregularly(walk, site.module);
    default:
        return false;
    }
}

/* `base` is the frame pointer of a function of ours that is still running. */
static stack_id walk_from(struct walk *walk, uintptr_t base)
{
    size_t count = 0, steps = 0;
    bool more = enter_caller(walk, base + 2 * WORD, 2 * WORD);
    while (more && walk->frame.return_address >= PAGE_BYTES) {
        const uintptr_t return_address = walk->frame.return_address;
        const union site site = site_of(return_address);
        if (!range_contains(capture.own_code, return_address))
            capture.found[count++] = frame_in(site.module, return_address);
        more = count < capture.frames && ++steps < capture.frames + MOST_OWN_FRAMES &&
               step(walk, site);
    }
    return depot_add_stack(capture.found, count);
}

/* Returns NULL until the thread has been through take_stack. */
static struct memos *memos_of(const struct thread *self)
{
    const size_t number = thread_number(self);
    if ((number + 1) * sizeof(struct memos) > capture.memos.mapped)
        return NULL;
    struct memos *memos = (struct memos *)capture.memos.base + number;
    if (UNLIKELY(memos->era != capture.era)) {
        memos->era = capture.era;
        memset(memos->tags, 0, sizeof memos->tags);
    }
    return memos;
}

/* In the order of the walk, so that it reads no word that the walk would not. */
static bool still_holds(const struct memo *memo)
{
    for (size_t i = 0; i < memo->count; i++) {
        uintptr_t value;
        if (!peek_word(memo->base + memo->words[i].distance, &value) ||
            value != memo->words[i].value)
            return false;
    }
    return true;
}

static size_t set_of(uint32_t tag)
{
    return tag / 2 % MEMO_SETS;
}

static stack_id take_stack(const struct thread *self, uintptr_t base, uint32_t tag)
{
    ASSERT(lock_is_held(&capture.lock));
    capture.memos.capacity = MAX_THREADS / 4 * sizeof(struct memos);
    table_grow(&capture.memos, (thread_number(self) + 1) * sizeof(struct memos));
    struct memos *memos = memos_of(self);
    if (!memos)
        return walk_from(&(struct walk){0}, base);

    const size_t set = set_of(tag);
    size_t way = 0;
    while (way < MEMO_WAYS && memos->tags[set][way])
        way++;
    if (way == MEMO_WAYS)
        way = hash_word(0, memos->next_way++) % MEMO_WAYS;
    struct walk walk = {.memo = &memos->of[set][way], .is_memorable = true};
    walk.memo->base = base;
    walk.memo->count = 0;
    walk.memo->stack = walk_from(&walk, base);
    memos->tags[set][way] = walk.is_memorable ? tag : 0;
    return walk.memo->stack;
}

struct request {
    const struct thread *self;
    uintptr_t base;
    uint32_t tag; /* 0 if it is not to be remembered */
    stack_id stack;
};

static void serve(void *data)
{
    struct request *request = data;
    const os_sigset admitted = faults_admit();
    lock_acquire(&capture.lock);
    request->stack = request->tag ? take_stack(request->self, request->base, request->tag)
                                  : walk_from(&(struct walk){0}, request->base);
    lock_release(&capture.lock);
    faults_shut_out(admitted);
}

__attribute__((noinline)) stack_id capture_stack(const struct thread *self, uintptr_t caller)
{
    ASSERT(self == current_thread && self->busy);
    const uintptr_t base = (uintptr_t)__builtin_frame_address(0);
    const uint32_t tag = (uint32_t)hash_word(base << 16, caller) | 1;
    const struct memos *memos = memos_of(self);
    for (size_t set = set_of(tag), way = 0; memos && way < MEMO_WAYS; way++) {
        const struct memo *memo = &memos->of[set][way];
        if (memos->tags[set][way] == tag && memo->base == base && still_holds(memo))
            return memo->stack;
    }

    struct request request = {self, base, tag, 0};
    aside_run(self, serve, &request);
    return request.stack;
}

__attribute__((noinline)) stack_id capture_stack_once(const struct thread *self)
{
    ASSERT(self == current_thread && self->busy);
    struct request request = {.self = self, .base = (uintptr_t)__builtin_frame_address(0)};
    aside_run(self, serve, &request);
    return request.stack;
}

module_id capture_add_module(const struct module *module)
{
    ASSERT(thread_is_shielded());
    lock_acquire(&capture.lock);
    const module_id id = depot_add_module(module);
    lock_release(&capture.lock);
    return id;
}

void capture_note_module(uintptr_t address)
{
    ASSERT(thread_is_shielded());
    lock_acquire(&capture.lock);
    module_around(address + 1);
    lock_release(&capture.lock);
}

void capture_forget_addresses(void)
{
    ASSERT(thread_is_shielded());
    lock_acquire(&capture.lock);
    map_clear(&capture.sites);
    map_clear(&capture.modules);
    capture.era++;
    lock_release(&capture.lock);
}

void capture_at_fork(enum fork_stage stage)
{
    lock_at_fork(&capture.lock, stage);
}
