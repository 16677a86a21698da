#include "options/current.h"

#include <string.h>
#include <sys/auxv.h>

#include "options/environment.h"
#include "os/report.h"
#include "os/syscall.h"

#define UNSET UINT64_MAX
enum { SAMPLE_FOR_PROFILE = 512 * 1024 };

struct options options;

bool options_load(void)
{
    options_set_defaults(&options);
    const char *settings = getauxval(AT_SECURE) ? NULL : environment_find(OPTIONS_VARIABLE);
    if (!settings)
        return false;
    struct text error = TEXT(512);
    text_add(&error, OPTIONS_VARIABLE ": ");
    options.control = options.sample = UNSET;
    if (!options_parse(&options, settings, &error)) {
        report(error.bytes);
        os_syscall(SYS_exit_group, EXIT_GLEANER_FAILED);
    }
    if (options.sample == UNSET)
        options.sample = *options.profile ? SAMPLE_FOR_PROFILE : 0;
    if (options.control == UNSET) /* or nothing could read the samples */
        options.control = options.sample && !*options.profile;
    return true;
}

void options_anchor_paths(void)
{
    environment_make_absolute(options.stats);
    environment_make_absolute(options.profile);
    environment_make_absolute(options.suppressions);
    if (strcmp(options.log, LOG_TO_STANDARD_ERROR) != 0 && strcmp(options.log, LOG_NOWHERE) != 0)
        environment_make_absolute(options.log);
}
