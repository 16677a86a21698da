/* The subcommand that shows what works on this machine, and for one program. */
#ifndef GLEANER_DOCTOR_DOCTOR_H
#define GLEANER_DOCTOR_DOCTOR_H

#include "common/command.h"

extern const struct command doctor_command;

#endif
