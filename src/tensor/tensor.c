/* A tensor to and from its node. */
#include "tensor/tensor.h"

#include "tensor/values.h"
#include "tree/collection.h"

#include <assert.h>

void tensor_set_array(struct tensor *tensor, const struct array_slot *slot,
                      const sercat_array *vector)
{
    struct index_array integers = {vector->element->type, vector->data, vector->shape[0]};

    if (slot->role == ARRAY_POINTERS)
        tensor->pointers[slot->dimension] = integers;
    else if (slot->role == ARRAY_INDICES)
        tensor->indices[slot->dimension] = integers;
    else if (slot->role == ARRAY_VALUES)
        tensor->values = vector->data;
    else
        tensor->fill = vector->data;
}

static sercat_node get_array(sercat_context *context, const struct tensor *tensor,
                             const struct array_slot *slot)
{
    if (slot->role == ARRAY_POINTERS || slot->role == ARRAY_INDICES) {
        const struct index_array *array =
            (slot->role == ARRAY_POINTERS ? tensor->pointers : tensor->indices) + slot->dimension;
        return array_vector(context, sercat_element_of(array->type), array->data, array->nitems);
    }
    bool is_fill = slot->role == ARRAY_FILL;
    uint64_t nvalues = is_fill || tensor->descriptor.is_iso ? 1 : tensor->descriptor.nstored;
    return array_vector(context, values_item(tensor->element),
                        is_fill ? tensor->fill : tensor->values,
                        nvalues * values_width(tensor->element));
}

static const sercat_element *element_of_values(const sercat_array *values, const char *type)
{
    if (!text_starts_with(text_of(type), "complex["))
        return values->element;
    return sercat_element_of(values->element->type == SERCAT_TYPE_FLOAT32 ? SERCAT_TYPE_COMPLEX64
                                                                          : SERCAT_TYPE_COMPLEX128);
}

struct tensor *tensor_from_node(sercat_context *context, const sercat_node *node)
{
    struct tensor *tensor = sercat_allocate(context, sizeof *tensor);
    sercat_node *members = node_parts(node);
    sercat_node *arrays = node_member(node, "arrays");
    size_t nattributes = (size_t)(arrays - members) - 1;
    struct array_slot slots[DESCRIPTOR_MAX_ARRAYS];

    bool is_sound = descriptor_parse(context, &members[0], NULL, &tensor->descriptor);
    assert(is_sound);
    (void)is_sound;
    size_t nslots = descriptor_list_arrays(&tensor->descriptor, slots);
    for (size_t i = 0; i < nslots; i++)
        tensor_set_array(tensor, &slots[i], array_of(node_part(arrays, i)));
    tensor->element =
        element_of_values(array_of(node_member(arrays, "values")), tensor->descriptor.value_type);
    tensor->is_full_triangle = node_has(node, NODE_FULL_TRIANGLE);
    tensor->attributes = node_container(SERCAT_RECORD, members + 1, nattributes);
    tensor->children =
        node_container(SERCAT_RECORD, arrays + 1, node_length(node) - nattributes - 2);
    return tensor;
}

static const char *declared_type(sercat_context *context, const struct descriptor *descriptor,
                                 const struct array_slot *slot, const sercat_node *array)
{
    if (slot->role == ARRAY_POINTERS || slot->role == ARRAY_INDICES)
        return element_type_name(node_type(array));
    if (slot->role == ARRAY_VALUES && descriptor->is_iso)
        return context_printf(context, "iso[%s]", descriptor->value_type);
    return descriptor->value_type;
}

sercat_node tensor_to_node(sercat_context *context, const struct tensor *tensor)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    struct array_slot slots[DESCRIPTOR_MAX_ARRAYS];
    size_t nslots = descriptor_list_arrays(descriptor, slots);
    struct collection arrays = {.context = context};
    struct collection types = {.context = context};
    struct collection members = {.context = context};

    for (size_t i = 0; i < nslots; i++) {
        sercat_node array = get_array(context, tensor, &slots[i]);
        const char *type = declared_type(context, descriptor, &slots[i], &array);
        collection_add(&arrays, slots[i].name, array);
        collection_add(&types, slots[i].name, node_string(text_of(type)));
    }
    collection_add(&members, name_of(SERCAT_TENSOR_DESCRIPTOR),
                   descriptor_node(context, descriptor, collection_record(&types)));
    collection_add_all(&members, &tensor->attributes);
    collection_add(&members, name_of("arrays"), collection_record(&arrays));
    collection_add_all(&members, &tensor->children);

    sercat_node node = collection_record(&members);
    node_mark(&node, NODE_TENSOR | (tensor->is_full_triangle ? NODE_FULL_TRIANGLE : 0));
    return node;
}

/* A Matrix Market comment is no more data than a comment in JSON. */
static bool drop_members(sercat_context *context, const sercat_node *members,
                         const struct path *path)
{
    for (struct cursor cursor = cursor_start(members); cursor_next(&cursor);) {
        struct path member_path = path_item(path, &cursor);
        bool is_comment =
            name_is(cursor.label, "comment") && node_kind(cursor.item) == SERCAT_STRING;
        if (is_comment && node_length(cursor.item) == 0)
            continue;
        if (!path_report(context, is_comment ? SERCAT_WARNING : SERCAT_LOSS, NULL, &member_path,
                         "the target holds only the values, and no %s beside it",
                         is_comment ? "comment" : "attribute or child"))
            return false;
    }
    return true;
}

bool tensor_drop_members(sercat_context *context, const struct tensor *tensor,
                         const struct path *path)
{
    return drop_members(context, &tensor->attributes, path) &&
           drop_members(context, &tensor->children, path);
}
