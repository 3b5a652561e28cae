/* Writing a declaration for people to read and edit. */
#ifndef SERCAT_DECLARATION_PRINT_H
#define SERCAT_DECLARATION_PRINT_H

#include "io/output.h"
#include "tree/node.h"

/* As JSON with a type a line, and a final newline. The document has been parsed without fault. */
void print_declaration(const sercat_node *document, sercat_output *output);

#endif
