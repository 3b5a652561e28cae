/* Writing a descriptor, and what follows from one. Reading it is in descriptor_parse.c. */
#include "tensor/descriptor.h"

#include "tree/collection.h"

#include <stdio.h>

/* Current readers demand three parts. */
#define DEFAULT_VERSION "0.1.0"

const char *descriptor_structure_name(const struct descriptor *descriptor)
{
    static const char *const names[][2] = {
        [SYMMETRY_NONE] = {NULL, NULL},
        [SYMMETRY_SYMMETRIC] = {"symmetric_lower", "symmetric_upper"},
        [SYMMETRY_HERMITIAN] = {"hermitian_lower", "hermitian_upper"},
        [SYMMETRY_SKEW] = {"skew_symmetric_lower", "skew_symmetric_upper"},
    };

    return names[descriptor->symmetry][descriptor->is_upper];
}

sercat_node descriptor_node(sercat_context *context, const struct descriptor *descriptor,
                            sercat_node data_types)
{
    struct collection members = {.context = context};
    struct collection shape = {.context = context};

    for (size_t axis = 0; axis < descriptor->rank; axis++)
        collection_add(&shape, NAME_NONE, node_unsigned(descriptor->shape[axis]));
    collection_add(&members, name_of("version"),
                   node_string(descriptor->version.nbytes > 0 ? descriptor->version
                                                              : text_of(DEFAULT_VERSION)));
    collection_add_string(&members, "format", descriptor->format.name);
    collection_add(&members, name_of("shape"), collection_list(&shape));
    collection_add(&members, name_of("number_of_stored_values"),
                   node_unsigned(descriptor->nstored));
    collection_add(&members, name_of("data_types"), data_types);
    if (descriptor->has_fill || descriptor->states_fill)
        collection_add(&members, name_of("fill"), node_boolean(descriptor->has_fill));
    if (descriptor->symmetry != SYMMETRY_NONE)
        collection_add_string(&members, "structure", descriptor_structure_name(descriptor));
    if (format_is_custom(&descriptor->format))
        collection_add(&members, name_of("custom"),
                       format_custom_node(context, &descriptor->format));
    if (descriptor->custom_types)
        collection_add(&members, name_of("custom_types"), *descriptor->custom_types);
    return collection_record(&members);
}

name_id descriptor_array_name(enum array_role role, size_t dimension)
{
    char name[48];

    if (role == ARRAY_VALUES || role == ARRAY_FILL)
        return name_of(role == ARRAY_VALUES ? "values" : "fill_value");
    snprintf(name, sizeof name, "%s_%zu", role == ARRAY_POINTERS ? "pointers_to" : "indices",
             dimension);
    return name_of(name);
}

static struct array_slot slot_of(enum array_role role, size_t dimension)
{
    return (struct array_slot){descriptor_array_name(role, dimension), role, dimension};
}

size_t descriptor_list_arrays(const struct descriptor *descriptor, struct array_slot *slots)
{
    size_t nslots = 0;

    for (size_t i = 0; i < descriptor->format.nlevels; i++) {
        const struct level *level = &descriptor->format.levels[i];
        if (!level->is_sparse)
            continue;
        if (i > 0)
            slots[nslots++] = slot_of(ARRAY_POINTERS, level->first);
        for (size_t k = 0; k < level->rank; k++)
            slots[nslots++] = slot_of(ARRAY_INDICES, level->first + k);
    }
    slots[nslots++] = slot_of(ARRAY_VALUES, 0);
    if (descriptor->has_fill)
        slots[nslots++] = slot_of(ARRAY_FILL, 0);
    return nslots;
}

static bool is_empty_element(const sercat_node *node)
{
    return node_has(node, NODE_GUESSED) && node_kind(node) == SERCAT_STRING &&
           node_length(node) == 0;
}

bool descriptor_is_list(const sercat_node *node)
{
    return node_kind(node) == SERCAT_LIST || is_empty_element(node);
}

bool descriptor_is_record(const sercat_node *node)
{
    return node_kind(node) == SERCAT_RECORD || is_empty_element(node);
}
