/* Reads the JSON that the command has written: what reports, baselines and profiles have in common.
 *
 * Jansson's tree takes up to 130 times the size of its text. So it is given one value at a time,
 * in which each list stands as [N], where N is its place in the text. */
#ifndef GLEANER_FINDINGS_READER_H
#define GLEANER_FINDINGS_READER_H

#include <jansson.h>

#include "stack.h"

/* After a mistake, which is kept, values read as zeros and lists as empty. */
struct reader {
    const char *kind; /* of file, as in "a leak report" */
    const char *problem;
    const char *text, *end;
    json_t *root; /* NULL after a mistake */
    GString *file;
};

/* The text must outlast the reader. The second ends the command unless the file is JSON. */
struct reader reader_of_text(const char *text, size_t length);
struct reader reader_of_file(const char *path);
void reader_free(struct reader *reader);

/* Ends the command if there is a problem. */
void reader_insist(const char *path, const char *problem);

void reader_complain(struct reader *reader, const char *where, const char *problem);

/* Complains unless the root's "version" is this one. */
void reader_expect_version(struct reader *reader, int expected);

/* As json_unpack. */
void reader_unpack(struct reader *reader, const char *where, json_t *object, const char *format,
                   ...);

struct items {
    struct reader *reader;
    const char *next; /* a bracket or a comma; or NULL */
    json_t *value;
};

/* A list that is NULL counts as empty. The loop must run to its end. */
#define FOR_EACH_ITEM(item, reader, name, list) \
    for (struct items item = reader_items(reader, name, list); reader_next(&(item));)
struct items reader_items(struct reader *reader, const char *name, const json_t *list);
bool reader_next(struct items *items);

const char *reader_string(struct reader *reader, const char *where, json_t *value);
const struct stack *reader_stack(struct reader *reader, const json_t *list);

#endif
