/*
 * What a list or record was in Python. The view does not show it, but a writer of pickles must
 * know: a tuple is no tensor, and the key 1 is not the key "1".
 */
#ifndef SERCAT_TREE_FORM_H
#define SERCAT_TREE_FORM_H

#include "tree/node.h"

enum py_form {
    FORM_OTHER, /* a dict with strings as keys, or any node that is not from a pickle */
    FORM_LIST,
    FORM_TUPLE,
    FORM_SET,
    FORM_INTEGER_KEYS,
    FORM_OTHER_KEYS,
    FORM_INSTANCE,
    FORM_COUNT
};

/* The source that gives a list or record a form, in place of its position in the input. */
const char *form_source(enum py_form form);
enum py_form form_of(const sercat_node *node);

#endif
