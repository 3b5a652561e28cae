/*
 * Commands and the command line. Each command has a file of its own and a row in the table in
 * main.c. It lists its own options, and options.c has those that the commands share.
 */
#ifndef SERCAT_CLI_COMMAND_H
#define SERCAT_CLI_COMMAND_H

#include "base/context.h"

enum option_id {
    OPTION_ALL,
    OPTION_ATOL,
    OPTION_BY,
    OPTION_CFLAGS,
    OPTION_COLOR,
    OPTION_COMPACT,
    OPTION_COMPRESS,
    OPTION_SHARD_SIZE,
    OPTION_DIALECT,
    OPTION_DTYPE,
    OPTION_DUPLICATES,
    OPTION_ENTRIES,
    OPTION_FINITE,
    OPTION_FOLLOW,
    OPTION_FORMATS,
    OPTION_FROM,
    OPTION_GUESS,
    OPTION_HEADER,
    OPTION_HELP,
    OPTION_HISTOGRAM,
    OPTION_IGNORE,
    OPTION_JSON,
    OPTION_KEY,
    OPTION_LAYOUT,
    OPTION_LIKE,
    OPTION_LIST,
    OPTION_LOSSY,
    OPTION_UPGRADE,
    OPTION_MANY,
    OPTION_MAX_SIZE,
    OPTION_NEW_PATH,
    OPTION_NEXT,
    OPTION_NORM_RTOL,
    OPTION_NULL,
    OPTION_OFFSETS,
    OPTION_OLD_PATH,
    OPTION_PARTIAL,
    OPTION_PATH,
    OPTION_PLUGIN,
    OPTION_QUIET,
    OPTION_QUOTE_BIG,
    OPTION_RAW,
    OPTION_RENAME,
    OPTION_ROOT,
    OPTION_RTOL,
    OPTION_SCHEMA,
    OPTION_SHAPES,
    OPTION_SORT,
    OPTION_STRICT,
    OPTION_SUMMARY,
    OPTION_THREADS,
    OPTION_TO,
    OPTION_TOP,
    OPTION_TYPES,
    OPTION_WEIGHTS_ONLY,
    OPTION_COUNT
};

#define ANY_NUMBER SIZE_MAX

struct command_option {
    enum option_id id;
    const char *spelling; /* as --help shows it: "--to FORMAT", "-c, --compact" */
    const char *help;     /* one line of at most 53 characters; NULL ends a table */
};

struct session;

struct command {
    const char *name;
    const char *operands;    /* "IN OUT" */
    const char *summary;     /* one line, for sercat --help */
    const char *description; /* lines of at most 79 characters, each with its newline */
    const char *example;     /* likewise, indented by two */
    size_t min_operands;
    size_t max_operands;
    const struct command_option *options; /* its own */
    bool reads_archives;                  /* then it takes the reading options too */
    bool (*run)(struct session *session); /* false means trouble */
};

extern const struct command cat_command;
extern const struct command convert_command;
extern const struct command diff_command;
extern const struct command info_command;
extern const struct command load_params_command;
extern const struct command log_command;
extern const struct command path_command;
extern const struct command plugins_command;
extern const struct command set_command;
extern const struct command types_command;
extern const struct command validate_command;

/* Of --sort. */
enum summary_order {
    ORDER_NATURAL,
    ORDER_ABSOLUTE,
    ORDER_RELATIVE
};

struct words {
    const char **items;
    size_t nitems;
};

struct options {
    const struct command *command;
    /* The last argument of each option; "" if it takes none; NULL if it was not given. */
    const char *given[OPTION_COUNT];
    struct words all[OPTION_COUNT]; /* every argument, for options that may be repeated */
    struct words operands;
    enum sercat_type dtype;
    double norm_rtol;
    double rtol;
    double atol;
    uint64_t top;
    enum summary_order order;
    struct settings settings;
};

/* Parses the words after the command's name, up to NULL. Prints what is wrong with them. */
bool options_parse(struct options *options, const struct command *command, char **words);
void options_free(struct options *options);

/* Such as "--to". It is empty if the command has no such option. */
struct text options_name(const struct command *command, enum option_id id);
void options_print_help(const struct command *command);

/* Fills in the settings and the numbers. Prints what is wrong with an argument. */
bool settings_from_options(struct options *options);

bool settings_is_colour_choice(const char *word);

#endif
