#include "start/rival.h"

#include <string.h>

#include "binding/binding.h"
#include "start/stand_ins.h"

static struct module rival;

/* NULL unless the reference has been bound to the rival. Its names may share one address. */
static const struct stand_in *stand_in_for(const char *name, const void *target)
{
    if (!range_contains(rival.range, (uintptr_t)target))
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
static bool displace(const struct dynamic *module)
{
    if (!module_find((uintptr_t)dynamic_find(module, "malloc"), &rival))
        return false;
    stand_ins_exempt(rival.range);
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

void rival_displace(void)
{
    const struct dynamic *module = binding_rival();
    if (module && displace(module))
        binding_redirect_rival();
}
