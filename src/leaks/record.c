#include "leaks/record.h"

#include "base/text.h"
#include "os/socket.h"

static void flush(struct record *record)
{
    record->failed = record->failed || !socket_send(record->socket, record->buffer, record->length);
    record->length = 0;
}

static void put(struct record *record, char byte)
{
    if (record->length == sizeof record->buffer)
        flush(record);
    record->buffer[record->length++] = byte;
}

static void put_after(struct record *record, char separator, const char *word)
{
    put(record, separator);
    while (*word)
        put(record, *word++);
}

static void put_number_after(struct record *record, char separator, uint64_t number)
{
    struct text digits = TEXT(24);
    text_add_decimal(&digits, number);
    put_after(record, separator, digits.bytes);
}

void record_line(struct record *record, const char *keyword)
{
    put_after(record, '\n', keyword);
}

void record_word(struct record *record, const char *word)
{
    put_after(record, ' ', word);
}

void record_number(struct record *record, uint64_t number)
{
    put_number_after(record, ' ', number);
}

void record_pair(struct record *record, uint64_t first, uint64_t second)
{
    put_number_after(record, ' ', first);
    put_number_after(record, ':', second);
}

void record_string(struct record *record, const char *string, size_t most_bytes)
{
    static const char digits[] = "0123456789ABCDEF";
    put_after(record, ' ', *string && most_bytes ? "" : "%");
    for (const uint8_t *byte = (const uint8_t *)string; *byte && most_bytes--; byte++)
        if (*byte < '!' || *byte > '~' || *byte == '%')
            put_after(record, '%', (char[]){digits[*byte >> 4], digits[*byte & 15], '\0'});
        else
            put(record, (char)*byte);
}

void record_text(struct record *record, const char *keyword, const char *text)
{
    if (!text)
        return;
    record_line(record, keyword);
    record_string(record, text, SIZE_MAX);
}

void record_begin(struct record *record, int socket)
{
    static const char first_line[] = "gleaner-record 1";
    *record = (struct record){.socket = socket};
    put_after(record, *first_line, first_line + 1);
}

bool record_end(struct record *record)
{
    record_line(record, "end\n");
    flush(record);
    return socket_finish_sending(record->socket) && !record->failed;
}
