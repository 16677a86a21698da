/* The functions of LeakSanitizer's interface that a program may define. */
#ifndef GLEANER_PROCESS_HOOKS_H
#define GLEANER_PROCESS_HOOKS_H

#include "leaks/record.h"

/* For the library's constructor. */
void hooks_find(void);

/* This one runs the program's code. */
bool hooks_turn_off_leaks(void);

/* Adds the program's suppressions and options, which the command interprets. */
void hooks_write(struct record *record);

#endif
