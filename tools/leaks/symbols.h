/* Names the addresses in records. Each address of each build is looked up once. */
#ifndef GLEANER_LEAKS_SYMBOLS_H
#define GLEANER_LEAKS_SYMBOLS_H

#include "record.h"

/* record_parse with names. The process gets a note for each file that has been replaced or removed.
 * While `sender` lives, its files are found even in a chroot or another mount namespace. */
const char *symbols_parse_record(struct record *record, const GString *text, int sender);

#endif
