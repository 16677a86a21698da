/* The parts from which html.c builds the leak report's page. */
#ifndef GLEANER_FORMATS_HTML_PARTS_H
#define GLEANER_FORMATS_HTML_PARTS_H

#include <stdio.h>

#include "findings/findings.h"

/* Like fprintf, but escapes the arguments, so that none becomes markup. Strings must have passed
 * through html_line. */
G_GNUC_PRINTF(2, 3) void html_print(FILE *stream, const char *format, ...);

/* Spells out control characters. */
const char *html_line(const char *text);

/* The page's JavaScript. */
extern const char html_script[];

/* A flame graph of the leaked bytes. What a leak holds stands on top of it. */
void html_flame(FILE *stream, const GPtrArray *leaks);

/* A drawing of the leak's ring, with its legend. */
void html_ring(FILE *stream, const struct leak *leak);

#endif
