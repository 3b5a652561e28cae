/* Reading Shogun's ASCII format into its view and layout. Blanks may separate any tokens. */
#include "families/shogun/ascii.h"
#include "io/input.h"
#include "tree/collection.h"
#include "tree/convert.h"
#include "tree/members.h"

#include <inttypes.h>
#include <math.h>

/* "{0}" */
#define MIN_ITEM_NBYTES 3

#define BLANKS " \t\n\v\f\r"

struct ascii_reader {
    sercat_context *context;
    struct text rest;
    size_t depth;
};

/* The parameter that is being read. */
struct ascii_parameter {
    struct ascii_type type;
    struct collection layout;
};

static bool read_parameters(struct ascii_reader *reader, struct collection *view,
                            struct collection *layout, const struct path *path);

/* ---- Tokens ---- */

/* Returns what is left. */
static struct text skip_blanks(struct ascii_reader *reader)
{
    return reader->rest = text_trim_start(reader->rest);
}

/* Skips blanks, and takes the text up to one of the stops. It may be empty. */
static struct text take_word(struct ascii_reader *reader, const char *stops)
{
    struct text word = text_before(skip_blanks(reader), stops);

    reader->rest = text_skip(reader->rest, word.nbytes);
    return word;
}

/* found is what was just taken, or else empty. */
static bool report_expected(const struct ascii_reader *reader, struct text found, const char *what,
                            const struct path *path)
{
    if (reader->rest.nbytes == 0) {
        path_report(reader->context, SERCAT_INVALID, reader->rest.bytes, path,
                    "the file is cut short: expected %s", what);
    } else {
        sercat_node text =
            node_string(found.nbytes > 0 ? found : (struct text){reader->rest.bytes, 1});
        path_report(reader->context, SERCAT_INVALID, node_text(&text).bytes, path,
                    "expected %s, found %s", what, node_description(reader->context, &text));
    }
    return false;
}

static bool expect(struct ascii_reader *reader, const char *mark, const struct path *path)
{
    skip_blanks(reader);
    return text_take_prefix(&reader->rest, mark) ||
           report_expected(reader, (struct text){0}, context_printf(reader->context, "'%s'", mark),
                           path);
}

/* ---- Numbers ---- */

static bool parse_scalar(struct text word, enum sercat_type type, char *bytes)
{
    long double longest;
    double real;

    if (type == SERCAT_TYPE_BOOL) {
        *bytes = (char)text_equals(word, "t");
        return *bytes || text_equals(word, "f");
    }
    if (type == SERCAT_TYPE_LONGDOUBLE)
        return number_parse_long_double(word, &longest) &&
               sercat_store_number(type, longest, bytes);
    if (element_is_float(type))
        return ascii_parse_double(word, &real) &&
               (type == SERCAT_TYPE_FLOAT64 || isinf((float)real) == isinf(real)) &&
               sercat_store_number(type, real, bytes);
    struct number number = number_parse(word);
    sercat_node integer = node_number(number, word);
    return number.kind == NUMBER_INTEGER && coerce_store(&integer, type, bytes) == VERDICT_EXACT;
}

static bool read_scalar(struct ascii_reader *reader, enum sercat_type type, char *bytes,
                        const struct path *path)
{
    if (type == SERCAT_TYPE_COMPLEX128)
        return expect(reader, "(", path) && read_scalar(reader, SERCAT_TYPE_FLOAT64, bytes, path) &&
               expect(reader, ",", path) &&
               read_scalar(reader, SERCAT_TYPE_FLOAT64, bytes + sizeof(double), path) &&
               expect(reader, ")", path);
    struct text word = take_word(reader, BLANKS "{}()[],");
    return (word.nbytes > 0 && parse_scalar(word, type, bytes)) ||
           report_expected(reader, word,
                           type == SERCAT_TYPE_BOOL ? "t or f" : element_type_name(type), path);
}

static bool read_scalar_node(struct ascii_reader *reader, enum sercat_type type, sercat_node *node,
                             const struct path *path)
{
    const sercat_element *element = sercat_element_of(type);
    char *bytes = sercat_allocate(reader->context, element->nbytes);

    return read_scalar(reader, type, bytes, path) &&
           array_make(reader->context, element, bytes, 0, NULL, SERCAT_ROW_MAJOR, node);
}

/* The extents and the opening bracket of a container. A vector leaves shape[1] as it is. */
static bool read_shape(struct ascii_reader *reader, size_t rank, const char *opening,
                       uint64_t shape[2], const struct path *path)
{
    for (size_t axis = 0; axis < rank; axis++) {
        struct text word = take_word(reader, BLANKS "([");
        struct number number = number_parse(word);
        if (number.kind != NUMBER_INTEGER || number.negative || number.magnitude > INT32_MAX)
            return report_expected(reader, word, "a length", path);
        shape[axis] = number.magnitude;
    }
    if (shape[0] * shape[1] > reader->rest.nbytes / MIN_ITEM_NBYTES)
        return path_report(reader->context, SERCAT_INVALID, reader->rest.bytes, path,
                           "the file is cut short: %" PRIu64 " items do not fit in the rest of it",
                           shape[0] * shape[1]);
    return expect(reader, opening, path);
}

/* The view's path to an item, which the file counts column by column. */
static const struct path *item_path(const struct path *parent, size_t rank, const uint64_t shape[2],
                                    uint64_t index, struct path steps[2])
{
    steps[0] = path_index(parent, index % shape[0]);
    steps[1] = path_index(&steps[0], index / shape[0]);
    return &steps[rank - 1];
}

static bool read_array(struct ascii_reader *reader, enum sercat_type type, size_t rank,
                       const uint64_t shape[2], sercat_node *node, const struct path *path)
{
    const sercat_element *element = sercat_element_of(type);
    char *data = sercat_allocate_array(reader->context, shape[0] * shape[1], element->nbytes);
    struct path steps[2];

    for (uint64_t i = 0; data && i < shape[0] * shape[1]; i++) {
        const struct path *at = item_path(path, rank, shape, i, steps);
        if (!expect(reader, "{", at) ||
            !read_scalar(reader, type, data + i * element->nbytes, at) || !expect(reader, "}", at))
            return false;
    }
    return data &&
           array_make(reader->context, element, data, rank, shape, SERCAT_COLUMN_MAJOR, node);
}

/* ---- Items ---- */

static bool read_string(struct ascii_reader *reader, const struct ascii_type *type,
                        sercat_node *node, const struct path *path)
{
    uint64_t shape[2] = {0, 1};

    if (!read_shape(reader, 1, "[", shape, path) ||
        !read_array(reader, type->scalar, 1, shape, node, path))
        return false;
    if (type->is_text)
        *node = node_string((struct text){array_of(node)->data, shape[0]});
    return expect(reader, "]", path);
}

static bool read_sparse(struct ascii_reader *reader, enum sercat_type type, sercat_node *node,
                        const struct path *path)
{
    uint64_t shape[2] = {0, 1};

    if (!read_shape(reader, 1, "(", shape, path))
        return false;
    size_t value_nbytes = sercat_element_of(type)->nbytes;
    sercat_field *fields = sercat_allocate(reader->context, 2 * sizeof *fields);
    sercat_element *entry = sercat_allocate(reader->context, sizeof *entry);
    fields[0] = (sercat_field){"index", 0, sercat_element_of(SERCAT_TYPE_INT32)};
    fields[1] = (sercat_field){"value", sizeof(int32_t), sercat_element_of(type)};
    *entry =
        (sercat_element){SERCAT_TYPE_RECORD, sizeof(int32_t) + value_nbytes, 2, .fields = fields};
    char *data = sercat_allocate_array(reader->context, shape[0], entry->nbytes);
    for (uint64_t i = 0; data && i < shape[0]; i++) {
        struct path step = path_index(path, i);
        char *bytes = data + i * entry->nbytes;
        if (!read_scalar(reader, SERCAT_TYPE_INT32, bytes, &step) || !expect(reader, "{", &step) ||
            !read_scalar(reader, type, bytes + fields[1].offset, &step) ||
            !expect(reader, "}", &step))
            return false;
    }
    *node = array_vector(reader->context, entry, data, shape[0]);
    return data && expect(reader, ")", path);
}

static bool read_object(struct ascii_reader *reader, struct collection *layouts, sercat_node *node,
                        const struct path *path)
{
    struct collection view = {.context = reader->context};
    struct collection layout = {.context = reader->context};
    struct text name = take_word(reader, BLANKS "[]{}<>");
    struct text generic = take_word(reader, BLANKS "[]{}<>");

    if (name.nbytes == 0)
        return report_expected(reader, name, "a class or null", path);
    if (!expect(reader, "[", path))
        return false;
    if (text_equals(name, "null") && generic.nbytes == 0) {
        *node = node_null();
        collection_add(layouts, NAME_NONE, *node);
        return expect(reader, "]", path);
    }
    if (reader->depth >= MAX_DEPTH)
        return context_report_too_deep(reader->context, name.bytes);
    collection_add_string(
        &view, "$type",
        context_printf(reader->context, generic.nbytes > 0 ? "%.*s<%.*s>" : "%.*s%.*s",
                       (int)name.nbytes, name.bytes, (int)generic.nbytes, generic.bytes));
    collection_add(&layout, node_name(view.nodes), view.nodes[0]);
    reader->depth++;
    if (!read_parameters(reader, &view, &layout, path))
        return false;
    reader->depth--;
    *node = collection_record(&view);
    collection_add(layouts, NAME_NONE, collection_record(&layout));
    return members_merge_namesakes(reader->context, node) && expect(reader, "]", path);
}

static bool read_item(struct ascii_reader *reader, struct ascii_parameter *parameter,
                      sercat_node *node, const struct path *path)
{
    switch (parameter->type.item) {
    case ASCII_STRING:
        return read_string(reader, &parameter->type, node, path);
    case ASCII_SPARSE:
        return read_sparse(reader, parameter->type.scalar, node, path);
    case ASCII_OBJECT:
        return read_object(reader, &parameter->layout, node, path);
    default:
        return read_scalar_node(reader, parameter->type.scalar, node, path);
    }
}

/* A vector or matrix of anything but scalars. */
static bool read_items(struct ascii_reader *reader, struct ascii_parameter *parameter,
                       const uint64_t shape[2], sercat_node *node, const struct path *path)
{
    size_t rank = parameter->type.rank;
    sercat_node *items = sercat_allocate_array(reader->context, shape[0] * shape[1], sizeof *items);
    sercat_node *rows =
        rank == 1 ? items : sercat_allocate_array(reader->context, shape[0], sizeof *rows);
    struct path steps[2];

    if (!items || !rows)
        return false;
    reader->depth += rank;
    for (uint64_t i = 0; i < shape[0] * shape[1]; i++) {
        const struct path *at = item_path(path, rank, shape, i, steps);
        sercat_node *item = &items[i % shape[0] * shape[1] + i / shape[0]];
        if (!expect(reader, "{", at) || !read_item(reader, parameter, item, at) ||
            !expect(reader, "}", at))
            return false;
    }
    reader->depth -= rank;
    for (uint64_t row = 0; rank == 2 && row < shape[0]; row++)
        rows[row] = node_container(SERCAT_LIST, &items[row * shape[1]], shape[1]);
    *node = node_container(SERCAT_LIST, rows, shape[0]);
    return true;
}

/* ---- Parameters ---- */

static bool read_value(struct ascii_reader *reader, struct ascii_parameter *parameter,
                       sercat_node *node, const struct path *path)
{
    const struct ascii_type *type = &parameter->type;
    uint64_t shape[2] = {0, 1};

    if (type->rank > 0 && !read_shape(reader, type->rank, "(", shape, path))
        return false;
    collection_add(&parameter->layout, NAME_NONE, node_unsigned(shape[1]));
    if (type->rank == 0)
        return read_item(reader, parameter, node, path);
    bool ok = type->item == ASCII_SCALAR
                  ? read_array(reader, type->scalar, type->rank, shape, node, path)
                  : read_items(reader, parameter, shape, node, path);
    return ok && expect(reader, ")", path);
}

/* The last line may lack its end, unless that could hide a cut inside a number. */
static bool expect_line_end(struct ascii_reader *reader, bool follows_number,
                            const struct path *path)
{
    const char *start = reader->rest.bytes;

    skip_blanks(reader);
    for (const char *blank = start; blank < reader->rest.bytes; blank++) {
        if (*blank == '\n' || *blank == '\r')
            return true;
    }
    if (reader->rest.nbytes > 0)
        return report_expected(reader, (struct text){0}, "the end of the line", path);
    return !follows_number ||
           path_report(reader->context, SERCAT_INVALID, start, path,
                       "no line feed follows the last number, so the file may be cut short");
}

static bool is_one_number(const struct ascii_type *type)
{
    return type->rank == 0 && type->item == ASCII_SCALAR && type->scalar != SERCAT_TYPE_BOOL;
}

/* Up to a closing bracket or the end of the input. */
static bool read_parameters(struct ascii_reader *reader, struct collection *view,
                            struct collection *layout, const struct path *path)
{
    for (skip_blanks(reader); reader->rest.nbytes > 0 && reader->rest.bytes[0] != ']';) {
        struct ascii_parameter parameter = {.layout.context = reader->context};
        struct text name = take_word(reader, BLANKS "$");
        struct text spelling = take_word(reader, BLANKS);
        sercat_node value = node_null();
        if (name.nbytes == 0)
            return report_expected(reader, spelling, "the name of a parameter", path);
        struct path step = path_member(path, name_intern(name));
        if (!ascii_parse_type(spelling, &parameter.type))
            return report_expected(reader, spelling, "a Shogun type", &step);
        collection_add(&parameter.layout, NAME_NONE, node_string(spelling));
        if (!read_value(reader, &parameter, &value, &step) ||
            !expect_line_end(reader, is_one_number(&parameter.type), &step) ||
            !context_has_room(reader->context, 0))
            return false;
        node_set_source(&value, name.bytes);
        collection_add(view, step.name, value);
        collection_add(layout, step.name, collection_list(&parameter.layout));
    }
    return true;
}

sercat_node *ascii_read(sercat_context *context, const sercat_input *input)
{
    struct ascii_reader reader = {context, text_skip_byte_order_mark(input->content), .depth = 1};
    struct collection view = {.context = context};
    struct collection layout = {.context = context};
    sercat_node *parts = sercat_allocate(context, ASCII_NPARTS * sizeof *parts);

    if (!expect(&reader, ascii_header, NULL) || !expect_line_end(&reader, false, NULL) ||
        !read_parameters(&reader, &view, &layout, NULL))
        return NULL;
    if (reader.rest.nbytes > 0) {
        report_expected(&reader, (struct text){0}, "the name of a parameter", NULL);
        return NULL;
    }
    parts[ASCII_HEADER] = node_string(text_of(ascii_header));
    parts[ASCII_LAYOUT] = collection_record(&layout);
    parts[ASCII_VIEW] = collection_record(&view);
    sercat_node root = node_container(SERCAT_LIST, parts, ASCII_NPARTS);
    return members_merge_namesakes(context, &parts[ASCII_VIEW]) ? node_keep(context, &root) : NULL;
}
