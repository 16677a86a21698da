#include "words.h"

#include <glib.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "message.h"

const char *words_intern(const char *bytes)
{
    static GStringChunk *strings;
    if (!strings)
        strings = g_string_chunk_new(1 << 16);
    return g_string_chunk_insert_const(strings, bytes);
}

const char *words_compose(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return words_intern(text);
}

static bool is_harmless(gunichar character)
{
    if (character < 0x80)
        return true;
    GUnicodeType type = g_unichar_type(character);
    const bool is_banned_from_xml = character == 0xfffe || character == 0xffff;
    return g_unichar_validate(character) && !is_banned_from_xml && type != G_UNICODE_CONTROL &&
           type != G_UNICODE_FORMAT;
}

const char *words_keep(const char *text)
{
    GString *valid = g_string_new("");
    while (text && *text) {
        if (is_harmless(g_utf8_get_char_validated(text, -1))) {
            const char *next = g_utf8_next_char(text);
            g_string_append_len(valid, text, next - text);
            text = next;
        } else {
            g_string_append_printf(valid, "\\x%02x", (unsigned char)*text++);
        }
    }
    const char *kept = words_intern(valid->str);
    g_string_free(valid, true);
    return kept;
}

const char *words_take(char *text)
{
    const char *kept = words_keep(text);
    g_free(text);
    return kept;
}

const char *words_command(char *const *arguments)
{
    GString *line = g_string_new("");
    for (; *arguments; arguments++) {
        bool plain = **arguments && !strpbrk(*arguments, " \t\n\r\"'\\$`&|;<>()*?#");
        g_autofree char *quoted = plain ? NULL : g_shell_quote(*arguments);
        g_string_append_printf(line, "%s%s", line->len ? " " : "", plain ? *arguments : quoted);
    }
    return words_take(g_string_free(line, false));
}

const char *words_shorten(const char *text, long most)
{
    bool fits = g_utf8_strlen(text, -1) <= most;
    g_autofree char *start = fits ? g_strdup(text) : g_utf8_substring(text, 0, most);
    g_autofree char *line = printable(start);
    return words_take(g_strconcat(line, fits ? "" : "...", NULL));
}

const char *words_count(uint64_t count, const char *noun)
{
    GString *text = g_string_new("");
    g_string_printf(text, "%" PRIu64, count);
    for (gssize position = (gssize)text->len - 3; position > 0; position -= 3)
        g_string_insert_c(text, position, ',');
    const char *plural = g_str_has_suffix(noun, "s") ? "es" : "s";
    g_string_append_printf(text, " %s%s", noun, count == 1 ? "" : plural);
    return words_take(g_string_free(text, false));
}

const char *words_size(int64_t bytes)
{
    const guint64 magnitude = bytes < 0 ? -(guint64)bytes : (guint64)bytes;
    g_autofree char *size = g_format_size_full(magnitude, G_FORMAT_SIZE_IEC_UNITS);
    g_autoptr(GString) text = g_string_new(bytes < 0 ? "-" : "");
    g_string_append(text, size);
    g_string_replace(text, "\u00a0", " ", 0);
    return words_keep(text->str);
}

const char *words_signal(int number)
{
    const char *name = sigabbrev_np(number);
    return words_take(name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number));
}

const char *words_base(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

const char *words_relative(const char *path)
{
    static char *directory;
    if (!directory)
        directory = g_get_current_dir();
    const size_t length = strlen(directory);
    return g_str_has_prefix(path, directory) && path[length] == '/' ? path + length + 1 : path;
}

const char *words_format(const char *format, ...)
{
    va_list list;
    va_start(list, format);
    const char *text = words_take(g_strdup_vprintf(format, list));
    va_end(list);
    return text;
}
