/* The parts of the HTML page, for format_html.c. */
#ifndef GLEANER_LEAKS_HTML_H
#define GLEANER_LEAKS_HTML_H

#include <stdio.h>

#include "findings.h"

/* Like fprintf, but every argument becomes text. Strings must have passed through html_line. */
G_GNUC_PRINTF(2, 3) void html_print(FILE *stream, const char *format, ...);

/* Spells out control characters. */
const char *html_line(const char *text);

extern const char html_style[], html_script[];

/* A flame graph of the leaked bytes. What a leak holds stands on top of it. */
void html_flame(FILE *stream, const GPtrArray *leaks);

/* A drawing of the leak's ring, with its legend. */
void html_ring(FILE *stream, const struct leak *leak);

#endif
