/* Tensors, groups, datasets and attributes as HDF5, NPZ and Zarr give them. */
#include "families/binsparse/parts.h"

#include "container/container.h"
#include "encodings/json/json.h"

#include "tree/members.h"

#include <stdlib.h>
#include <string.h>

static bool check_group(sercat_context *context, sercat_node *group, const struct path *path);

static const sercat_node *attribute_of(const sercat_node *group, const char *name)
{
    for (sercat_node *member = NULL; node_next_part(group, &member);) {
        if (name_is(node_name(member), name) && !node_has(member, NODE_GROUP | NODE_DATASET))
            return member;
    }
    return NULL;
}

/* Replaces an attribute with its view. It may hold tensors in their text form. */
static bool check_attribute(sercat_context *context, sercat_node *attribute,
                            const struct path *path)
{
    return text_form_check(context, attribute, path) &&
           members_merge_throughout(context, attribute);
}

/* Adds the view of a group's member. */
static bool add_member(struct collection *members, const struct cursor *cursor,
                       const struct path *group_path)
{
    struct path path = path_item(group_path, cursor);
    sercat_node member = *cursor->item;
    bool ok = node_has(&member, NODE_GROUP) ? check_group(members->context, &member, &path)
                                            : check_attribute(members->context, &member, &path);

    collection_add(members, cursor->label, member);
    return ok;
}

/* Whether JSON that has been parsed has a comment, NaN, Infinity or a raw control byte. */
static bool has_extensions(struct text json)
{
    bool is_in_string = false;

    for (size_t i = 0; i < json.nbytes; i++) {
        uint8_t byte = (uint8_t)json.bytes[i];
        if (is_in_string ? byte < ' ' : strchr("/NI", byte) != NULL)
            return true;
        is_in_string ^= byte == '"';
        i += byte == '\\';
    }
    return false;
}

static bool read_document(struct parts *parts, const sercat_node *attribute)
{
    sercat_context *context = parts->attributes.context;
    struct path path = path_member(parts->path, name_of("binsparse"));
    const sercat_node *document = attribute;

    if (node_kind(attribute) == SERCAT_STRING) {
        size_t nproblems = context->nproblems;
        document = json_parse(context, node_text(attribute));
        if (!document) {
            const char *cause = context->problems[context->nproblems - 1].message;
            context_forget(context, nproblems);
            return path_report(context, SERCAT_INVALID, NULL, &path,
                               "the descriptor is not valid JSON: %s", cause);
        }
        if (context->settings.validating && has_extensions(node_text(attribute)))
            path_report(context, SERCAT_DEPARTURE, NULL, &path,
                        "the descriptor is not strict JSON, which has no comments and no NaN");
    }
    if (node_kind(document) != SERCAT_RECORD)
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "the attribute binsparse must be a JSON object, not %s",
                           node_kind_phrase(document));
    parts_set_document(parts, document);
    return true;
}

/* Text in a record is bytes to Binsparse. */
static bool add_dataset(struct collection *datasets, const struct cursor *cursor)
{
    sercat_context *context = datasets->context;
    sercat_node dataset = *cursor->item;
    const sercat_storage *storage = sercat_storage_of(&dataset);
    const sercat_element *element = storage->element;
    size_t nbytes;

    if (element && element->form == SERCAT_FORM_RECORD && storage->rank == 1 &&
        !node_has(&dataset, NODE_PACKED) &&
        !sercat_has_forms(element, SERCAT_POINTER_FORMS | SERCAT_FORMS(DATE))) {
        const void *items = sercat_get_items(context, &dataset, storage, &nbytes);
        if (!items)
            return false;
        dataset = array_vector(context, element, items, storage->shape[0]);
        node_mark(&dataset, NODE_DATASET);
    }
    collection_add(datasets, cursor->label, dataset);
    return true;
}

static bool check_tensor(sercat_context *context, sercat_node *group, const sercat_node *attribute,
                         const struct path *path)
{
    struct parts parts = parts_start(context, path);
    struct collection datasets = {.context = context};
    bool has_descriptor = read_document(&parts, attribute);
    bool ok = has_descriptor;

    for (struct cursor cursor = cursor_start(group);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        if (node_has(cursor.item, NODE_DATASET))
            ok &= add_dataset(&datasets, &cursor);
        else if (node_has(cursor.item, NODE_GROUP))
            ok &= add_member(&parts.children, &cursor, path);
        else if (cursor.item != attribute)
            ok &= add_member(&parts.attributes, &cursor, path);
    }
    sercat_node arrays = collection_record(&datasets);
    parts.arrays = &arrays;
    return has_descriptor && context_goes_on(context, ok) && assemble_tensor(&parts, group) && ok;
}

static int compare_names(const void *left, const void *right)
{
    name_id left_name = node_name(((const sercat_node *)left));
    name_id right_name = node_name(((const sercat_node *)right));

    return (left_name > right_name) - (left_name < right_name);
}

/* Moves the members that a list of names has to the front, in its order. */
static void restore_order(struct collection *members, const sercat_node *order)
{
    struct collection ordered = {.context = members->context};
    bool *is_placed = sercat_allocate(members->context, members->nnodes * sizeof *is_placed);
    struct text name;

    if (members->nnodes == 0)
        return;
    qsort(members->nodes, members->nnodes, sizeof *members->nodes, compare_names);
    for (struct cursor cursor = cursor_start(order); cursor_next(&cursor);) {
        sercat_node key = node_null();
        if (node_get_string(cursor.item, &name))
            node_set_name(&key, name_intern(name));
        const sercat_node *member =
            bsearch(&key, members->nodes, members->nnodes, sizeof key, compare_names);
        if (member && !is_placed[member - members->nodes]) {
            is_placed[member - members->nodes] = true;
            collection_add(&ordered, node_name(member), *member);
        }
    }
    for (size_t i = 0; i < members->nnodes; i++) {
        if (!is_placed[i])
            collection_add(&ordered, node_name(&members->nodes[i]), members->nodes[i]);
    }
    *members = ordered;
}

static bool check_record(sercat_context *context, sercat_node *group, const struct path *path)
{
    const sercat_node *order = attribute_of(group, CONTAINER_ORDER);
    struct collection members = {.context = context};
    bool ok = true;

    if (order && node_kind(order) != SERCAT_LIST)
        order = NULL;
    for (struct cursor cursor = cursor_start(group);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        if (cursor.item != order)
            ok &= add_member(&members, &cursor, path);
    }
    collection_rename_repeats(&members, path);
    if (order)
        restore_order(&members, order);
    *group = collection_record(&members);
    node_mark(group, NODE_GROUP);
    return ok;
}

/* Replaces a group with its view. */
static bool check_group(sercat_context *context, sercat_node *group, const struct path *path)
{
    const sercat_node *attribute = attribute_of(group, "binsparse");
    uint32_t origin = node_origin(group);
    bool ok = attribute ? check_tensor(context, group, attribute, path)
                        : check_record(context, group, path);

    node_set_origin(group, origin);
    return ok;
}

sercat_node *container_check(sercat_context *context, const sercat_node *root)
{
    sercat_node group = container_raise(context, root);
    const sercat_node *value =
        node_count(&group) == 1 ? node_member(&group, CONTAINER_VALUE) : NULL;

    if (value && node_has(value, NODE_GROUP))
        value = NULL;
    sercat_node *view = node_keep(context, value ? value : &group);

    if (!(value ? check_attribute(context, view, NULL) : check_group(context, view, NULL)))
        return NULL;
    node_set_name(view, NAME_NONE);
    node_mark(view, NODE_GROUP);
    return view;
}
