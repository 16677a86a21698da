/* The formats in which a leak report can be written.
 *
 * To add one, define format_NAME in a file NAME.c of this folder, and give it a row in
 * FORMAT_TABLE. The choice by --format or by the output's extension, --help, the man page, the
 * completion and the fuzzers all follow from the row. */
#ifndef GLEANER_FORMATS_FORMAT_H
#define GLEANER_FORMATS_FORMAT_H

#include <stdio.h>

#include "findings/findings.h"

/* A format's name is also a file extension. The rows are in the order that --help shows. */
#define FORMAT_TABLE(ROW) \
    ROW(text)             \
    ROW(json)             \
    ROW(tap)              \
    ROW(junit)            \
    ROW(sarif)            \
    ROW(baseline)         \
    ROW(dot)              \
    ROW(html)

struct page {
    FILE *stream;
    bool colour;  /* whether the text format may use a terminal's colours */
    bool verbose; /* whether the text format must leave nothing out */
};

/* For a path as destination.h has it. The stream is NULL on failure. */
struct page page_open(const char *path, bool verbose);

/* A writer leaves errors in the stream, for the caller to check. */
typedef void format_writer(const struct page *page, const struct findings *findings);

#define FORMAT_DECLARATION(name) format_writer format_##name;
FORMAT_TABLE(FORMAT_DECLARATION)

/* Writes a suppressions file that hides the leaks, in Valgrind's syntax. It has no row, because
 * --gen-suppressions chooses it and --format does not. */
format_writer format_suppressions;

/* The names as a constant string, "text|json|...". The index skips the bar before the first. */
#define FORMAT_BAR_AND_NAME(name) "|" #name
#define FORMAT_NAMES (&FORMAT_TABLE(FORMAT_BAR_AND_NAME)[1])

struct format {
    const char *name;
    format_writer *write;
};

/* The rows of FORMAT_TABLE, followed by one without a name. */
extern const struct format formats[];

/* Returns NULL if no format has the name. */
format_writer *format_find(const char *name);

/* The name of the format that a file's name suggests, which may be none that exists. */
const char *format_name_for(const char *path);

#endif
