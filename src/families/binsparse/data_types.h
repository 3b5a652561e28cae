/* The types that a descriptor declares for its arrays. */
#ifndef SERCAT_FAMILIES_BINSPARSE_DATA_TYPES_H
#define SERCAT_FAMILIES_BINSPARSE_DATA_TYPES_H

#include "tensor/descriptor.h"

struct data_types {
    const sercat_element *value; /* under C's rules */
    size_t narrays;
    struct array_slot slots[DESCRIPTOR_MAX_ARRAYS];
    const sercat_element *elements[DESCRIPTOR_MAX_ARRAYS];
};

/*
 * Checks data_types and custom_types in the record that a descriptor was parsed from, and gives the
 * descriptor's value type its usual spelling.
 */
bool data_types_parse(sercat_context *context, const sercat_node *node,
                      struct descriptor *descriptor, const struct path *path,
                      struct data_types *types);

/* The position of an array's slot; narrays if there is none. */
size_t data_types_find(const struct data_types *types, name_id name);

#endif
