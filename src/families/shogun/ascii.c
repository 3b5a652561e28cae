/* The encoding shogun-ascii, the schema of its tree, and the names of its types. */
#include "families/shogun/ascii.h"

#include "families/shogun/shogun.h"
#include "io/input.h"

#include <float.h>

const char ascii_header[] = "<<_SHOGUN_SERIALIZABLE_ASCII_FILE_V_00_>>";

/* A char is written as its code, from 0 to 255. */
static const struct {
    const char *name;
    enum sercat_type type;
} primitives[] = {
    {"bool", SERCAT_TYPE_BOOL},           {"char", SERCAT_TYPE_UINT8},
    {"int8", SERCAT_TYPE_INT8},           {"uint8", SERCAT_TYPE_UINT8},
    {"int16", SERCAT_TYPE_INT16},         {"uint16", SERCAT_TYPE_UINT16},
    {"int32", SERCAT_TYPE_INT32},         {"uint32", SERCAT_TYPE_UINT32},
    {"int64", SERCAT_TYPE_INT64},         {"uint64", SERCAT_TYPE_UINT64},
    {"float32", SERCAT_TYPE_FLOAT32},     {"float64", SERCAT_TYPE_FLOAT64},
    {"floatmax", SERCAT_TYPE_LONGDOUBLE}, {"complex128", SERCAT_TYPE_COMPLEX128},
};

/* Takes "opening" from the start and ">" from the end, if both are there. */
static bool unwrap(struct text *spelling, const char *opening)
{
    return text_ends_with(*spelling, ">") && text_take_prefix(spelling, opening) &&
           text_take_suffix(spelling, ">");
}

bool ascii_parse_type(struct text spelling, struct ascii_type *type)
{
    *type = (struct ascii_type){0};
    if (unwrap(&spelling, "Vector<") || unwrap(&spelling, "SGVector<"))
        type->rank = 1;
    else if (unwrap(&spelling, "Matrix<") || unwrap(&spelling, "SGMatrix<"))
        type->rank = 2;
    if (text_equals(spelling, "SGSerializable*")) {
        type->item = ASCII_OBJECT;
        return true;
    }
    if (unwrap(&spelling, "String<"))
        type->item = ASCII_STRING;
    else if (unwrap(&spelling, "Sparse<"))
        type->item = ASCII_SPARSE;
    type->is_text = type->item == ASCII_STRING && text_equals(spelling, "char");
    for (size_t i = 0; i < COUNT_OF(primitives); i++) {
        if (text_equals(spelling, primitives[i].name))
            type->scalar = primitives[i].type;
    }
    return type->scalar != SERCAT_TYPE_NONE;
}

bool ascii_parse_double(struct text text, double *value)
{
    bool is_negative = text_starts_with(text, "-");

    if (number_parse_double(text, value))
        return true;
    /* Rounded to 16 digits, the largest double is out of range. */
    *value = is_negative ? -DBL_MAX : DBL_MAX;
    return text_equals(text_skip(text, is_negative), "1.797693134862316e+308");
}

static int bid_on_input(const sercat_input *input)
{
    struct text rest = text_trim_start(text_skip_byte_order_mark(input->content));

    return text_starts_with(rest, "<<_SHOGUN_SERIAL") ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

static int bid_on_tree(const sercat_node *stored)
{
    bool is_own = node_has_nodes(stored) && node_length(stored) == ASCII_NPARTS &&
                  node_kind(node_part(stored, 0)) == SERCAT_STRING &&
                  node_text(node_part(stored, 0)).bytes == ascii_header;

    return is_own ? SERCAT_BID_CERTAIN : SERCAT_BID_NO;
}

static bool write_stored(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    if (bid_on_tree(tree) == SERCAT_BID_NO)
        return sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "shogun-ascii holds a whole object with the type of each parameter; "
                             "give a file of that class with --like, and no --path");
    return ascii_write(context, node_part(tree, ASCII_VIEW), node_part(tree, ASCII_LAYOUT), output);
}

static const sercat_node *raise_view(sercat_context *context, const sercat_node *stored)
{
    (void)context;
    return node_part(stored, ASCII_VIEW);
}

/* Writing gives every value its type, and reading that back gives the tree. */
static sercat_node *lower_view(sercat_context *context, const sercat_node *view,
                               const sercat_node *sample)
{
    sercat_output *memory = sercat_output_to_memory(context);
    size_t nbytes;

    if (!ascii_write(context, view, node_part(sample, ASCII_LAYOUT), memory))
        return NULL;
    const uint8_t *bytes = sercat_output_bytes(memory, &nbytes);
    return ascii_read(context, sercat_input_from_memory(context, bytes, nbytes));
}

const void *shogun_ascii_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "the ASCII files of released Shogun",
        .extensions = "",
        .model = SERCAT_MODEL_ARCHIVE,
        .flags = SERCAT_TEXT | SERCAT_BY_NAME | SERCAT_OWN_TREE,
        .bid = bid_on_input,
        .read = ascii_read,
        .write = write_stored,
    };

    return &encoding;
}

const void *shogun_ascii_schema(void)
{
    static const sercat_schema schema = {
        .description = "the parameters and nested objects of released Shogun",
        .bid = bid_on_tree,
        .raise = raise_view,
        .lower = lower_view,
    };

    return &schema;
}
