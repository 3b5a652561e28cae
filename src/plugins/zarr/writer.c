/* Version 2, which every reader of Zarr can open. Chunks are whole rows. */
#include "zarr_plugin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define CHUNK_NBYTES (4 << 20)

struct zarr_group {
    sercat_context *context;
    sercat_output *output;
    const char *path; /* empty, or with a slash at the end */
    sercat_builder *attributes;
};

struct zarr_dataset {
    const sercat_element *element;
    const char *string_type; /* such as "<U8", if the items are strings */
    size_t rank;
    const uint64_t *shape;
    const uint8_t *items;
    size_t nbytes;
    uint64_t nrows;
    size_t row_nitems;
    uint64_t chunk_nrows;
};

static void set_name(sercat_builder *builder, const char *name)
{
    sercat_set_name(builder, name, strlen(name));
}

static void add_text(sercat_builder *builder, const char *text)
{
    sercat_add_string(builder, text, strlen(text));
}

static bool write_json(const struct zarr_group *group, const char *name, sercat_builder *builder)
{
    const char *file = text_printf(group->context, "%s%s", group->path, name);
    const sercat_node *tree = sercat_end(builder) ? sercat_builder_finish(builder) : NULL;
    sercat_output *json = sercat_output_to_memory(group->context);
    size_t nbytes;

    if (!tree || !sercat_write_as(group->context, "spn", file, tree, json))
        return false;

    const uint8_t *text = sercat_output_bytes(json, &nbytes);
    return sercat_write_file(group->output, file, text, nbytes);
}

static sercat_builder *start_metadata(sercat_context *context)
{
    sercat_builder *builder = sercat_builder_new(context);

    sercat_begin_record(builder);
    set_name(builder, "zarr_format");
    sercat_add_integer(builder, 2);
    return builder;
}

/* ---- Elements. Records are packed, because zarr-python takes padding for a field. ---- */

static const sercat_element *without_padding(sercat_context *context, const sercat_element *element)
{
    if (element->nfields == 0)
        return element;

    sercat_element *packed = sercat_allocate(context, sizeof *packed);
    sercat_field *fields = sercat_allocate(context, element->nfields * sizeof *fields);
    *packed = (sercat_element){element->type, 0, element->nfields, fields};
    for (size_t i = 0; i < element->nfields; i++) {
        fields[i] = (sercat_field){element->fields[i].name, packed->nbytes,
                                   without_padding(context, element->fields[i].element)};
        packed->nbytes += fields[i].element->nbytes;
    }
    return packed;
}

/* Returns the end of what it stored. */
static uint8_t *pack_items(const sercat_element *element, const uint8_t *from, size_t nitems,
                           uint8_t *to)
{
    if (element->nfields == 0)
        return mempcpy(to, from, nitems * element->nbytes);
    for (; nitems > 0; nitems--, from += element->nbytes) {
        for (size_t i = 0; i < element->nfields; i++)
            to = pack_items(element->fields[i].element, from + element->fields[i].offset, 1, to);
    }
    return to;
}

/* ---- Arrays ---- */

static void add_shape(sercat_builder *builder, const char *name, const struct zarr_dataset *dataset,
                      bool is_chunk)
{
    set_name(builder, name);
    sercat_begin_list(builder);
    for (size_t axis = 0; axis < dataset->rank; axis++) {
        uint64_t extent = is_chunk && axis == 0 ? dataset->chunk_nrows : dataset->shape[axis];

        sercat_add_integer(builder, (int64_t)(is_chunk && extent == 0 ? 1 : extent));
    }
    sercat_end(builder);
}

static void add_compressor(sercat_builder *builder, int64_t level)
{
    set_name(builder, "compressor");
    if (level <= 0) {
        sercat_add_null(builder);
        return;
    }
    sercat_begin_record(builder);
    set_name(builder, "id");
    add_text(builder, "zlib");
    set_name(builder, "level");
    sercat_add_integer(builder, level);
    sercat_end(builder);
}

static bool write_array_metadata(const struct zarr_group *array, const struct zarr_dataset *dataset)
{
    sercat_builder *builder = start_metadata(array->context);

    add_shape(builder, "shape", dataset, false);
    add_shape(builder, "chunks", dataset, true);
    set_name(builder, "dtype");
    if (dataset->string_type)
        add_text(builder, dataset->string_type);
    else
        sercat_add_dtype(builder, without_padding(array->context, dataset->element));
    add_compressor(builder, sercat_option(array->context, SERCAT_OPTION_COMPRESS));
    set_name(builder, "fill_value");
    sercat_add_null(builder);
    set_name(builder, "order");
    add_text(builder, "C");
    set_name(builder, "filters");
    sercat_add_null(builder);
    return write_json(array, ".zarray", builder);
}

static bool write_chunk(const struct zarr_group *array, size_t rank, uint64_t index,
                        const uint8_t *chunk, size_t nbytes)
{
    const char *file = text_printf(array->context, "%s%" PRIu64, array->path, index);

    for (size_t axis = 1; axis < rank; axis++)
        file = text_printf(array->context, "%s.0", file);
    if (sercat_option(array->context, SERCAT_OPTION_COMPRESS) > 0)
        chunk = sercat_compress(array->context, chunk, nbytes, &nbytes);
    return sercat_write_file(array->output, file, chunk, nbytes);
}

static bool write_chunks(const struct zarr_group *array, const struct zarr_dataset *dataset)
{
    const sercat_element *element = dataset->element;
    size_t nbytes = dataset->chunk_nrows * dataset->row_nitems *
                    without_padding(array->context, element)->nbytes;
    bool ok = true;

    if (nbytes == 0)
        return true;
    uint8_t *chunk = malloc(nbytes);
    if (!chunk)
        return sercat_report(array->context, SERCAT_SYSTEM, NULL, NULL, "out of memory");
    for (uint64_t row = 0; ok && row < dataset->nrows; row += dataset->chunk_nrows) {
        uint64_t nrows_left = dataset->nrows - row;
        uint64_t nrows = nrows_left < dataset->chunk_nrows ? nrows_left : dataset->chunk_nrows;
        uint8_t *end =
            pack_items(element, dataset->items + row * dataset->row_nitems * element->nbytes,
                       nrows * dataset->row_nitems, chunk);

        memset(end, 0, (size_t)(chunk + nbytes - end));
        ok = write_chunk(array, dataset->rank, row / dataset->chunk_nrows, chunk, nbytes);
    }
    free(chunk);
    return ok;
}

/* Chunks are about equally full, since the last one is padded. */
static void plan_chunks(struct zarr_dataset *dataset)
{
    uint64_t nchunks = dataset->nbytes / CHUNK_NBYTES + 1;

    if (dataset->nbytes == 0)
        return;
    dataset->nrows = dataset->rank > 0 ? dataset->shape[0] : 1;
    dataset->row_nitems = dataset->nbytes / dataset->element->nbytes / dataset->nrows;
    dataset->chunk_nrows = (dataset->nrows + nchunks - 1) / nchunks;
}

/* The npy encoding chooses the strings' type, which its header begins with, and pads them. */
static bool describe_strings(const struct zarr_group *array, const sercat_node *node,
                             struct zarr_dataset *dataset)
{
    static const char key[] = "'descr': '";
    sercat_output *npy = sercat_output_to_memory(array->context);
    sercat_element *element = sercat_allocate(array->context, sizeof *element);
    uint64_t *nitems = sercat_allocate(array->context, sizeof *nitems);
    size_t nbytes;

    if (!sercat_write_as(array->context, "npy", array->path, node, npy))
        return false;

    const uint8_t *bytes = sercat_output_bytes(npy, &nbytes);
    const char *type = (const char *)memmem(bytes, nbytes, key, strlen(key)) + strlen(key);
    element->type = SERCAT_TYPE_BYTES;
    element->nbytes = strtoul(type + 2, NULL, 10) * (type[1] == 'U' ? sizeof(uint32_t) : 1);
    dataset->element = element;
    dataset->string_type = text_printf(array->context, "%.*s", (int)strcspn(type, "'"), type);
    dataset->rank = sercat_kind_of(node) == SERCAT_LIST;
    *nitems = dataset->rank > 0 ? sercat_count(node) : 1;
    dataset->shape = nitems;
    dataset->nbytes = *nitems * element->nbytes;
    dataset->items = bytes + nbytes - dataset->nbytes;
    return true;
}

static bool write_array(const struct zarr_group *array, const sercat_node *node)
{
    const sercat_array *packed = sercat_get_stored_array(array->context, node);
    struct zarr_dataset dataset = {0};

    if (packed) {
        dataset =
            (struct zarr_dataset){packed->element, .rank = packed->rank, .shape = packed->shape};
        dataset.items = sercat_array_data(array->context, packed, &dataset.nbytes);
    }
    if (packed ? !dataset.items : !describe_strings(array, node, &dataset))
        return false;
    plan_chunks(&dataset);
    return write_array_metadata(array, &dataset) && write_chunks(array, &dataset);
}

/* ---- Groups ---- */

static bool write_group(struct zarr_group *group, const sercat_node *record);

static bool write_member(const sercat_child *member, void *state)
{
    const struct zarr_group *parent = state;
    enum sercat_role role = sercat_role_of(member->node);
    struct zarr_group child = *parent;

    if (role == SERCAT_ATTRIBUTE) {
        sercat_set_name(parent->attributes, member->name, member->name_nbytes);
        sercat_add_node(parent->attributes, member->node);
        return true;
    }
    child.path = text_printf(parent->context, "%s%s/", parent->path, member->name);
    return role == SERCAT_GROUP ? write_group(&child, member->node)
                                : write_array(&child, member->node);
}

static bool write_group(struct zarr_group *group, const sercat_node *record)
{
    group->attributes = sercat_builder_new(group->context);
    return sercat_begin_record(group->attributes) && sercat_each(record, write_member, group) &&
           write_json(group, ".zattrs", group->attributes) &&
           write_json(group, ".zgroup", start_metadata(group->context));
}

bool zarr_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    return write_group(&(struct zarr_group){.context = context, .output = output, .path = ""},
                       tree);
}
