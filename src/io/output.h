/*
 * Buffered output. Writing never fails on the spot: the first error is remembered, later bytes are
 * dropped, and closing reports it. destination.h opens files; this is what writers see.
 */
#ifndef SERCAT_IO_OUTPUT_H
#define SERCAT_IO_OUTPUT_H

#include "base/context.h"

/* The most that output_reserve() may be asked for. */
#define OUTPUT_MAX_RESERVE 4096

struct sercat_output {
    char *start;
    char *next;
    char *end;
    /* Takes bytes from a full buffer and returns 0 or an errno. NULL makes the buffer grow. */
    int (*drain)(void *sink, const char *bytes, size_t nbytes);
    /* Moves the sink's position by nbytes. NULL if the bytes must come in order. */
    int (*move)(void *sink, int64_t nbytes);
    void *sink;
    int error_number;
    unsigned threads;              /* that output_in_parallel() may use */
    struct destination *directory; /* for sercat_write_file(), or NULL */
    bool can_drain_behind;         /* nobody else touches the sink between two flushes */
    struct drain_behind *behind;   /* what output_give() has left running, or NULL */
};

/* With drain NULL the output collects its bytes, from start to next. */
void output_init(sercat_output *output, int (*drain)(void *, const char *, size_t), void *sink);
/* Gives an empty output a buffer of another size, no less than OUTPUT_MAX_RESERVE. */
void output_set_capacity(sercat_output *output, size_t nbytes);
void output_flush(sercat_output *output);
/* Frees the buffer without flushing it. */
void output_free(sercat_output *output);

/* Drains or grows the buffer, so that it has OUTPUT_MAX_RESERVE bytes free. */
void output_make_room(sercat_output *output);

/* Returns where nbytes may be written. The caller then moves output->next past what it wrote. */
static inline char *output_reserve(sercat_output *output, size_t nbytes)
{
    if ((size_t)(output->end - output->next) < nbytes)
        output_make_room(output);
    return output->next;
}

/* Copies a string without its NUL to reserved room, and returns the end. */
static inline char *output_put(char *next, const char *string)
{
    struct text text = text_of(string);

    /* In strict C the compiler turns memcpy into moves, but not mempcpy. */
    return (char *)memcpy(next, text.bytes, text.nbytes) + text.nbytes;
}

static inline void output_bytes(sercat_output *output, const void *bytes, size_t nbytes)
{
    if ((size_t)(output->end - output->next) < nbytes) {
        sercat_write(output, bytes, nbytes);
        return;
    }
    memcpy(output->next, bytes, nbytes);
    output->next += nbytes;
}

static inline void output_byte(sercat_output *output, char byte)
{
    *output_reserve(output, 1) = byte;
    output->next++;
}

static inline void output_string(sercat_output *output, const char *string)
{
    output_bytes(output, string, strlen(string));
}

/* Lines of one size, which follow each other in memory. */
struct output_lines {
    const char *bytes;
    size_t count;
    size_t line_nbytes;
    /* How far the position moves before each line, from malloc(); NULL if it never does. */
    int64_t *moves;
};

/* Writes lines, and frees their moves. */
void output_write_lines(sercat_output *output, struct output_lines lines);
/*
 * The same for lines in a buffer from malloc(), which the output takes. Another thread may then
 * write them while the caller makes the next. Returns a spare buffer of that capacity, or NULL.
 */
void *output_give(sercat_output *output, struct output_lines lines, size_t capacity);

/* Moves the position for the next bytes. The output must have a move. */
void output_move(sercat_output *output, int64_t nbytes);

void output_printf(sercat_output *output, const char *format, ...) SERCAT_PRINTF(2, 3);

/* Writes items first to end - 1, on any thread: it may not report or allocate nodes. */
typedef void output_slice_writer(sercat_output *output, uint64_t first, uint64_t end,
                                 const void *state);

/*
 * Writes nitems in slices of slice_nitems, formatted by several threads and joined in order, in
 * bounded memory. With one slice or one thread it simply calls the writer. Stops after an error.
 */
void output_in_parallel(sercat_output *output, uint64_t nitems, uint64_t slice_nitems,
                        output_slice_writer *writer, const void *state);

#endif
