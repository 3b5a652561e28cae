/* The Python literal that heads a .npy file. */
#include "encodings/npy/npy.h"
#include "tree/cursor.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* Two levels make one level of a structured type. */
#define MAX_LITERAL_DEPTH 128

struct literal_parser {
    const char *next;
    const char *end;
    bool is_latin1;
    sercat_builder *builder;
    struct buffer string; /* the last that was read */
};

static bool take(struct literal_parser *parser, const char *word)
{
    if (!text_starts_with((struct text){parser->next, (size_t)(parser->end - parser->next)}, word))
        return false;
    parser->next += strlen(word);
    return true;
}

static void skip_space(struct literal_parser *parser)
{
    while (parser->next < parser->end && isspace((unsigned char)*parser->next))
        parser->next++;
}

static bool take_token(struct literal_parser *parser, const char *token)
{
    skip_space(parser);
    return take(parser, token);
}

static void append_character(struct buffer *string, uint32_t character)
{
    char bytes[4];

    buffer_append(string, bytes, utf8_encode(character, bytes));
}

static bool parse_hexadecimal(struct literal_parser *parser, size_t ndigits, uint32_t *character)
{
    char digits[sizeof "0010FFFF"] = "";

    if ((size_t)(parser->end - parser->next) < ndigits)
        return false;
    memcpy(digits, parser->next, ndigits);
    parser->next += ndigits;
    *character = (uint32_t)strtoul(digits, NULL, 16);
    return strspn(digits, "0123456789abcdefABCDEF") == ndigits && *character <= NPY_MAX_CHARACTER;
}

/* Only the escapes that Python's repr() writes. */
static bool parse_escape(struct literal_parser *parser, uint32_t *character)
{
    static const char letters[] = "\\'\"nrt";
    static const char meanings[] = "\\'\"\n\r\t";

    if (take(parser, "x"))
        return parse_hexadecimal(parser, 2, character);
    if (take(parser, "u"))
        return parse_hexadecimal(parser, 4, character);
    if (take(parser, "U"))
        return parse_hexadecimal(parser, 8, character);

    const char *letter =
        parser->next < parser->end ? memchr(letters, *parser->next++, sizeof letters - 1) : NULL;
    if (letter)
        *character = (uint32_t)meanings[letter - letters];
    return letter != NULL;
}

static bool parse_string(struct literal_parser *parser)
{
    take_token(parser, "u");

    const char *quote = take(parser, "'") ? "'" : "\"";
    if (*quote == '"' && !take(parser, quote))
        return false;
    buffer_clear(&parser->string);
    while (!take(parser, quote)) {
        uint32_t character;

        if (parser->next == parser->end)
            return false;
        if (take(parser, "\\")) {
            if (!parse_escape(parser, &character))
                return false;
            append_character(&parser->string, character);
        } else if (parser->is_latin1) {
            append_character(&parser->string, (unsigned char)*parser->next++);
        } else {
            buffer_append(&parser->string, parser->next++, 1);
        }
    }
    return true;
}

static bool parse_integer(struct literal_parser *parser)
{
    int64_t value = 0;

    for (; parser->next < parser->end && isdigit((unsigned char)*parser->next); parser->next++) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *parser->next - '0', &value))
            return false;
    }
    take(parser, "L"); /* Python 2 */
    sercat_add_integer(parser->builder, value);
    return true;
}

static bool parse_value(struct literal_parser *parser, unsigned depth);

static bool parse_key(struct literal_parser *parser)
{
    if (!parse_string(parser))
        return false;
    sercat_set_name(parser->builder, buffer_string(&parser->string), parser->string.nbytes);
    return take_token(parser, ":");
}

static bool parse_items(struct literal_parser *parser, const char *closer, unsigned depth)
{
    bool has_keys = *closer == '}';

    if (depth == MAX_LITERAL_DEPTH ||
        !(has_keys ? sercat_begin_record(parser->builder) : sercat_begin_list(parser->builder)))
        return false;
    for (bool may_continue = true; !take_token(parser, closer);) {
        if (!may_continue || (has_keys && !parse_key(parser)) || !parse_value(parser, depth + 1))
            return false;
        may_continue = take_token(parser, ",");
    }
    return sercat_end(parser->builder);
}

static bool parse_value(struct literal_parser *parser, unsigned depth)
{
    if (take_token(parser, "{"))
        return parse_items(parser, "}", depth);
    if (take(parser, "["))
        return parse_items(parser, "]", depth);
    if (take(parser, "("))
        return parse_items(parser, ")", depth);
    if (parser->next < parser->end && isdigit((unsigned char)*parser->next))
        return parse_integer(parser);
    if (take(parser, "True"))
        sercat_add_boolean(parser->builder, true);
    else if (take(parser, "False"))
        sercat_add_boolean(parser->builder, false);
    else if (parse_string(parser))
        sercat_add_string(parser->builder, buffer_string(&parser->string), parser->string.nbytes);
    else
        return false;
    return true;
}

const sercat_node *literal_parse(sercat_context *context, struct text text, bool is_latin1)
{
    struct literal_parser parser = {text.bytes, text.bytes + text.nbytes, is_latin1,
                                    .builder = sercat_builder_new(context)};
    bool ok = parse_value(&parser, 0);

    buffer_free(&parser.string);
    skip_space(&parser);
    if (ok && parser.next == parser.end)
        return sercat_builder_finish(parser.builder);
    sercat_report(context, SERCAT_INVALID, parser.next, NULL,
                  "the .npy header is not a Python literal as NumPy writes it");
    return NULL;
}

static bool append_string(struct buffer *literal, struct text string)
{
    buffer_append_string(literal, "'");
    while (string.nbytes > 0) {
        uint32_t character;
        size_t nbytes = utf8_decode(string, &character);

        if (nbytes == 0)
            return false;
        if (character >= ' ' && character <= '~' && character != '\'' && character != '\\')
            buffer_append(literal, string.bytes, 1);
        else
            buffer_printf(literal, "\\U%08" PRIx32, character);
        string = text_skip(string, nbytes);
    }
    buffer_append_string(literal, "'");
    return true;
}

/* A list of fields is a list; a field, and the shape that is its third item, are tuples. */
static bool append_value(struct buffer *literal, const sercat_node *node, bool is_tuple)
{
    if (node_kind(node) == SERCAT_STRING)
        return append_string(literal, node_text(node));
    if (node_kind(node) == SERCAT_INTEGER) {
        buffer_printf(literal, "%" PRIu64, node_magnitude(node));
        return true;
    }
    buffer_append_string(literal, is_tuple ? "(" : "[");
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (!append_value(literal, cursor.item, !is_tuple || cursor.index != 1))
            return false;
        buffer_append_string(literal, ", ");
    }
    buffer_append_string(literal, is_tuple ? ")" : "]");
    return true;
}

bool literal_append_descr(struct buffer *literal, const sercat_node *descr)
{
    return append_value(literal, descr, false);
}
