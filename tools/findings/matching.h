/* Whether a suppression fits a stack, as the tool that it was written for would decide. */
#ifndef GLEANER_FINDINGS_MATCHING_H
#define GLEANER_FINDINGS_MATCHING_H

#include "rules.h"
#include "stack.h"

bool rule_matches(const struct rule *rule, const struct stack *stack);

/* How many of the innermost frames are C++'s `new`, which Valgrind replaces as it does malloc. */
size_t stack_count_new(const struct stack *stack);

#endif
