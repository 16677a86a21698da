/* The words of a report for people, which the terminal and the HTML page each lay out. */
#ifndef GLEANER_COMPARE_SHEET_H
#define GLEANER_COMPARE_SHEET_H

#include "comparison.h"

enum column {
    COLUMN_ALLOCATOR,
    COLUMN_STATUS,
    COLUMN_OUTPUT,
    COLUMN_TIME,
    COLUMN_CPU,
    COLUMN_MEMORY,
    COLUMN_CYCLES,
    COLUMN_PAUSE_P50,
    COLUMN_PAUSE_P99,
    COLUMN_PAUSE_WORST,
    COLUMN_COUNT,
    FIRST_FIGURE_COLUMN = COLUMN_TIME,
};

struct cell {
    const char *text;
    const char *ratio;  /* to the reference's, or NULL */
    const char *spread; /* over the runs, or NULL */
};

extern const char *const sheet_headings[COLUMN_COUNT];

struct cell sheet_cell(const struct comparison *comparison, const struct result *result,
                       enum column column);

/* Returns the lines that say what was run. */
const char *sheet_subject(const struct comparison *comparison);

/* Returns the sentences that tell how to read the table. */
const char *sheet_caption(const struct comparison *comparison);

/* Returns the word for an ending, which the JSON uses too. */
const char *sheet_status(enum ending ending);

#endif
