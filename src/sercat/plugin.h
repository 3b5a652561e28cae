/*
 * The interface between sercat and its plugins. See sercat-plugin(7). The other headers add to it:
 * array.h for large arrays, container.h for formats like HDF5, filter.h and frontend.h.
 *
 * Ownership: the context owns every node, array, string and input that these functions return, and
 * frees them together when the archive is closed. Other pointers are borrowed.
 *
 * Errors: a function that can fail returns false or NULL, after sercat_report() has said why.
 *
 * Threads: call these functions only from the thread that called the plugin.
 */
#ifndef SERCAT_PLUGIN_H
#define SERCAT_PLUGIN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* sercat loads only plugins that were built for its own version. */
#define SERCAT_ABI_VERSION 3

#define SERCAT_API __attribute__((visibility("default")))
#define SERCAT_PRINTF(position, first) __attribute__((format(printf, position, first)))

typedef struct sercat_context sercat_context;
typedef struct sercat_node sercat_node;
typedef struct sercat_builder sercat_builder;
typedef struct sercat_input sercat_input;
typedef struct sercat_output sercat_output;

/* ---- Errors and warnings ---- */

enum sercat_problem {
    SERCAT_INVALID,     /* the input breaks a rule of its format */
    SERCAT_UNSUPPORTED, /* the input or the request may be sound, but cannot be handled */
    SERCAT_LIMIT,       /* nesting or --max-size */
    SERCAT_SYSTEM,      /* reading, writing or loading failed */
    SERCAT_LOSS,        /* the target cannot hold a value: an error, or a warning under --lossy */
    SERCAT_WARNING,     /* always shown, never fatal */
    SERCAT_DEPARTURE    /* irregular, but its meaning is certain: shown by validate only */
};

/*
 * Records a problem. position points into the input's bytes and path is a jq path into the plain
 * view; either may be NULL. Returns true if the work may go on as if nothing were wrong: after a
 * warning, a departure, or a loss that --lossy allows.
 */
SERCAT_API bool sercat_report(sercat_context *context, enum sercat_problem problem,
                              const void *position, const char *path, const char *format, ...)
    SERCAT_PRINTF(5, 6);

/* The path of a member, with its name quoted as jq needs it. parent is a path, or NULL. */
SERCAT_API const char *sercat_member_path(sercat_context *context, const char *parent,
                                          const char *name, size_t nbytes);

/* ---- Options, limits and memory ---- */

enum sercat_option {
    SERCAT_OPTION_VALIDATING, /* 1 if every fault is wanted, 0 if the first is enough */
    SERCAT_OPTION_COMPRESS,   /* --compress: 0 to 9, or -1 if it was not given */
    SERCAT_OPTION_THREADS,    /* at least 1 */
    SERCAT_OPTION_MAX_SIZE,   /* bytes that the input may still expand to */
    SERCAT_OPTION_MAX_DEPTH   /* levels of nesting */
};

SERCAT_API int64_t sercat_option(const sercat_context *context, enum sercat_option option);

/* Zeroed memory whose size is bounded by the input's. Never returns NULL. */
SERCAT_API void *sercat_allocate(sercat_context *context, size_t nbytes);

/* Zeroed memory whose size a file claims. Fails if the product passes --max-size. */
SERCAT_API void *sercat_allocate_array(sercat_context *context, uint64_t nitems,
                                       size_t item_nbytes);

/* Has release(resource) called when the context is freed, latest first. */
SERCAT_API void sercat_on_close(sercat_context *context, void (*release)(void *), void *resource);

/* Calls work for each index below count, on all threads. It may call none of these functions. */
SERCAT_API void sercat_in_parallel(sercat_context *context, uint64_t count,
                                   void (*work)(void *state, uint64_t index), void *state);

/*
 * For a process that a plugin has forked, to run a library that may crash. It can then open no
 * file, it ends when sercat does, and it crashes without a message or a core file.
 */
SERCAT_API void sercat_confine_child(void);

/* ---- The tree ---- */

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

/* How a value is stored: in the machine's byte order, and perhaps unaligned. */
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
/* An array's items, adjacent and in row-major order: its own data if they are, or else a copy. */
SERCAT_API const void *sercat_array_data(sercat_context *context, const sercat_array *array,
                                         size_t *nbytes);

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

/* ---- Input and output ---- */

/* The whole input, already decompressed; NULL for a directory. */
SERCAT_API const uint8_t *sercat_input_bytes(const sercat_input *input, size_t *nbytes);
/* The name under which it was opened: "" for memory, and no real name for standard input. */
SERCAT_API const char *sercat_input_name(const sercat_input *input);
/* Lets the system drop an input's pages from memory. They come back if they are read again. */
SERCAT_API void sercat_input_release(const sercat_input *input);
/* An input over borrowed bytes, to hand to another encoding. */
SERCAT_API const sercat_input *sercat_input_from_memory(sercat_context *context, const void *bytes,
                                                        size_t nbytes);
/*
 * Whether a directory has an entry. name is relative, and may have several components. With a slash
 * at its end, it finds no plain file. For this function and the next two, a ZIP archive is a
 * directory too: if all its members are in one folder, it is that folder.
 */
SERCAT_API bool sercat_input_has(const sercat_input *directory, const char *name);
/* A file or directory inside a directory. ".." is refused, and so is a link that leads out. */
SERCAT_API const sercat_input *sercat_input_open(sercat_context *context,
                                                 const sercat_input *directory, const char *name);
/* The names in a directory, sorted, with NULL after the last. */
SERCAT_API const char *const *sercat_input_list(sercat_context *context,
                                                const sercat_input *directory);

/*
 * Says that the reader shows an entry and all that is below it, or that they need no showing. name
 * is "" for the directory itself. A file that the reader opens needs no such call, unless it is
 * opened on demand. The host adds all other entries to the view: see enum sercat_leftovers.
 */
SERCAT_API void sercat_input_account(sercat_context *context, const sercat_input *directory,
                                     const char *name);

/* A failed write is remembered, and reported when the host commits the output. */
SERCAT_API void sercat_write(sercat_output *output, const void *bytes, size_t nbytes);
/* Makes a file, and the directories above it, in an output directory. ".." is refused. */
SERCAT_API bool sercat_write_file(sercat_output *directory, const char *name, const void *bytes,
                                  size_t nbytes);
/* An output that collects its bytes, to hand to another encoding. */
SERCAT_API sercat_output *sercat_output_to_memory(sercat_context *context);
/* What a memory output holds, until it is next written to. */
SERCAT_API const uint8_t *sercat_output_bytes(const sercat_output *memory, size_t *nbytes);
/* A zlib stream at the level of --compress, made by all threads. Lasts until the next call. */
SERCAT_API const uint8_t *sercat_compress(sercat_context *context, const void *bytes, size_t nbytes,
                                          size_t *compressed_nbytes);

/* ---- Encodings ---- */

/* The tree that an encoding reads and writes. The host reshapes a tree to fit. */
enum sercat_model {
    SERCAT_MODEL_ARCHIVE, /* any tree, as stored, with its bookkeeping */
    SERCAT_MODEL_TYPED,   /* the same, and every value has a stored type */
    SERCAT_MODEL_VIEW,    /* the plain view */
    SERCAT_MODEL_GROUPS,  /* nested groups of attributes and datasets: see enum sercat_role */
    SERCAT_MODEL_GROUP,   /* one such group, with no groups inside */
    SERCAT_MODEL_TENSOR,  /* one Binsparse tensor in its text form */
    SERCAT_MODEL_ARRAY    /* one packed array */
};

enum sercat_encoding_flag {
    SERCAT_TEXT = 1,      /* may go to a terminal; positions are lines and columns */
    SERCAT_DIRECTORY = 2, /* written as a directory */
    SERCAT_BY_NAME = 4,   /* load-params goes by names, as in a container, and not by order */
    SERCAT_OWN_TREE = 8,  /* other encodings get its view; only its writer gets the stored tree */
    SERCAT_ARRAYS_ONLY = 16,  /* SERCAT_MODEL_GROUP without tensors; write may get a lone array */
    SERCAT_KEEPS_STORAGE = 32 /* a container whose writer uses sercat/container.h */
};

/* Where the view has the entries of a directory or ZIP archive that are not accounted for. */
enum sercat_leftovers {
    SERCAT_LEFTOVERS_MARKED, /* beside the reader's members, with a $ before their names */
    SERCAT_LEFTOVERS_NAMED,  /* the same, under their own names */
    SERCAT_LEFTOVERS_APART   /* under $files: they go along only into another such directory */
};

/* What a container may say beside a value. Each that a target does not keep is a loss. */
enum sercat_detail {
    SERCAT_UNITS = 1,  /* of durations */
    SERCAT_LABELS = 2, /* of enums */
    SERCAT_TITLES = 4, /* of fields */
    SERCAT_USER_BLOCK = 8,
    SERCAT_TYPED_ATTRIBUTES = 16 /* the target keeps for attributes what it does for datasets */
};

/* How sure an encoding or a schema is that something is its own. The highest bid wins. */
enum sercat_bid {
    SERCAT_BID_NO = 0,
    SERCAT_BID_POSSIBLE = 10,
    SERCAT_BID_LIKELY = 50,
    SERCAT_BID_CERTAIN = 100
};

/* The options for read_with, and what it returns beside the tree. */
typedef struct sercat_reading {
    bool many;     /* --many: other documents may follow the first, and are not to be read */
    bool is_named; /* by --from, so the reader need not doubt that the input is its format */

    size_t nbytes_left;   /* under --many, the reader sets it to the size of those documents */
    sercat_node *partial; /* the reader may set it to what it read before a fault */
} sercat_reading;

/* A stretch of a file that holds one value, for info --offsets. */
typedef struct sercat_range {
    uint64_t start;
    uint64_t end;
    const char *path;
    const char *type;
    const char *role;         /* what bookkeeping is for; NULL for data */
    const sercat_node *value; /* or NULL */
} sercat_range;

/* Every function may be NULL. */
typedef struct sercat_encoding {
    const char *description;
    const char *extensions; /* in lower case, separated by spaces: ".h5 .hdf5" */
    enum sercat_model model;
    unsigned flags;
    int (*bid)(const sercat_input *input);
    sercat_node *(*read)(sercat_context *context, const sercat_input *input);
    bool (*write)(sercat_context *context, const sercat_node *tree, sercat_output *output);
    /* Called in place of read for a whole file, and for a part too if there is no read. */
    sercat_node *(*read_with)(sercat_context *context, const sercat_input *input,
                              sercat_reading *reading);
    /* Visits the ranges of what read_with returned, or of reading->partial, in the file's order. */
    void (*offsets)(sercat_context *context, const sercat_input *input,
                    const sercat_reading *reading, const sercat_node *stored,
                    void (*visit)(const sercat_range *range, void *state), void *state);
    char separator; /* that joins nested names in a format without groups, as in "a/b"; or 0 */
    /*
     * Whether an entry, at any depth, of a directory that it bids on is a part of the format. The
     * path of a directory ends with a slash. The other entries are kept when the directory is
     * replaced; without this function, none is.
     */
    bool (*owns)(const sercat_input *directory, const char *path);
    enum sercat_leftovers leftovers;
    unsigned kept_details; /* the set of enum sercat_detail that write keeps */
} sercat_encoding;

/*
 * These use another encoding, such as "json" or "npy", for a part of a file. The tree is not
 * reshaped, and may borrow the input. Messages begin with the name of the part.
 */
SERCAT_API sercat_node *sercat_read_as(sercat_context *context, const char *encoding,
                                       const char *part, const sercat_input *input);
SERCAT_API bool sercat_write_as(sercat_context *context, const char *encoding, const char *part,
                                const sercat_node *tree, sercat_output *output);

/*
 * The plain view of a part that may be an archive of any format. NULL, without a report, if no
 * encoding recognises it.
 */
SERCAT_API const sercat_node *sercat_read_view(sercat_context *context, const char *part,
                                               const sercat_input *input);

/* ---- Schemas ---- */

enum sercat_schema_flag {
    SERCAT_ARCHIVES_ONLY = 1, /* bids only on trees of SERCAT_MODEL_ARCHIVE and _TYPED */
    SERCAT_RAISES_IN_PLACE =
        2, /* raise changes the stored tree; it gets a copy if that is needed */
};

/* A value in a stored tree, and the way to it from the root. */
typedef struct sercat_trail {
    const struct sercat_trail *parent;
    const sercat_node *node;
    const char *name; /* NULL if it has none */
    uint64_t index;
    size_t depth; /* 0 for the root */
} sercat_trail;

enum sercat_meaning_flag {
    SERCAT_NO_STEP = 1,    /* in a path of the view, it and its parent are one place */
    SERCAT_AS_LIST = 2,    /* a record that the view shows as a list */
    SERCAT_POSITIONAL = 4, /* a record whose members count by their order, not by their names */
    SERCAT_STRUCTURAL = 8, /* load-params needs it to be the same in both archives */
    SERCAT_KEPT = 16       /* load-params leaves it as it is */
};

/* How a stored value appears in the view. All zero for ordinary data. */
typedef struct sercat_meaning {
    unsigned flags;
    const char *role;    /* of bookkeeping: its name for info --offsets */
    const char *subject; /* of bookkeeping that diff --strict compares: its name there */
} sercat_meaning;

/* The name by which people know a record of the view, such as a node of a graph. */
typedef struct sercat_label {
    const sercat_node *name; /* a string */
    const sercat_node *type; /* a string, or NULL */
    const char *member;      /* the only one that info lists, or NULL for all */
    bool is_logarithmic;     /* -Infinity is a healthy value in it */
} sercat_label;

/*
 * A schema needs bid, raise or layout; without bid, only --schema chooses it. Without raise, it has
 * the raise and explain of the schema that a tree gets if none bids, and likewise without
 * check_output.
 */
typedef struct sercat_schema {
    const char *description;
    int (*bid)(const sercat_node *stored);
    /* Checks the rules, and returns the stored tree or one like it whose values have types. */
    sercat_node *(*check)(sercat_context *context, sercat_node *stored);
    /* The plain view of a checked tree. */
    const sercat_node *(*raise)(sercat_context *context, const sercat_node *stored);
    /* A stored tree with the view's values, and the types and bookkeeping of sample (--like). */
    sercat_node *(*lower)(sercat_context *context, const sercat_node *view,
                          const sercat_node *sample);
    unsigned flags;
    sercat_meaning (*explain)(const sercat_trail *value);
    /* False if the record has no label. */
    bool (*label)(const sercat_node *record, sercat_label *label);
    /* Gives a tree without names those of sample (--like). False, unreported, if it has names. */
    bool (*take_names)(sercat_context *context, sercat_node *stored, const sercat_node *sample);
    /* Does load-params between two stored trees of this schema, by changing target. */
    bool (*load_params)(sercat_context *context, sercat_node *target,
                        sercat_context *source_context, const sercat_node *source);
    /* Reports what the schema's own program would not load from a typed tree in that encoding. */
    bool (*check_output)(sercat_context *context, const sercat_node *stored, const char *encoding);
    /*
     * These two are asked about the groups of any container, whichever schema it has. layout names
     * how a group stores a sparse matrix, or is NULL if it stores none. to_tensor returns that
     * matrix in Binsparse's text form, and reports with paths from the group.
     */
    const char *(*layout)(const sercat_node *group);
    sercat_node *(*to_tensor)(sercat_context *context, const sercat_node *group);
} sercat_schema;

/* ---- The manifest ---- */

enum sercat_interface {
    SERCAT_ENCODING = 1,
    SERCAT_SCHEMA,
    SERCAT_FILTER,  /* see sercat/filter.h */
    SERCAT_FRONTEND /* see sercat/frontend.h */
};

/* A factory returns the interface's struct, such as a sercat_encoding, which must be static. */
typedef struct sercat_export {
    const char *name;
    enum sercat_interface interface;
    const void *(*factory)(void);
} sercat_export;

typedef struct sercat_manifest {
    uint32_t abi_version; /* stays first, so that any version can be refused */
    const char *description;
    const sercat_export *exports; /* ended by one without a name */
} sercat_manifest;

/* The function that the macros below define, and that the host looks for. */
SERCAT_API const sercat_manifest *sercat_plugin_manifest(void);

/*
 *     SERCAT_BEGIN_MANIFEST("Comma-separated values")
 *     SERCAT_EXPORT("csv", SERCAT_ENCODING, csv_encoding)
 *     SERCAT_END_MANIFEST
 */
/* clang-format off */
#define SERCAT_BEGIN_MANIFEST(description)                     \
    const sercat_manifest *sercat_plugin_manifest(void)        \
    {                                                          \
        static const char text[] = description;                \
        static const sercat_export exports[] = {
#define SERCAT_EXPORT(name, interface, factory)                \
            {name, interface, factory},
#define SERCAT_END_MANIFEST                                    \
            {NULL, SERCAT_ENCODING, NULL}};                    \
        static const sercat_manifest manifest = {SERCAT_ABI_VERSION, text, exports}; \
        return &manifest;                                      \
    }
/* clang-format on */

#ifdef __cplusplus
}
#endif

#endif
