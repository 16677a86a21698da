#include "arguments.h"

#include <getopt.h>
#include <glib.h>
#include <stdio.h>
#include <stdlib.h>

#include "message.h"
#include "words.h"

/* getopt_long returns OPERAND for an operand. For an option it returns FIRST_OWN plus its position
 * among the subcommand's options, or FIRST_SPEC plus its position among the library's. */
enum { OPERAND = 1, FIRST_OWN = 256, MOST_OWN = 64, FIRST_SPEC = FIRST_OWN + MOST_OWN };

struct table {
    struct option *options;
    const struct command_option *own[MOST_OWN];
    int count;
};

static void add_own(struct table *table, const struct command_option *list)
{
    for (; list && list->name; list++, table->count++) {
        g_assert(table->count < MOST_OWN);
        table->own[table->count] = list;
        table->options[table->count] =
            (struct option){.name = list->name,
                            .has_arg = list->values ? required_argument : no_argument,
                            .val = FIRST_OWN + table->count};
    }
}

/* The subcommand's options come first. Of two options with one name getopt_long takes the first, so
 * they hide the library's. */
static struct table make_table(const struct command *command, size_t spec_count)
{
    struct table table = {.options = g_new0(struct option, MOST_OWN + spec_count + 2)};
    add_own(&table, command->options);
    add_own(&table, command->shared_options);
    struct option *next = table.options + table.count;
    for (size_t i = 0; i < spec_count; i++)
        *next++ = (struct option){
            .name = option_specs[i].name,
            .has_arg = option_specs[i].type == OPTION_FLAG ? optional_argument : required_argument,
            .val = FIRST_SPEC + (int)i};
    *next = (struct option){.name = "help", .val = 'h'};
    return table;
}

static void print_options(const char *heading, const struct command_option *list)
{
    if (list)
        printf("\n%s:\n", heading);
    for (; list && list->name; list++) {
        printf("  --%s", list->name);
        if (list->values)
            printf("=%s", list->values);
        if (list->initial)
            printf("  (default: %s)", list->initial);
        printf("\n      %s\n", list->help);
    }
}

static void print_help(const struct command *command, bool has_settings)
{
    printf("Usage: gleaner %s %s\n%s\n", command->name, command->arguments, command->description);
    print_options("Options", command->options);
    print_options("Report options", command->shared_options);
    if (has_settings) {
        putchar('\n');
        settings_print_help();
    }
}

void arguments_reject(const struct command *command, const char *problem)
{
    die(EXIT_GLEANER_FAILED, "%s; try 'gleaner %s --help'", problem, command->name);
}

pid_t arguments_pid(const struct command *command, const char *text)
{
    guint64 pid = 0;
    if (!g_ascii_string_to_unsigned(text, 10, 1, INT_MAX, &pid, NULL))
        arguments_reject(command, words_compose("'%s' is not a pid", text));
    return (pid_t)pid;
}

char **arguments_parse(const struct command *command, int argc, char **argv,
                       struct settings *settings)
{
    struct table table = make_table(command, settings ? option_spec_count : 0);
    static char **operands; /* they last until the end */
    char **next = operands = g_renew(char *, operands, (size_t)argc);
    for (;;) {
        const char *argument = argv[optind];
        int code = getopt_long(argc, argv, settings ? "+:h" : "-:h", table.options, NULL);
        switch (code) {
        case -1:
            while (optind < argc)
                *next++ = argv[optind++];
            *next = NULL;
            g_free(table.options);
            return operands;
        case OPERAND:
            *next++ = optarg;
            break;
        case 'h':
            print_help(command, settings != NULL);
            finish(EXIT_SUCCESS);
        case ':':
            arguments_reject(command, words_compose("option '%s' needs a value", argument));
        case '?':
            arguments_reject(command, words_compose("unknown or ambiguous option '%s'", argument));
        default:
            if (code < FIRST_SPEC)
                table.own[code - FIRST_OWN]->take(optarg);
            else
                settings_add(settings, &option_specs[code - FIRST_SPEC], optarg ? optarg : "1");
        }
    }
}
