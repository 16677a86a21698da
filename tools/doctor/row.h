/* A line of the doctor's report. */
#ifndef GLEANER_DOCTOR_ROW_H
#define GLEANER_DOCTOR_ROW_H

#include <stdio.h>

#include "common/message.h"

static inline void row_print(const char *label, const char *value)
{
    g_autofree char *line = printable(value);
    printf("  %-23s%s\n", label, line);
}

#endif
