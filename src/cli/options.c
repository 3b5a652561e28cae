/* Not getopt_long: it accepts abbreviations, which every new option would then break. */
#include "cli/command.h"
#include "cli/terminal.h"

#include <stdio.h>
#include <stdlib.h>

#define SPELLING_WIDTH 22

static const struct command_option reading_options[] = {
    {OPTION_FROM, "--from FORMAT", "the input's format, if its content is ambiguous"},
    {OPTION_SCHEMA, "--schema NAME", "the schema; plain shows the tree as it is stored"},
    {OPTION_TYPES, "--types TYPES", "a declaration: a file, or a name in the catalogue"},
    {OPTION_DIALECT, "--dialect NAMES", "the catalogue's other spellings, such as metric"},
    {OPTION_LIKE, "--like SAMPLE", "take names and types from a similar archive"},
    {OPTION_GUESS, "--guess", "read an unknown binary by a guess from its bytes"},
    {OPTION_PATH, "--path PATH", "only this part of the view: .a[0:3], .b[].w, ..c*"},
    {OPTION_MANY, "--many", "read several documents in one file as a list"},
    {OPTION_DUPLICATES, "--duplicates RULE", "sum or last: for repeated entries of Matrix Market"},
    {OPTION_PLUGIN, "--plugin FILE", "load a plugin; may be repeated"},
    {OPTION_MAX_SIZE, "--max-size BYTES", "the most that an input may expand to, such as 512M"},
    {OPTION_THREADS, "--threads N", "use N threads; the default is one for each core"},
    {0},
};

static const struct command_option general_options[] = {
    {OPTION_COLOR, "--color WHEN", "always, never, or auto: on a terminal"},
    {OPTION_HELP, "-h, --help", "show this help"},
    {0},
};

/* The options of a command are its own, then those for reading, then the general ones. */
static const struct command_option *option_at(const struct command *command, size_t index)
{
    const struct command_option *tables[] = {
        command->options, command->reads_archives ? reading_options : NULL, general_options};

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const struct command_option *option = tables[i]; option && option->help; option++) {
            if (index-- == 0)
                return option;
        }
    }
    return NULL;
}

/* With its two dashes. A space and the placeholder of its argument may follow it. */
static struct text name_of_option(const struct command_option *option)
{
    const char *name = strstr(option->spelling, "--");

    return (struct text){name, strcspn(name, " ")};
}

struct text options_name(const struct command *command, enum option_id id)
{
    const struct command_option *option;

    for (size_t i = 0; (option = option_at(command, i)); i++) {
        if (option->id == id)
            return name_of_option(option);
    }
    return (struct text){0};
}

void options_print_help(const struct command *command)
{
    const struct command_option *option;

    printf("Usage: sercat %s [OPTION...]%s%s\n\n%s\nOptions:\n", command->name,
           *command->operands ? " " : "", command->operands, command->description);
    for (size_t i = 0; (option = option_at(command, i)); i++) {
        int indent = option->spelling[1] == '-' ? (int)strlen("-x, ") : 0;
        printf("  %*s%-*s  %s\n", indent, "", SPELLING_WIDTH - indent, option->spelling,
               option->help);
    }
    printf("\nExample:\n%s", command->example);
}

/* By name, or else by letter. If there is none, says that the word is no option. */
static const struct command_option *find_option(const struct command *command, const char *word,
                                                struct text name, char letter)
{
    const struct command_option *option;

    for (size_t i = 0; (option = option_at(command, i)); i++) {
        if (letter ? option->spelling[1] == letter && letter != '-'
                   : text_same(name, name_of_option(option)))
            return option;
    }
    terminal_message("%s has no option %s; see sercat %s --help", command->name, word,
                     command->name);
    return NULL;
}

static void add_word(struct words *words, const char *word)
{
    words->items = memory_resize(words->items, words->nitems + 1, sizeof *words->items);
    words->items[words->nitems++] = word;
}

/* Takes the option's argument from the words that follow, unless it is joined to it with "=". */
static bool parse_long(struct options *options, const char *word, char ***rest)
{
    struct text name = {word, strcspn(word, "=")};
    const char *argument = word[name.nbytes] == '=' ? word + name.nbytes + 1 : NULL;
    const struct command_option *option = find_option(options->command, word, name, '\0');

    if (!option)
        return false;
    const char *placeholder = strchr(name_of_option(option).bytes, ' ');
    if (argument && !placeholder)
        return terminal_message("%.*s takes no argument", (int)name.nbytes, word);
    /* As with grep and ls, --color alone means always. */
    if (!argument && option->id == OPTION_COLOR && !(**rest && settings_is_colour_choice(**rest)))
        argument = "always";
    if (!argument)
        argument = placeholder ? *(*rest)++ : "";
    if (!argument)
        return terminal_message("%s needs its%s", word, placeholder);
    options->given[option->id] = argument;
    add_word(&options->all[option->id], argument);
    return true;
}

static bool parse_letters(struct options *options, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const struct command_option *option =
            find_option(options->command, word, (struct text){0}, *letter);
        if (!option)
            return false;
        options->given[option->id] = "";
    }
    return true;
}

bool options_parse(struct options *options, const struct command *command, char **words)
{
    bool options_have_ended = false;

    *options = (struct options){.command = command};
    while (*words) {
        const char *word = *words++;
        if (options_have_ended || word[0] != '-' || word[1] == '\0')
            add_word(&options->operands, word);
        else if (strcmp(word, "--") == 0)
            options_have_ended = true;
        else if (!(word[1] == '-' ? parse_long(options, word, &words)
                                  : parse_letters(options, word)))
            return false;
    }
    bool has_too_few = options->operands.nitems < command->min_operands;
    if (!options->given[OPTION_HELP] &&
        (has_too_few || options->operands.nitems > command->max_operands))
        return terminal_message("too %s operands; the usage is: sercat %s %s",
                                has_too_few ? "few" : "many", command->name, command->operands);
    return settings_from_options(options);
}

void options_free(struct options *options)
{
    free((void *)options->operands.items);
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        free((void *)options->all[option].items);
}
