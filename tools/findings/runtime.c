#include "runtime.h"

#include <string.h>

#include "common/words.h"

static bool is_runtime(const char *module)
{
    static const char *const names[] = {"libc.so.6",      "ld-linux-x86-64.so.2", "libresolv.so.2",
                                        "libstdc++.so.6", "libgcc_s.so.1",        NULL};
    return g_strv_contains(names, words_base(module));
}

/* The names that these have inside libc are longer. */
static bool was_handed_over(const struct stack *stack)
{
    static const char *const givers[] = {"strdup",   "strndup",  "wcsdup", "asprintf",    "getline",
                                         "getdelim", "realpath", "getcwd", "reallocarray"};
    size_t count = 1;
    while (count < stack->shown && is_runtime(stack->frames[count]->module))
        count++;
    for (size_t i = 0; i < G_N_ELEMENTS(givers); i++)
        if (strstr(stack->frames[count - 1]->function, givers[i]))
            return true;
    return false;
}

bool runtime_owns(const struct leak *leak, const char *module)
{
    /* The linker moves these of libc's variables into a program that uses them. */
    static const char *const moved[] = {"environ", "_environ", "__environ",
                                        "tzname",  "__tzname", NULL};
    static const char open_streams[] = "_IO_list_all";
    if (!leak->stack->count || !is_runtime(leak->stack->frames[0]->module) ||
        was_handed_over(leak->stack))
        return false;
    return is_runtime(module)
               ? strcmp(leak->keeper, open_streams) != 0
               : g_strv_contains(moved, leak->keeper) || strcmp(leak->keeper, KEEPER_THREAD) == 0;
}
