/* The log's line for a site that has had a verdict. */
#ifndef GLEANER_COLLECTOR_ANNOUNCE_H
#define GLEANER_COLLECTOR_ANNOUNCE_H

#include "base/text.h"
#include "policy/verdicts.h"

/* For the marker. */
void announce_site(const struct site *site, const struct dossier *dossier, struct text *line);

#endif
