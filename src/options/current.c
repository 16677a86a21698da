#include "options/current.h"

#include <string.h>
#include <sys/auxv.h>

#include "options/environment.h"
#include "os/report.h"
#include "os/syscall.h"

struct options options;

bool options_load(void)
{
    options_set_defaults(&options);
    const char *settings = getauxval(AT_SECURE) ? NULL : environment_find(OPTIONS_VARIABLE);
    if (!settings)
        return false;
    struct text error = TEXT(512);
    text_add(&error, OPTIONS_VARIABLE ": ");
    if (!options_parse(&options, settings, &error)) {
        report(error.bytes);
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
    return true;
}

void options_anchor_paths(void)
{
    environment_make_absolute(options.stats);
    environment_make_absolute(options.suppressions);
    if (strcmp(options.log, LOG_TO_STANDARD_ERROR) != 0)
        environment_make_absolute(options.log);
}
