#include "base/text.h"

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
