/* Reads the profiles that --format=json has written. */
#ifndef GLEANER_PROFILES_STORED_H
#define GLEANER_PROFILES_STORED_H

#include "findings/reader.h"
#include "profile.h"

bool stored_is_profile(const struct reader *reader);

/* Adds to the profile. Returns NULL, or what is wrong. */
const char *stored_read(struct profile *profile, struct reader *reader);

#endif
