/* The library's options on their way from the command line to GLEANER_OPTIONS. The library's own
 * parser checks each, and a bad one ends the command. */
#ifndef GLEANER_COMMON_SETTINGS_H
#define GLEANER_COMMON_SETTINGS_H

#include "options/options.h"

struct settings {
    const char *text;      /* the value for GLEANER_OPTIONS */
    struct options parsed; /* what the library will make of it */
};

/* Starts from the GLEANER_OPTIONS that the command was given. */
void settings_inherit(struct settings *settings);

/* `value` is taken literally. A relative path is made absolute, so that it still names the same
 * file in a process that has changed its directory. */
void settings_add(struct settings *settings, const struct option_spec *spec, const char *value);

/* Returns NULL if no option has the name. */
const struct option_spec *settings_find(const char *name);

/* Like settings_add, for the option with this name, which must exist. */
void settings_set(struct settings *settings, const char *name, const char *value);

/* Sets GLEANER_OPTIONS, and warns of files that the library will not be able to write. */
void settings_export(const struct settings *settings);

void settings_print_help(void);

#endif
