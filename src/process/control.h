/* Answers gleaner ctl. For the marker, whose socket ends with it. */
#ifndef GLEANER_PROCESS_CONTROL_H
#define GLEANER_PROCESS_CONTROL_H

#include <stdbool.h>

#include "collector/marker.h"

extern const struct service control_service;

#endif
