/* Numbers as text, and short descriptions of nodes for messages. */
#include "tree/node.h"

#include "io/base64.h"
#include "tree/private.h"

#include <inttypes.h>
#include <math.h>

/* Of a text in a message. A multiple of three, for base64. */
#define MAX_SHOWN_NBYTES 48

static char *format_long_double(char *text, long double value, enum number_style style)
{
    if (!isfinite(value))
        return number_format_double(text, (double)value, style);
    char *end = number_format_long_double(text, value);
    size_t nbytes = (size_t)(end - text);
    if (style != NUMBER_IOSTREAM && !memchr(text, '.', nbytes) && !memchr(text, 'e', nbytes)) {
        *end++ = '.';
        *end++ = '0';
    }
    return end;
}

char *node_format_number(char *text, const sercat_node *number, enum number_style style)
{
    if (number->kind == SERCAT_INTEGER) {
        *text = '-';
        text += node_has(number, NODE_NEGATIVE) ? 1 : 0;
        return number_format_unsigned(text, number->value.magnitude);
    }
    if (number->type == SERCAT_TYPE_LONGDOUBLE)
        return format_long_double(text, node_as_long_double(number), style);
    return number_format_double(text, number->value.real, style);
}

const char *node_kind_phrase(const sercat_node *node)
{
    static const char *const phrases[] = {
        [SERCAT_NULL] = "null",     [SERCAT_BOOLEAN] = "a boolean", [SERCAT_INTEGER] = "an integer",
        [SERCAT_FLOAT] = "a float", [SERCAT_STRING] = "a string",   [SERCAT_BYTES] = "bytes",
        [SERCAT_LIST] = "a list",   [SERCAT_RECORD] = "a record",
    };

    return phrases[node->kind];
}

static void append_base64(struct buffer *description, struct text bytes)
{
    sercat_output encoded;

    output_init(&encoded, NULL, NULL);
    output_byte(&encoded, '"');
    base64_write(&encoded, bytes);
    output_byte(&encoded, '"');
    buffer_append(description, encoded.start, (size_t)(encoded.next - encoded.start));
    output_free(&encoded);
}

static void append_start(struct buffer *description, struct text text,
                         void (*append)(struct buffer *, struct text))
{
    bool is_long = text.nbytes > MAX_SHOWN_NBYTES;

    if (is_long)
        text.nbytes = MAX_SHOWN_NBYTES;
    append(description, text);
    if (is_long)
        buffer_append_string(description, "...");
}

static void describe_number(const sercat_node *number, struct buffer *description)
{
    char text[NUMBER_MAX_NBYTES];

    if (node_has(number, NODE_WIDE)) {
        append_start(description, node_spelling(number), buffer_append_printable);
        return;
    }
    char *end = node_format_number(text, number, NUMBER_PYTHON);
    buffer_append(description, text, (size_t)(end - text));
}

void node_describe(const sercat_node *node, struct buffer *description)
{
    uint64_t count = node_count(node);
    const char *plural = count == 1 ? "" : "s";

    if (node_is_number(node))
        describe_number(node, description);
    else if (node->kind == SERCAT_BOOLEAN)
        buffer_append_string(description, node->value.boolean ? "true" : "false");
    else if (node->kind == SERCAT_STRING)
        append_start(description, node_text(node), buffer_append_quoted);
    else if (node->kind == SERCAT_BYTES)
        append_start(description, node_text(node), append_base64);
    else if (node->kind == SERCAT_LIST)
        buffer_printf(description, "[%" PRIu64 " item%s]", count, plural);
    else if (node->kind == SERCAT_RECORD)
        buffer_printf(description, "{%" PRIu64 " member%s}", count, plural);
    else
        buffer_append_string(description, "null");
}

const char *node_description(sercat_context *context, const sercat_node *node)
{
    struct buffer description = {0};

    node_describe(node, &description);
    return context_take(context, &description);
}

void element_describe(const sercat_element *element, struct buffer *description)
{
    bool is_record = element->type == SERCAT_TYPE_RECORD;

    if (!is_record && element->type != SERCAT_TYPE_TUPLE) {
        buffer_append_string(description, element_type_name(element_stored_type(element)));
        if (element->type == SERCAT_TYPE_BYTES)
            buffer_printf(description, "[%zu]", element->nbytes);
        return;
    }
    buffer_append_string(description, is_record ? "{" : "[");
    for (size_t i = 0; i < element->nfields; i++) {
        buffer_append_string(description, i > 0 ? ", " : "");
        if (is_record && element->fields[i].name) {
            buffer_append_printable(description, text_of(element->fields[i].name));
            buffer_append_string(description, ": ");
        }
        element_describe(element->fields[i].element, description);
    }
    buffer_append_string(description, is_record ? "}" : "]");
}
