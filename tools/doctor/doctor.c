/* gleaner doctor: what works on this machine, and for one program. */
#include "doctor.h"

#include <glib.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "common/arguments.h"
#include "common/message.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"
#include "machine.h"

enum { USUAL_MAPPING_LIMIT = 65530 };

static const char description[] =
    "Show which facilities this machine has, and so which barrier Gleaner will use with\n"
    "these options. For PROGRAM, also show whether preloading can work; it is not run.\n"
    "The status is 1 if Gleaner cannot collect here or in PROGRAM, and otherwise 0.";

static void print_row(const char *label, const char *value)
{
    printf("  %-23s%s\n", label, printable(value));
}

static void print_trial(const char *label, struct trial trial)
{
    print_row(label, trial.obstacle ? g_strdup_printf("no: %s", trial.obstacle) : "yes");
    if (trial.fatal)
        print_row("what to do", "Allow it in the seccomp filter, or use --barrier=none.");
}

/* Names the barrier that the library would choose, with the same fallbacks. */
static const char *describe_barrier(const struct machine *machine, const struct options *options)
{
    if (options->reclaim == OPTION_RECLAIM_OFF)
        return "none: reclaim=off collects nothing";
    if (options->barrier == OPTION_BARRIER_NONE)
        return "none: marking happens in the pause, as asked";
    if (options->barrier == OPTION_BARRIER_MPROTECT && !machine->dispatch.obstacle)
        return "mprotect";
    if (machine->userfault.obstacle)
        return "none: marking happens in the pause; for short pauses, use Linux 6.7 or later and "
               "allow userfaultfd";
    return options->barrier == OPTION_BARRIER_UFFD ? "uffd"
                                                   : "uffd: mprotect needs Syscall User Dispatch";
}

/* Returns whether Gleaner can run. */
static bool report_machine(const struct options *options)
{
    struct machine machine = machine_examine();
    struct library library = library_find();
    struct utsname kernel = {0};
    uname(&kernel);

    puts("Machine");
    print_row("library", library.path ? library.path : library.problem);
    print_row("Linux", kernel.release);
    print_row("glibc", gnu_get_libc_version());
    print_trial("Syscall User Dispatch", machine.dispatch);
    print_trial("userfaultfd", machine.userfault);
    print_row("/proc", machine.has_proc ? "yes"
                                        : "no: roots are found by probing, which is slower; "
                                          "mount it if you can");
    print_row("seccomp filter", machine.has_seccomp_filter ? "in force" : "none");
    if (machine.has_proc)
        print_row("vm.max_map_count",
                  g_strdup_printf("%zu%s", machine.mapping_limit,
                                  machine.mapping_limit < USUAL_MAPPING_LIMIT
                                      ? ": low, which makes mprotect coarser; raise it with sysctl"
                                      : ""));
    print_row("barrier", describe_barrier(&machine, options));
    return library.path != NULL;
}

/* Returns whether Gleaner can collect in it. */
static bool report_program(const char *path)
{
    static const char *const verdicts[] = {
        [OUTLOOK_GOOD] = "works",
        [OUTLOOK_DOUBTFUL] = "should work, with the cautions above",
        [OUTLOOK_NO_EFFECT] = "cannot work: nothing in this program would be collected",
        [OUTLOOK_CONFLICT] = "cannot work: 'gleaner run' would run this program without Gleaner",
    };
    struct diagnosis diagnosis = diagnose(path);

    puts("\nProgram");
    print_row("file", path);
    if (strcmp(diagnosis.executable, path) != 0)
        print_row("interpreter", diagnosis.executable);
    for (const struct concern *concern = diagnosis.concerns; concern; concern = concern->next) {
        print_row("problem", concern->problem);
        print_row("what to do", concern->advice);
    }
    print_row("preloading", verdicts[diagnosis.outlook]);
    return diagnosis.outlook <= OUTLOOK_DOUBTFUL;
}

static int execute(int argc, char **argv)
{
    struct settings settings;
    settings_inherit(&settings);
    char **operands = arguments_parse(&doctor_command, argc, argv, &settings);
    if (operands[0] && operands[1])
        arguments_reject(&doctor_command,
                         g_strdup_printf("unexpected '%s' after the program", operands[1]));
    const char *path = operands[0] ? program_require(operands[0]) : NULL;

    bool machine_works = report_machine(&settings.parsed);
    bool program_works = true;
    if (path)
        program_works = report_program(path);
    return machine_works && program_works ? EXIT_SUCCESS : EXIT_FAILURE;
}

const struct command doctor_command = {.name = "doctor",
                                       .arguments = "[OPTIONS] [--] [PROGRAM]",
                                       .summary =
                                           "show what works on this machine, and for this program",
                                       .description = description,
                                       .execute = execute};
