/* Adds a profile to a record: docs/record.md has the lines. */
#ifndef GLEANER_PROFILE_LISTING_H
#define GLEANER_PROFILE_LISTING_H

#include "leaks/record.h"
#include "profile/samples.h"

void listing_write(struct record *record, const struct snapshot *snapshot);

#endif
