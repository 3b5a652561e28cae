/* From a descriptor and its arrays, wherever they were found, to a checked tensor. */
#include "families/binsparse/parts.h"

#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/members.h"

#include <inttypes.h>

struct parts parts_start(sercat_context *context, const struct path *path)
{
    return (struct parts){.path = path, .attributes.context = context, .children.context = context};
}

void parts_set_document(struct parts *parts, const sercat_node *document)
{
    const sercat_node *descriptor = node_member(document, SERCAT_TENSOR_DESCRIPTOR);

    if (!descriptor || node_kind(descriptor) != SERCAT_RECORD) {
        path_report(parts->attributes.context, SERCAT_DEPARTURE, node_source(document), parts->path,
                    "the descriptor is not wrapped in {\"binsparse\": ...}");
        parts->descriptor = document;
        return;
    }
    parts->descriptor = descriptor;
    for (struct cursor cursor = cursor_start(document); cursor_next(&cursor);) {
        if (cursor.item != descriptor)
            collection_add(&parts->attributes, cursor.label, *cursor.item);
    }
}

/* Moves what is not the descriptor's own to the attributes. */
static void take_user_data(const struct parts *parts, struct collection *attributes)
{
    struct path descriptor_path = path_member(parts->path, name_of(SERCAT_TENSOR_DESCRIPTOR));

    for (struct cursor cursor = cursor_start(parts->descriptor); cursor_next(&cursor);) {
        struct path path = path_item(&descriptor_path, &cursor);
        if (descriptor_owns(parts->descriptor, cursor.label))
            continue;
        path_report(attributes->context, SERCAT_DEPARTURE, node_source(cursor.item), &path,
                    "%s is no key of a descriptor; user data belongs beside it",
                    NAME_STRING(cursor.label));
        if (name_is(cursor.label, "attrs") && descriptor_is_record(cursor.item))
            collection_add_all(attributes, cursor.item);
        else
            collection_add(attributes, cursor.label, *cursor.item);
    }
}

static bool read_descriptor(const struct parts *parts, struct descriptor *descriptor,
                            struct data_types *types)
{
    sercat_context *context = parts->attributes.context;
    struct path path = path_member(parts->path, name_of(SERCAT_TENSOR_DESCRIPTOR));

    return descriptor_parse(context, parts->descriptor, &path, descriptor) &&
           data_types_parse(context, parts->descriptor, descriptor, &path, types);
}

bool assemble_check_descriptor(const struct parts *parts)
{
    struct collection user_data = {.context = parts->attributes.context};
    struct descriptor descriptor;
    struct data_types types;

    take_user_data(parts, &user_data);
    return read_descriptor(parts, &descriptor, &types);
}

/* If the descriptor has no count, the tensor is empty when its values are. */
static bool may_be_empty(const struct parts *parts, const struct descriptor *descriptor)
{
    if (!descriptor->lacks_nstored)
        return descriptor->nstored == 0;
    const sercat_node *values = node_member(parts->arrays, "values");
    return descriptor->is_iso || (values && node_count(values) == 0);
}

/* The C reference writes no dataset for an empty array. */
static bool load_absent(sercat_context *context, const struct parts *parts,
                        const struct tensor *tensor, const struct array_slot *slot,
                        const struct path *path)
{
    bool is_empty = slot->role == ARRAY_INDICES && may_be_empty(parts, &tensor->descriptor);

    return path_report(context, is_empty ? SERCAT_DEPARTURE : SERCAT_INVALID,
                       node_source(parts->arrays), path, "the %sarray %s is missing",
                       is_empty ? "empty " : "", NAME_STRING(slot->name));
}

static bool load_array(const struct parts *parts, struct tensor *tensor,
                       const struct array_slot *slot, const sercat_element *element,
                       uint64_t *nvalues)
{
    sercat_context *context = parts->attributes.context;
    const sercat_node *node = node_member(parts->arrays, NAME_STRING(slot->name));
    struct path arrays_path = path_member(parts->path, name_of("arrays"));
    struct path path = path_member(&arrays_path, slot->name);
    sercat_node vector = array_vector(context, element, NULL, 0);

    if (node ? !(parts->is_text ? arrays_from_list : arrays_from_dataset)(context, node, element,
                                                                          &path, &vector)
             : !load_absent(context, parts, tensor, slot, &path))
        return false;
    uint64_t nitems = node_count(&vector);
    unsigned width = values_width(element);
    if (nitems % width != 0)
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "%s has %" PRIu64 " floats, but each complex value takes two",
                           NAME_STRING(slot->name), nitems);
    if (slot->role == ARRAY_FILL && nitems != width)
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "fill_value must hold one value, not %" PRIu64, nitems / width);
    if (slot->role == ARRAY_VALUES)
        *nvalues = nitems / width;
    tensor_set_array(tensor, slot, array_of(&vector));
    return true;
}

static bool add_spare_arrays(const struct parts *parts, const struct data_types *types,
                             struct collection *members)
{
    struct path arrays_path = path_member(parts->path, name_of("arrays"));
    bool is_seen[DESCRIPTOR_MAX_ARRAYS] = {false};

    for (struct cursor cursor = cursor_start(parts->arrays); cursor_next(&cursor);) {
        struct path path = path_item(&arrays_path, &cursor);
        size_t slot = data_types_find(types, cursor.label);
        if (slot < types->narrays && is_seen[slot])
            return path_report(members->context, SERCAT_INVALID, node_source(cursor.item), &path,
                               "the array %s is given twice", NAME_STRING(cursor.label));
        if (slot < types->narrays) {
            is_seen[slot] = true;
            continue;
        }
        if (parts->is_text)
            path_report(members->context, SERCAT_DEPARTURE, node_source(cursor.item), &path,
                        "the format has no use for the array %s", NAME_STRING(cursor.label));
        sercat_node spare = *cursor.item;
        if (!members_merge_throughout(members->context, &spare))
            return false;
        collection_add(members, cursor.label, spare);
    }
    return true;
}

/* Attributes and children share one record with "binsparse" and "arrays", so no name may repeat. */
static bool set_members(const struct parts *parts, const struct data_types *types,
                        struct tensor *tensor)
{
    sercat_context *context = parts->attributes.context;
    struct collection all = {.context = context};
    sercat_node attributes = collection_record(&parts->attributes);
    sercat_node children = collection_record(&parts->children);

    if (!members_merge_throughout(context, &attributes) ||
        !members_merge_throughout(context, &children))
        return false;
    collection_add(&all, name_of(SERCAT_TENSOR_DESCRIPTOR), node_null());
    collection_add(&all, name_of("arrays"), node_null());
    size_t first_attribute = all.nnodes;
    collection_add_all(&all, &attributes);
    size_t first_child = all.nnodes;
    if (!add_spare_arrays(parts, types, &all))
        return false;
    collection_add_all(&all, &children);
    collection_rename_repeats(&all, parts->path);
    tensor->attributes =
        node_container(SERCAT_RECORD, all.nodes + first_attribute, first_child - first_attribute);
    tensor->children =
        node_container(SERCAT_RECORD, all.nodes + first_child, all.nnodes - first_child);
    return true;
}

bool assemble_tensor(struct parts *parts, sercat_node *node)
{
    sercat_context *context = parts->attributes.context;
    struct tensor tensor = {0};
    struct data_types types;
    uint64_t nvalues = 0;
    bool ok = true;

    take_user_data(parts, &parts->attributes);
    if (!read_descriptor(parts, &tensor.descriptor, &types))
        return false;
    tensor.element = types.value;
    for (size_t i = 0; i < types.narrays && context_goes_on(context, ok); i++)
        ok &= load_array(parts, &tensor, &types.slots[i], types.elements[i], &nvalues);
    if (!ok || !tensor_check(context, &tensor, nvalues, parts->path) ||
        !set_members(parts, &types, &tensor))
        return false;
    *node = tensor_to_node(context, &tensor);
    return true;
}
