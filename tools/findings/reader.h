/* Reads the JSON that the command has written: what leak reports and profiles have in common. */
#ifndef GLEANER_FINDINGS_READER_H
#define GLEANER_FINDINGS_READER_H

#include <jansson.h>

#include "stack.h"

/* Returns NULL, and says why, if the text is not JSON. */
json_t *reader_parse(const char *text, size_t length, const char **problem);

/* These end the command: if the file is not JSON, and if there is a problem with it. */
json_t *reader_load(const char *path);
void reader_insist(const char *path, const char *problem);

/* Reading goes on after a mistake, with zeros and empty lists, and the first mistake is kept. */
struct reader {
    const char *kind; /* of file, as in "a leak report" */
    const char *problem;
};

void reader_complain(struct reader *reader, const char *where, const char *problem);

/* As json_unpack. */
void reader_unpack(struct reader *reader, const char *where, json_t *object, const char *format,
                   ...);

/* A list that is NULL counts as empty. */
size_t reader_length(struct reader *reader, const char *name, const json_t *list);
const struct stack *reader_stack(struct reader *reader, const json_t *list);

#endif
