/* A subcommand. Each lives in a file of its name, and is listed in main.c. */
#ifndef GLEANER_COMMAND_COMMAND_H
#define GLEANER_COMMAND_COMMAND_H

struct command {
    const char *name;
    const char *arguments; /* for the usage line */
    const char *summary;
    void (*print_help)(void); /* what follows the usage line */

    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*execute)(int argc, char **argv);
};

extern const struct command run_command, doctor_command;

#endif
