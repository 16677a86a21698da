/* The `module` and `stack` lines of a record, each of which comes once, before its first use. For
 * one record at a time. */
#ifndef GLEANER_LEAKS_DEFINITIONS_H
#define GLEANER_LEAKS_DEFINITIONS_H

#include "leaks/record.h"
#include "sites/depot.h"

void definitions_begin(void);
void definitions_add_module(struct record *record, module_id id);
void definitions_add_stack(struct record *record, stack_id id);

#endif
