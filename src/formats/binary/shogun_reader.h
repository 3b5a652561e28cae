/* Shogun's binary, which describes itself apart from names. */
#ifndef SERCAT_FORMATS_BINARY_SHOGUN_READER_H
#define SERCAT_FORMATS_BINARY_SHOGUN_READER_H

#include "sercat/plugin.h"

int shogun_binary_bid(const sercat_input *input);
sercat_node *shogun_binary_read(sercat_context *context, const sercat_input *input);

#endif
