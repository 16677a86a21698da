#include "alloc/outsiders.h"

#include "binding/binding.h"
#include "buffers/look.h"
#include "glibc/chunks.h"
#include "os/report.h"
#include "policy/policy.h"
#include "roots/mappings.h"
#include "sites/site.h"
#include "spans/sweep.h"

static bool libc_has_allocated(void)
{
    static atomic_bool known;
    if (!known) {
        struct mallinfo usage = binding_libc_mallinfo();
        known = usage.arena || usage.hblks;
    }
    return known;
}

static size_t libc_size(uintptr_t address)
{
    return heap_contains(address) || !libc_has_allocated()
               ? 0
               : chunk_usable_size(address, mappings_break());
}

size_t outsider_size(uintptr_t address)
{
    const size_t size = libc_size(address);
    return size ? size : binding_rival_size(address);
}

enum misuse { MISUSE_DOUBLE, MISUSE_RECLAIMED, MISUSE_INTERIOR, MISUSE_WILD, MISUSE_KINDS };

static enum misuse classify(uintptr_t address)
{
    if (!heap_contains(address))
        return MISUSE_WILD;
    uintptr_t slot = slot_around(address).start;
    if (address != slot && (slot_state(slot) || address % BLOCK_ALIGNMENT))
        return MISUSE_INTERIOR;
    return granule_index(slot) == granule_index(address) && site_note_missing(slot)
               ? MISUSE_RECLAIMED
               : MISUSE_DOUBLE;
}

static void report_misuse(uintptr_t address, const char *caller)
{
    static const char *const descriptions[MISUSE_KINDS] = {
        [MISUSE_DOUBLE] = "double free: the block has been freed already",
        [MISUSE_RECLAIMED] = "Gleaner has reclaimed this block, since it saw no pointer to it",
        [MISUSE_INTERIOR] = "interior free: the pointer is not the start of a block",
        [MISUSE_WILD] = "wild free: the pointer did not come from malloc",
    };
    static atomic_bool reported[MISUSE_KINDS];
    enum misuse kind = classify(address);
    if (atomic_exchange(&reported[kind], true))
        return;
    struct text message = TEXT(256);
    text_add(&message, caller);
    text_add(&message, "(");
    text_add_address(&message, address);
    text_add(&message, "): ");
    text_add(&message, descriptions[kind]);
    if (kind == MISUSE_DOUBLE && !policy->spare && sweep_reclaimed().blocks)
        text_add(&message, ", or Gleaner has reclaimed it");
    text_add(&message, "; ignored, as any more of this kind will be");
    report(message.bytes);
}

static void note_misuse(struct thread *self, uintptr_t address, const char *caller)
{
    static const enum error_kind errors[MISUSE_KINDS] = {[MISUSE_DOUBLE] = ERROR_DOUBLE_FREE,
                                                         [MISUSE_RECLAIMED] = ERROR_DOUBLE_FREE,
                                                         [MISUSE_INTERIOR] = ERROR_INTERIOR_FREE,
                                                         [MISUSE_WILD] = ERROR_WILD_FREE};
    if (policy->observer && policy->observer->note_bad_free)
        policy->observer->note_bad_free(self, address, errors[classify(address)]);
    else
        report_misuse(address, caller);
}

void outsider_release(struct thread *self, uintptr_t address, const char *caller)
{
    if (libc_size(address))
        binding_libc_free((void *)address);
    else if (!binding_rival_release(address))
        note_misuse(self, address, caller);
}

void outsider_move(struct thread *self, uintptr_t address, void *target, size_t size)
{
    size_t known = outsider_size(address);
    if (heap_contains(address) && slot_around(address).end > address)
        known = slot_around(address).end - address;
    const struct range readable =
        look_readable_part(range_at(address, known ? min_size(known, size) : size));
    look_copy_in(target, address, range_size(readable));
    outsider_release(self, address, "realloc");
}
