/* Not getopt_long: it accepts abbreviations, which every new option would then break. */
#include "base/memory.h"
#include "cli/command.h"
#include "cli/terminal.h"

#include <stdlib.h>

struct option {
    const char *name;
    const char *argument; /* its placeholder, or NULL if it takes none */
    char letter;
};

static const struct option table[OPTION_COUNT] = {
    [OPTION_ALL] = {.name = "all"},
    [OPTION_ATOL] = {.name = "atol", .argument = "A"},
    [OPTION_BY] = {.name = "by", .argument = "PAIRING"},
    [OPTION_CFLAGS] = {.name = "cflags", .argument = "FLAGS"},
    [OPTION_COLOR] = {.name = "color", .argument = "WHEN"},
    [OPTION_COMPACT] = {.name = "compact", .letter = 'c'},
    [OPTION_COMPRESS] = {.name = "compress", .argument = "LEVEL"},
    [OPTION_SHARD_SIZE] = {.name = "shard-size", .argument = "BYTES"},
    [OPTION_DIALECT] = {.name = "dialect", .argument = "NAMES"},
    [OPTION_DTYPE] = {.name = "dtype", .argument = "DTYPE"},
    [OPTION_DUPLICATES] = {.name = "duplicates", .argument = "RULE"},
    [OPTION_ENTRIES] = {.name = "entries"},
    [OPTION_FINITE] = {.name = "finite"},
    [OPTION_FOLLOW] = {.name = "follow"},
    [OPTION_FORMATS] = {.name = "formats"},
    [OPTION_FROM] = {.name = "from", .argument = "FORMAT"},
    [OPTION_GUESS] = {.name = "guess"},
    [OPTION_HEADER] = {.name = "header"},
    [OPTION_HELP] = {.name = "help", .letter = 'h'},
    [OPTION_HISTOGRAM] = {.name = "histogram"},
    [OPTION_IGNORE] = {.name = "ignore", .argument = "PATH"},
    [OPTION_JSON] = {.name = "json"},
    [OPTION_KEY] = {.name = "key", .argument = "NAME"},
    [OPTION_LAYOUT] = {.name = "layout", .argument = "LAYOUT"},
    [OPTION_LIKE] = {.name = "like", .argument = "SAMPLE"},
    [OPTION_LIST] = {.name = "list"},
    [OPTION_LOSSY] = {.name = "lossy"},
    [OPTION_UPGRADE] = {.name = "upgrade"},
    [OPTION_MANY] = {.name = "many"},
    [OPTION_MAX_SIZE] = {.name = "max-size", .argument = "BYTES"},
    [OPTION_NEW_PATH] = {.name = "new-path", .argument = "PATH"},
    [OPTION_NEXT] = {.name = "next"},
    [OPTION_NORM_RTOL] = {.name = "norm-rtol", .argument = "R"},
    [OPTION_NULL] = {.name = "null", .letter = '0'},
    [OPTION_OFFSETS] = {.name = "offsets"},
    [OPTION_OLD_PATH] = {.name = "old-path", .argument = "PATH"},
    [OPTION_PARTIAL] = {.name = "partial"},
    [OPTION_PATH] = {.name = "path", .argument = "PATH"},
    [OPTION_PLUGIN] = {.name = "plugin", .argument = "FILE"},
    [OPTION_QUIET] = {.name = "quiet", .letter = 'q'},
    [OPTION_QUOTE_BIG] = {.name = "quote-big"},
    [OPTION_RAW] = {.name = "raw", .letter = 'r'},
    [OPTION_RENAME] = {.name = "rename", .argument = "FROM=TO"},
    [OPTION_ROOT] = {.name = "root", .argument = "ROOT"},
    [OPTION_RTOL] = {.name = "rtol", .argument = "R"},
    [OPTION_SCHEMA] = {.name = "schema", .argument = "NAME"},
    [OPTION_SHAPES] = {.name = "shapes"},
    [OPTION_SORT] = {.name = "sort", .argument = "ORDER"},
    [OPTION_STRICT] = {.name = "strict"},
    [OPTION_SUMMARY] = {.name = "summary"},
    [OPTION_THREADS] = {.name = "threads", .argument = "N"},
    [OPTION_TO] = {.name = "to", .argument = "FORMAT"},
    [OPTION_TOP] = {.name = "top", .argument = "N"},
    [OPTION_TYPES] = {.name = "types", .argument = "TYPES"},
    [OPTION_WEIGHTS_ONLY] = {.name = "weights-only"},
};

const struct command_option reading_options[] = {
    {OPTION_FROM, "the input's format, if its content is ambiguous"},
    {OPTION_SCHEMA, "the schema; plain shows the tree as it is stored"},
    {OPTION_TYPES, "a declaration: a file, or a name in the catalogue"},
    {OPTION_DIALECT, "the catalogue's other spellings, such as metric"},
    {OPTION_LIKE, "take names and types from a similar archive"},
    {OPTION_GUESS, "read an unknown binary by a guess from its bytes"},
    {OPTION_PATH, "only this part of the view: .a[0:3], .b[].w, ..c*"},
    {OPTION_MANY, "read several documents in one file as a list"},
    {OPTION_DUPLICATES, "sum or last: for repeated entries of Matrix Market"},
    {OPTION_PLUGIN, "load a plugin; may be repeated"},
    {OPTION_MAX_SIZE, "the most that an input may expand to, such as 512M"},
    {OPTION_THREADS, "use N threads; the default is one for each core"},
    {0, NULL},
};

const struct command_option general_options[] = {
    {OPTION_COLOR, "always, never, or auto: on a terminal"},
    {OPTION_HELP, "show this help"},
    {0, NULL},
};

struct option_parser {
    struct options *options;
    const struct command *command;
    char **next;
    char **end;
};

static bool is_listed(const struct command_option *list, enum option_id option)
{
    for (; list && list->help; list++) {
        if (list->id == option)
            return true;
    }
    return false;
}

bool options_accepted(const struct command *command, enum option_id option)
{
    return is_listed(command->options, option) || is_listed(general_options, option) ||
           (command->reads_archives && is_listed(reading_options, option));
}

/* By name, or else by letter. OPTION_COUNT if the command has no such option. */
static enum option_id find_option(const struct command *command, struct text name, char letter)
{
    for (enum option_id option = 0; option < OPTION_COUNT; option++) {
        bool matches =
            letter ? table[option].letter == letter : text_equals(name, table[option].name);
        if (matches && options_accepted(command, option))
            return option;
    }
    return OPTION_COUNT;
}

static void add_word(struct words *words, const char *word)
{
    words->items = memory_resize(words->items, words->nitems + 1, sizeof *words->items);
    words->items[words->nitems++] = word;
}

/* As with grep and ls, --color alone means always. */
static const char *take_argument(struct option_parser *parser, enum option_id option)
{
    bool has_next = parser->next < parser->end;

    if (option == OPTION_COLOR && !(has_next && settings_is_colour_choice(*parser->next)))
        return "always";
    if (has_next)
        return *parser->next++;
    terminal_message("--%s needs its %s", table[option].name, table[option].argument);
    return NULL;
}

static bool report_unknown(const struct option_parser *parser, const char *word)
{
    const char *command = parser->command->name;

    terminal_message("%s has no option %s; see sercat %s --help", command, word, command);
    return false;
}

static bool parse_long(struct option_parser *parser, const char *word)
{
    struct text name = {word + 2, strcspn(word + 2, "=")};
    const char *argument = name.bytes[name.nbytes] == '=' ? name.bytes + name.nbytes + 1 : NULL;
    enum option_id option = find_option(parser->command, name, '\0');

    if (option == OPTION_COUNT)
        return report_unknown(parser, word);
    if (argument && !table[option].argument) {
        terminal_message("--%s takes no argument", table[option].name);
        return false;
    }
    if (!argument)
        argument = table[option].argument ? take_argument(parser, option) : "";
    parser->options->given[option] = argument;
    add_word(&parser->options->all[option], argument);
    return argument != NULL;
}

static bool parse_letters(struct option_parser *parser, const char *word)
{
    for (const char *letter = word + 1; *letter; letter++) {
        enum option_id option = find_option(parser->command, (struct text){0}, *letter);
        if (option == OPTION_COUNT)
            return report_unknown(parser, word);
        parser->options->given[option] = "";
    }
    return true;
}

static bool check_operands(const struct options *options, const struct command *command)
{
    size_t noperands = options->operands.nitems;

    if (options->given[OPTION_HELP] ||
        (noperands >= command->min_operands && noperands <= command->max_operands))
        return true;
    terminal_message("too %s operands; the usage is: sercat %s %s",
                     noperands < command->min_operands ? "few" : "many", command->name,
                     command->operands);
    return false;
}

bool options_parse(struct options *options, const struct command *command, int nwords, char **words)
{
    struct option_parser parser = {options, command, words, words + nwords};
    bool options_have_ended = false;

    *options = (struct options){.command = command};
    while (parser.next < parser.end) {
        const char *word = *parser.next++;
        if (options_have_ended || word[0] != '-' || word[1] == '\0')
            add_word(&options->operands, word);
        else if (strcmp(word, "--") == 0)
            options_have_ended = true;
        else if (!(word[1] == '-' ? parse_long(&parser, word) : parse_letters(&parser, word)))
            return false;
    }
    return check_operands(options, command) && settings_from_options(options);
}

void options_free(struct options *options)
{
    free((void *)options->operands.items);
    for (enum option_id option = 0; option < OPTION_COUNT; option++)
        free((void *)options->all[option].items);
}

const char *options_name(enum option_id option)
{
    return table[option].name;
}

void options_describe(enum option_id option, struct buffer *text)
{
    if (table[option].letter)
        buffer_printf(text, "-%c, --%s", table[option].letter, table[option].name);
    else
        buffer_printf(text, "    --%s", table[option].name);
    if (table[option].argument)
        buffer_printf(text, " %s", table[option].argument);
}
