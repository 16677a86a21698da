/* Reads a JSON report back. */
#ifndef GLEANER_FINDINGS_SAVED_H
#define GLEANER_FINDINGS_SAVED_H

#include "model.h"
#include "reader.h"

enum { REPORT_VERSION = 1 };

/* Adds what the text holds to `report`. Returns NULL, or what is wrong with it. */
const char *saved_parse(struct report *report, const char *text, size_t length);
const char *saved_read(struct report *report, struct reader *reader);

#endif
