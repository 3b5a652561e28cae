#include "encodings/json/scalars.h"

#include "io/base64.h"

#include <math.h>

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

char *json_format_number(char *next, const sercat_node *value, const struct json_dialect *dialect)
{
    if (node_kind(value) == SERCAT_BOOLEAN)
        return output_put(next, node_is_true(value) ? "true" : "false");
    if (!needs_quotes(value, dialect))
        return node_format_number(next, value, dialect->numbers);
    /* cereal makes the string of a long double with a C++ stream, as it does all of its XML. */
    *next++ = '"';
    next = node_format_number(next, value,
                              dialect->quotes_long ? NUMBER_CEREAL_XML : dialect->numbers);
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

char *json_format_numbered_name(char *next, uint64_t number, const struct json_dialect *dialect)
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

void json_write_name(sercat_output *output, name_id name, const struct json_dialect *dialect)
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

/* A number that only its spelling holds. */
static void write_wide(sercat_output *output, struct text spelling,
                       const struct json_dialect *dialect)
{
    bool is_quoted = dialect->quotes_big && !memchr(spelling.bytes, '.', spelling.nbytes) &&
                     !memchr(spelling.bytes, 'e', spelling.nbytes) &&
                     !memchr(spelling.bytes, 'E', spelling.nbytes);

    output_string(output, is_quoted ? "\"" : "");
    output_bytes(output, spelling.bytes, spelling.nbytes);
    output_string(output, is_quoted ? "\"" : "");
}

void json_write_scalar(sercat_output *output, const sercat_node *value,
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
        output->next =
            json_format_number(output_reserve(output, JSON_SHORT_NBYTES), value, dialect);
    }
}
