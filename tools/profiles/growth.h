/* What has grown between two profiles. */
#ifndef GLEANER_PROFILES_GROWTH_H
#define GLEANER_PROFILES_GROWTH_H

#include "profile.h"

/* Unless `keeps_steady`, it leaves out each site that has lost nothing, and whose live bytes have
 * changed by no more than sampling can explain. */
struct profile *growth_between(const struct profile *before, const struct profile *after,
                               bool keeps_steady);

#endif
