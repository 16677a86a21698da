/* The options --output and --format, of which there may be several. */
#ifndef GLEANER_REVIEW_OUTPUTS_H
#define GLEANER_REVIEW_OUTPUTS_H

#include <glib.h>
#include <stdbool.h>

struct output {
    const char *path;   /* NULL if none was given */
    const char *format; /* its name, which may be none that exists unless it `is_chosen` */
    bool is_chosen;     /* by --format, and not by the path's extension */
};

void outputs_take_path(const char *value);
void outputs_take_format(const char *value);

/* For an option that gives both. It is in addition to the usual output. */
void outputs_add(const char *path, const char *format);

/* Once the options have been read. An array of struct output, with one at least. */
const GArray *outputs_list(void);

#endif
