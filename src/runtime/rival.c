#include "runtime/rival.h"

#include <string.h>

#include "heap/heap.h"
#include "os/module.h"
#include "runtime/stand_ins.h"

static struct {
    struct module module;
    void (*free)(void *block);
    size_t (*usable_size)(void *block);
} rival;

bool rival_is_known(const struct dynamic *module)
{
    return dynamic_find(module, "mallocx") || dynamic_find(module, "tc_malloc") ||
           dynamic_find(module, "mi_malloc");
}

/* NULL unless the reference has been bound to the rival. Its names may share one address. */
static const struct stand_in *stand_in_for(const char *name, const void *target)
{
    if (!range_contains(rival.module.range, (uintptr_t)target))
        return NULL;
    for (struct stand_in *stand_in = NULL; (stand_in = stand_in_after(stand_in));)
        if (stand_in->original == target && strcmp(stand_in->name, name) == 0)
            return stand_in;
    return NULL;
}

struct pass {
    struct dynamic module;
    bool is_rehearsal, failed;
};

static void rebind(const char *name, void **word, void *data)
{
    struct pass *pass = data;
    const struct stand_in *stand_in = stand_in_for(name, *word);
    if (!stand_in)
        return;
    const struct unsealed unsealed = dynamic_unseal(&pass->module, word);
    if (range_is_empty(unsealed.pages))
        pass->failed = true;
    else if (!pass->is_rehearsal)
        *word = stand_in->function;
    dynamic_seal(unsealed);
}

static bool rebind_all(bool is_rehearsal)
{
    struct pass pass = {.is_rehearsal = is_rehearsal};
    for (const struct link_map *each = dynamic_executable(); each; each = each->l_next) {
        pass.module = dynamic_of(each);
        dynamic_visit_references(&pass.module, rebind, &pass);
    }
    return !pass.failed;
}

/* The references that are bound already are rewritten, and the symbols serve those to come. It must
 * be all or none, or one module would give our blocks to the rival's delete through another. */
bool rival_displace(const struct dynamic *module, bool hides_libc)
{
    if (hides_libc) {
        rival.free = dynamic_find(module, "free");
        rival.usable_size = dynamic_find(module, "malloc_usable_size");
    }
    if (!module_find((uintptr_t)dynamic_find(module, "malloc"), &rival.module))
        return false;
    stand_ins_exempt(rival.module.range);
    for (struct stand_in *stand_in = NULL; (stand_in = stand_in_after(stand_in));)
        stand_in->original = dynamic_find(module, stand_in->name);
    if (!rebind_all(true))
        return false;
    const struct unsealed symbols = dynamic_unseal(module, module->symbols);
    if (range_is_empty(symbols.pages))
        return false;
    for (struct stand_in *stand_in = NULL; (stand_in = stand_in_after(stand_in));)
        dynamic_redirect(module, stand_in->name, stand_in->function);
    dynamic_seal(symbols);
    rebind_all(false);
    return true;
}

static bool may_be_rivals(uintptr_t address)
{
    return rival.free && rival.usable_size && !heap_contains(address) &&
           address % sizeof(void *) == 0;
}

size_t rival_size(uintptr_t address)
{
    return may_be_rivals(address) ? rival.usable_size((void *)address) : 0;
}

bool rival_release(uintptr_t address)
{
    if (!may_be_rivals(address))
        return false;
    rival.free((void *)address);
    return true;
}
