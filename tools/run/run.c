/* gleaner run: becomes the program, with the library preloaded. */
#include "run.h"

#include "common/arguments.h"
#include "common/message.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"

static const char description[] =
    "Run PROGRAM, and the programs that it starts, with the collector as their malloc.\n"
    "PROGRAM keeps this pid and its own exit status. Where preloading cannot work, a\n"
    "warning says why and PROGRAM still runs.";

static int execute(int argc, char **argv)
{
    struct settings settings;
    settings_inherit(&settings);
    char **operands = arguments_parse(&run_command, argc, argv, &settings);
    if (!operands[0])
        arguments_reject(&run_command, "no program given");

    struct library library = library_find();
    if (!library.path)
        die(EXIT_GLEANER_FAILED, "%s", library.problem);

    const char *path = program_require(operands[0]);
    struct diagnosis diagnosis = diagnose(path);
    for (const struct concern *concern = diagnosis.concerns; concern->problem; concern++)
        warning("%s. %s", concern->problem, concern->advice);
    if (diagnosis.outlook == OUTLOOK_CONFLICT)
        warning("running %s without Gleaner", path);

    settings_export(&settings);
    library_preload(diagnosis.outlook == OUTLOOK_CONFLICT ? NULL : library.path);
    program_exec(path, operands);
}

const struct command run_command = {.name = "run",
                                    .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
                                    .summary = "run a program under the collector",
                                    .description = description,
                                    .execute = execute};
