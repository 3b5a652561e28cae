/* One line on the terminal that says how far long work has come. */
#include "base/progress.h"

#include "cli/terminal.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#define QUIET_MILLISECONDS 1000
#define REDRAW_MILLISECONDS 100
#define MEGABYTE 1000000
#define ERASE_LINE "\r\033[K"

static uint64_t next_drawing;
static bool is_drawn;

static uint64_t milliseconds_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static void draw(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total)
{
    if (nbytes_total > 0)
        (void)fprintf(stderr, ERASE_LINE "sercat: %s %" PRIu64 " of %" PRIu64 " MB (%.0f%%)",
                      activity, nbytes_done / MEGABYTE, nbytes_total / MEGABYTE,
                      100.0 * (double)nbytes_done / (double)nbytes_total);
    else
        (void)fprintf(stderr, ERASE_LINE "sercat: %s %" PRIu64 " MB", activity,
                      nbytes_done / MEGABYTE);
    is_drawn = true;
}

static void listen(const char *activity, uint64_t nbytes_done, uint64_t nbytes_total)
{
    uint64_t now = milliseconds_now();

    if (!activity) {
        terminal_clear_progress();
        next_drawing = now + QUIET_MILLISECONDS;
    } else if (now >= next_drawing && nbytes_done >= MEGABYTE) {
        /* A job in the background would write over whatever is being typed. */
        if (tcgetpgrp(STDERR_FILENO) == getpgrp())
            draw(activity, nbytes_done, nbytes_total);
        next_drawing = now + REDRAW_MILLISECONDS;
    }
}

void terminal_show_progress(void)
{
    const char *terminal = getenv("TERM");

    if (!isatty(STDERR_FILENO) || (terminal && strcmp(terminal, "dumb") == 0))
        return;
    next_drawing = milliseconds_now() + QUIET_MILLISECONDS;
    progress_listen(listen);
}

void terminal_clear_progress(void)
{
    if (is_drawn)
        (void)fputs(ERASE_LINE, stderr);
    is_drawn = false;
}
