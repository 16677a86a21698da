/* Strings and numbers as reports hold and show them. */
#ifndef GLEANER_COMMON_WORDS_H
#define GLEANER_COMMON_WORDS_H

#include <stdint.h>

/* Returns the one lasting copy of a string, so that equal strings are equal pointers. */
const char *words_intern(const char *bytes);

/* words_intern for what printf would write. */
__attribute__((format(printf, 1, 2))) const char *words_compose(const char *format, ...);

/* Like words_intern, but makes the string valid UTF-8. Invalid bytes, and characters that steer a
 * terminal or the direction of writing, are spelt \xNN. ASCII controls stay, for each format to
 * escape. NULL becomes "". */
const char *words_keep(const char *text);

/* words_keep for a string from GLib, which it frees. */
const char *words_take(char *text);

/* words_keep for what printf would write. */
__attribute__((format(printf, 1, 2))) const char *words_format(const char *format, ...);

/* A command line, quoted where a shell would need it. */
const char *words_command(char *const *arguments);

/* One printable line of about `most` characters at most. */
const char *words_shorten(const char *text, long most);

/* As in "1,024 bytes" and "1 process". */
const char *words_count(uint64_t count, const char *noun);

/* As in "41.5 MiB". */
const char *words_size(int64_t bytes);

/* As in "SIGTERM". */
const char *words_signal(int number);

/* What follows the last slash. */
const char *words_base(const char *path);

/* What follows the current directory, if the path is inside it; or else all. */
const char *words_relative(const char *path);

#endif
