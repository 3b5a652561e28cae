/* Shogun's binary, which describes itself apart from names. */
#ifndef SERCAT_FORMATS_BINARY_SHOGUN_READER_H
#define SERCAT_FORMATS_BINARY_SHOGUN_READER_H

#include "base/context.h"

int shogun_binary_bid(struct text content);
sercat_node *shogun_binary_read(sercat_context *context, struct text content);

#endif
