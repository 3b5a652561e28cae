/* Shogun's binary, which describes itself apart from names. */
#ifndef SERCAT_FAMILIES_SHOGUN_BINARY_READER_H
#define SERCAT_FAMILIES_SHOGUN_BINARY_READER_H

#include "base/context.h"

int shogun_binary_bid(struct text content);
sercat_node *shogun_binary_read(sercat_context *context, struct text content);

#endif
