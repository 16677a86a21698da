/* The part of the doctor's report on a program that uses libgc. */
#ifndef GLEANER_DOCTOR_LIBGC_H
#define GLEANER_DOCTOR_LIBGC_H

#include <stdbool.h>

#include "launch/libgc.h"

/* Returns whether `gleaner run --gc` can work. */
bool libgc_report(const struct libgc_use *use);

#endif
