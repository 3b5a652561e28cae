/* The types of a tensor's values, and moving values from one arrangement in memory to another. */
#ifndef SERCAT_TENSOR_VALUES_H
#define SERCAT_TENSOR_VALUES_H

#include "tensor/descriptor.h"

/* An array of complex values is stored as twice as many floats: its items. */
static inline unsigned values_width(const sercat_element *element)
{
    return element_is_complex(element->type) ? 2 : 1;
}

static inline const sercat_element *values_item(const sercat_element *element)
{
    return element_is_complex(element->type)
               ? sercat_element_of(element_complex_part(element->type))
               : element;
}

/* As a descriptor spells it: "bint8", "int8" for a char, "bytes[3]"; "record" for any of those. */
const char *values_type_name(sercat_context *context, const sercat_element *element);

/* Whether Binsparse can hold an element. It has no long doubles, pointers or mixed tuples. */
bool values_can_hold(const sercat_element *element);

/*
 * Sets a descriptor's value type, and the custom types that it needs, from such an element. Returns
 * the element under C's rules, with float32 in place of any smaller float.
 */
const sercat_element *values_declare(sercat_context *context, const sercat_element *element,
                                     struct descriptor *descriptor);

/*
 * Adjacent values with the same members at other offsets or as wider floats, with zero padding and
 * with booleans 0 or 1. Borrows the data if they need no change. Fails at --max-size.
 */
const void *values_repack(sercat_context *context, const void *data, uint64_t nvalues,
                          const sercat_element *from, const sercat_element *to);

/* Whether a field of a declared record was given no name. It is called vN, and matches any. */
bool values_is_unnamed(const sercat_element *record, size_t index);

/*
 * The element as a container holds it: booleans are unsigned bytes, and fields without a name have
 * those of stored, which is the element that the values were read from, or NULL.
 */
const sercat_element *values_for_container(sercat_context *context, const sercat_element *element,
                                           const sercat_element *stored);

#endif
