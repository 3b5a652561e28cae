/* Reading cereal's binary by the context's declaration. */
#ifndef SERCAT_FAMILIES_CEREAL_BINARY_READER_H
#define SERCAT_FAMILIES_CEREAL_BINARY_READER_H

#include "base/context.h"

/* The first byte of a portable binary. */
enum byte_order_mark {
    PORTABLE_BIG_ENDIAN,
    PORTABLE_LITTLE_ENDIAN
};

/*
 * The typed tree that cereal's JSON archive of the same values has. It borrows content, all of
 * which must be used. On a fault, context->partial is what came before it.
 */
sercat_node *binary_read(sercat_context *context, const sercat_input *input, bool is_portable);

#endif
