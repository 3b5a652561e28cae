/* Adding values of each kind to a builder, of sercat/plugin.h. */
#include "tree/builder.h"
#include "tree/private.h"

void sercat_set_name(sercat_builder *builder, const char *name, size_t nbytes)
{
    builder_set_name(builder, name_intern((struct text){name, nbytes}));
}

bool sercat_begin_record(sercat_builder *builder)
{
    return builder_begin(builder, &(sercat_node){.kind = SERCAT_RECORD});
}

bool sercat_begin_list(sercat_builder *builder)
{
    return builder_begin(builder, &(sercat_node){.kind = SERCAT_LIST});
}

static void add(sercat_builder *builder, sercat_node node)
{
    builder_add(builder, &node);
}

void sercat_add_null(sercat_builder *builder)
{
    add(builder, node_null());
}

void sercat_add_boolean(sercat_builder *builder, bool value)
{
    add(builder, node_boolean(value));
}

void sercat_add_integer(sercat_builder *builder, int64_t value)
{
    add(builder, node_integer(value));
}

void sercat_add_unsigned(sercat_builder *builder, uint64_t value)
{
    add(builder, node_unsigned(value));
}

void sercat_add_float(sercat_builder *builder, double value)
{
    add(builder, node_float(value));
}

void sercat_add_node(sercat_builder *builder, const sercat_node *node)
{
    builder_add(builder, node);
}

bool builder_add_string(sercat_builder *builder, struct text text, const char *source)
{
    sercat_context *context = builder_context(builder);

    if (builder_has_failed(builder))
        return false;
    if (text.nbytes > NODE_MAX_LENGTH) {
        sercat_report(context, SERCAT_LIMIT, source, builder_path(builder),
                      "a string is longer than the limit of 4 GiB");
        return builder_fail(builder);
    }
    if (!context_has_room(context, text.nbytes))
        return builder_fail(builder);
    text.bytes = arena_copy(&context->arena, text.bytes, text.nbytes);
    sercat_node node = node_string(text);
    node.source = source;
    return builder_add(builder, &node);
}

void sercat_add_string(sercat_builder *builder, const char *text, size_t nbytes)
{
    builder_add_string(builder, (struct text){text, nbytes}, NULL);
}

void sercat_add_array(sercat_builder *builder, const sercat_element *element, const void *data,
                      size_t rank, const uint64_t *shape, enum sercat_order order)
{
    sercat_node node;

    if (builder_has_failed(builder))
        return;
    if (array_make(builder_context(builder), element, data, rank, shape, order, &node))
        builder_add(builder, &node);
    else
        builder_fail(builder);
}
