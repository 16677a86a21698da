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
#include "common/words.h"
#include "launch/diagnosis.h"
#include "launch/library.h"
#include "launch/program.h"
#include "libgc.h"
#include "machine.h"
#include "process.h"
#include "row.h"

enum { USUAL_MAPPING_LIMIT = 65530 };

static const char description[] =
    "Show which facilities this machine has, and so which barrier Gleaner will use with\n"
    "these options. For PROGRAM, also show whether preloading can work; it is not run.\n"
    "For a program that uses libgc, show whether 'gleaner run --gc' has all that it needs.\n"
    "The status is 1 if Gleaner cannot collect here or in PROGRAM, and otherwise 0.\n"
    "With --pid, show instead whether Gleaner is loaded and working in that process. The\n"
    "status is then 0 only if it is known to collect.";

static pid_t patient;

static void take_pid(const char *value)
{
    patient = arguments_pid(&doctor_command, value);
}

static void print_trial(const char *label, struct trial trial)
{
    row_print(label, trial.obstacle ? words_compose("no: %s", trial.obstacle) : "yes");
    if (trial.fatal)
        row_print("what to do", "Allow it in the seccomp filter, or use --barrier=none.");
}

/* Names the barrier that the library would choose, with the same fallbacks. */
static const char *describe_barrier(const struct machine *machine, const struct options *options)
{
    if (options->reclaim == OPTION_RECLAIM_OFF)
        return "none: reclaim=off collects nothing";
    if (options->barrier == OPTION_BARRIER_NONE)
        return "none: marking happens in the pause, as asked";
    if (options->barrier != OPTION_BARRIER_UFFD && !machine->dispatch.obstacle)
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
    row_print("library", library.path ? library.path : library.problem);
    row_print("Linux", kernel.release);
    row_print("glibc", gnu_get_libc_version());
    print_trial("Syscall User Dispatch", machine.dispatch);
    print_trial("userfaultfd", machine.userfault);
    row_print("/proc", machine.has_proc ? "yes"
                                        : "no: roots are found by probing, which is slower; "
                                          "mount it if you can");
    row_print("seccomp filter", machine.has_seccomp_filter ? "in force" : "none");
    if (machine.has_proc)
        row_print("vm.max_map_count",
                  words_compose("%zu%s", machine.mapping_limit,
                                machine.mapping_limit < USUAL_MAPPING_LIMIT
                                    ? ": low, which makes mprotect coarser; raise it with sysctl"
                                    : ""));
    row_print("barrier", describe_barrier(&machine, options));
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
    row_print("file", path);
    if (strcmp(diagnosis.executable, path) != 0)
        row_print("interpreter", diagnosis.executable);
    for (const struct concern *concern = diagnosis.concerns; concern->problem; concern++) {
        row_print("problem", concern->problem);
        row_print("what to do", concern->advice);
    }
    row_print("preloading", verdicts[diagnosis.outlook]);
    if (diagnosis.outlook > OUTLOOK_DOUBTFUL)
        return false;
    return diagnosis.libgc.kind == LIBGC_UNUSED || libgc_report(&diagnosis.libgc);
}

static const struct command_option own_options[] = {
    {"pid", "PID", NULL, "examine this running process", take_pid}, {0}};

static int execute(int argc, char **argv)
{
    struct settings settings;
    settings_inherit(&settings);
    char **operands = arguments_parse(&doctor_command, argc, argv, &settings);
    if (operands[0] && operands[1])
        arguments_reject(&doctor_command,
                         words_compose("unexpected '%s' after the program", operands[1]));
    if (patient && operands[0])
        arguments_reject(&doctor_command, "--pid takes no program");
    if (patient)
        return process_examine(patient) ? EXIT_SUCCESS : EXIT_FAILURE;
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
                                       .options = own_options,
                                       .execute = execute};
