/* Writing a typed stored tree as cereal's binary. */
#ifndef SERCAT_FAMILIES_CEREAL_BINARY_WRITER_H
#define SERCAT_FAMILIES_CEREAL_BINARY_WRITER_H

#include "sercat/plugin.h"

/* Little-endian, with nothing before it. Fails at a value that has no stored type. */
bool binary_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

#endif
