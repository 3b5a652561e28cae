/* Writing a tree as JSON. */
#include "encodings/json/private.h"
#include "io/base64.h"
#include "tree/pieces.h"

#include <assert.h>
#include <math.h>

/* Room for a number or boolean with its quotes, or for a word with its colour and colon. */
#define JSON_SHORT_NBYTES (NUMBER_MAX_NBYTES + 8)

#define NAME_COLOUR "\033[1;34m"
#define STRING_COLOUR "\033[32m"
#define NULL_COLOUR "\033[2m"
#define NO_COLOUR "\033[0m"

_Static_assert(sizeof(NAME_COLOUR "\"\"" NO_COLOUR ": ") + sizeof(struct name_buffer) <=
                   JSON_SHORT_NBYTES,
               "a word needs more room");

static bool is_non_finite(const sercat_node *number)
{
    if (node_type(number) == SERCAT_TYPE_LONGDOUBLE)
        return !isfinite(node_as_long_double(number));
    return !isfinite(node_real(number));
}

static bool needs_quotes(const sercat_node *number, const struct json_dialect *dialect)
{
    if (dialect->quotes_long &&
        (node_type(number) == SERCAT_TYPE_LONGLONG || node_type(number) == SERCAT_TYPE_ULONGLONG ||
         node_type(number) == SERCAT_TYPE_LONGDOUBLE))
        return true;
    if (node_kind(number) == SERCAT_INTEGER)
        return dialect->quotes_big && node_magnitude(number) > NUMBER_MAX_SAFE_INTEGER;
    return dialect->quotes_non_finite && is_non_finite(number);
}

/* Needs room for JSON_SHORT_NBYTES. The value is not NODE_WIDE. */
static char *format_number(char *next, const sercat_node *value, const struct json_dialect *dialect)
{
    if (node_kind(value) == SERCAT_BOOLEAN)
        return output_put(next, node_is_true(value) ? "true" : "false");
    if (!needs_quotes(value, dialect))
        return node_format_number(next, value, dialect->numbers);
    /* cereal makes the string of a long double with a C++ stream, as it does all of its XML. */
    *next++ = '"';
    next =
        node_format_number(next, value, dialect->quotes_long ? NUMBER_IOSTREAM : dialect->numbers);
    *next++ = '"';
    return next;
}

static char *put_name_start(char *next, const struct json_dialect *dialect)
{
    if (dialect->has_colour)
        next = output_put(next, NAME_COLOUR);
    return output_put(next, "\"");
}

static inline char *put_name_end(char *next, const struct json_dialect *dialect)
{
    next = output_put(next, "\"");
    if (dialect->has_colour)
        next = output_put(next, NO_COLOUR);
    return dialect->is_tight ? output_put(next, ":") : output_put(next, ": ");
}

static char *format_numbered_name(char *next, uint64_t number, const struct json_dialect *dialect)
{
    return put_name_end(name_format_numbered(put_name_start(next, dialect), number), dialect);
}

static void write_escaped(sercat_output *output, struct text text, enum escape_style style)
{
    for (;;) {
        size_t nplain = 0;
        while (nplain < text.nbytes && escape_is_needless(text.bytes[nplain]))
            nplain++;
        output_bytes(output, text.bytes, nplain);
        if (nplain == text.nbytes)
            return;
        text = text_skip(text, nplain);
        output->next = escape_character(output_reserve(output, ESCAPE_MAX_NBYTES), &text, style);
    }
}

/* With the colon after it. */
static void write_name(sercat_output *output, name_id name, const struct json_dialect *dialect)
{
    char *next = output_reserve(output, JSON_SHORT_NBYTES);

    if (name_is_word(name)) {
        output->next = put_name_end(name_format_word(put_name_start(next, dialect), name), dialect);
        return;
    }
    struct name_buffer scratch;
    output->next = put_name_start(next, dialect);
    write_escaped(output, name_text(name, &scratch), dialect->escapes);
    output->next = put_name_end(output_reserve(output, JSON_SHORT_NBYTES), dialect);
}

static void write_colour(sercat_output *output, const char *colour,
                         const struct json_dialect *dialect)
{
    if (dialect->has_colour)
        output_string(output, colour);
}

static void write_string(sercat_output *output, const sercat_node *value,
                         const struct json_dialect *dialect)
{
    write_colour(output, STRING_COLOUR, dialect);
    output_byte(output, '"');
    if (node_kind(value) == SERCAT_BYTES)
        base64_write(output, node_text(value));
    else
        write_escaped(output, node_text(value), dialect->escapes);
    output_byte(output, '"');
    write_colour(output, NO_COLOUR, dialect);
}

/* A number that is too large or too precise for 64 bits, as the input spelled it. */
static void write_wide(sercat_output *output, struct text spelling,
                       const struct json_dialect *dialect)
{
    assert(spelling.bytes);
    bool is_integer = text_before(spelling, ".eE").nbytes == spelling.nbytes;
    bool is_quoted = is_integer && dialect->quotes_big;

    output_string(output, is_quoted ? "\"" : "");
    output_bytes(output, spelling.bytes, spelling.nbytes);
    output_string(output, is_quoted ? "\"" : "");
}

static void write_scalar(sercat_output *output, const sercat_node *value,
                         const struct json_dialect *dialect)
{
    if (node_kind(value) == SERCAT_STRING || node_kind(value) == SERCAT_BYTES) {
        write_string(output, value, dialect);
    } else if (node_kind(value) == SERCAT_NULL) {
        write_colour(output, NULL_COLOUR, dialect);
        output_string(output, "null");
        write_colour(output, NO_COLOUR, dialect);
    } else if (node_has(value, NODE_WIDE)) {
        write_wide(output, node_spelling(value), dialect);
    } else {
        output->next = format_number(output_reserve(output, JSON_SHORT_NBYTES), value, dialect);
    }
}

/* ---- Lists and records ---- */

#define MAX_INDENT 4
#define USUAL_NSPACES 32
#define MAX_SEPARATOR_NBYTES (2 + MAX_INDENT * MAX_INDENT_DEPTH)

/* Consecutive children of one container: all of them, or a run. */
struct siblings {
    const struct json_dialect *dialect;
    size_t depth;  /* of the children */
    bool is_first; /* nothing precedes it in its container */
    bool has_names;
    name_id name;    /* that a run's members share, or NAME_NONE if they count up */
    uint64_t number; /* from this */
};

static void write_container(sercat_output *output, const sercat_node *node,
                            const struct json_dialect *dialect, size_t depth);

static inline void write_value(sercat_output *output, const sercat_node *node,
                               const struct json_dialect *dialect, size_t depth)
{
    if (node_is_container(node))
        write_container(output, node, dialect, depth);
    else
        write_scalar(output, node, dialect);
}

static inline char *put_line_break(char *next, const struct json_dialect *dialect, size_t depth)
{
    size_t nspaces = dialect->indent * (depth < MAX_INDENT_DEPTH ? depth : MAX_INDENT_DEPTH);

    if (dialect->indent == 0)
        return next;
    *next++ = '\n';
    /* The compiler inlines a memset of constant size. */
    if (nspaces <= USUAL_NSPACES)
        memset(next, ' ', USUAL_NSPACES);
    else
        memset(next, ' ', nspaces);
    return next + nspaces;
}

/* Writes what stands before child index, and leaves room for its name and a number. */
static inline void begin_child(sercat_output *output, const struct siblings *siblings,
                               uint64_t index)
{
    const struct json_dialect *dialect = siblings->dialect;
    char *next = output_reserve(output, MAX_SEPARATOR_NBYTES + 2 * JSON_SHORT_NBYTES);

    if (index > 0 || !siblings->is_first) {
        *next++ = ',';
        if (dialect->indent == 0 && !dialect->is_tight)
            *next++ = ' ';
    }
    output->next = put_line_break(next, dialect, siblings->depth);
}

static inline void write_run_name(sercat_output *output, const struct siblings *siblings,
                                  uint64_t index)
{
    if (siblings->name != NAME_NONE)
        write_name(output, siblings->name, siblings->dialect);
    else
        output->next =
            format_numbered_name(output->next, siblings->number + index, siblings->dialect);
}

static void write_numbers(sercat_output *output, struct slice slice,
                          const struct siblings *siblings)
{
    for (uint64_t i = slice.first; i < slice.end; i++) {
        sercat_node item = array_vector_item(slice.items, i);
        begin_child(output, siblings, slice.offset + i);
        if (siblings->has_names)
            write_run_name(output, siblings, i);
        output->next =
            format_number(output_reserve(output, JSON_SHORT_NBYTES), &item, siblings->dialect);
    }
}

static void write_slice(sercat_output *output, struct slice slice, const void *state)
{
    const struct siblings *siblings = state;

    if (array_as_vector(slice.items)) {
        write_numbers(output, slice, siblings);
        return;
    }
    struct cursor cursor = cursor_start_at(slice.items, slice.first);
    for (uint64_t i = slice.first;
         i < slice.end && output->error_number == 0 && cursor_next(&cursor); i++) {
        begin_child(output, siblings, slice.offset + i);
        if (node_kind(slice.items) == SERCAT_RECORD)
            write_name(output, cursor.label, siblings->dialect);
        else if (siblings->has_names)
            write_run_name(output, siblings, i);
        write_value(output, cursor.item, siblings->dialect, siblings->depth);
    }
}

/* Children that are nodes, which may be runs, one after another. */
static void write_nodes(sercat_output *output, const sercat_node *container,
                        const struct siblings *whole)
{
    struct siblings siblings = *whole;
    uint64_t nunnamed = 0;

    for (sercat_node *child = NULL; node_next_part(container, &child);) {
        bool is_numbered = name_is_numbered(node_name(child));
        siblings.name = is_numbered ? NAME_NONE : node_name(child);
        siblings.number = is_numbered ? node_name(child) - NAME_VALUE0 : nunnamed;
        if (node_has(child, NODE_RUN)) {
            slices_write(output, child, write_slice, &siblings);
        } else {
            begin_child(output, &siblings, 0);
            if (siblings.has_names)
                write_run_name(output, &siblings, 0);
            write_value(output, child, siblings.dialect, siblings.depth);
        }
        nunnamed += node_name(child) == NAME_NONE ? node_width(child) : 0;
        siblings.is_first &= node_width(child) == 0;
    }
}

static void write_container(sercat_output *output, const sercat_node *node,
                            const struct json_dialect *dialect, size_t depth)
{
    bool is_record = node_kind(node) == SERCAT_RECORD;
    struct siblings siblings = {dialect, depth + 1, .is_first = true, .has_names = is_record};

    output_byte(output, is_record ? '{' : '[');
    if (node_has(node, NODE_PACKED) || slices_can_divide(node))
        slices_write(output, node, write_slice, &siblings);
    else
        write_nodes(output, node, &siblings);
    if (node_count(node) > 0)
        output->next = put_line_break(output_reserve(output, MAX_SEPARATOR_NBYTES), dialect, depth);
    output_byte(output, is_record ? '}' : ']');
}

void json_write(const sercat_node *tree, const struct json_dialect *dialect, sercat_output *output)
{
    write_value(output, tree, dialect, 0);
}
