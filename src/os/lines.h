/* Reads the kernel's text files. These open a descriptor for a moment. */
#ifndef GLEANER_OS_LINES_H
#define GLEANER_OS_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LONGEST_LINE = 512 };

/* Returns a descriptor, or a negative number. */
int file_open_to_read(const char *path);

/* Reads its start as a string. Returns whether there was any. */
bool file_read_small(const char *path, char *buffer, size_t size);

/* Longer lines are cut short. Returns whether it read the whole file, and that had any. */
bool file_visit_lines(const char *path, void (*visit)(const char *line, void *data), void *data);

/* Returns 0, and leaves the cursor, if no digit is there. */
uint64_t line_take_number(const char **cursor, unsigned radix);
const char *line_skip_fields(const char *cursor, int count);

#endif
