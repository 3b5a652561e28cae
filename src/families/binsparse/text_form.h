/* Tensors in JSON or XML: records of "binsparse" and "arrays", at any depth. */
#ifndef SERCAT_FAMILIES_BINSPARSE_TEXT_FORM_H
#define SERCAT_FAMILIES_BINSPARSE_TEXT_FORM_H

#include "tree/path.h"

/* Whether a stored tree has a descriptor anywhere, or is a bare one. */
bool text_form_is_present(const sercat_node *stored);

/*
 * Replaces each tensor in a tree with its checked form. A descriptor without arrays is checked and
 * left as it is.
 */
bool text_form_check(sercat_context *context, sercat_node *node, const struct path *path);

/* The same for a whole document, which may also be a bare descriptor. */
bool text_form_check_document(sercat_context *context, sercat_node *stored);

#endif
