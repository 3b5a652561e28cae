/* What the scout sends, and how it ends. */
#include "scout.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* A sound file needs less than a tenth of this, even under a sanitizer. */
#define MIN_SECONDS 2
#define NBYTES_PER_SECOND (2 << 20)

#define MAX_SHOWN_DEPTH 16

void send_number(const struct scout *scout, uint64_t number)
{
    fwrite(&number, sizeof number, 1, scout->pipe);
}

void send_text(const struct scout *scout, const void *bytes, size_t nbytes)
{
    send_number(scout, nbytes);
    fwrite(bytes, 1, nbytes, scout->pipe);
}

/* As h5dump names it, with "@" before an attribute. */
static void print_place(const struct place *place, unsigned depth, FILE *text)
{
    if (!place->parent) {
        fputs(depth == 0 ? "/" : "", text);
    } else if (depth == MAX_SHOWN_DEPTH) {
        fputs("...", text);
    } else {
        print_place(place->parent, place->is_attribute ? depth : depth + 1, text);
        fprintf(text, "%c%s", place->is_attribute ? '@' : '/', place->name);
    }
}

void scout_fail(const struct scout *scout, const struct place *place, enum sercat_problem problem,
                const char *format, ...)
{
    char *message;
    size_t nbytes;
    FILE *text = open_memstream(&message, &nbytes);
    va_list arguments;

    if (!text)
        _exit(EXIT_FAILURE);
    if (place) {
        print_place(place, 0, text);
        fputs(": ", text);
    }
    va_start(arguments, format);
    vfprintf(text, format, arguments);
    va_end(arguments);
    fclose(text);

    send_number(scout, MESSAGE_PROBLEM);
    send_number(scout, problem);
    send_text(scout, message, nbytes);
    fflush(scout->pipe);
    _exit(EXIT_SUCCESS);
}

int64_t scout_check(const struct scout *scout, const struct place *place, int64_t result)
{
    if (result < 0)
        scout_fail(scout, place, SERCAT_INVALID, "the HDF5 file is damaged: %s", library_error());
    return result;
}

void scout_allow_time(const struct scout *scout, uint64_t nbytes)
{
    uint64_t seconds = MIN_SECONDS + scout->file_nbytes / NBYTES_PER_SECOND;
    struct itimerval timer = {.it_value.tv_sec = (time_t)(seconds + nbytes / NBYTES_PER_SECOND)};

    setitimer(ITIMER_PROF, &timer, NULL);
}
