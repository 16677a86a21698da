/* Names the addresses in records. Each address of each build is looked up once. */
#ifndef GLEANER_SYMBOLS_SYMBOLS_H
#define GLEANER_SYMBOLS_SYMBOLS_H

#include "findings/record.h"

/* Calls record_parse, and names the frames. The process gets a note for each file that has been
 * replaced or removed. While `sender` lives, its files are found even in a chroot or another mount
 * namespace. */
const char *symbols_parse_record(struct record *record, const GString *text, int sender);

#endif
