/* What the common requests of ioctl may write to. For any thread or signal handler. */
#ifndef GLEANER_SYSCALLS_CONTROLS_H
#define GLEANER_SYSCALLS_CONTROLS_H

#include "buffers/shape.h"

enum call_outputs controls_outputs(unsigned request);

#endif
