#include "hdf5_plugin.h"

#include <string.h>

/* The group that is being filled. */
struct open_group {
    sercat_context *context;
    struct temporary_file *temporary;
    hid_t id;
    const char *path;
};

/* What a dataset or an attribute is to hold. */
struct contents {
    hid_t type;
    size_t rank;
    const uint64_t *shape;
    const void *data;
    size_t nbytes; /* 0 for strings, which libhdf5 has to place itself */
};

struct strings {
    sercat_context *context;
    const char **items;
};

static bool write_group(const struct open_group *parent, const char *name,
                        const sercat_node *record);

static bool check(const struct open_group *group, const char *name, bool ok)
{
    return ok ||
           sercat_report(group->context, SERCAT_SYSTEM, NULL, NULL,
                         "cannot write %s/%s as HDF5: %s", group->path, name, library_error());
}

/* Returns a copy that has prefix before it and a NUL after it. */
static const char *terminate(sercat_context *context, const char *prefix, const void *text,
                             size_t nbytes)
{
    char *copy = sercat_allocate(context, strlen(prefix) + nbytes + 1);

    memcpy(stpcpy(copy, prefix), text, nbytes);
    return copy;
}

/* NULL unless the node is a string without NUL, at which HDF5 would end it. */
static const char *native_string(sercat_context *context, const sercat_node *node)
{
    size_t nbytes;
    const char *text = sercat_get_string(node, &nbytes);

    if (sercat_kind_of(node) != SERCAT_STRING || memchr(text, '\0', nbytes))
        return NULL;
    return terminate(context, "", text, nbytes);
}

static bool collect_string(const sercat_child *child, void *state)
{
    const struct strings *strings = state;

    strings->items[child->index] = native_string(strings->context, child->node);
    return strings->items[child->index] != NULL;
}

static void describe_string(sercat_context *context, const char *string, struct contents *value)
{
    const char **item = sercat_allocate(context, sizeof *item);

    *item = string;
    *value = (struct contents){.type = type_for_strings(), .data = item};
}

static bool describe_list_of_strings(sercat_context *context, const sercat_node *list,
                                     struct contents *value)
{
    uint64_t *nitems = sercat_allocate(context, sizeof *nitems);

    *nitems = sercat_count(list);

    struct strings strings = {context, sercat_allocate(context, *nitems * sizeof(char *))};
    if (!sercat_each(list, collect_string, &strings))
        return false;
    *value = (struct contents){type_for_strings(), 1, nitems, strings.items, 0};
    return true;
}

/* False, without a report, if HDF5 has no exact form for the node. */
static bool describe(sercat_context *context, const sercat_node *node, struct contents *value)
{
    const sercat_array *array = sercat_get_array(context, node);
    const char *string = native_string(context, node);

    if (array && array->rank <= H5S_MAX_RANK) {
        *value = (struct contents){type_from_element(array->element), array->rank, array->shape,
                                   NULL, 0};
        value->data = sercat_array_data(context, array, &value->nbytes);
        return true;
    }
    if (string && strncmp(string, JSON_MARK, JSON_MARK_NBYTES) != 0) {
        describe_string(context, string, value);
        return true;
    }
    return sercat_kind_of(node) == SERCAT_LIST && describe_list_of_strings(context, node, value);
}

/* Binsparse's document is JSON text by its own rules, so it goes unmarked. */
static bool describe_as_json(const struct open_group *group, const sercat_child *member,
                             struct contents *value)
{
    sercat_context *context = group->context;
    sercat_output *json = sercat_output_to_memory(context);
    bool is_document = strcmp(member->name, "binsparse") == 0;
    size_t nbytes;

    if (!sercat_write_as(context, "spn", join_names(context, group->path, '@', member->name),
                         member->node, json))
        return false;

    const uint8_t *text = sercat_output_bytes(json, &nbytes);
    describe_string(context, terminate(context, is_document ? "" : JSON_MARK, text, nbytes), value);
    return true;
}

static hid_t create_space(const struct contents *value)
{
    hsize_t shape[H5S_MAX_RANK];

    for (size_t axis = 0; axis < value->rank; axis++)
        shape[axis] = value->shape[axis];
    return H5Screate_simple((int)value->rank, shape, NULL);
}

/* Properties that declare a name to be UTF-8. */
static hid_t name_properties(hid_t class)
{
    hid_t properties = H5Pcreate(class);

    H5Pset_char_encoding(properties, H5T_CSET_UTF8);
    return properties;
}

static bool write_attribute(const struct open_group *group, const sercat_child *member)
{
    struct contents value;

    if (!describe(group->context, member->node, &value) && !describe_as_json(group, member, &value))
        return false;

    hid_t space = create_space(&value);
    hid_t naming = name_properties(H5P_ATTRIBUTE_CREATE);
    hid_t attribute = H5Acreate2(group->id, member->name, value.type, space, naming, H5P_DEFAULT);
    bool ok = value.data && H5Awrite(attribute, value.type, value.data) >= 0;
    ok &= H5Aclose(attribute) >= 0;
    H5Pclose(naming);
    H5Sclose(space);
    H5Tclose(value.type);
    return check(group, member->name, ok);
}

static hid_t create_dataset(const struct open_group *group, const char *name,
                            const struct contents *value, hid_t creation)
{
    hid_t space = create_space(value);
    hid_t naming = name_properties(H5P_LINK_CREATE);
    hid_t dataset = H5I_INVALID_HID;

    if (H5Pset_obj_track_times(creation, false) >= 0)
        dataset = H5Dcreate2(group->id, name, value->type, space, naming, creation, H5P_DEFAULT);
    H5Pclose(naming);
    H5Sclose(space);
    return dataset;
}

static bool store_through_library(const struct open_group *group, const char *name,
                                  const struct contents *value, hid_t creation)
{
    hid_t dataset = create_dataset(group, name, value, creation);
    bool ok = H5Dwrite(dataset, value->type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value->data) >= 0;

    return H5Dclose(dataset) >= 0 && ok;
}

static bool store_in_hole(const struct open_group *group, const char *name,
                          const struct contents *value, hid_t creation)
{
    if (H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) < 0 ||
        H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) < 0)
        return false;

    hid_t dataset = create_dataset(group, name, value, creation);
    haddr_t offset = H5Dget_offset(dataset);
    temporary_fill(group->temporary, offset, value->data, value->nbytes);
    return H5Dclose(dataset) >= 0 && offset != HADDR_UNDEF;
}

static bool store_compressed(const struct open_group *group, const char *name,
                             const struct contents *value, hid_t creation)
{
    const struct chunks chunks = chunks_plan(value->rank, value->shape, H5Tget_size(value->type));
    unsigned level = (unsigned)sercat_option(group->context, SERCAT_OPTION_COMPRESS);

    if (H5Pset_chunk(creation, (int)value->rank, chunks.extents) < 0 ||
        H5Pset_deflate(creation, level) < 0)
        return false;

    hid_t dataset = create_dataset(group, name, value, creation);
    bool ok = chunks_write(group->context, &chunks, dataset, value->data);
    return H5Dclose(dataset) >= 0 && ok;
}

static bool store(const struct open_group *group, const char *name, const struct contents *value,
                  hid_t creation)
{
    if (value->nbytes == 0)
        return store_through_library(group, name, value, creation);
    if (value->rank > 0 && sercat_option(group->context, SERCAT_OPTION_COMPRESS) > 0)
        return store_compressed(group, name, value, creation);
    return store_in_hole(group, name, value, creation);
}

static bool write_dataset(const struct open_group *group, const sercat_child *member)
{
    struct contents value;

    /* Such as strings with NUL in them. An attribute can hold anything. */
    if (!describe(group->context, member->node, &value))
        return write_attribute(group, member);

    hid_t creation = H5Pcreate(H5P_DATASET_CREATE);
    bool ok = value.type >= 0 && value.data && store(group, member->name, &value, creation);
    H5Pclose(creation);
    H5Tclose(value.type);
    return check(group, member->name, ok);
}

static bool write_member(const sercat_child *member, void *state)
{
    const struct open_group *group = state;

    switch (sercat_role_of(member->node)) {
    case SERCAT_GROUP:
        return write_group(group, member->name, member->node);
    case SERCAT_DATASET:
        return write_dataset(group, member);
    default:
        return write_attribute(group, member);
    }
}

static bool write_group(const struct open_group *parent, const char *name,
                        const sercat_node *record)
{
    struct open_group group = *parent;
    hid_t naming = name_properties(H5P_LINK_CREATE);
    hid_t creation = group_properties(H5P_GROUP_CREATE);

    group.path = join_names(group.context, parent->path, '/', name);
    group.id = H5Gcreate2(parent->id, name, naming, creation, H5P_DEFAULT);
    H5Pclose(creation);
    H5Pclose(naming);
    if (!check(parent, name, group.id >= 0))
        return false;

    bool ok = sercat_each(record, write_member, &group);
    bool is_closed = H5Gclose(group.id) >= 0;
    return ok && check(parent, name, is_closed);
}

bool hdf5_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct temporary_file temporary;

    library_start();
    if (!temporary_open(context, &temporary))
        return false;

    bool ok = sercat_each(tree, write_member,
                          &(struct open_group){context, &temporary, temporary.file, ""});
    return temporary_close(&temporary, ok ? output : NULL) && ok;
}
