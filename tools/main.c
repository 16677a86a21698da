/* The gleaner command: chooses the subcommand. */
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/exhaustion.h"
#include "common/message.h"
#include "common/settings.h"
#include "compare/compare.h"
#include "ctl/ctl.h"
#include "doctor/doctor.h"
#include "leaks/leaks.h"
#include "leaks/valgrind.h"
#include "report/report.h"
#include "run/run.h"
#include "trial/trial.h"

static const struct command *const commands[] = {
    &run_command, &trial_command,   &leaks_command,  &report_command,
    &ctl_command, &compare_command, &doctor_command, NULL};

static void print_help(void)
{
    puts("Usage: gleaner COMMAND [ARGUMENTS]\n"
         "Run unmodified programs under a conservative garbage collector.\n\n"
         "Commands:");
    for (const struct command *const *command = commands; *command; command++)
        printf("  gleaner %s %s\n      %s\n", (*command)->name, (*command)->arguments,
               (*command)->summary);
    puts("  gleaner [COMMAND] --help\n  gleaner --version\n");
    settings_print_help();
    puts("\nThe command's own failures exit 125. A program that cannot be run gives 126, and one\n"
         "that is not found 127.");
}

static int dispatch(int argc, char **argv)
{
    if (argc == 0)
        die(EXIT_GLEANER_FAILED, "no command given; try 'gleaner --help'");
    const bool wants_help = strcmp(argv[0], "help") == 0;
    if (wants_help && argc > 1) {
        argv[0] = argv[1];
        argv[1] = g_strdup("--help");
    } else if (wants_help || strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0) {
        print_help();
        return EXIT_SUCCESS;
    }
    if (strcmp(argv[0], "--version") == 0) {
        puts("gleaner " PACKAGE_VERSION);
        return EXIT_SUCCESS;
    }
    for (const struct command *const *command = commands; *command; command++)
        if (strcmp(argv[0], (*command)->name) == 0)
            return (*command)->execute(argc, argv);
    die(EXIT_GLEANER_FAILED, "unknown %s '%s'; try 'gleaner --help'",
        argv[0][0] == '-' ? "option" : "command", argv[0]);
}

int main(int argc, char **argv)
{
    exhaustion_init();
    if (argc > 0 && valgrind_is_meant(argv[0]))
        finish(valgrind_execute(argv + 1));
    finish(dispatch(argc > 0 ? argc - 1 : 0, argv + 1));
}
