/* Messages, colour and progress. */
#ifndef SERCAT_CLI_TERMINAL_H
#define SERCAT_CLI_TERMINAL_H

#include "base/context.h"

enum colour {
    COLOUR_RESET,
    COLOUR_BOLD,
    COLOUR_DIM,
    COLOUR_RED,
    COLOUR_GREEN,
    COLOUR_YELLOW,
    COLOUR_BLUE
};

/* The escape sequence, or "" if settings->colour is off. */
const char *terminal_colour(const struct settings *settings, enum colour colour);

/*
 * Prints "sercat: ..." as one line on standard error, with control characters escaped. Returns
 * false, for a caller that fails with this message.
 */
bool terminal_message(const char *format, ...) SERCAT_PRINTF(1, 2);

/* A copy of text that is safe for a terminal, and belongs to the context. */
const char *terminal_printable(sercat_context *context, struct text text);

/* From now on, work of over a second shows its progress, if standard error is a terminal. */
void terminal_show_progress(void);

#endif
