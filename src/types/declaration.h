/* The declaration language: see sercat-types(5). */
#ifndef SERCAT_TYPES_DECLARATION_H
#define SERCAT_TYPES_DECLARATION_H

#include "tree/node.h"

struct declaration;

/* Whether a JSON document is meant as a declaration. */
bool declaration_recognise(const sercat_node *document);

/* Parses and checks a document. The result lives as long as the context. */
const struct declaration *declaration_parse(sercat_context *context, const sercat_node *document);

#endif
