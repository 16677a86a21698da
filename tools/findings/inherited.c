#include "inherited.h"

/* What one process has lost of the blocks from one origin and stack. */
struct claim {
    uint64_t origin, stack_id;
    const struct process *process;
    struct amount amount;
};

struct verdicts {
    GHashTable *best;
    const struct process *process;
};

static guint hash_claim(const void *key)
{
    const struct claim *claim = key;
    return (guint)(claim->origin * 31 + claim->stack_id);
}

static gboolean same_blocks(const void *left, const void *right)
{
    const struct claim *one = left, *other = right;
    return one->origin == other->origin && one->stack_id == other->stack_id;
}

static struct claim *find_claim(GHashTable *claims, const struct leak *leak)
{
    return g_hash_table_lookup(claims,
                               &(struct claim){.origin = leak->origin, .stack_id = leak->stack_id});
}

static bool outranks(const struct claim *claim, const struct claim *rival)
{
    if (claim->amount.bytes != rival->amount.bytes)
        return claim->amount.bytes > rival->amount.bytes;
    if (claim->amount.blocks != rival->amount.blocks)
        return claim->amount.blocks > rival->amount.blocks;
    return claim->process->identity == claim->origin;
}

static void add_claims(GHashTable *best, const struct process *process)
{
    g_autoptr(GHashTable) own = g_hash_table_new_full(hash_claim, same_blocks, g_free, NULL);
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct leak *leak = process->leaks->pdata[i];
        struct claim *claim = find_claim(own, leak);
        if (!claim) {
            claim = g_new(struct claim, 1);
            *claim = (struct claim){
                .origin = leak->origin, .stack_id = leak->stack_id, .process = process};
            g_hash_table_add(own, claim);
        }
        amount_add(&claim->amount, leak_total(leak));
    }
    for (guint i = 0; i < process->leaks->len; i++) {
        const struct claim *claim = find_claim(own, process->leaks->pdata[i]);
        const struct claim *rival = g_hash_table_lookup(best, claim);
        if (!rival || outranks(claim, rival))
            g_hash_table_add(best, g_memdup2(claim, sizeof *claim));
    }
}

static bool is_outranked(struct leak *leak, void *context)
{
    const struct verdicts *verdicts = context;
    return find_claim(verdicts->best, leak)->process != verdicts->process;
}

void inherited_keep_once(struct report *report)
{
    g_autoptr(GHashTable) best = g_hash_table_new_full(hash_claim, same_blocks, g_free, NULL);
    for (guint i = 0; i < report->processes->len; i++)
        add_claims(best, report->processes->pdata[i]);
    for (guint i = 0; i < report->processes->len; i++) {
        struct process *process = report->processes->pdata[i];
        process_drop_leaks(process, is_outranked, &(struct verdicts){best, process});
    }
}

static bool is_inherited(struct leak *leak, void *context)
{
    const struct process *process = context;
    return leak->origin != process->identity && leak->lost_at->count == 0;
}

void inherited_drop(struct process *process)
{
    process_drop_leaks(process, is_inherited, process);
}
