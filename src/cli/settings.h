/* What the options' arguments mean, and what holds when they are not given. */
#ifndef SERCAT_CLI_SETTINGS_H
#define SERCAT_CLI_SETTINGS_H

#include "cli/options.h"

/* Fills in the settings and the tolerances. Prints what is wrong with an argument. */
bool settings_from_options(struct options *options);

bool settings_is_colour_choice(const char *word);

#endif
