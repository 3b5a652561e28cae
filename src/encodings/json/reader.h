/* Reading JSON, with what cereal and Python add to it: comments, NaN, repeated names, any bytes. */
#ifndef SERCAT_ENCODINGS_JSON_READER_H
#define SERCAT_ENCODINGS_JSON_READER_H

#include "sercat/plugin.h"

int json_bid(const sercat_input *input);
sercat_node *json_read(sercat_context *context, const sercat_input *input);

#endif
