/* A suppressions file. Its rules are tried on a stack, and on each of that stack's beginnings. */
#include "common/words.h"
#include "findings/matching.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const functions[] = {"_Znwm", "make", "", "make", "main", "_start"};
    g_autoptr(GArray) rules = rules_new();
    const char *problem = rules_parse(rules, (const char *)data, size, "file");
    g_assert_true(!problem || g_str_has_prefix(problem, "file:"));

    g_autoptr(GPtrArray) frames = g_ptr_array_new();
    for (uint32_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        const char *function = words_keep(functions[i]), *path = words_keep("/lib/libc.so.6");
        const struct frame frame = {function, function,  words_keep("/src/a.c"), path,
                                    path,     .line = i, .inlined = i == 1};
        const struct stack *shorter = stack_keep(frames);
        g_ptr_array_add(frames, (void *)frame_keep(&frame));
        for (guint j = 0; j < rules->len; j++) {
            /* More callers never undo a match. */
            const struct rule *rule = &g_array_index(rules, struct rule, j);
            g_assert_true(!rule_matches(rule, shorter) || rule_matches(rule, stack_keep(frames)));
        }
    }
    return 0;
}
