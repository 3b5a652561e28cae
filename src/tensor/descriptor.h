/* What a Binsparse descriptor says about a tensor, whichever dialect said it. */
#ifndef SERCAT_TENSOR_DESCRIPTOR_H
#define SERCAT_TENSOR_DESCRIPTOR_H

#include "tree/path.h"

/* As in NumPy. */
#define TENSOR_MAX_RANK 64

enum symmetry {
    SYMMETRY_NONE,
    SYMMETRY_SYMMETRIC,
    SYMMETRY_HERMITIAN,
    SYMMETRY_SKEW
};

/* A level covers the stored dimensions from first to first + rank - 1. */
struct level {
    bool is_sparse;
    uint8_t first;
    uint8_t rank;
};

/* A format: the levels above the values, outermost first. */
struct tensor_format {
    const char *name; /* "CSR", "DMATR", ..., or "custom" */
    size_t rank;
    size_t nlevels;
    struct level levels[TENSOR_MAX_RANK];
    uint8_t axes[TENSOR_MAX_RANK]; /* stored dimension k runs along this axis of the shape */
};

struct descriptor {
    struct tensor_format format;
    size_t rank;
    const uint64_t *shape;
    uint64_t nstored; /* without mirror images */
    enum symmetry symmetry;
    bool is_upper; /* which triangle a symmetry stores */
    bool is_iso;
    bool has_fill;
    const char *value_type;          /* as in data_types, without iso[] */
    const sercat_node *custom_types; /* or NULL */
};

/* "symmetric_lower", ...; NULL without a symmetry. */
const char *descriptor_structure_name(const struct descriptor *descriptor);

#endif
