/* A report in the lines that CTest and scripts look for in the log of Valgrind's Memcheck. */
#ifndef GLEANER_LEAKS_MEMCHECK_LOG_H
#define GLEANER_LEAKS_MEMCHECK_LOG_H

#include "formats/format.h"

struct memcheck_style {
    bool is_quiet; /* a run that passes leaves an empty log */
    bool has_suppressions;
    size_t frames; /* or 0 for all */
};

void memcheck_log(const struct page *page, const struct findings *findings,
                  const struct memcheck_style *style);

#endif
