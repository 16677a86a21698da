/* gleaner run: becomes the program, with the library preloaded. */
#include "run.h"

#include "common/arguments.h"
#include "common/message.h"
#include "common/words.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"

static const char description[] =
    "Run PROGRAM, and the programs that it starts, with the collector as their malloc.\n"
    "PROGRAM keeps this pid and its own exit status. Where preloading cannot work, a\n"
    "warning says why and PROGRAM still runs.";

static bool wants_libgc;

static void take_gc(const char *value)
{
    (void)value;
    wants_libgc = true;
}

static const struct command_option options[] = {
    {"gc", NULL, NULL,
     "also stand in for libgc, in a program that is written for Boehm's collector", take_gc},
    {0}};

static void check_libgc(const struct diagnosis *diagnosis, const char *library)
{
    const struct libgc_use *use = &diagnosis->libgc;
    if (diagnosis->outlook == OUTLOOK_CONFLICT || use->kind == LIBGC_UNUSED)
        return;
    const char *obstacle = libgc_obstacle(use);
    if (wants_libgc) {
        if (obstacle)
            die(EXIT_GLEANER_FAILED, "--gc cannot work: %s", obstacle);
        libgc_warn_of_lacks(use, library);
    } else {
        warning("%s uses libgc, whose own heap Gleaner will not serve. %s", diagnosis->executable,
                obstacle ? words_compose("Nor can --gc: %s.", obstacle)
                         : "Add --gc to run it on Gleaner's collector.");
    }
}

static int execute(int argc, char **argv)
{
    struct settings settings;
    settings_inherit(&settings);
    char **operands = arguments_parse(&run_command, argc, argv, &settings);
    if (!operands[0])
        arguments_reject(&run_command, "no program given");

    struct library library = wants_libgc ? library_find_libgc() : library_find();
    if (!library.path)
        die(EXIT_GLEANER_FAILED, "%s", library.problem);

    const char *path = program_require(operands[0]);
    struct diagnosis diagnosis = diagnose(path);
    for (const struct concern *concern = diagnosis.concerns; concern->problem; concern++)
        warning("%s. %s", concern->problem, concern->advice);
    if (diagnosis.outlook == OUTLOOK_CONFLICT)
        warning("running %s without Gleaner", path);
    check_libgc(&diagnosis, library.path);

    settings_export(&settings);
    library_preload(diagnosis.outlook == OUTLOOK_CONFLICT ? NULL : library.path);
    program_exec(path, operands);
}

const struct command run_command = {.name = "run",
                                    .arguments = "[OPTIONS] [--] PROGRAM [ARGUMENT]...",
                                    .summary = "run a program under the collector",
                                    .description = description,
                                    .options = options,
                                    .execute = execute};
