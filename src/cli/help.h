/* --help, from the tables of commands and options. */
#ifndef SERCAT_CLI_HELP_H
#define SERCAT_CLI_HELP_H

#include "cli/command.h"

#include <stdio.h>

void help_program(FILE *stream, const struct command *const *commands, size_t ncommands);
void help_command(FILE *stream, const struct command *command);

#endif
