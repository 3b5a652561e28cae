#include "tree/form.h"

/* A node has no room for its form, so its source points into this array. */
static const char forms[FORM_COUNT];

const char *form_source(enum py_form form)
{
    return &forms[form];
}

enum py_form form_of(const sercat_node *node)
{
    uintptr_t index = (uintptr_t)node_source(node) - (uintptr_t)forms;

    return node_is_container(node) && index < FORM_COUNT ? (enum py_form)index : FORM_OTHER;
}
