#include "os/assert.h"

#include "os/report.h"

_Noreturn void assertion_failed(const char *file, int line, const char *condition)
{
    struct text message = TEXT(512);
    text_add(&message, file);
    text_add(&message, ":");
    text_add_decimal(&message, (uint64_t)line);
    text_add(&message, ": assertion failed: ");
    text_add(&message, condition);
    report_fatal(message.bytes);
}
