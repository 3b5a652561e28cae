/* A typed tree says all that a binary holds, so writing needs no declaration. */
#include "families/cereal/binary.h"

#include "io/output.h"
#include "tree/path.h"
#include "tree/pieces.h"

struct binary_writer {
    sercat_context *context;
    sercat_output *output;
    enum sercat_type size_type;
    bool is_big_endian;
};

static void write_number(const struct binary_writer *writer, enum sercat_type type,
                         const sercat_node *number)
{
    const sercat_element *element = sercat_element_of(type);
    char *bytes = output_reserve(writer->output, LONG_DOUBLE_NBYTES);

    element_store(type, number, bytes);
    if (writer->is_big_endian)
        element_swap_bytes(element, bytes, 1);
    writer->output->next += element->nbytes;
}

static void write_count(const struct binary_writer *writer, uint64_t count)
{
    sercat_node number = node_unsigned(count);

    write_number(writer, writer->size_type, &number);
}

static void write_text(const struct binary_writer *writer, struct text text)
{
    if (text.nbytes > 0)
        output_bytes(writer->output, text.bytes, text.nbytes);
}

/* Whether an element's bytes are those of a binary: no padding, and no list, which has a count. */
static bool is_flat(const sercat_element *element)
{
    size_t offset = 0;

    if (element->type != SERCAT_TYPE_RECORD)
        return element->type != SERCAT_TYPE_TUPLE;
    for (size_t i = 0; i < element->nfields; i++) {
        const sercat_field *field = &element->fields[i];
        if (field->offset != offset || !is_flat(field->element))
            return false;
        offset += field->element->nbytes;
    }
    return offset == element->nbytes;
}

/* Writes the items of a list or run at once, if they lie in memory as a binary has them. */
static bool write_in_bulk(const struct binary_writer *writer, const sercat_node *node)
{
    const sercat_array *array = array_of(node);

    if (writer->is_big_endian || !array || array->rank != 1 ||
        node_type(node) == SERCAT_TYPE_NONE || !array_is_contiguous(array, SERCAT_ROW_MAJOR) ||
        !is_flat(array->element))
        return false;
    write_text(writer, (struct text){array->data, array->shape[0] * array->element->nbytes});
    return true;
}

static bool write_scalar(const struct binary_writer *writer, const sercat_node *node,
                         const struct path *path)
{
    if (!element_is_scalar(node_type(node)))
        return path_report(writer->context, SERCAT_UNSUPPORTED, node_source(node), path,
                           "a binary cannot hold %s without a type; give --types",
                           node_description(writer->context, node));
    write_number(writer, node_type(node), node);
    return true;
}

static bool write_value(const struct binary_writer *writer, const sercat_node *node,
                        const struct path *path);

/* step leads to the first item. */
static bool write_packed(const struct binary_writer *writer, const sercat_node *node,
                         struct path step)
{
    if (write_in_bulk(writer, node))
        return true;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor); step.index++) {
        if (!write_value(writer, cursor.item, &step))
            return false;
    }
    return true;
}

/* Its bytes are written piece by piece too, so that the system can drop them behind. */
static bool write_deferred(const struct binary_writer *writer, const sercat_node *list,
                           struct path step)
{
    const struct list_source *source = list_source_of(list);
    struct piece piece = {0};
    bool ok = true;

    if (list_is_binary_form(list) && !writer->is_big_endian) {
        for (size_t i = 0; i < source->npieces; i++)
            write_text(writer, list_piece_bytes(source, i));
        return true;
    }
    while (ok && piece_next(&piece, list)) {
        step.index = piece.first;
        ok = write_packed(writer, &piece.items, step);
    }
    piece_free(&piece);
    return ok;
}

static bool write_children(const struct binary_writer *writer, const sercat_node *node,
                           const struct path *path)
{
    struct path step = path_stored(path, node, 0);

    if (node_has(node, NODE_PACKED))
        return write_packed(writer, node, step);
    if (list_source_of(node))
        return write_deferred(writer, node, step);
    for (sercat_node *child = NULL; node_next_part(node, &child);) {
        if (!(node_has(child, NODE_RUN) ? write_packed(writer, child, step)
                                        : write_value(writer, child, &step)))
            return false;
        step.index += node_width(child);
    }
    return true;
}

static bool write_value(const struct binary_writer *writer, const sercat_node *node,
                        const struct path *path)
{
    if (node_has(node, NODE_BINARY_FORM)) {
        write_text(writer, node_binary_form(node));
        return true;
    }
    switch (node_kind(node)) {
    case SERCAT_STRING:
        write_count(writer, node_length(node));
        write_text(writer, node_text(node));
        return true;
    case SERCAT_BYTES:
        write_text(writer, node_text(node));
        return true;
    case SERCAT_LIST:
        if (node_count(node) > UINT32_MAX && writer->size_type == SERCAT_TYPE_UINT32)
            return path_report(writer->context, SERCAT_UNSUPPORTED, node_source(node), path,
                               "this list is too long for a size of 32 bits");
        /* A complex element only looks like a list. */
        if (!node_has(node, NODE_PACKED) || array_of(node)->rank > 0 ||
            !element_is_complex(node_type(node)))
            write_count(writer, node_count(node));
        return write_children(writer, node, path);
    case SERCAT_RECORD:
        return write_children(writer, node, path);
    default:
        return write_scalar(writer, node, path);
    }
}

static bool write_tree(sercat_context *context, const sercat_node *tree, bool is_big_endian,
                       sercat_output *output)
{
    const struct binary_writer writer = {
        context, output, node_has(tree, NODE_SHORT_SIZES) ? SERCAT_TYPE_UINT32 : SERCAT_TYPE_UINT64,
        is_big_endian};

    return write_value(&writer, tree, NULL);
}

bool binary_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    return write_tree(context, tree, false, output);
}

bool binary_write_portable(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    bool is_big_endian = context->settings.big_endian;

    output_byte(output, is_big_endian ? PORTABLE_BIG_ENDIAN : PORTABLE_LITTLE_ENDIAN);
    return write_tree(context, tree, is_big_endian, output);
}
