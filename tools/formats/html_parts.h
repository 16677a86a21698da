/* The parts from which the pages of a leak report and of a profile are built. */
#ifndef GLEANER_FORMATS_HTML_PARTS_H
#define GLEANER_FORMATS_HTML_PARTS_H

#include <stdio.h>

#include "findings/findings.h"

/* Like fprintf, but escapes the arguments, so that none becomes markup. Strings must have passed
 * through html_line. */
G_GNUC_PRINTF(2, 3) void html_print(FILE *stream, const char *format, ...);

/* Spells out control characters. */
const char *html_line(const char *text);

/* The start of a page, up to its heading; and the end. */
void html_begin(FILE *stream, const char *title);
void html_end(FILE *stream);

void html_stack(FILE *stream, const struct stack *stack);

struct flame_entry {
    const char *group; /* it stands below the stack, */
    const struct stack *stack;
    const char *label; /* and this on top, */
    guint card;        /* as a link to the element "leak" with this number */
    uint64_t bytes;
};

/* `whole` names the bottom row. Prints nothing if there are no bytes. */
void html_flame(FILE *stream, const char *title, const char *whole, const GArray *entries);

/* A drawing of the leak's ring, with its legend. */
void html_ring(FILE *stream, const struct leak *leak);

#endif
