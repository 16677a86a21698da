/* The formats of a report, each in a file format_NAME.c. The caller checks the stream for errors.
 */
#ifndef GLEANER_LEAKS_FORMAT_H
#define GLEANER_LEAKS_FORMAT_H

#include <stdio.h>

#include "findings.h"

struct page {
    FILE *stream;
    bool colour;  /* for text */
    bool verbose; /* for text: leave nothing out */
};

typedef void format_writer(const struct page *page, const struct findings *findings);

format_writer format_text, format_json, format_tap, format_dot, format_html;

/* A suppressions file that hides the leaks, in Valgrind's syntax. */
format_writer format_suppressions;

#endif
