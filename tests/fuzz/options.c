/* GLEANER_OPTIONS: a text is refused with a message, or leaves every option within its range. */
#include <string.h>

#include "fuzz.h"
#include "options/options.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *settings = g_strndup((const char *)data, size);
    struct options options;
    struct text error = TEXT(256);
    options = (struct options){0};
    options_set_defaults(&options);
    bool accepted = options_parse(&options, settings, &error);
    g_assert_true(accepted == (error.length == 0));

    for (size_t i = 0; i < option_spec_count; i++) {
        const struct option_spec *spec = &option_specs[i];
        const void *field = (const char *)&options + spec->offset;
        if (spec->type == OPTION_PATH)
            g_assert_nonnull(memchr(field, '\0', PATH_MAX));
        else if (spec->type == OPTION_NUMBER || spec->type == OPTION_SIZE)
            g_assert_cmpuint(*(const uint64_t *)field, <=, spec->maximum);
    }
    return 0;
}
