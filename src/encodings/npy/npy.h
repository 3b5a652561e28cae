/* NumPy's .npy files. Its types, which other formats use too, are in sercat/plugin.h. */
#ifndef SERCAT_ENCODINGS_NPY_NPY_H
#define SERCAT_ENCODINGS_NPY_NPY_H

#include "tree/node.h"

/* Then come two bytes of version, the header's length, the header and the data. */
#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_NBYTES (sizeof NPY_MAGIC - 1)
#define NPY_MAX_CHARACTER 0x10FFFF

/* The factory of a sercat_encoding. */
const void *npy_encoding(void);

/* Takes what sercat_get_array() takes, a string, or a list of strings. */
bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/* The header is a Python literal. A dict becomes a record, a tuple a list, and a string UTF-8. */
const sercat_node *literal_parse(sercat_context *context, struct text text, bool is_latin1);
/* Appends a descr as such a literal, in ASCII. False if a name in it is not UTF-8. */
bool literal_append_descr(struct buffer *literal, const sercat_node *descr);

#endif
