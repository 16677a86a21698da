/* Figures and names as people read them. Every result is valid UTF-8 without control characters. */
#ifndef GLEANER_COMPARE_FIGURES_H
#define GLEANER_COMPARE_FIGURES_H

const char *figure_seconds(double seconds);
const char *figure_microseconds(double microseconds);
const char *figure_bytes(double bytes);

/* Text that others chose, with what cannot be shown spelt \xNN. */
const char *figure_name(const char *text);

/* With quotes where a shell would need them. */
const char *figure_command(char *const *arguments);

#endif
