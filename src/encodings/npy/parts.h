/* The two halves of the npy encoding. */
#ifndef SERCAT_ENCODINGS_NPY_PARTS_H
#define SERCAT_ENCODINGS_NPY_PARTS_H

#include "sercat/plugin.h"

/* Then come two bytes of version, the header's length, the header and the data. */
#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_NBYTES (sizeof NPY_MAGIC - 1)

sercat_node *npy_read(sercat_context *context, const sercat_input *input);
/* Takes what sercat_get_array() takes, a string, or a list of strings. */
bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

#endif
