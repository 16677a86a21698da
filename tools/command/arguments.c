#include "arguments.h"

#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "message.h"

/* getopt_long returns this plus the position in option_specs, clear of every letter. */
enum { FIRST_SPEC = 256 };

static struct option *make_long_options(void)
{
    struct option *options = allocate(option_spec_count + 2, sizeof *options);
    for (size_t i = 0; i < option_spec_count; i++)
        options[i] = (struct option){
            .name = option_specs[i].name,
            .has_arg = option_specs[i].type == OPTION_FLAG ? optional_argument : required_argument,
            .val = FIRST_SPEC + (int)i};
    options[option_spec_count] = (struct option){.name = "help", .val = 'h'};
    return options;
}

void arguments_reject(const struct command *command, const char *problem)
{
    die(EXIT_GLEANER_FAILED, "%s; try 'gleaner %s --help'", problem, command->name);
}

char **arguments_parse(const struct command *command, int argc, char **argv,
                       struct settings *settings)
{
    struct option *options = make_long_options();
    for (;;) {
        const char *argument = argv[optind];
        int code = getopt_long(argc, argv, "+:h", options, NULL);
        switch (code) {
        case -1:
            free(options);
            return argv + optind;
        case 'h':
            printf("Usage: gleaner %s %s\n", command->name, command->arguments);
            command->print_help();
            finish(EXIT_SUCCESS);
        case ':':
            arguments_reject(command, formatted("option '%s' needs a value", argument));
        case '?':
            arguments_reject(command, formatted("unknown or ambiguous option '%s'", argument));
        default:
            settings_add(settings, &option_specs[code - FIRST_SPEC], optarg ? optarg : "1");
        }
    }
}
