/* Writing XML as cereal lays it out. */
#ifndef SERCAT_ENCODINGS_XML_WRITER_H
#define SERCAT_ENCODINGS_XML_WRITER_H

#include "sercat/plugin.h"

/*
 * Writes any tree. What XML cannot hold gives way: a null becomes an empty element, a string ends
 * at its first NUL, and a scalar root becomes the only member.
 */
void xml_write_document(const sercat_node *tree, sercat_output *output);

#endif
