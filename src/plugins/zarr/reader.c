/* The walk over a store's groups, and Finch's simpler directory. */
#include "zarr_plugin.h"

#include <string.h>

struct metadata {
    uint64_t version;
    bool is_array;
    const sercat_node *record;
    const sercat_node *attributes; /* or NULL */
};

struct attribute_sink {
    sercat_context *context;
    sercat_builder *builder;
    const char *array; /* the name of the array that has them, or NULL for a group */
};

static const sercat_node *read_file(const struct zarr_node *place, const char *encoding,
                                    const char *name)
{
    sercat_context *context = place->context;
    const sercat_input *input = sercat_input_open(context, place->directory, name);

    return input ? sercat_read_as(context, encoding,
                                  text_printf(context, "%s%s", place->path, name), input)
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

static bool read_version2(const struct zarr_node *place, const char *name,
                          struct metadata *metadata)
{
    metadata->is_array = strcmp(name, ".zarray") == 0;
    if (!sercat_input_has(place->directory, ".zattrs"))
        return true;
    metadata->attributes = read_file(place, "json", ".zattrs");
    return metadata->attributes != NULL;
}

static bool read_version3(const struct zarr_node *place, struct metadata *metadata)
{
    const char *type = text_of_member(place->context, metadata->record, "node_type");

    metadata->is_array = strcmp(type, "array") == 0;
    metadata->attributes = sercat_member(place->context, metadata->record, "attributes");
    return metadata->is_array || strcmp(type, "group") == 0 ||
           place_report(place, SERCAT_INVALID, "node_type must be \"array\" or \"group\"");
}

static bool read_metadata(const struct zarr_node *place, struct metadata *metadata)
{
    const char *name = metadata_name(place->directory);

    *metadata = (struct metadata){.record = name ? read_file(place, "json", name) : NULL};
    if (!name)
        return place_report(place, SERCAT_INVALID, "this is not a Zarr store");
    if (!metadata->record)
        return false;
    if (!sercat_get_unsigned(sercat_member(place->context, metadata->record, "zarr_format"),
                             &metadata->version) ||
        metadata->version != (*name == '.' ? 2 : 3))
        return place_report(place, SERCAT_INVALID, "%s has the wrong zarr_format, or none", name);
    if (!(*name == '.' ? read_version2(place, name, metadata) : read_version3(place, metadata)))
        return false;
    return !metadata->attributes || sercat_kind_of(metadata->attributes) == SERCAT_RECORD ||
           place_report(place, SERCAT_INVALID, "the attributes must be a JSON object");
}

/* A dataset has no members in the tree, so its attributes follow it, as "dataset@name". */
static bool add_attribute(const sercat_child *attribute, void *state)
{
    const struct attribute_sink *sink = state;
    const char *name = sink->array
                           ? text_printf(sink->context, "%s@%s", sink->array, attribute->name)
                           : attribute->name;

    sercat_set_name(sink->builder, name, sink->array ? strlen(name) : attribute->name_nbytes);
    sercat_add_node(sink->builder, attribute->node);
    return true;
}

/* name is that of the array, for its attributes. */
static bool add_array(const struct zarr_node *place, const struct metadata *metadata,
                      const char *name, sercat_builder *builder)
{
    struct zarr_array layout;

    if (!(metadata->version == 2 ? layout_from_version2(place, metadata->record, &layout)
                                 : layout_from_version3(place, metadata->record, &layout)))
        return false;

    const void *items = chunks_read(place, &layout);
    if (!items)
        return false;
    sercat_set_role(builder, SERCAT_DATASET);
    sercat_add_dtype_array(builder, layout.type.dtype, items, layout.rank, layout.shape,
                           SERCAT_ROW_MAJOR);
    return sercat_each(metadata->attributes, add_attribute,
                       &(struct attribute_sink){place->context, builder, name});
}

static bool add_group(const struct zarr_node *place, const struct metadata *metadata,
                      sercat_builder *builder);

static bool add_child(const struct zarr_node *parent, const char *name, sercat_builder *builder)
{
    sercat_context *context = parent->context;
    struct zarr_node place = {context, sercat_input_open(context, parent->directory, name),
                              text_printf(context, "%s%s/", parent->path, name)};
    struct metadata metadata;
    size_t nbytes;

    if (!place.directory)
        return false;
    if (!metadata_name(place.directory)) {
        return *name == '.' || sercat_input_bytes(place.directory, &nbytes) ||
               sercat_report(context, SERCAT_WARNING, NULL, NULL,
                             "%s has no Zarr metadata, so it is no part of the store", place.path);
    }
    if (!read_metadata(&place, &metadata))
        return false;
    sercat_set_name(builder, name, strlen(name));
    return metadata.is_array ? add_array(&place, &metadata, name, builder)
                             : add_group(&place, &metadata, builder);
}

static bool begin_group(sercat_builder *builder)
{
    sercat_set_role(builder, SERCAT_GROUP);
    return sercat_begin_record(builder);
}

static bool add_group(const struct zarr_node *place, const struct metadata *metadata,
                      sercat_builder *builder)
{
    const char *const *names = sercat_input_list(place->context, place->directory);

    if (!names || !begin_group(builder))
        return false;
    sercat_each(metadata->attributes, add_attribute,
                &(struct attribute_sink){place->context, builder, NULL});
    for (; *names; names++) {
        if (!add_child(place, *names, builder))
            return false;
    }
    return sercat_end(builder);
}

/* An array that is a store of its own needs a group around it only for its attributes. */
static bool add_lone_array(const struct zarr_node *place, const struct metadata *metadata,
                           sercat_builder *builder)
{
    static const char name[] = "array";

    if (sercat_count(metadata->attributes) == 0)
        return add_array(place, metadata, name, builder);
    begin_group(builder);
    sercat_set_name(builder, name, strlen(name));
    return add_array(place, metadata, name, builder) && sercat_end(builder);
}

sercat_node *zarr_read(sercat_context *context, const sercat_input *input)
{
    const struct zarr_node root = {context, input, ""};
    sercat_builder *builder = sercat_builder_new(context);
    struct metadata metadata;

    if (!read_metadata(&root, &metadata))
        return NULL;

    bool ok = metadata.is_array ? add_lone_array(&root, &metadata, builder)
                                : add_group(&root, &metadata, builder);
    return ok ? sercat_builder_finish(builder) : NULL;
}

/* The member is named like the file, without its extension, which names the encoding. */
static bool add_finch_file(const struct zarr_node *place, const char *file, enum sercat_role role,
                           sercat_builder *builder)
{
    const char *dot = strrchr(file, '.');
    const sercat_node *value = read_file(place, dot + 1, file);

    if (!value)
        return false;
    sercat_set_name(builder, file, (size_t)(dot - file));
    sercat_set_role(builder, role);
    sercat_add_node(builder, value);
    return true;
}

sercat_node *finch_read(sercat_context *context, const sercat_input *input)
{
    const struct zarr_node root = {context, input, ""};
    sercat_builder *builder = sercat_builder_new(context);
    const char *const *names = sercat_input_list(context, input);
    bool ok = names && begin_group(builder) &&
              add_finch_file(&root, "binsparse.json", SERCAT_ATTRIBUTE, builder);

    for (; ok && *names; names++) {
        const char *dot = strrchr(*names, '.');

        if (**names != '.' && dot && strcmp(dot, ".npy") == 0)
            ok = add_finch_file(&root, *names, SERCAT_DATASET, builder);
    }
    return ok && sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
}
