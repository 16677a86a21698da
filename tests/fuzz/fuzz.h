/* What the libFuzzer targets share. `make fuzz` builds and runs them. */
#ifndef GLEANER_TESTS_FUZZ_H
#define GLEANER_TESTS_FUZZ_H

#include <stddef.h>
#include <stdint.h>

#include "findings/model.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Writes the report in every format, and aborts unless its JSON reads back to the same JSON and its
 * suppressions are well formed. */
void exercise_report(struct report *report);

#endif
