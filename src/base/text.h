/* Builds text in a caller's buffer without stdio, which may allocate and needs a libc thread.
 * Any thread or signal handler may call these. Text that does not fit is cut off. */
#ifndef GLEANER_BASE_TEXT_H
#define GLEANER_BASE_TEXT_H

#include <stddef.h>
#include <stdint.h>

struct text {
    char *bytes; /* terminated after every call */
    size_t capacity;
    size_t length;
};

/* An empty text that lives until the end of the enclosing block. */
#define TEXT(size) ((struct text){.bytes = (char[size]){0}, .capacity = (size)})

void text_add(struct text *text, const char *string);
void text_add_bytes(struct text *text, const char *bytes, size_t count);
void text_add_decimal(struct text *text, uint64_t number);
void text_add_hexadecimal(struct text *text, uint64_t number);
void text_add_address(struct text *text, uintptr_t address);

/* As in 2001-09-09T01:46:40.000Z, for so many milliseconds since 1970. */
void text_add_time(struct text *text, uint64_t milliseconds);

/* In quotes, and with U+FFFD for each byte that is not part of valid UTF-8. */
void text_add_json_string(struct text *text, const char *string);

#endif
