/* Writes a raw record to a socket: docs/record.md has the format. It uses raw calls alone, so any
 * thread or signal handler may. */
#ifndef GLEANER_LEAKS_RECORD_H
#define GLEANER_LEAKS_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct record {
    int socket;
    bool failed;
    size_t length;
    char buffer[1024];
};

/* Ends the line before, if any, and begins one. */
void record_line(struct record *record, const char *keyword);

void record_word(struct record *record, const char *word);
void record_number(struct record *record, uint64_t number);
void record_pair(struct record *record, uint64_t first, uint64_t second);
void record_string(struct record *record, const char *string, size_t most_bytes);

/* A line of one string, unless that is NULL. */
void record_text(struct record *record, const char *keyword, const char *text);

void record_begin(struct record *record, int socket);

/* Returns whether all was sent. */
bool record_end(struct record *record);

#endif
