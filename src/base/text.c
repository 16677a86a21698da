#include "base/text.h"

#include <stdbool.h>
#include <string.h>

void text_add_bytes(struct text *text, const char *bytes, size_t count)
{
    size_t room = text->capacity - 1 - text->length;
    if (count > room)
        count = room;
    memcpy(text->bytes + text->length, bytes, count);
    text->length += count;
    text->bytes[text->length] = '\0';
}

void text_add(struct text *text, const char *string)
{
    text_add_bytes(text, string, strlen(string));
}

static void add_number(struct text *text, uint64_t number, unsigned radix)
{
    char digits[20];
    size_t first = sizeof digits;
    do {
        digits[--first] = "0123456789abcdef"[number % radix];
        number /= radix;
    } while (number);
    text_add_bytes(text, digits + first, sizeof digits - first);
}

void text_add_decimal(struct text *text, uint64_t number)
{
    add_number(text, number, 10);
}

void text_add_hexadecimal(struct text *text, uint64_t number)
{
    add_number(text, number, 16);
}

void text_add_address(struct text *text, uintptr_t address)
{
    text_add(text, "0x");
    add_number(text, address, 16);
}

static void add_padded(struct text *text, uint64_t number, uint64_t unit, const char *suffix)
{
    for (; unit > 1 && number < unit; unit /= 10)
        text_add(text, "0");
    text_add_decimal(text, number);
    text_add(text, suffix);
}

static unsigned days_in(uint64_t year, unsigned month)
{
    static const uint8_t days[] = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return days[month] + (month == 1 && is_leap ? 1U : 0U);
}

void text_add_time(struct text *text, uint64_t milliseconds)
{
    enum { MINUTE = 60, HOUR = 60 * MINUTE, DAY = 24 * HOUR, MONTHS = 12 };
    const uint64_t seconds = milliseconds / 1000;
    uint64_t day = seconds / DAY, year = 1970;
    unsigned month = 0;
    while (day >= days_in(year, month)) {
        day -= days_in(year, month);
        month = (month + 1) % MONTHS;
        year += month == 0;
    }
    add_padded(text, year, 1000, "-");
    add_padded(text, month + 1, 10, "-");
    add_padded(text, day + 1, 10, "T");
    add_padded(text, seconds % DAY / HOUR, 10, ":");
    add_padded(text, seconds % HOUR / MINUTE, 10, ":");
    add_padded(text, seconds % MINUTE, 10, ".");
    add_padded(text, milliseconds % 1000, 100, "Z");
}

/* Returns the length of the character that begins there, or 0 if it is not valid. */
static size_t utf8_length(const uint8_t *bytes)
{
    static const uint32_t least[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    if (*bytes < 0x80)
        return 1;
    const size_t length = (size_t)__builtin_clz(~((unsigned)*bytes << 24));
    if (length < 2 || length > 4)
        return 0;
    uint32_t code = *bytes & 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if (bytes[i] >> 6 != 2)
            return 0;
        code = code << 6 | (bytes[i] & 0x3fU);
    }
    const bool is_surrogate = code >= 0xd800 && code < 0xe000;
    return code >= least[length] && code <= 0x10ffff && !is_surrogate ? length : 0;
}

void text_add_json_string(struct text *text, const char *string)
{
    text_add(text, "\"");
    while (*string) {
        const uint8_t byte = (uint8_t)*string;
        const size_t length = utf8_length((const uint8_t *)string);
        if (!length) {
            text_add(text, "\\ufffd");
        } else if (byte < ' ') {
            text_add(text, byte < 16 ? "\\u000" : "\\u00");
            text_add_hexadecimal(text, byte);
        } else {
            text_add(text, byte == '"' || byte == '\\' ? "\\" : "");
            text_add_bytes(text, string, length);
        }
        string += length ? length : 1;
    }
    text_add(text, "\"");
}
