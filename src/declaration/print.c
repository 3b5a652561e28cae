#include "declaration/declaration.h"

#include "tree/cursor.h"

#define LINE_NBYTES 100
#define INDENT 2

struct type_printer {
    sercat_output *output;
    size_t column;
};

static void append_label(struct buffer *text, name_id label)
{
    if (label == NAME_NONE)
        return;
    buffer_append_quoted(text, NAME_TEXT(label));
    buffer_append_string(text, ": ");
}

static void append_flat(struct buffer *text, const sercat_node *node)
{
    struct text string;

    if (node_kind(node) == SERCAT_BOOLEAN) {
        buffer_append_string(text, node_is_true(node) ? "true" : "false");
    } else if (node_get_string(node, &string)) {
        buffer_append_quoted(text, string);
    } else if (!node_is_container(node)) {
        node_describe(node, text);
    } else {
        buffer_append_string(text, node_kind(node) == SERCAT_LIST ? "[" : "{");
        for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
            buffer_append_string(text, cursor.index > 0 ? ", " : "");
            append_label(text, cursor.label);
            append_flat(text, cursor.item);
        }
        buffer_append_string(text, node_kind(node) == SERCAT_LIST ? "]" : "}");
    }
}

static void put(struct type_printer *printer, const char *text)
{
    output_string(printer->output, text);
    printer->column += strlen(text);
}

static void start_line(struct type_printer *printer, size_t column)
{
    output_printf(printer->output, "\n%*s", (int)column, "");
    printer->column = column;
}

/* Leaves room for a comma and the closing brackets. */
static bool fits(const struct type_printer *printer, const struct buffer *text)
{
    return printer->column + text->nbytes + strlen("]},") <= LINE_NBYTES;
}

static void put_label(struct type_printer *printer, name_id label)
{
    struct buffer text = {0};

    append_label(&text, label);
    put(printer, buffer_string(&text));
    buffer_free(&text);
}

static void put_value(struct type_printer *printer, const sercat_node *node, size_t indent);

/* Members, as many to a line as fit. A condition or a loop that fits on none gets several. */
static void put_filled(struct type_printer *printer, const sercat_node *list)
{
    struct buffer text = {0};
    size_t column = printer->column + 1;

    put(printer, "[");
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        buffer_clear(&text);
        append_flat(&text, cursor.item);
        put(printer, cursor.index > 0 ? "," : "");
        if (cursor.index > 0 && fits(printer, &text))
            put(printer, " ");
        else if (cursor.index > 0)
            start_line(printer, column);
        if (node_kind(cursor.item) == SERCAT_RECORD && !node_member(cursor.item, "type"))
            put_value(printer, cursor.item, column);
        else
            put(printer, buffer_string(&text));
    }
    put(printer, "]");
    buffer_free(&text);
}

/* A member to a line. */
static void put_block(struct type_printer *printer, const sercat_node *record, size_t indent)
{
    put(printer, "{");
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        put(printer, cursor.index > 0 ? "," : "");
        start_line(printer, indent + INDENT);
        put_label(printer, cursor.label);
        if (indent == 0 && name_is(cursor.label, "custom_types"))
            put_block(printer, cursor.item, INDENT);
        else
            put_value(printer, cursor.item, indent + INDENT);
    }
    if (node_count(record) > 0)
        start_line(printer, indent);
    put(printer, "}");
}

static void put_value(struct type_printer *printer, const sercat_node *node, size_t indent)
{
    struct buffer text = {0};

    append_flat(&text, node);
    if (fits(printer, &text) || !node_is_container(node))
        put(printer, buffer_string(&text));
    else if (node_kind(node) == SERCAT_LIST)
        put_filled(printer, node);
    else
        put_block(printer, node, indent);
    buffer_free(&text);
}

void declaration_print(const sercat_node *document, sercat_output *output)
{
    struct type_printer printer = {output, 0};

    put_block(&printer, document, 0);
    output_byte(output, '\n');
}
