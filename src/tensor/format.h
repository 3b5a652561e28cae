/* Binsparse formats: the named ones, and levels of any rank. */
#ifndef SERCAT_TENSOR_FORMAT_H
#define SERCAT_TENSOR_FORMAT_H

#include "tree/path.h"

/* As in NumPy. */
#define TENSOR_MAX_RANK 64

/* For messages. */
#define FORMAT_NAMES "CSR, CSC, DCSR, DCSC, COOR, COOC, DMATR, DMATC, CVEC and DVEC"

/* A level covers the stored dimensions from first to first + rank - 1. */
struct level {
    bool is_sparse;
    uint8_t first;
    uint8_t rank;
};

/* The levels above the values, outermost first. */
struct tensor_format {
    const char *name; /* "CSR", "COO", ... as it was written, or "custom" */
    size_t rank;
    size_t nlevels;
    struct level levels[TENSOR_MAX_RANK];
    uint8_t axes[TENSOR_MAX_RANK]; /* stored dimension k runs along this axis of the shape */
};

/* False if no predefined format has the name. */
bool format_named(struct text name, struct tensor_format *format);
struct tensor_format format_dense(size_t rank, enum sercat_order order);

/* To and from the "custom" member of a descriptor. */
bool format_parse_custom(sercat_context *context, const sercat_node *custom,
                         const struct path *path, struct tensor_format *format);
sercat_node format_custom_node(sercat_context *context, const struct tensor_format *format);

/* Whether two formats have the same arrays with the same meaning, whatever their names. */
bool format_equals(const struct tensor_format *left, const struct tensor_format *right);
bool format_is_custom(const struct tensor_format *format);
bool format_is_dense(const struct tensor_format *format);
bool format_is_transposed(const struct tensor_format *format);
/* Whether the innermost level is dense, so that there are more entries than indices. */
bool format_ends_dense(const struct tensor_format *format);

#endif
