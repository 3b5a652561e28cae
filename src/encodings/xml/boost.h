/* What the two halves of the reader for Boost.Serialization's XML share. */
#ifndef SERCAT_ENCODINGS_XML_BOOST_H
#define SERCAT_ENCODINGS_XML_BOOST_H

#include "base/hash_table.h"
#include "tree/node.h"

/*
 * Turns a tree of elements into the view, in place. An element that stands for an object which came
 * earlier is {"$ref": ID}. objects maps the source of each element that has an id to that id
 * plus 1.
 */
bool boost_make_view(sercat_context *context, sercat_node *root, const struct hash_table *objects);

#endif
