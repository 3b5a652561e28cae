/* The command line: one table of options, of which each command accepts some. */
#ifndef SERCAT_CLI_OPTIONS_H
#define SERCAT_CLI_OPTIONS_H

#include "base/context.h"

enum option_id {
    OPTION_ALL,
    OPTION_ATOL,
    OPTION_COLOR,
    OPTION_COMPACT,
    OPTION_COMPRESS,
    OPTION_ENTRIES,
    OPTION_FORMATS,
    OPTION_FROM,
    OPTION_HEADER,
    OPTION_HELP,
    OPTION_IGNORE,
    OPTION_JSON,
    OPTION_LAYOUT,
    OPTION_LIKE,
    OPTION_LOSSY,
    OPTION_MAX_SIZE,
    OPTION_NEXT,
    OPTION_NULL,
    OPTION_OFFSETS,
    OPTION_PATH,
    OPTION_PLUGIN,
    OPTION_QUIET,
    OPTION_QUOTE_BIG,
    OPTION_RTOL,
    OPTION_STRICT,
    OPTION_THREADS,
    OPTION_TO,
    OPTION_TYPES,
    OPTION_COUNT
};

struct words {
    const char **items;
    size_t nitems;
};

struct command;

struct options {
    const struct command *command;
    /* The last argument of each option; "" if it takes none; NULL if it was not given. */
    const char *given[OPTION_COUNT];
    struct words operands;
    struct words plugins;
    struct words ignored;
    double rtol;
    double atol;
    struct settings settings;
};

/* Parses the words after the command's name. Prints what is wrong with them. */
bool options_parse(struct options *options, const struct command *command, int nwords,
                   char **words);
void options_free(struct options *options);

bool options_accepted(const struct command *command, enum option_id option);
/* Without its dashes. */
const char *options_name(enum option_id option);
/* Appends "-c, --compact" or "    --path PATH". */
void options_describe(enum option_id option, struct buffer *text);

#endif
