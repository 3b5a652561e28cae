/*
 * What containers such as HDF5, Zarr and NPZ have in common. See sercat-plugin(7).
 *
 * A container is a tree of groups, datasets and attributes (enum sercat_role). Their values are
 * ordinary nodes, just as the plain view shows them. All else that the container says of a member
 * is its storage, which stays with the node from the reader to the writer.
 */
#ifndef SERCAT_CONTAINER_H
#define SERCAT_CONTAINER_H

#include "array.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Items ---- */

typedef struct sercat_sequence {
    size_t nitems;
    const void *items;
} sercat_sequence;

/* Sets of forms. */
#define SERCAT_FORMS(form) (1U << SERCAT_FORM_##form)
#define SERCAT_POINTER_FORMS \
    (SERCAT_FORMS(STRING) | SERCAT_FORMS(REFERENCE) | SERCAT_FORMS(SEQUENCE))

/* Whether an element, or one inside it, has a form of the set. */
SERCAT_API bool sercat_has_forms(const sercat_element *element, unsigned forms);
/* Whether such items can be a packed array. They cannot if they hold text, dates or pointers. */
SERCAT_API bool sercat_can_pack(const sercat_element *element);

/* ---- Storage ---- */

/* The attribute that makes a group a Binsparse tensor, and the member that does so in the view. */
#define SERCAT_TENSOR_DESCRIPTOR "binsparse"

enum sercat_link {
    SERCAT_NO_LINK,
    SERCAT_HARD_LINK, /* another name for a member that came earlier */
    SERCAT_SOFT_LINK,
    SERCAT_EXTERNAL_LINK
};

/* How a container holds a member. Any part may be zero. All of it lives as long as the context. */
typedef struct sercat_storage {
    const sercat_element *element; /* NULL for a group, and for an attribute that is any tree */
    size_t rank;
    const uint64_t *shape;
    bool is_shapeless; /* it has an element but no items, and its value is null */

    /* Of a dataset. */
    const sercat_node *attributes; /* a record, whose members the view shows as "dataset@name" */
    const uint64_t *max_shape;     /* what it may grow to; UINT64_MAX is no limit */
    const uint64_t *chunks;        /* the shape of a chunk */
    const void *fill;              /* one item of an element without pointers */
    /* "deflate", "zstd", "lz4", "lzf", "lzo", "blosc", "bzip2", "lzma" or "szip". */
    const char *codec;
    int level;
    bool is_shuffled;
    bool has_checksum;
    /* For info, or NULL: counts the chunks that exist, and those that the array has room for. */
    bool (*count_chunks)(sercat_context *context, const struct sercat_storage *storage,
                         uint64_t *nstored, uint64_t *nchunks);

    /* Of the root: what the file holds before the container, unless that is a mere signature.
     * NULL in a format that has no user block. */
    const uint8_t *user_block;
    size_t user_block_nbytes;

    /* A link has the role and the value of its target, or is {"$link": ...} or {"$ref": ...}. */
    enum sercat_link link;
    const char *target; /* "/a/b", or relative to the link's group */
    const char *target_file;

    /* Left out of the view: the ties to dimension scales, or a type that has a name. */
    bool is_hidden;
    bool is_datatype; /* a named type: a dataset with only an element and attributes */

    const char *unread; /* why the value could not be read: it is then {"$unread": ...} */

    /* Whatever else a reader wants to tell the writer of the same name, which alone may use it. */
    const char *encoding;
    const void *details;

    const char *path; /* set by the host for a writer: the member's place in the view */
} sercat_storage;

/* ---- Reading a container ---- */

/* Describes the next value, as sercat_set_role() does. Copies the struct, but nothing behind it. */
SERCAT_API void sercat_set_storage(sercat_builder *builder, const sercat_storage *storage);

/* As sercat_add_array(), for any element: a packed array if possible, or else nested lists. */
SERCAT_API void sercat_add_items(sercat_builder *builder, const sercat_element *element,
                                 const void *items, size_t rank, const uint64_t *shape,
                                 enum sercat_order order);

/*
 * The same for items that are read on demand, as by sercat_defer_array(). The source's chunks, and
 * what the items that it reads point to, must last as long as the context that each comes with. A
 * string may be a sercat_sequence of bytes, and so hold NUL, if its element has that size.
 */
SERCAT_API void sercat_add_deferred_items(sercat_builder *builder, const sercat_element *element,
                                          size_t rank, const uint64_t *shape,
                                          const sercat_region_source *source);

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
 * member has one with a path, and every dataset but a placeholder has an element and a shape. The
 * writer reports what it cannot hold as a SERCAT_LOSS at that path.
 */
SERCAT_API const sercat_storage *sercat_storage_of(const sercat_node *node);

/*
 * The node's own storage if that has an element, or else one for a rectangle of numbers, booleans
 * or strings, or for one of them. NULL, without a report, for any other node.
 */
SERCAT_API const sercat_storage *sercat_storage_for(sercat_context *context,
                                                    const sercat_node *node);

/*
 * A value as adjacent items in row-major order, with a storage's element and shape. Reports the
 * first that does not fit. It may be another storage than the node's, with wider text for one.
 */
SERCAT_API const void *sercat_get_items(sercat_context *context, const sercat_node *node,
                                        const sercat_storage *storage, size_t *nbytes);

/* The same as an array, whose items are converted only when they are read. NULL on failure. */
SERCAT_API const sercat_array *sercat_as_items(sercat_context *context, const sercat_node *node,
                                               const sercat_storage *storage);

/*
 * The same in blocks, as from sercat_each_block(). What items point to lasts only until the visitor
 * returns. A string is a sercat_sequence of bytes, and may hold NUL, if its element has that size.
 */
SERCAT_API bool sercat_each_item_block(sercat_context *context, const sercat_node *node,
                                       const sercat_storage *storage, const uint64_t *chunks,
                                       bool (*visit)(const sercat_block *block, void *state),
                                       void *state);

/*
 * An attribute as JSON text that ends with NUL. Text that is not UTF-8 is a loss, whose message
 * names the format.
 */
SERCAT_API const char *sercat_get_json(sercat_context *context, const sercat_node *attribute,
                                       const char *format);

/* ---- NumPy's types, which Zarr uses too ---- */

/* descr is a string such as "<f8", or a list of fields: [name, descr] or [name, descr, shape]. */
SERCAT_API const sercat_element *sercat_parse_dtype(sercat_context *context,
                                                    const sercat_node *descr);

/*
 * Changes a node's storage to the nearest that NumPy has, and reports what is lost. If that is the
 * items themselves, the element becomes NULL. packs_records leaves out their padding and titles.
 */
SERCAT_API bool sercat_fit_dtype(sercat_context *context, const sercat_node *node,
                                 bool packs_records, sercat_storage *storage);

/* Adds the descr of an element that NumPy has. Padding is a field named "". */
SERCAT_API void sercat_add_dtype(sercat_builder *builder, const sercat_element *element);

/*
 * NumPy calls every long double "f16", whatever the layout on its writer's machine. Reports items
 * in the machine's byte order as SERCAT_UNSUPPORTED, unless they have that of x86.
 */
SERCAT_API bool sercat_check_long_doubles(sercat_context *context, const sercat_element *element,
                                          const void *items, size_t nitems);

/* Turns items from the file's byte order into the machine's, or back. Any thread may call it. */
SERCAT_API void sercat_swap_items(const sercat_element *element, void *items, size_t nitems);

#ifdef __cplusplus
}
#endif

#endif
