/* The charts of the HTML page, as inline SVG. The class "sN" gives result N its colour. */
#ifndef GLEANER_COMPARE_CHARTS_H
#define GLEANER_COMPARE_CHARTS_H

#include <stdio.h>

#include "comparison.h"

/* Each writes a sentence in its place if there is nothing to draw. */
void chart_memory(const struct comparison *comparison, FILE *stream);
void chart_pauses(const struct comparison *comparison, FILE *stream);

#endif
