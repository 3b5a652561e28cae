/* What a Binsparse descriptor says about a tensor, in any dialect: its format, shape and types. */
#ifndef SERCAT_TENSOR_DESCRIPTOR_H
#define SERCAT_TENSOR_DESCRIPTOR_H

#include "sercat/container.h"
#include "tree/path.h"

/* ---- Formats: the named ones, and levels of any rank ---- */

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
    bool states_axes; /* a custom format has a transpose, even if that changes nothing */
};

/* False if no predefined format has the name. */
bool format_named(struct text name, struct tensor_format *format);
struct tensor_format format_dense(size_t rank, enum sercat_order order);
/* One sparse level: CVEC, COOR, or their like for any other rank from 1. */
struct tensor_format format_coordinates(size_t rank);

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

/* ---- Descriptors ---- */

#define DESCRIPTOR_MAX_ARRAYS (2 * TENSOR_MAX_RANK + 2)

enum symmetry {
    SYMMETRY_NONE,
    SYMMETRY_SYMMETRIC,
    SYMMETRY_HERMITIAN,
    SYMMETRY_SKEW
};

struct descriptor {
    struct text version; /* if the input states it in a string; otherwise empty */
    struct tensor_format format;
    size_t rank;
    const uint64_t *shape;
    uint64_t nstored;   /* without mirror images */
    bool lacks_nstored; /* in an old dialect, until tensor_check() has counted */
    enum symmetry symmetry;
    bool is_upper; /* which triangle a symmetry stores */
    bool is_iso;
    bool has_fill;
    bool states_fill;                /* "fill" is there, even if it is false */
    const char *value_type;          /* as in data_types, without iso[] */
    const sercat_node *custom_types; /* or NULL */
};

/*
 * Reads the record under "binsparse", and checks all that needs neither the arrays nor their types.
 * Reports every fault when validating, and dialects as departures.
 */
bool descriptor_parse(sercat_context *context, const sercat_node *node, const struct path *path,
                      struct descriptor *descriptor);

/* Whether a member of that record is the descriptor's own, and not user data. */
bool descriptor_owns(const sercat_node *node, name_id key);

/* The record in its current form. */
sercat_node descriptor_node(sercat_context *context, const struct descriptor *descriptor,
                            sercat_node data_types);

/* "symmetric_lower", ...; NULL without a symmetry. */
const char *descriptor_structure_name(const struct descriptor *descriptor);

enum array_role {
    ARRAY_POINTERS,
    ARRAY_INDICES,
    ARRAY_VALUES,
    ARRAY_FILL
};

struct array_slot {
    name_id name;
    enum array_role role;
    size_t dimension; /* of pointers and indices */
};

/* Lists the arrays that a tensor must have, at most DESCRIPTOR_MAX_ARRAYS, outermost first. */
size_t descriptor_list_arrays(const struct descriptor *descriptor, struct array_slot *slots);
name_id descriptor_array_name(enum array_role role, size_t dimension);

/* These allow for XML, where an empty list, an empty record and an empty string look alike. */
bool descriptor_is_list(const sercat_node *node);
bool descriptor_is_record(const sercat_node *node);

#endif
