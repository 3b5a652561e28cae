/*
 * The ASCII format of released Shogun. Its stored tree is a list of three:
 *
 *   - ascii_header, whose address tells it from every other tree;
 *   - the layout, which is all that the view does not show;
 *   - the view.
 *
 * The layout of an object is a record of its "$type", if it has one, and a list for each parameter:
 * the type as it is spelled, the number of columns, and the layout of each object in it, or null.
 */
#ifndef SERCAT_FAMILIES_SHOGUN_ASCII_H
#define SERCAT_FAMILIES_SHOGUN_ASCII_H

#include "tree/path.h"

enum {
    ASCII_HEADER,
    ASCII_LAYOUT,
    ASCII_VIEW,
    ASCII_NPARTS
};

enum {
    LAYOUT_TYPE,
    LAYOUT_NCOLUMNS,
    LAYOUT_OBJECTS
};

extern const char ascii_header[];

enum ascii_item {
    ASCII_SCALAR,
    ASCII_STRING,
    ASCII_SPARSE,
    ASCII_OBJECT
};

struct ascii_type {
    size_t rank;
    enum ascii_item item;
    enum sercat_type scalar; /* none for an object */
    bool is_text;            /* String<char> */
};

/* "SGVector<String<char>>", ... */
bool ascii_parse_type(struct text spelling, struct ascii_type *type);
/* A number as Shogun prints it. */
bool ascii_parse_double(struct text text, double *value);

sercat_node *ascii_read(sercat_context *context, const sercat_input *input);
/* Writes any view that has the parameters of the layout, or reports the first that does not fit. */
bool ascii_write(sercat_context *context, const sercat_node *view, const sercat_node *layout,
                 sercat_output *output);

#endif
