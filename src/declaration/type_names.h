/* Typed XML: the C++ type names that cereal writes in "type" attributes. */
#ifndef SERCAT_DECLARATION_TYPE_NAMES_H
#define SERCAT_DECLARATION_TYPE_NAMES_H

#include "declaration/cpp_type.h"
#include "tree/node.h"

/* Whether a stored tree has them. */
bool type_names_present(const sercat_node *stored);

/* Which compiler wrote them. If there are only scalars such as long, that is a guess. */
enum cpp_compiler type_names_compiler(const sercat_node *stored);

/* Gives every value, in place, the stored type that its name says. */
bool type_names_apply(sercat_context *context, sercat_node *stored);

/* The declaration of a tree that type_names_apply() has typed, for --like. */
const struct declaration *type_names_declaration(sercat_context *context,
                                                 const sercat_node *stored);

#endif
