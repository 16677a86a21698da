/* leaks=1: nothing is reclaimed, each block has an entry in the ledger, and the white blocks of a
 * check are left as suspects for the report. */
#include "leaks/bookkeeping.h"
#include "leaks/guards.h"
#include "leaks/quarantine.h"
#include "leaks/suspects.h"
#include "options/current.h"
#include "policy/policy.h"

static void init(void)
{
    bookkeeping_init(options.frames);
    quarantine_init();
}

static void condemn(void)
{
    guards_audit();
    quarantine_audit();
    suspects_accuse();
}

static const struct observer bookkeeper = {
    .padding = 1, /* so that no pointer past a block's end can pass for one to the next */
    .note_block = bookkeeping_note_and_guard,
    .requested_size = requested_size,
    .note_loss = bookkeeping_note_loss,
    .note_resizing = bookkeeping_note_resizing,
    .note_unchanged = bookkeeping_note_unchanged,
    .note_bad_free = bookkeeping_note_bad_free,
    .delay_reuse = bookkeeping_delay_reuse,
};

const struct policy policy_leak_check = {.init = init,
                                         .observer = &bookkeeper,
                                         .reports_leaks = true,
                                         .reading = READING_STRICT,
                                         .shuns_stale_words = true,
                                         .omits_dead_stacks = true,
                                         .condemn = condemn};
