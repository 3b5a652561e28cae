/* Writing a tree as named arrays. The names of nested members are joined by dots. */
#include "base/hash_table.h"
#include "container/container.h"
#include "encodings/safetensors/safetensors.h"
#include "tree/collection.h"
#include "tree/names.h"

#include <inttypes.h>
#include <stdlib.h>

/* The data starts at a multiple of this, and wider types come first, so every array is aligned. */
#define DATA_ALIGNMENT 8

struct writer {
    sercat_context *context;
    struct hash_table names;
    struct named_array *arrays;
    size_t narrays;
    size_t capacity;
    const sercat_node *metadata;
    const char *advice; /* for a value that is no array */
};

/* ---- Finding the arrays ---- */

static bool report_loss(const struct writer *writer, const struct path *path, const char *what)
{
    return path_report(writer->context, SERCAT_LOSS, NULL, path, "safetensors cannot hold %s",
                       what);
}

/* What another container says about an array, beyond how it is laid out. */
static bool check_storage(const struct writer *writer, const sercat_node *node,
                          const struct path *path)
{
    const sercat_storage *storage = sercat_storage_of(node);

    return !storage || sercat_count(storage->attributes) == 0 ||
           report_loss(writer, path, "the attributes of an array");
}

static bool add_array(struct writer *writer, struct named_array array, struct text name,
                      const struct path *path)
{
    enum sercat_type type = array.array->element->type;
    if (!safetensors_type_name(type))
        return report_loss(writer, path,
                           context_printf(writer->context, "the type %s", element_type_name(type)));
    if (!text_is_utf8(name))
        return report_loss(writer, path, "a name that is not UTF-8");
    array.name = name_intern(name);
    if (hash_table_put(&writer->names, array.name, 1) != 0)
        return path_report(writer->context, SERCAT_LOSS, NULL, path,
                           "the name %s is taken in the safetensors file", name.bytes);
    writer->arrays =
        memory_reserve(writer->arrays, &writer->capacity, writer->narrays + 1, sizeof array);
    writer->arrays[writer->narrays++] = array;
    return true;
}

static bool is_text_member(const struct cursor *member)
{
    struct name_buffer scratch;

    return node_kind(member->item) == SERCAT_STRING && text_is_utf8(node_text(member->item)) &&
           text_is_utf8(name_text(member->label, &scratch));
}

/* A record of that name that has only numbers is written as arrays, like any other. */
static bool is_metadata(const sercat_node *node, const struct path *path)
{
    if (!path || path->parent || !name_is(path->name, SAFETENSORS_METADATA) ||
        node_kind(node) != SERCAT_RECORD)
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (is_text_member(&cursor))
            return true;
    }
    return node_count(node) == 0;
}

static bool take_metadata(struct writer *writer, const sercat_node *node, const struct path *path)
{
    struct collection members = {.context = writer->context};

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (is_text_member(&cursor))
            collection_add(&members, cursor.label, *cursor.item);
    }
    sercat_node strings = collection_record(&members);
    writer->metadata = node_keep(writer->context, &strings);
    return node_count(&strings) == node_count(node) ||
           report_loss(writer, path, "metadata other than strings");
}

static enum names_verdict add_value(const sercat_node *node, struct text name,
                                    const struct path *path, void *state)
{
    struct writer *writer = state;
    sercat_context *context = writer->context;

    if (is_metadata(node, path))
        return take_metadata(writer, node, path) ? NAMES_NEXT : NAMES_STOP;
    if (!check_storage(writer, node, path))
        return NAMES_STOP;
    if (names_is_branch(node))
        return NAMES_ENTER;

    const sercat_array *array = sercat_as_array(context, node);
    bool ok =
        array ? add_array(writer, (struct named_array){.array = array}, name, path)
              : !context_first_error(context) &&
                    report_loss(writer, path,
                                context_printf(context, "%s, only arrays of numbers%s",
                                               node_description(context, node), writer->advice));
    return ok ? NAMES_NEXT : NAMES_STOP;
}

static bool is_state_dict(const sercat_node *node)
{
    bool has_array = false;

    if (node_kind(node) != SERCAT_RECORD)
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (node_type(cursor.item) == SERCAT_TYPE_NONE)
            return false;
        has_array |= array_header(cursor.item) != NULL;
    }
    return has_array;
}

/* A training checkpoint has its weights in one member, and settings in others. */
static const char *advice_for(sercat_context *context, const sercat_node *tree)
{
    if (node_kind(tree) != SERCAT_RECORD || context->settings.lossy)
        return "";
    for (struct cursor cursor = cursor_start(tree); cursor_next(&cursor);) {
        if (is_state_dict(cursor.item))
            return context_printf(context,
                                  "; to write only the weights in %s, choose them with --path",
                                  NAME_STRING(cursor.label));
    }
    return "";
}

static bool add_root(struct writer *writer, const sercat_node *tree)
{
    if (node_kind(tree) == SERCAT_RECORD || names_is_branch(tree))
        return names_walk(tree, '.', add_value, writer);
    return add_value(tree, text_of(CONTAINER_VALUE), NULL, writer) != NAMES_STOP;
}

bool safetensors_collect(sercat_context *context, const sercat_node *tree,
                         struct safetensors_contents *contents)
{
    struct writer writer = {.context = context, .advice = advice_for(context, tree)};
    const sercat_node *descriptor = node_member(tree, SERCAT_TENSOR_DESCRIPTOR);

    if (descriptor && sercat_role_of(descriptor) == SERCAT_ATTRIBUTE)
        return sercat_report(
            context, SERCAT_UNSUPPORTED, NULL, NULL,
            "safetensors holds only dense arrays; --layout DMATR makes a matrix dense");
    hash_table_put(&writer.names, name_of(SAFETENSORS_METADATA), 1);

    bool ok = add_root(&writer, tree);
    hash_table_free(&writer.names);
    if (writer.narrays > 0)
        arena_adopt(&context->arena, writer.arrays, writer.capacity * sizeof *writer.arrays);
    if (context->has_pytorch_tensors)
        writer.metadata = safetensors_add_marker(context, writer.metadata);
    *contents = (struct safetensors_contents){writer.arrays, writer.narrays, writer.metadata};
    return ok;
}

/* ---- Writing them ---- */

/* Gives each array its offset, and lists them in that order. */
static const struct named_array **lay_out(struct safetensors_contents contents)
{
    const struct named_array **order = memory_allocate(contents.narrays, sizeof(void *));
    uint64_t offset = 0;
    size_t count = 0;

    for (size_t width = DATA_ALIGNMENT; width > 0; width /= 2) {
        for (size_t i = 0; i < contents.narrays; i++) {
            struct named_array *next = &contents.arrays[i];

            if (next->array->element->nbytes != width)
                continue;
            next->offset = offset;
            offset += array_nbytes(next->array);
            order[count++] = next;
        }
    }
    return order;
}

static void append_name(struct buffer *header, name_id name)
{
    struct name_buffer scratch;

    if (header->bytes[header->nbytes - 1] != '{')
        buffer_append_string(header, ",");
    buffer_append_quoted(header, name_text(name, &scratch));
    buffer_append_string(header, ":");
}

static void make_header(struct safetensors_contents contents, struct buffer *header)
{
    buffer_append_string(header, "{");
    if (contents.metadata) {
        buffer_append_string(header, "\"" SAFETENSORS_METADATA "\":{");
        for (struct cursor cursor = cursor_start(contents.metadata); cursor_next(&cursor);) {
            append_name(header, cursor.label);
            buffer_append_quoted(header, node_text(cursor.item));
        }
        buffer_append_string(header, "}");
    }
    for (size_t i = 0; i < contents.narrays; i++) {
        const sercat_array *array = contents.arrays[i].array;
        uint64_t offset = contents.arrays[i].offset;

        append_name(header, contents.arrays[i].name);
        buffer_printf(header, "{\"dtype\":\"%s\",\"shape\":[",
                      safetensors_type_name(array->element->type));
        for (size_t axis = 0; axis < array->rank; axis++)
            buffer_printf(header, "%s%" PRIu64, axis > 0 ? "," : "", array->shape[axis]);
        buffer_printf(header, "],\"data_offsets\":[%" PRIu64 ",%" PRIu64 "]}", offset,
                      offset + array_nbytes(array));
    }
    buffer_append_string(header, "}");
    while (header->nbytes % DATA_ALIGNMENT != 0)
        buffer_append_string(header, " ");
}

bool safetensors_write_contents(sercat_context *context, struct safetensors_contents contents,
                                sercat_output *output)
{
    const struct named_array **order = lay_out(contents);
    struct buffer header = {0};

    make_header(contents, &header);
    bool ok = header.nbytes <= SAFETENSORS_MAX_HEADER_NBYTES ||
              sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                            "the header would be longer than the 100 MB that safetensors allows");
    if (ok) {
        sercat_write(output, &(uint64_t){header.nbytes}, sizeof(uint64_t));
        sercat_write(output, header.bytes, header.nbytes);
    }
    for (size_t i = 0; ok && i < contents.narrays; i++)
        ok = sercat_write_array(context, order[i]->array, output);
    buffer_free(&header);
    free(order);
    return ok;
}

bool safetensors_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct safetensors_contents contents;

    return safetensors_collect(context, tree, &contents) &&
           safetensors_write_contents(context, contents, output);
}
