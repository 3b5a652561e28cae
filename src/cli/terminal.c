/* Messages and colour. Progress is in progress.c. */
#include "cli/terminal.h"

#include "base/progress.h"

#include <stdio.h>

const char *terminal_colour(const struct settings *settings, enum colour colour)
{
    static const char *const sequences[] = {
        [COLOUR_RESET] = "\033[0m",   [COLOUR_BOLD] = "\033[1m",   [COLOUR_DIM] = "\033[2m",
        [COLOUR_RED] = "\033[31m",    [COLOUR_GREEN] = "\033[32m", [COLOUR_YELLOW] = "\033[33m",
        [COLOUR_BLUE] = "\033[1;34m",
    };

    return settings->colour ? sequences[colour] : "";
}

bool terminal_message(const char *format, ...)
{
    struct buffer message = {0};
    struct buffer line = {0};
    va_list arguments;

    va_start(arguments, format);
    buffer_vprintf(&message, format, arguments);
    va_end(arguments);
    buffer_append_printable(&line, (struct text){message.bytes, message.nbytes});
    progress_pause();
    fprintf(stderr, "sercat: %s\n", buffer_string(&line));
    buffer_free(&message);
    buffer_free(&line);
    return false;
}

const char *terminal_printable(sercat_context *context, struct text text)
{
    struct buffer printable = {0};

    buffer_append_printable(&printable, text);
    return context_take(context, &printable);
}
