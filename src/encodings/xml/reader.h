/*
 * Reading cereal's XML. An element is a list if it has size="dynamic", a record if it has children
 * or is written <a/>, and otherwise text whose kind is guessed.
 */
#ifndef SERCAT_ENCODINGS_XML_READER_H
#define SERCAT_ENCODINGS_XML_READER_H

#include "sercat/plugin.h"

sercat_node *xml_read(sercat_context *context, const sercat_input *input);

#endif
