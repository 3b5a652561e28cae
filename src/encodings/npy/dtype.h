/* NumPy's data types, as the descr of a .npy header gives them. */
#ifndef SERCAT_ENCODINGS_NPY_DTYPE_H
#define SERCAT_ENCODINGS_NPY_DTYPE_H

#include "tree/node.h"

#define DTYPE_NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? '>' : '<')

struct dtype {
    char kind;       /* NumPy's letter; 'V' for anything with fields */
    size_t nbytes;   /* in the file */
    size_t offset;   /* in the file, from the start of the enclosing type */
    bool is_foreign; /* it, or a part, differs from element: in byte order, or as float16 */
    bool is_swapped;
    sercat_element element;    /* strings are bytes here */
    const struct dtype *parts; /* one for each of the element's fields */
};

bool dtype_parse(sercat_context *context, const sercat_node *descr, struct dtype *dtype);

/* Stored items as elements: the same memory unless the type is foreign. */
const void *dtype_load(sercat_context *context, const struct dtype *dtype, const char *stored,
                       uint64_t nitems);

/* Appends the descr of an element, padding included. */
bool dtype_describe(sercat_context *context, const sercat_element *element, struct buffer *descr);

#endif
