/* Groups and attributes in version 2, which every reader of Zarr can open. */
#include "zarr_plugin.h"

#include <string.h>

struct group_writing {
    struct zarr_target target;
    sercat_output *attributes; /* the members of a JSON object, so far */
    bool is_netcdf;            /* the dimensions get the names of their scales */
};

/* Adds to the members of a JSON object. value is JSON text, or NULL after a failure. */
static bool add_member(sercat_context *context, sercat_output *members, const char *name,
                       size_t name_nbytes, const char *value)
{
    const char *key = value ? json_quote(context, name, name_nbytes) : NULL;
    size_t nbytes;

    if (!key)
        return false;
    sercat_output_bytes(members, &nbytes);
    key = text_format(context, "%s%s: ", nbytes > 0 ? ", " : "", key);
    sercat_write(members, key, strlen(key));
    sercat_write(members, value, strlen(value));
    return true;
}

static const char *finish_object(sercat_context *context, const sercat_output *members)
{
    size_t nbytes;
    const uint8_t *bytes = sercat_output_bytes(members, &nbytes);
    char *object = sercat_allocate(context, nbytes + sizeof "{}");

    object[0] = '{';
    *(char *)mempcpy(object + 1, bytes, nbytes) = '}';
    return object;
}

/* json is NULL after a failure. */
static bool write_json(const struct zarr_target *target, const char *name, const char *json)
{
    const char *file = text_format(target->context, "%s%s", target->path, name);

    return json &&
           (!target->consolidated ||
            add_member(target->context, target->consolidated, file, strlen(file), json)) &&
           sercat_write_file(target->output, file, json, strlen(json));
}

static bool report_loss(sercat_context *context, const sercat_node *member, const char *what)
{
    const sercat_storage *storage = sercat_storage_of(member);

    return sercat_report(context, SERCAT_LOSS, NULL, storage ? storage->path : NULL,
                         "Zarr cannot hold %s", what);
}

static bool add_attribute(const sercat_child *attribute, void *state)
{
    const struct group_writing *owner = state;
    sercat_context *context = owner->target.context;
    const sercat_storage *storage = sercat_storage_of(attribute->node);
    const sercat_node *value = attribute->node;

    /* NetCDF keeps one number as a list of one. */
    if (owner->is_netcdf && storage && storage->rank == 1 && sercat_count(value) == 1)
        value = sercat_child_at(context, value, 0);
    if (storage && storage->is_hidden && !text_is(attribute->name, DIMENSIONS_ATTRIBUTE))
        return owner->is_netcdf || report_loss(context, attribute->node, "dimension scales");
    if (storage && storage->element &&
        sercat_has_forms(storage->element, SERCAT_FORMS(REFERENCE)) &&
        !report_loss(context, attribute->node, "references"))
        return false;
    return add_member(context, owner->attributes, attribute->name, attribute->name_nbytes,
                      sercat_get_json(context, value, "Zarr"));
}

/* names are those of the dimensions of a NetCDF variable, or NULL. */
static bool write_array(const struct zarr_target *target, const sercat_node *dataset,
                        const sercat_node *names)
{
    sercat_context *context = target->context;
    struct zarr_plan plan;

    if (!plan_array(context, dataset, &plan))
        return false;
    if (!plan.storage.element)
        return true;
    /* xarray would take any fill value to mark missing data. */
    if (names && !sercat_member(context, plan.storage.attributes, "_FillValue"))
        plan.storage.fill = NULL;
    if (!write_json(target, ".zarray", plan_describe(context, &plan)))
        return false;
    if (names || sercat_count(plan.storage.attributes) > 0) {
        struct group_writing owner = {*target, sercat_output_to_memory(context), names != NULL};

        if (names &&
            !add_member(context, owner.attributes, DIMENSIONS_ATTRIBUTE,
                        strlen(DIMENSIONS_ATTRIBUTE), sercat_get_json(context, names, "Zarr")))
            return false;
        if (!sercat_each(plan.storage.attributes, add_attribute, &owner) ||
            !write_json(target, ".zattrs", finish_object(context, owner.attributes)))
            return false;
    }
    return chunks_write(target, &plan, dataset);
}

/* Zarr's own files begin with ".z", and zarr-python reads a backslash as a slash. */
static bool may_name_directory(const sercat_child *member)
{
    const char *name = member->name;

    return strcspn(name, "/\\") == member->name_nbytes && name[strspn(name, ".")] != '\0' &&
           !text_begins(name, ".z") && !text_is(name, "zarr.json");
}

static bool write_group(const struct zarr_target *target, const sercat_node *group);

static bool write_member(const sercat_child *member, void *state)
{
    const struct group_writing *parent = state;
    sercat_context *context = parent->target.context;
    const sercat_storage *storage = sercat_storage_of(member->node);
    enum sercat_role role = sercat_role_of(member->node);
    struct zarr_target target = parent->target;

    if (storage && storage->link && !report_loss(context, member->node, "links"))
        return false;
    if (role == SERCAT_ATTRIBUTE)
        return add_attribute(member, state);
    if (!may_name_directory(member))
        return report_loss(context, member->node, "a group or an array of that name");
    target.path = text_format(context, "%s%s/", target.path, member->name);
    if (role == SERCAT_GROUP)
        return write_group(&target, member->node);
    if (!parent->is_netcdf)
        return write_array(&target, member->node, NULL);
    if (storage && is_bare_dimension(context, member->node))
        return sercat_report(context, SERCAT_WARNING, NULL, storage->path,
                             "this dimension has no coordinates, so Zarr keeps only its name");
    return write_array(&target, member->node, name_dimensions(context, member));
}

static bool lacks_netcdf_marks(const sercat_child *member, void *context)
{
    const sercat_storage *storage = sercat_storage_of(member->node);
    const sercat_node *attributes = storage ? storage->attributes : NULL;

    if (storage_details(storage, ENCODING_NAME))
        return true;
    if (!is_scale(context, member->node) && !sercat_member(context, attributes, "DIMENSION_LIST"))
        return true;
    return !sercat_member(context, attributes, "_Netcdf4Dimid") &&
           !sercat_member(context, attributes, "_Netcdf4Coordinates");
}

static bool write_group(const struct zarr_target *target, const sercat_node *group)
{
    struct group_writing writing = {*target, sercat_output_to_memory(target->context),
                                    !sercat_each(group, lacks_netcdf_marks, target->context)};

    return sercat_each(group, write_member, &writing) &&
           write_json(target, ".zattrs", finish_object(target->context, writing.attributes)) &&
           write_json(target, ".zgroup", "{\"zarr_format\": 2}");
}

static bool write_consolidated(struct zarr_target *target, const sercat_node *root)
{
    static const char start[] = "\"zarr_consolidated_format\": 1";
    sercat_context *context = target->context;
    sercat_output *members = sercat_output_to_memory(context);

    target->consolidated = sercat_output_to_memory(context);
    sercat_write(members, start, strlen(start));
    if (!write_group(target, root) || !add_member(context, members, "metadata", strlen("metadata"),
                                                  finish_object(context, target->consolidated)))
        return false;

    const char *json = finish_object(context, members);
    return sercat_write_file(target->output, ".zmetadata", json, strlen(json));
}

bool zarr_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    const struct zarr_details *details = storage_details(sercat_storage_of(tree), ENCODING_NAME);
    const sercat_node *only = sercat_count(tree) == 1 ? sercat_child_at(context, tree, 0) : NULL;
    struct zarr_target target = {context, output, "", NULL};

    if (only && sercat_role_of(only) == SERCAT_DATASET &&
        ((details && details->is_array) || sercat_member(context, tree, ROOT_VALUE)))
        return write_array(&target, only, NULL);
    return details && details->is_consolidated ? write_consolidated(&target, tree)
                                               : write_group(&target, tree);
}
