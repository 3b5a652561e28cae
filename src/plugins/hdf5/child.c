/* What the child sends, and how it ends. */
#include "hdf5_plugin.h"

#include <stdarg.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

/* A sound file needs less than a tenth of this, even under a sanitizer. */
#define MIN_SECONDS 2
#define NBYTES_PER_SECOND (2 << 20)

#define MAX_SHOWN_DEPTH 16

void send_number(const struct child *child, uint64_t number)
{
    fwrite(&number, sizeof number, 1, child->pipe);
}

void send_text(const struct child *child, const void *bytes, size_t nbytes)
{
    send_number(child, nbytes);
    fwrite(bytes, 1, nbytes, child->pipe);
}

/* As h5dump names it, with "@" before an attribute. */
static void print_name(const struct object *object, unsigned depth, FILE *text)
{
    if (!object->parent) {
        fputs(depth == 0 ? "/" : "", text);
    } else if (depth == MAX_SHOWN_DEPTH) {
        fputs("...", text);
    } else {
        print_name(object->parent, object->is_attribute ? depth : depth + 1, text);
        fprintf(text, "%c%s", object->is_attribute ? '@' : '/', object->name);
    }
}

void child_fail(const struct child *child, const struct object *object, enum sercat_problem problem,
                const char *format, ...)
{
    char *message;
    size_t nbytes;
    FILE *text = open_memstream(&message, &nbytes);
    va_list arguments;

    if (!text)
        _exit(EXIT_FAILURE);
    if (object) {
        print_name(object, 0, text);
        fputs(": ", text);
    }
    va_start(arguments, format);
    vfprintf(text, format, arguments);
    va_end(arguments);
    fclose(text);

    send_number(child, MESSAGE_PROBLEM);
    send_number(child, problem);
    send_text(child, message, nbytes);
    fflush(child->pipe);
    _exit(EXIT_SUCCESS);
}

int64_t child_check(const struct child *child, const struct object *object, int64_t result)
{
    if (result < 0)
        child_fail(child, object, SERCAT_INVALID, "the HDF5 file is damaged: %s", library_error());
    return result;
}

void child_allow_time(const struct child *child, uint64_t nbytes)
{
    uint64_t seconds = MIN_SECONDS + child->file_nbytes / NBYTES_PER_SECOND;
    struct itimerval timer = {.it_value.tv_sec = (time_t)(seconds + nbytes / NBYTES_PER_SECOND)};

    setitimer(ITIMER_PROF, &timer, NULL);
}
