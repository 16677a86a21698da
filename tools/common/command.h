/* A subcommand. Each lives in a folder of its name, and is listed in main.c. Its --help is made
 * from what stands here, and the man page and bash's completion are made from that. */
#ifndef GLEANER_COMMON_COMMAND_H
#define GLEANER_COMMON_COMMAND_H

/* An option of a subcommand's own. It hides a library option of the same name. */
struct command_option {
    const char *name;
    const char *values;  /* "a|b" or a placeholder such as "FILE"; NULL if it takes none */
    const char *initial; /* the default, or NULL */
    const char *help;
    void (*take)(const char *value);
};

struct command {
    const char *name;
    const char *arguments; /* for the usage line */
    const char *summary;
    const char *description; /* what --help says before the options */

    /* Lists that each end in an option without a name. Either may be NULL. */
    const struct command_option *options, *shared_options;

    /* argv[0] is the subcommand's name. Returns the exit status. */
    int (*execute)(int argc, char **argv);
};

#endif
