/* Reads the profiles that --format=json has written. */
#ifndef GLEANER_PROFILES_STORED_H
#define GLEANER_PROFILES_STORED_H

#include "findings/reader.h"
#include "profile.h"

bool stored_is_profile(const json_t *root);

/* Adds to the profile. Returns NULL, or what is wrong. */
const char *stored_read(struct profile *profile, json_t *root);

#endif
