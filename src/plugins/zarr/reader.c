/* The walk over a store's groups, and Finch's simpler directory. */
#include "zarr_plugin.h"

#include <string.h>

struct metadata {
    uint64_t version;
    bool is_array;
    const sercat_node *record;
    const sercat_node *attributes; /* or NULL */
};

static const sercat_node *read_file(const struct zarr_node *node, const char *encoding,
                                    const char *name)
{
    sercat_context *context = node->context;
    const sercat_input *input = sercat_input_open(context, node->directory, name);

    return input ? sercat_read_as(context, encoding, text_printf(context, "%s%s", node->path, name),
                                  input)
                 : NULL;
}

/* NULL if the directory is neither a group nor an array. */
static const char *metadata_name(const sercat_input *directory)
{
    static const char *const names[] = {"zarr.json", ".zarray", ".zgroup"};

    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        if (sercat_input_has(directory, names[i]))
            return names[i];
    }
    return NULL;
}

static bool read_version2(const struct zarr_node *node, const char *name, struct metadata *metadata)
{
    metadata->is_array = strcmp(name, ".zarray") == 0;
    if (!sercat_input_has(node->directory, ".zattrs"))
        return true;
    metadata->attributes = read_file(node, "json", ".zattrs");
    return metadata->attributes != NULL;
}

static bool read_version3(const struct zarr_node *node, struct metadata *metadata)
{
    const char *type = text_of_member(node->context, metadata->record, "node_type");

    metadata->is_array = strcmp(type, "array") == 0;
    metadata->attributes = sercat_member(node->context, metadata->record, "attributes");
    if (!metadata->is_array && strcmp(type, "group") != 0)
        return node_report(node, SERCAT_INVALID, "node_type must be \"array\" or \"group\"");
    return version3_check_members(node, metadata->record);
}

static bool read_metadata(const struct zarr_node *node, struct metadata *metadata)
{
    const char *name = metadata_name(node->directory);

    *metadata = (struct metadata){.record = name ? read_file(node, "json", name) : NULL};
    if (!name)
        return node_report(node, SERCAT_INVALID, "this is not a Zarr store");
    if (!metadata->record)
        return false;
    if (!sercat_get_unsigned(sercat_member(node->context, metadata->record, "zarr_format"),
                             &metadata->version) ||
        metadata->version != (*name == '.' ? 2 : 3))
        return node_report(node, SERCAT_INVALID, "%s has the wrong zarr_format, or none", name);
    if (!(*name == '.' ? read_version2(node, name, metadata) : read_version3(node, metadata)))
        return false;
    return is_absent(metadata->attributes) ||
           sercat_kind_of(metadata->attributes) == SERCAT_RECORD ||
           node_report(node, SERCAT_INVALID, "the attributes must be a JSON object");
}

static bool add_attribute(const sercat_child *attribute, void *builder)
{
    sercat_set_name(builder, attribute->name, attribute->name_nbytes);
    sercat_add_node(builder, attribute->node);
    return true;
}

/* ---- Arrays ---- */

/* The names of the dimensions become an attribute, as they are in version 2. */
static const sercat_node *gather_attributes(sercat_context *context,
                                            const struct metadata *metadata, bool hides_names)
{
    const sercat_node *names =
        metadata->version == 3 ? version3_dimension_names(context, metadata->record) : NULL;

    if (!names || sercat_member(context, metadata->attributes, DIMENSIONS_ATTRIBUTE))
        return sercat_count(metadata->attributes) > 0 ? metadata->attributes : NULL;

    sercat_builder *builder = sercat_builder_new(context);
    sercat_begin_record(builder);
    sercat_each(metadata->attributes, add_attribute, builder);
    set_name(builder, DIMENSIONS_ATTRIBUTE);
    sercat_set_storage(builder, &(sercat_storage){.is_hidden = hides_names});
    sercat_add_node(builder, names);
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

static struct zarr_array *read_array(const struct zarr_node *node, const struct metadata *metadata,
                                     bool is_bare)
{
    struct zarr_array *array = sercat_allocate(node->context, sizeof *array);

    array->node = *node;
    array->storage.attributes = gather_attributes(node->context, metadata, is_bare);
    array->storage.encoding = ENCODING_NAME;
    array->storage.details = &array->details;
    return (metadata->version == 2 ? version2_read_array : version3_read_array)(array,
                                                                                metadata->record)
               ? array
               : NULL;
}

static bool add_array(struct zarr_array *array, const char *name, sercat_builder *builder)
{
    set_name(builder, name);
    sercat_set_role(builder, SERCAT_DATASET);
    return chunks_add_array(array, builder);
}

/* ---- Groups ---- */

static bool add_group(const struct zarr_node *node, const struct metadata *metadata,
                      const struct zarr_details *details, sercat_builder *builder);

/* After a failure: false unless it was for want of support, so that the other members can be read.
 */
static bool add_unread(sercat_context *context, const char *name, const sercat_node *attributes,
                       sercat_builder *builder)
{
    const sercat_storage storage = {.unread = sercat_withdraw_unsupported(context),
                                    .attributes = sercat_count(attributes) > 0 ? attributes : NULL};

    if (!storage.unread)
        return false;
    set_name(builder, name);
    sercat_set_role(builder, SERCAT_DATASET);
    sercat_add_placeholder(builder, &storage);
    return true;
}

static bool add_child(const struct zarr_node *parent, const char *name, sercat_builder *builder)
{
    sercat_context *context = parent->context;
    struct zarr_node node = {context, sercat_input_open(context, parent->directory, name),
                             text_printf(context, "%s%s/", parent->path, name), parent->is_zipped};
    struct metadata metadata;
    size_t nbytes;

    if (!node.directory)
        return add_unread(context, name, NULL, builder);
    if (sercat_input_bytes(node.directory, &nbytes))
        return true;
    if (!metadata_name(node.directory)) {
        return *name == '.' || (node.is_zipped && strcmp(name, "__MACOSX") == 0) ||
               sercat_report(context, SERCAT_WARNING, NULL, NULL,
                             "%s has no Zarr metadata, so it is no part of the store", node.path);
    }
    if (!read_metadata(&node, &metadata))
        return add_unread(context, name, NULL, builder);
    if (!metadata.is_array) {
        set_name(builder, name);
        return add_group(&node, &metadata, NULL, builder);
    }

    struct zarr_array *array = read_array(&node, &metadata, false);
    return array ? add_array(array, name, builder)
                 : add_unread(context, name, metadata.attributes, builder);
}

static bool begin_group(sercat_builder *builder, const struct zarr_details *details)
{
    sercat_set_role(builder, SERCAT_GROUP);
    if (details)
        sercat_set_storage(builder,
                           &(sercat_storage){.encoding = ENCODING_NAME, .details = details});
    return sercat_begin_record(builder);
}

static bool add_group(const struct zarr_node *node, const struct metadata *metadata,
                      const struct zarr_details *details, sercat_builder *builder)
{
    const char *const *names = sercat_input_list(node->context, node->directory);

    if (!names || !begin_group(builder, details))
        return false;
    sercat_each(metadata->attributes, add_attribute, builder);
    for (; *names; names++) {
        if (!add_child(node, *names, builder))
            return false;
    }
    return sercat_end(builder);
}

/* An array that is a store of its own needs a name in the view only for its attributes. */
static bool add_lone_array(const struct zarr_node *node, const struct metadata *metadata,
                           sercat_builder *builder)
{
    static const struct zarr_details details = {.is_array = true};
    bool is_bare = sercat_count(metadata->attributes) == 0;
    struct zarr_array *array = read_array(node, metadata, is_bare);

    return array && begin_group(builder, &details) &&
           add_array(array, is_bare ? ROOT_VALUE : "array", builder) && sercat_end(builder);
}

/* Consolidated metadata is only a copy, and may be stale, so the members' own is read. */
sercat_node *zarr_read(sercat_context *context, const sercat_input *input)
{
    size_t nbytes;
    const struct zarr_node root = {context, input, "", sercat_input_bytes(input, &nbytes) != NULL};
    struct zarr_details *details = sercat_allocate(context, sizeof *details);
    sercat_builder *builder = sercat_builder_new(context);
    struct metadata metadata;

    if (!read_metadata(&root, &metadata))
        return NULL;
    details->is_consolidated =
        sercat_input_has(input, ".zmetadata") ||
        !is_absent(sercat_member(context, metadata.record, "consolidated_metadata"));

    bool ok = metadata.is_array ? add_lone_array(&root, &metadata, builder)
                                : add_group(&root, &metadata, details, builder);
    return ok ? sercat_builder_finish(builder) : NULL;
}

/* ---- Finch ---- */

/* The member is named like the file, without its extension, which names the encoding. */
static bool add_finch_file(const struct zarr_node *node, const char *file, enum sercat_role role,
                           sercat_builder *builder)
{
    const char *dot = strrchr(file, '.');
    const sercat_node *value = read_file(node, dot + 1, file);

    if (!value)
        return false;
    sercat_set_name(builder, file, (size_t)(dot - file));
    sercat_set_role(builder, role);
    sercat_add_node(builder, value);
    return true;
}

sercat_node *finch_read(sercat_context *context, const sercat_input *input)
{
    const struct zarr_node root = {context, input, "", false};
    sercat_builder *builder = sercat_builder_new(context);
    const char *const *names = sercat_input_list(context, input);
    bool ok = names && begin_group(builder, NULL) &&
              add_finch_file(&root, "binsparse.json", SERCAT_ATTRIBUTE, builder);

    for (; ok && *names; names++) {
        const char *dot = strrchr(*names, '.');

        if (**names != '.' && dot && strcmp(dot, ".npy") == 0)
            ok = add_finch_file(&root, *names, SERCAT_DATASET, builder);
    }
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}
