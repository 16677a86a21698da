/* The program's standard streams: the same input for every run, and output that is caught. */
#ifndef GLEANER_COMPARE_STREAMS_H
#define GLEANER_COMPARE_STREAMS_H

#include <stdbool.h>
#include <sys/types.h>

/* The limit for input that is not a file, and for each stream of output. */
enum { MOST_STREAM_GIB = 1 };

struct input {
    int descriptor;
    off_t start;
};

struct output {
    int descriptor;
    const char *path;      /* NULL unless it is kept */
    const char *digest;    /* once it is closed */
    const char *last_line; /* the same; perhaps cut short or empty */
};

/* Reads a pipe to its end. A terminal or a closed descriptor gives empty input. */
struct input input_capture(void);

struct input input_empty(void);

/* Makes the file that catches a stream. If `path` is NULL, the file is temporary and has no
 * name. */
struct output output_open(const char *path);
bool output_is_too_long(const struct output *output);
void output_close(struct output *output);

#endif
