/* The three forms of a summarized comparison. Errors are left in the stream. */
#ifndef GLEANER_COMPARE_FORMATS_H
#define GLEANER_COMPARE_FORMATS_H

#include <stdio.h>

#include "comparison.h"

void comparison_write_table(const struct comparison *comparison, FILE *stream);
void comparison_write_json(const struct comparison *comparison, FILE *stream);
void comparison_write_html(const struct comparison *comparison, FILE *stream);

#endif
