/* The Python literal that heads a .npy file. */
#ifndef SERCAT_ENCODINGS_NPY_LITERAL_H
#define SERCAT_ENCODINGS_NPY_LITERAL_H

#include "tree/node.h"

/* Dictionaries become records; tuples and lists become lists. Strings become UTF-8. */
const sercat_node *literal_parse(sercat_context *context, struct text text, bool is_latin1);

/* Appends a string literal in ASCII. False if the string is not UTF-8. */
bool literal_append_string(struct buffer *literal, struct text string);

#endif
