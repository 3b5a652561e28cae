/* JSON as cereal and Python write it, and the plain view. */
#ifndef SERCAT_ENCODINGS_JSON_JSON_H
#define SERCAT_ENCODINGS_JSON_JSON_H

#include "tree/path.h"

/* For an encoding that is JSON as Python writes it. Messages name the format. */
bool json_write_as_python(sercat_context *context, const sercat_node *tree, const char *format,
                          sercat_output *output);
sercat_node *json_read_with(sercat_context *context, const sercat_input *input,
                            sercat_reading *reading);

/* Parses text that is not the context's input, such as a descriptor. The tree borrows it. */
sercat_node *json_parse(sercat_context *context, struct text text);

/*
 * Writes a view as strict JSON, without a final newline, as settings (compact, quote_big, colour)
 * say. It reports nothing, so it may run in an output_slice_writer.
 */
void json_write_plain(const sercat_node *view, const struct settings *settings,
                      sercat_output *output);

/* The same as a document: with a newline, and a warning if some text is not UTF-8. */
bool json_print(sercat_context *context, const sercat_node *view, sercat_output *output);

#endif
