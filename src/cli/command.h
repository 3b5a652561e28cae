/* What a command is. Each has a file of its own, and a row in the table in main.c. */
#ifndef SERCAT_CLI_COMMAND_H
#define SERCAT_CLI_COMMAND_H

#include "cli/options.h"

enum status {
    STATUS_OK = 0,
    STATUS_FOUND = 1, /* a difference or a fault */
    STATUS_TROUBLE = 2
};

#define ANY_NUMBER SIZE_MAX

struct command_option {
    enum option_id id;
    const char *help; /* one line of at most 56 characters; NULL ends a table */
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
    enum status (*run)(struct session *session);
};

/* The options of every command that reads archives, and of every command. */
extern const struct command_option reading_options[];
extern const struct command_option general_options[];

extern const struct command cat_command;
extern const struct command convert_command;
extern const struct command diff_command;
extern const struct command info_command;
extern const struct command load_params_command;
extern const struct command log_command;
extern const struct command path_command;
extern const struct command plugins_command;
extern const struct command types_command;
extern const struct command validate_command;

#endif
