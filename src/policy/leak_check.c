/* leaks=1: nothing is reclaimed, each block has an entry in the ledger, and the white blocks of a
 * check are left as suspects for the report. */
#include "leaks/bookkeeping.h"
#include "leaks/quarantine.h"
#include "leaks/suspects.h"
#include "options/current.h"
#include "policy/policy.h"

static void init(void)
{
    bookkeeping_init(options.frames);
}

static const struct observer bookkeeper = {
    .padding = 1, /* so that no pointer past a block's end can pass for one to the next */
    .note_block = bookkeeping_note_block,
    .requested_size = requested_size,
    .note_loss = bookkeeping_note_loss,
    .delay_reuse = quarantine_exchange,
};

const struct policy policy_leak_check = {.init = init,
                                         .observer = &bookkeeper,
                                         .reports_leaks = true,
                                         .reading = READING_STRICT,
                                         .shuns_stale_words = true,
                                         .omits_dead_stacks = true,
                                         .condemn = suspects_accuse};
