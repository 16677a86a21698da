#include "figures.h"

#include <glib.h>

#include "common/message.h"
#include "common/words.h"

/* Shows three significant digits, since measurements are too noisy for more. */
static const char *with_unit(double value, const char *unit)
{
    const int decimals = value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
    return words_compose("%.*f %s", decimals, value, unit);
}

const char *figure_seconds(double seconds)
{
    if (seconds < 0.9995e-3)
        return words_compose("%.0f us", seconds * 1e6);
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
    return words_take(printable(words_keep(text)));
}

const char *figure_command(char *const *arguments)
{
    return words_take(printable(words_command(arguments)));
}
