/* A saved JSON report. */
#include "findings/saved.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct report *report = report_new();
    if (!saved_parse(report, (const char *)data, size))
        exercise_report(report);
    report_free(report);
    return 0;
}
