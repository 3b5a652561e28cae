/* The walk over a store's groups, and Finch's simpler directory. */
#include "zarr_plugin.h"

#include <string.h>

#define MAX_BARE_DEPTH 32

struct metadata {
    uint64_t version;
    bool is_array;
    bool is_bare; /* a directory that is no group, but has attributes, groups or arrays in it */
    const sercat_node *record;
    const sercat_node *attributes;      /* or NULL */
    const sercat_node *dimension_names; /* of version 3, or NULL */
};

static const sercat_node *read_file(const struct zarr_node *node, const char *encoding,
                                    const char *name)
{
    sercat_context *context = node->context;
    const sercat_input *input = sercat_input_open(context, node->directory, name);

    return input ? sercat_read_as(context, encoding, text_format(context, "%s%s", node->path, name),
                                  input)
                 : NULL;
}

/* NULL if the directory is neither a group nor an array. */
static const char *metadata_name(const sercat_input *directory)
{
    static const char *const names[] = {"zarr.json", ".zarray", ".zgroup"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (sercat_input_has(directory, names[i]))
            return names[i];
    }
    return NULL;
}

bool is_metadata_name(const char *name)
{
    return text_among(name, ".zgroup .zarray") || text_among(name, ".zattrs .zmetadata zarr.json");
}

/* Hidden files are the system's, as is what macOS adds to a ZIP archive. */
static bool is_hidden_name(const char *name)
{
    return *name == '.' || text_is(name, "__MACOSX");
}

bool warn_of_stray(sercat_context *context, const struct zarr_node *node, const char *name)
{
    return is_metadata_name(name) || is_hidden_name(name) ||
           sercat_report(context, SERCAT_WARNING, NULL, NULL, "%s%s is no part of the store",
                         node->path, name);
}

/* Opening a file would account for it, and the host would then not show it. */
static bool is_file(sercat_context *context, const sercat_input *directory, const char *name)
{
    return !sercat_input_has(directory, text_format(context, "%s/", name));
}

enum contents {
    CONTENTS_NONE,
    CONTENTS_STRAY_FILES,
    CONTENTS_NODES /* attributes, a group or an array, or what may be one */
};

/* What a directory has somewhere in it. */
static enum contents survey(sercat_context *context, const sercat_input *directory, unsigned depth)
{
    enum contents most = CONTENTS_NONE;

    if (metadata_name(directory) || sercat_input_has(directory, ".zattrs") ||
        depth == MAX_BARE_DEPTH)
        return CONTENTS_NODES;
    for (const char *const *names = sercat_input_list(context, directory);
         most < CONTENTS_NODES && names && *names; names++) {
        enum contents contents = CONTENTS_STRAY_FILES;

        if (!is_file(context, directory, *names)) {
            const sercat_input *inner = sercat_input_open(context, directory, *names);
            if (!inner && !sercat_withdraw_unsupported(context))
                return CONTENTS_NODES;
            contents = inner ? survey(context, inner, depth + 1) : contents;
        }
        most = contents > most ? contents : most;
    }
    return most;
}

static bool check_attributes(const struct zarr_node *node, const struct metadata *metadata)
{
    return is_absent(metadata->attributes) ||
           sercat_kind_of(metadata->attributes) == SERCAT_RECORD ||
           node_report(node, SERCAT_INVALID, "the attributes must be a JSON object");
}

static bool read_zattrs(const struct zarr_node *node, struct metadata *metadata)
{
    if (!sercat_input_has(node->directory, ".zattrs"))
        return true;
    metadata->attributes = read_file(node, "json", ".zattrs");
    return metadata->attributes && check_attributes(node, metadata);
}

static bool is_unnamed(const sercat_child *name, void *state)
{
    (void)state;
    return is_absent(name->node);
}

static bool read_version3(const struct zarr_node *node, struct metadata *metadata)
{
    const char *type = text_of_member(node->context, metadata->record, "node_type");
    const sercat_node *names = sercat_member(node->context, metadata->record, "dimension_names");

    metadata->dimension_names = sercat_each(names, is_unnamed, NULL) ? NULL : names;
    metadata->is_array = text_is(type, "array");
    metadata->attributes = sercat_member(node->context, metadata->record, "attributes");
    if (!metadata->is_array && !text_is(type, "group"))
        return node_report(node, SERCAT_INVALID, "node_type must be \"array\" or \"group\"");
    return version3_check_members(node, metadata->record) && check_attributes(node, metadata);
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
    metadata->is_array = text_is(name, ".zarray");
    return *name == '.' ? read_zattrs(node, metadata) : read_version3(node, metadata);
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
    if (!metadata->dimension_names ||
        sercat_member(context, metadata->attributes, DIMENSIONS_ATTRIBUTE))
        return sercat_count(metadata->attributes) > 0 ? metadata->attributes : NULL;

    sercat_builder *builder = sercat_builder_new(context);
    sercat_begin_record(builder);
    sercat_each(metadata->attributes, add_attribute, builder);
    set_name(builder, DIMENSIONS_ATTRIBUTE);
    sercat_set_storage(builder, &(sercat_storage){.is_hidden = hides_names});
    sercat_add_node(builder, metadata->dimension_names);
    return sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}

static struct zarr_array *read_array(const struct zarr_node *node, const struct metadata *metadata,
                                     bool is_bare)
{
    struct zarr_array *array = sercat_allocate(node->context, sizeof *array);

    array->node = *node;
    array->has_dimension_names = metadata->dimension_names != NULL;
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
    sercat_input_account(array->node.context, array->node.directory, "");
    set_name(builder, name);
    sercat_set_role(builder, SERCAT_DATASET);
    return chunks_add_array(array, builder);
}

/* ---- Groups ---- */

static bool add_group(const struct zarr_node *node, const struct metadata *metadata,
                      const struct zarr_details *details, sercat_builder *builder);

/* An entry of a group's directory. It is a member if it has metadata, is bare or is unread. */
struct zarr_child {
    const char *name;
    struct zarr_node node;
    struct metadata metadata;
    const char *unread;
};

/* After a failure: false unless it was for want of support. The other members are then read. */
static bool leave_unread(struct zarr_child *child)
{
    child->unread = sercat_withdraw_unsupported(child->node.context);
    return child->unread != NULL;
}

/* The host shows a stray file or directory, since nothing accounts for it. */
static bool pass_over(const struct zarr_node *parent, const char *name)
{
    if (is_metadata_name(name) || is_hidden_name(name))
        sercat_input_account(parent->context, parent->directory, name);
    return !sercat_option(parent->context, SERCAT_OPTION_VALIDATING) ||
           warn_of_stray(parent->context, parent, name);
}

static bool read_child(const struct zarr_node *parent, const char *name, struct zarr_child *child)
{
    sercat_context *context = parent->context;
    struct zarr_node *node = &child->node;

    *child = (struct zarr_child){name, .node = {context, NULL,
                                                text_format(context, "%s%s/", parent->path, name),
                                                parent->is_zipped}};
    if (is_file(context, parent->directory, name))
        return pass_over(parent, name);
    node->directory = sercat_input_open(context, parent->directory, name);
    if (!node->directory)
        return leave_unread(child);
    if (metadata_name(node->directory))
        return read_metadata(node, &child->metadata) || leave_unread(child);
    enum contents contents =
        is_hidden_name(name) ? CONTENTS_NONE : survey(context, node->directory, 0);
    if (contents == CONTENTS_NONE)
        sercat_input_account(context, parent->directory, name);
    child->metadata.is_bare = contents == CONTENTS_NODES;
    return child->metadata.is_bare ? read_zattrs(node, &child->metadata) : pass_over(parent, name);
}

static bool add_child(struct zarr_child *child, sercat_builder *builder)
{
    const struct metadata *metadata = &child->metadata;

    if (!child->unread && !metadata->record && !metadata->is_bare)
        return true;
    if (!child->unread && !metadata->is_array) {
        set_name(builder, child->name);
        return add_group(&child->node, metadata, NULL, builder);
    }

    struct zarr_array *array = child->unread ? NULL : read_array(&child->node, metadata, false);
    if (array)
        return add_array(array, child->name, builder);
    if (!child->unread && !leave_unread(child))
        return false;

    bool has_attributes = sercat_count(metadata->attributes) > 0 &&
                          sercat_kind_of(metadata->attributes) == SERCAT_RECORD;
    set_name(builder, child->name);
    sercat_set_role(builder, SERCAT_DATASET);
    sercat_add_placeholder(
        builder, &(sercat_storage){.unread = child->unread,
                                   .attributes = has_attributes ? metadata->attributes : NULL});
    return true;
}

/*
 * Version 3 states no names for the dimensions of a scalar, but in version 2 xarray demands the
 * empty list. A scalar gets that, its own shape, if an array beside it has names.
 */
static void name_scalars(sercat_context *context, struct zarr_child *children, size_t nchildren)
{
    bool has_names = false;

    for (size_t i = 0; i < nchildren; i++)
        has_names |= children[i].metadata.dimension_names != NULL;
    for (size_t i = 0; has_names && i < nchildren; i++) {
        struct metadata *metadata = &children[i].metadata;
        const sercat_node *shape = sercat_member(context, metadata->record, "shape");

        if (metadata->version == 3 && sercat_count(shape) == 0)
            metadata->dimension_names = shape;
    }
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
    size_t nchildren = 0;

    if (!names)
        return false;
    while (names[nchildren])
        nchildren++;

    struct zarr_child *children = sercat_allocate(node->context, nchildren * sizeof *children);
    for (size_t i = 0; i < nchildren; i++) {
        if (!read_child(node, names[i], &children[i]))
            return false;
    }
    name_scalars(node->context, children, nchildren);

    bool ok =
        begin_group(builder, details) && sercat_each(metadata->attributes, add_attribute, builder);
    for (size_t i = 0; ok && i < nchildren; i++)
        ok = add_child(&children[i], builder);
    for (size_t i = 0; i < nchildren; i++) {
        if (children[i].unread)
            sercat_input_account(node->context, node->directory, names[i]);
    }
    return ok && sercat_end(builder);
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

        if (**names != '.' && dot && text_is(dot, ".npy"))
            ok = add_finch_file(&root, *names, SERCAT_DATASET, builder);
    }
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}
