/* The Python literal that heads a .npy file. */
#include "encodings/npy/npy.h"
#include "tree/cursor.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/param.h>

/* Two levels make one level of a structured type. */
#define MAX_LITERAL_DEPTH 128
#define MAX_CHARACTER 0x10FFFF

struct literal_parser {
    struct text rest;
    bool is_latin1;
    sercat_builder *builder;
    struct buffer string; /* the last that was read */
};

static bool take_token(struct literal_parser *parser, const char *token)
{
    parser->rest = text_trim_start(parser->rest);
    return text_take_prefix(&parser->rest, token);
}

bool literal_take_digits(struct text *text, int base, size_t least, size_t most, uint32_t *value)
{
    char digits[sizeof "0010FFFF"] = "";

    memcpy(digits, text->bytes, MIN(text->nbytes, most));
    size_t ndigits = strspn(digits, base == 8 ? "01234567" : "0123456789abcdefABCDEF");
    digits[ndigits] = '\0';
    *value = (uint32_t)strtoul(digits, NULL, base);
    *text = text_skip(*text, ndigits);
    return ndigits >= least && *value <= MAX_CHARACTER;
}

/* Takes what follows a backslash. It knows only the escapes that Python's repr() writes. */
static bool take_escape(struct text *text, uint32_t *character)
{
    static const char letters[] = "xuU\\'\"nrt";
    static const char meanings[] = "xuU\\'\"\n\r\t";
    const char *letter =
        text->nbytes > 0 ? memchr(letters, *text->bytes, sizeof letters - 1) : NULL;

    if (!letter)
        return false;
    size_t ndigits = *letter == 'x' ? 2 : *letter == 'u' ? 4 : 8;
    *text = text_skip(*text, 1);
    *character = (uint32_t)meanings[letter - letters];
    return !strchr("xuU", *letter) || literal_take_digits(text, 16, ndigits, ndigits, character);
}

static bool parse_string(struct literal_parser *parser)
{
    struct text *rest = &parser->rest;

    take_token(parser, "u");
    const char *quote = text_starts_with(*rest, "'") ? "'" : "\"";
    if (!text_take_prefix(rest, quote))
        return false;
    buffer_clear(&parser->string);
    while (!text_take_prefix(rest, quote)) {
        if (rest->nbytes == 0)
            return false;
        char bytes[4] = {*rest->bytes};
        uint32_t character = (uint8_t)*rest->bytes;
        bool is_escape = character == '\\';

        *rest = text_skip(*rest, 1);
        if (is_escape && !take_escape(rest, &character))
            return false;
        buffer_append(&parser->string, bytes,
                      is_escape || parser->is_latin1 ? utf8_encode(character, bytes) : 1);
    }
    return true;
}

static bool starts_with_digit(struct text text)
{
    return text.nbytes > 0 && isdigit((uint8_t)*text.bytes);
}

static bool parse_integer(struct literal_parser *parser)
{
    int64_t value = 0;

    for (; starts_with_digit(parser->rest); parser->rest = text_skip(parser->rest, 1)) {
        if (__builtin_mul_overflow(value, 10, &value) ||
            __builtin_add_overflow(value, *parser->rest.bytes - '0', &value))
            return false;
    }
    text_take_prefix(&parser->rest, "L"); /* Python 2 */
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
    if (take_token(parser, "["))
        return parse_items(parser, "]", depth);
    if (take_token(parser, "("))
        return parse_items(parser, ")", depth);
    if (starts_with_digit(parser->rest))
        return parse_integer(parser);
    if (take_token(parser, "True"))
        sercat_add_boolean(parser->builder, true);
    else if (take_token(parser, "False"))
        sercat_add_boolean(parser->builder, false);
    else if (parse_string(parser))
        sercat_add_string(parser->builder, buffer_string(&parser->string), parser->string.nbytes);
    else
        return false;
    return true;
}

const sercat_node *literal_parse(sercat_context *context, struct text text, bool is_latin1)
{
    struct literal_parser parser = {text, is_latin1, .builder = sercat_builder_new(context)};
    bool ok = parse_value(&parser, 0);

    buffer_free(&parser.string);
    text = text_trim_start(parser.rest);
    if (ok && text.nbytes == 0)
        return sercat_builder_finish(parser.builder);
    sercat_report(context, SERCAT_INVALID, text.bytes, NULL,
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
