#include "leaks/ledger.h"

#include <sys/random.h>

#include "base/hash.h"
#include "os/clock.h"
#include "os/syscall.h"
#include "os/task.h"

struct ledger ledger;

static void choose_identity(void)
{
    uint64_t identity = hash_word(os_now(), (uint64_t)os_pid());
    os_syscall(SYS_getrandom, &identity, sizeof identity, GRND_NONBLOCK);
    ledger.identities[ledger.generation] = identity >> 1 | 1;
}

void ledger_init(void)
{
    static struct table table;
    ledger.entries = heap_add_side_table(&table, GRANULE_BYTES / sizeof *ledger.entries);
    choose_identity();
}

void ledger_begin_generation(bool threads_stayed_behind)
{
    if (ledger.generation < UINT8_MAX)
        ledger.generation++;
    if (threads_stayed_behind)
        ledger.first_reported = ledger.generation;
    choose_identity();
}
