#include "figures.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#include "command/message.h"

/* Three digits, which is more than noise leaves. */
static const char *with_unit(double value, const char *unit)
{
    const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return formatted("%.*f %s", decimals, value, unit);
}

const char *figure_seconds(double seconds)
{
    if (seconds < 0.9995e-3)
        return formatted("%.0f us", seconds * 1e6);
    return seconds < 0.9995 ? with_unit(seconds * 1e3, "ms") : with_unit(seconds, "s");
}

const char *figure_microseconds(double microseconds)
{
    return figure_seconds(microseconds / 1e6);
}

const char *figure_bytes(double bytes)
{
    return with_unit(bytes / (1 << 20), "MiB");
}

const char *figure_name(const char *text)
{
    GString *safe = g_string_new("");
    while (*text) {
        const gunichar character = g_utf8_get_char_validated(text, -1);
        if (g_unichar_validate(character) && g_unichar_isprint(character)) {
            g_string_append_unichar(safe, character);
            text = g_utf8_next_char(text);
        } else {
            g_string_append_printf(safe, "\\x%02x", (unsigned char)*text++);
        }
    }
    return g_string_free(safe, false);
}

const char *figure_command(char *const *arguments)
{
    static const char plain[] = G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "%+,-./:=@_";
    GString *command = g_string_new("");
    for (char *const *argument = arguments; *argument; argument++) {
        const bool is_plain = **argument && !(*argument)[strspn(*argument, plain)];
        g_string_append_printf(command, "%s%s", argument == arguments ? "" : " ",
                               figure_name(is_plain ? *argument : g_shell_quote(*argument)));
    }
    return g_string_free(command, false);
}
