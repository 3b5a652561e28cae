/* The tree of values, its types, and how to read and build one. A part of sercat/plugin.h. */
#ifndef SERCAT_TREE_H
#define SERCAT_TREE_H

#include "context.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef struct sercat_node sercat_node;
typedef struct sercat_builder sercat_builder;

enum sercat_kind {
    SERCAT_NULL,
    SERCAT_BOOLEAN,
    SERCAT_INTEGER,
    SERCAT_FLOAT,
    SERCAT_STRING,
    SERCAT_BYTES,
    SERCAT_LIST,
    SERCAT_RECORD /* ordered; names may be absent or repeat */
};

/*
 * How a value is stored: in the machine's byte order, and perhaps unaligned. The order of these
 * constants means nothing.
 */
enum sercat_type {
    SERCAT_TYPE_NONE, /* the source gave no type */
    SERCAT_TYPE_BOOL, /* one byte, 0 or 1 */
    SERCAT_TYPE_CHAR,
    SERCAT_TYPE_INT8,
    SERCAT_TYPE_UINT8,
    SERCAT_TYPE_INT16,
    SERCAT_TYPE_UINT16,
    SERCAT_TYPE_INT32,
    SERCAT_TYPE_UINT32,
    SERCAT_TYPE_INT64,
    SERCAT_TYPE_UINT64,
    SERCAT_TYPE_LONGLONG, /* int64, but a string in cereal's JSON */
    SERCAT_TYPE_ULONGLONG,
    SERCAT_TYPE_FLOAT32,
    SERCAT_TYPE_FLOAT64,
    SERCAT_TYPE_LONGDOUBLE, /* x87: ten bytes and six of padding */
    SERCAT_TYPE_COMPLEX64,  /* two float32; shown as [re, im] */
    SERCAT_TYPE_COMPLEX128,
    SERCAT_TYPE_BYTES,  /* a fixed number of raw bytes */
    SERCAT_TYPE_RECORD, /* fields at fixed offsets */
    SERCAT_TYPE_TUPLE,  /* the same, shown as a list */
    SERCAT_TYPE_FLOAT16,
    SERCAT_TYPE_BFLOAT16,
    SERCAT_TYPE_FLOAT8_E4M3, /* has no infinity; also called e4m3fn */
    SERCAT_TYPE_FLOAT8_E5M2,
    SERCAT_TYPE_FLOAT8_E4M3FNUZ,
    SERCAT_TYPE_FLOAT8_E5M2FNUZ,
    SERCAT_TYPE_FLOAT8_E8M0, /* only powers of two */
    /* The blocks of GGUF. An array of them is shown as its values: see sercat_element.block. */
    SERCAT_TYPE_Q4_0,
    SERCAT_TYPE_Q4_1,
    SERCAT_TYPE_Q5_0,
    SERCAT_TYPE_Q5_1,
    SERCAT_TYPE_Q8_0,
    SERCAT_TYPE_Q2_K,
    SERCAT_TYPE_Q3_K,
    SERCAT_TYPE_Q4_K,
    SERCAT_TYPE_Q5_K,
    SERCAT_TYPE_Q6_K,
    SERCAT_TYPE_Q8_K
};

/* ---- Item types and arrays ---- */

/* What a container such as HDF5 declares an item to be. See container.h. */
enum sercat_form {
    SERCAT_FORM_NUMBER,    /* a boolean, integer, float or complex number of type */
    SERCAT_FORM_ENUM,      /* an integer of type, with labels */
    SERCAT_FORM_BITS,      /* a bit field, shown as type */
    SERCAT_FORM_OPAQUE,    /* raw bytes with a tag, shown as type: bytes, or else a number */
    SERCAT_FORM_DATE,      /* an int64 that counts units since 1970, shown as NumPy prints it */
    SERCAT_FORM_DURATION,  /* an int64 that counts units */
    SERCAT_FORM_TEXT,      /* bytes that are text, padded to nbytes */
    SERCAT_FORM_STRING,    /* a pointer to text that ends with NUL; NULL is empty */
    SERCAT_FORM_REFERENCE, /* a pointer to a member's name from the root, "/a/b"; or NULL */
    SERCAT_FORM_SEQUENCE,  /* a sercat_sequence of any number of item */
    SERCAT_FORM_ARRAY,     /* nfields times item: see sercat_element_repeat() */
    SERCAT_FORM_RECORD     /* fields that all have names */
};

enum sercat_charset {
    SERCAT_ASCII, /* or any bytes */
    SERCAT_UTF8,
    SERCAT_UTF32 /* only for SERCAT_FORM_TEXT */
};

enum sercat_padding {
    SERCAT_NUL_PADDED,
    SERCAT_NUL_ENDED, /* at the first NUL, if there is one */
    SERCAT_SPACE_PADDED
};

typedef struct sercat_enumerator {
    const char *name;
    int64_t value; /* a uint64 wraps around */
} sercat_enumerator;

/* The type of the items of an array. What a type does not use is zero. */
typedef struct sercat_element {
    enum sercat_type type; /* SERCAT_TYPE_NONE for a pointer */
    size_t nbytes;         /* padding included */
    size_t nfields;
    const struct sercat_field *fields;

    /* The rest is what a container declares. A packed array is shown without regard to it. */
    enum sercat_form form;
    bool is_big_endian; /* in the file; a writer may follow it */
    bool is_nested;     /* of an array of arrays: they are two types, and not two axes of one */
    enum sercat_charset charset;
    enum sercat_padding padding;
    const char *tag;   /* of opaque bytes, or NULL; of a date or duration, its unit: "ns", "10s" */
    const char *title; /* a second name of the field that has this element, or NULL */
    size_t nlabels;
    const sercat_enumerator *labels;
    const struct sercat_element *item; /* of an array or a sequence */
    enum sercat_type block;            /* of a float32 that was decoded: the type that it is from */
} sercat_element;

typedef struct sercat_field {
    const char *name; /* NULL if it has none */
    size_t offset;
    const sercat_element *element;
} sercat_field;

enum sercat_type_class {
    SERCAT_CLASS_BOOLEAN = 1 << 0,
    SERCAT_CLASS_SIGNED = 1 << 1, /* an integer; char is one */
    SERCAT_CLASS_UNSIGNED = 1 << 2,
    SERCAT_CLASS_FLOAT = 1 << 3,
    SERCAT_CLASS_COMPLEX = 1 << 4,
    SERCAT_CLASS_BLOCK = 1 << 5, /* several values stored together, as quantised ones are */
    SERCAT_CLASS_INTEGER = SERCAT_CLASS_SIGNED | SERCAT_CLASS_UNSIGNED
};

/* Which bit patterns of a float are no ordinary numbers. */
enum sercat_float_style {
    SERCAT_FLOAT_IEEE,
    SERCAT_FLOAT_FINITE,        /* the highest exponent holds numbers too, and NaN is all ones */
    SERCAT_FLOAT_UNSIGNED_ZERO, /* finite, with NaN in place of -0, and a bias that is one higher */
    SERCAT_FLOAT_EXPONENT       /* no sign, no fraction and no zero; NaN is all ones */
};

/* The layout of a binary float: sign, exponent and fraction. */
struct sercat_float_format {
    unsigned exponent_nbits;
    unsigned fraction_nbits;
    enum sercat_float_style style;
};

/* All that is known about a stored type. */
typedef struct sercat_traits {
    const char *name; /* as declarations spell it: "int32", "complex[float64]"; "" for none */
    sercat_element element;
    unsigned type_class;      /* 0 for a type that holds no number or boolean */
    enum sercat_type same_as; /* the usual type with the same values, or SERCAT_TYPE_NONE */
    enum sercat_type part;    /* of a complex number */
    struct sercat_float_format format; /* of a float */

    /* Of a block, which takes element.nbytes: how many values it holds, and how to get them. */
    size_t block_nvalues;
    void (*decode)(const void *blocks, size_t nblocks, float *values);
} sercat_traits;

/* Item (i, j, ...) is at data + i * strides[0] + j * strides[1] + ... bytes. */
typedef struct sercat_array {
    const sercat_element *element;
    const void *data;
    size_t rank;
    const uint64_t *shape;
    const size_t *strides;
    /* Private: what reads the items on demand (sercat/array.h), and where they begin in it. */
    struct sercat_deferred *deferred;
    size_t offset;
} sercat_array;

enum sercat_order {
    SERCAT_ROW_MAJOR,
    SERCAT_COLUMN_MAJOR
};

/* What a node is to a container such as HDF5. */
enum sercat_role {
    SERCAT_ATTRIBUTE, /* any value; also the role of every node outside a container */
    SERCAT_GROUP,     /* a record */
    SERCAT_DATASET    /* a packed array, or a list of strings */
};

/* The element of a boolean, integer, float or complex type. */
SERCAT_API const sercat_element *sercat_element_of(enum sercat_type type);
/* The same by the name that NumPy, ml_dtypes and PyTorch share, such as "bfloat16"; or NULL. */
SERCAT_API const sercat_element *sercat_element_named(const char *name, size_t nbytes);
/* A tuple of count adjacent items, whose size must fit a size_t. Held to --max-size. */
SERCAT_API sercat_element *sercat_element_repeat(sercat_context *context,
                                                 const sercat_element *item, size_t count);
/* Whether an element, or one inside it, passes a test. */
SERCAT_API bool sercat_element_any(const sercat_element *element,
                                   bool (*test)(const sercat_element *element));

/* NULL for a number that is no type. */
SERCAT_API const sercat_traits *sercat_traits_of(enum sercat_type type);
/* One boolean, integer or float. A long double holds each of them exactly. */
SERCAT_API long double sercat_load_number(enum sercat_type type, const void *bytes);
/* Rounds to a float, or cuts off the fraction. False if no integer of the type is that large. */
SERCAT_API bool sercat_store_number(enum sercat_type type, long double value, void *bytes);

/* ---- Reading a tree ---- */

SERCAT_API enum sercat_kind sercat_kind_of(const sercat_node *node);
SERCAT_API enum sercat_role sercat_role_of(const sercat_node *node);

/* The children of a list or record; 0 for any other node, and for NULL. */
SERCAT_API uint64_t sercat_count(const sercat_node *node);
/* The first member with that name. NULL if there is none, or if record is NULL or no record. */
SERCAT_API const sercat_node *sercat_member(sercat_context *context, const sercat_node *record,
                                            const char *name);
/* NULL if there is no such child, or if node is NULL. To visit them all, use sercat_each(). */
SERCAT_API const sercat_node *sercat_child_at(sercat_context *context, const sercat_node *node,
                                              uint64_t index);

/* A child of a list or record. What it points to lasts until the visitor returns. */
typedef struct sercat_child {
    const sercat_node *node;
    uint64_t index;
    const char *name;   /* NULL in a list; "value0", "value1", ... for members without one */
    size_t name_nbytes; /* a NUL follows the name, but may also be part of it */
} sercat_child;

/* Visits the children in order, those of a packed array too. Stops and fails if a visit fails. */
SERCAT_API bool sercat_each(const sercat_node *node,
                            bool (*visit)(const sercat_child *child, void *state), void *state);

/* These return false or NULL, without a report, for NULL, another kind or a value out of range. */
SERCAT_API bool sercat_get_boolean(const sercat_node *node, bool *value);
SERCAT_API bool sercat_get_integer(const sercat_node *node, int64_t *value);
SERCAT_API bool sercat_get_unsigned(const sercat_node *node, uint64_t *value);
/* Any number, as the nearest double. */
SERCAT_API bool sercat_get_float(const sercat_node *node, double *value);
/* A string or bytes. No NUL need follow. */
SERCAT_API const char *sercat_get_string(const sercat_node *node, size_t *nbytes);

/*
 * A node as an array: a packed one, rectangular lists of numbers or booleans, or (with rank 0) one
 * number, boolean or run of bytes. NULL, without a report, if no one type holds it exactly.
 */
SERCAT_API const sercat_array *sercat_get_stored_array(sercat_context *context,
                                                       const sercat_node *node);

/* ---- Building a tree ---- */

/*
 * A builder takes values in document order. Its first failure (nesting, --max-size) is reported and
 * remembered: later calls do nothing, and sercat_builder_finish() returns NULL. Long runs of
 * numbers are packed as they arrive.
 */
SERCAT_API sercat_builder *sercat_builder_new(sercat_context *context);
SERCAT_API sercat_node *sercat_builder_finish(sercat_builder *builder);

/* These two describe the next value. */
SERCAT_API void sercat_set_name(sercat_builder *builder, const char *name, size_t nbytes);
SERCAT_API void sercat_set_role(sercat_builder *builder, enum sercat_role role);

/* False once the builder has failed: stop there, so that nesting cannot exhaust the stack. */
SERCAT_API bool sercat_begin_record(sercat_builder *builder);
SERCAT_API bool sercat_begin_list(sercat_builder *builder);
SERCAT_API bool sercat_end(sercat_builder *builder);

SERCAT_API void sercat_add_null(sercat_builder *builder);
SERCAT_API void sercat_add_boolean(sercat_builder *builder, bool value);
SERCAT_API void sercat_add_integer(sercat_builder *builder, int64_t value);
SERCAT_API void sercat_add_unsigned(sercat_builder *builder, uint64_t value);
SERCAT_API void sercat_add_float(sercat_builder *builder, double value);
/* Copies the text. */
SERCAT_API void sercat_add_string(sercat_builder *builder, const char *text, size_t nbytes);
/* Borrows element and data, which must live as long as the context. Rank 0 is one typed value. */
SERCAT_API void sercat_add_array(sercat_builder *builder, const sercat_element *element,
                                 const void *data, size_t rank, const uint64_t *shape,
                                 enum sercat_order order);
/* Adds an existing tree, without its name and role. */
SERCAT_API void sercat_add_node(sercat_builder *builder, const sercat_node *node);

/* ---- Arrays by rows, which are the items of the first axis. array.h has any region. ---- */

typedef struct sercat_source {
    /*
     * Fills zeroed memory with nrows in row-major order. first is a multiple of step. The context
     * is freed after the call. Calls come one at a time, but from any thread.
     */
    bool (*read)(sercat_context *context, void *state, uint64_t first, uint64_t nrows, void *rows);
    void *state;
    uint64_t step; /* how many rows are stored together, as in a chunk; 0 for all */
} sercat_source;

/* As sercat_add_array(), for a rank of 1 or more. Copies the source. */
SERCAT_API void sercat_add_deferred_array(sercat_builder *builder, const sercat_element *element,
                                          size_t rank, const uint64_t *shape,
                                          const sercat_source *source);

/* The element and shape of a packed array of rank 1 or more, without reading it; or else NULL. */
SERCAT_API const sercat_array *sercat_array_header(const sercat_node *node);
/* Copies some rows of such an array in row-major order, in bounded memory. Best called in order. */
SERCAT_API bool sercat_read_rows(const sercat_node *node, uint64_t first, uint64_t nrows,
                                 void *rows);

#ifdef __cplusplus
}
#endif

#endif
