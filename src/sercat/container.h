/*
 * What containers such as HDF5, Zarr and NPZ have in common. See sercat-plugin(7).
 *
 * A container is a tree of groups, datasets and attributes (enum sercat_role). Their values are
 * ordinary nodes, just as the plain view shows them. All else that the container says of a member
 * is its storage, which stays with the node from the reader to the writer.
 */
#ifndef SERCAT_CONTAINER_H
#define SERCAT_CONTAINER_H

#include "plugin.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Datatypes ---- */

/* What one item is in memory, where it has the machine's byte order and may be unaligned. */
enum sercat_form {
    SERCAT_FORM_NUMBER,    /* a boolean, integer, float or complex number of type */
    SERCAT_FORM_ENUM,      /* an integer of type, with count labels */
    SERCAT_FORM_BITS,      /* a bit field, shown as type */
    SERCAT_FORM_OPAQUE,    /* raw bytes with a tag, shown as type: bytes, or else a number */
    SERCAT_FORM_DATE,      /* an int64 that counts units since 1970, shown as NumPy prints it */
    SERCAT_FORM_DURATION,  /* an int64 that counts units */
    SERCAT_FORM_TEXT,      /* text that is padded to nbytes */
    SERCAT_FORM_STRING,    /* a pointer to text that ends with NUL; NULL is empty */
    SERCAT_FORM_REFERENCE, /* a pointer to a member's name from the root, "/a/b"; or NULL */
    SERCAT_FORM_SEQUENCE,  /* a sercat_sequence of any number of item */
    SERCAT_FORM_ARRAY,     /* count times item */
    SERCAT_FORM_RECORD     /* count parts */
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

/* The type that a container declares for its items. What a form does not use is zero. */
typedef struct sercat_datatype {
    enum sercat_form form;
    enum sercat_type type; /* of the forms up to SERCAT_FORM_DURATION */
    size_t nbytes;         /* of an item in memory */
    bool is_big_endian;    /* in the file; a writer may follow it */
    enum sercat_charset charset;
    enum sercat_padding padding;
    const char *tag; /* of opaque bytes, or NULL; of a date or duration, its unit: "ns", "10s" */
    size_t count;
    bool is_nested; /* of an array of arrays: they are two types, and not two axes of one */
    const struct sercat_enumerator *labels;
    const struct sercat_part *parts;
    const struct sercat_datatype *item;
} sercat_datatype;

typedef struct sercat_enumerator {
    const char *name;
    int64_t value; /* a uint64 wraps around */
} sercat_enumerator;

typedef struct sercat_part {
    const char *name;
    size_t offset;
    const sercat_datatype *datatype;
} sercat_part;

typedef struct sercat_sequence {
    size_t nitems;
    const void *items;
} sercat_sequence;

/* ---- Storage ---- */

enum sercat_link {
    SERCAT_NO_LINK,
    SERCAT_HARD_LINK, /* another name for a member that came earlier */
    SERCAT_SOFT_LINK,
    SERCAT_EXTERNAL_LINK
};

/* How a container holds a member. Any part may be zero. All of it lives as long as the context. */
typedef struct sercat_storage {
    const sercat_datatype *datatype; /* NULL for a group, and for an attribute that is any tree */
    size_t rank;
    const uint64_t *shape;
    bool is_shapeless; /* it has a datatype but no items, and its value is null */

    /* Of a dataset. */
    const sercat_node *attributes; /* a record, whose members the view shows as "dataset@name" */
    const uint64_t *max_shape;     /* what it may grow to; UINT64_MAX is no limit */
    const uint64_t *chunks;        /* the shape of a chunk */
    const void *fill;              /* one item of a datatype without pointers */
    const char
        *codec; /* "deflate", "zstd", "lz4", "lzf", "lzo", "blosc", "bzip2", "lzma", "szip" */
    int level;
    bool is_shuffled;
    bool has_checksum;

    /* A link has the role and the value of its target, or is {"$link": ...} or {"$ref": ...}. */
    enum sercat_link link;
    const char *target; /* "/a/b", or relative to the link's group */
    const char *target_file;

    /* Left out of the view: the ties to dimension scales, or a datatype that has a name. */
    bool is_hidden;
    bool is_datatype; /* a dataset that is nothing but its datatype and attributes */

    const char *unread; /* why the value could not be read: it is then {"$unread": ...} */

    /* Whatever else a reader wants to tell the writer of the same name, which alone may use it. */
    const char *encoding;
    const void *details;

    const char *path; /* set by the host for a writer: the member's place in the view */
} sercat_storage;

/* ---- Reading a container ---- */

/* Describes the next value, as sercat_set_role() does. Copies the struct, but nothing behind it. */
SERCAT_API void sercat_set_storage(sercat_builder *builder, const sercat_storage *storage);

/* The element of a packed array of such items. NULL if they hold text, dates or pointers. */
SERCAT_API const sercat_element *sercat_element_for(sercat_context *context,
                                                    const sercat_datatype *datatype);

/* As sercat_add_array(), for any datatype: a packed array if possible, or else nested lists. */
SERCAT_API void sercat_add_items(sercat_builder *builder, const sercat_datatype *datatype,
                                 const void *items, size_t rank, const uint64_t *shape,
                                 enum sercat_order order);

/* Adds {"$ref": PATH} for a member's name from the root, "/a/b". */
SERCAT_API void sercat_add_reference(sercat_builder *builder, const char *target);

/* Sets a storage that has unread, or a link that is not followed, and adds the value for it. */
SERCAT_API void sercat_add_placeholder(sercat_builder *builder, const sercat_storage *storage);

/*
 * After a failure: if the latest problem is SERCAT_UNSUPPORTED, forgets it and returns its message,
 * as the reason why one member is unread. Otherwise NULL.
 */
SERCAT_API const char *sercat_withdraw_unsupported(sercat_context *context);

/* ---- Writing a container ---- */

/*
 * NULL if the node has none. In the tree that an encoding with SERCAT_KEEPS_STORAGE writes, every
 * member has one with a path, and every dataset but a placeholder has a datatype and a shape. The
 * writer reports what it cannot hold as a SERCAT_LOSS at that path.
 */
SERCAT_API const sercat_storage *sercat_storage_of(const sercat_node *node);

/*
 * The node's own storage if that has a datatype, or else one for a rectangle of numbers, booleans
 * or strings, or for one of them. NULL, without a report, for any other node.
 */
SERCAT_API const sercat_storage *sercat_storage_for(sercat_context *context,
                                                    const sercat_node *node);

/*
 * A value as adjacent items in row-major order, with a storage's datatype and shape. Reports the
 * first that does not fit. It may be another storage than the node's, with wider text for one.
 */
SERCAT_API const void *sercat_get_items(sercat_context *context, const sercat_node *node,
                                        const sercat_storage *storage, size_t *nbytes);

/*
 * An attribute as JSON text that ends with NUL. Text that is not UTF-8 is a loss, whose message
 * names the format.
 */
SERCAT_API const char *sercat_get_json(sercat_context *context, const sercat_node *attribute,
                                       const char *format);

/* ---- NumPy's types, which Zarr uses too ---- */

/* descr is a string such as "<f8", or a list of fields: [name, descr] or [name, descr, shape]. */
SERCAT_API const sercat_datatype *sercat_parse_dtype(sercat_context *context,
                                                     const sercat_node *descr);

/*
 * Changes a node's storage to the nearest that NumPy has, and reports what is lost. If that is the
 * items themselves, the datatype becomes NULL. packs_records leaves out their padding.
 */
SERCAT_API bool sercat_fit_dtype(sercat_context *context, const sercat_node *node,
                                 bool packs_records, sercat_storage *storage);

/* Adds the descr of a datatype that NumPy has. Padding is a field named "". */
SERCAT_API void sercat_add_dtype(sercat_builder *builder, const sercat_datatype *datatype);

/* Turns items from the file's byte order into the machine's, or back. Any thread may call it. */
SERCAT_API void sercat_swap_items(const sercat_datatype *datatype, void *items, size_t nitems);

#ifdef __cplusplus
}
#endif

#endif
