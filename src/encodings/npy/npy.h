/* NumPy's .npy and .npz files. Its types, which other formats share, are in sercat/container.h. */
#ifndef SERCAT_ENCODINGS_NPY_NPY_H
#define SERCAT_ENCODINGS_NPY_NPY_H

#include "sercat/container.h"
#include "tree/node.h"

/* Then come two bytes of version, the header's length, the header and the data. */
#define NPY_MAGIC "\x93NUMPY"
#define NPY_MAGIC_NBYTES (sizeof NPY_MAGIC - 1)
/* NumPy keeps an item's size in an int. */
#define NPY_MAX_ITEM_NBYTES INT32_MAX

/* ---- Reading ---- */

struct npy_header {
    size_t nbytes;          /* after which the data begins */
    sercat_storage storage; /* without an element if the data is a pickle of Python objects */
    enum sercat_order order;
};

/* How long a header is, by its first NPY_PREFIX_NBYTES; or their number, if it cannot tell. */
#define NPY_PREFIX_NBYTES 12
size_t npy_measure_header(struct text start);
/* start is the beginning of a file of file_nbytes. Checks that the data has the right size. */
bool npy_read_header(sercat_context *context, struct text start, uint64_t file_nbytes,
                     struct npy_header *header);
/* Adds the array of a whole file. */
bool npy_add_array(sercat_builder *builder, const struct npy_header *header, struct text file);
/* Turns items from the file's byte order into the machine's, and checks their long doubles. */
bool npy_finish_items(sercat_context *context, const sercat_element *element, void *items,
                      size_t nitems);
/* As sercat_add_items(), for items in the file's byte order. */
void npy_add_items(sercat_builder *builder, const sercat_element *element, const void *items,
                   size_t rank, const uint64_t *shape, enum sercat_order order);
/*
 * For an array outside a container: gives the next value its storage if it holds text, dates or
 * durations. Numbers alone need none, and are then a dense tensor to other formats.
 */
void npy_keep_type(sercat_builder *builder, const sercat_storage *storage);

/* ---- Writing ---- */

/* A zeroed one is empty, and stays so if the array is a loss that was allowed. */
struct npy_file {
    sercat_context *context;
    struct buffer header;
    sercat_storage storage;
    const sercat_node *node;
    /* In row-major order, they are the bytes that follow. NULL if those come from the node. */
    const sercat_array *items;
};

/* Takes a node for which sercat_storage_for() gives a storage. Free the header also on failure. */
bool npy_file_make(sercat_context *context, const sercat_node *node, struct npy_file *file);
/* state is a struct npy_file that is not empty. */
bool npy_file_write(sercat_output *output, const void *state);
bool npy_write(sercat_context *context, const sercat_node *tree, sercat_output *output);
bool npz_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

#define NPZ_SUFFIX ".npy"

/* ---- Parts of both ---- */

/* The element of a field that has a title. */
const sercat_element *dtype_with_title(sercat_context *context, const sercat_element *element,
                                       const sercat_node *title);
/* Whether any part of an item is big-endian in the file. */
bool dtype_is_swapped(const sercat_element *element);

/* The header is a Python literal. A dict becomes a record, a tuple a list, and a string UTF-8. */
const sercat_node *literal_parse(sercat_context *context, struct text text, bool is_latin1);
/* Takes the digits of an escape, from least to most of them in base 8 or 16, as a character. */
bool literal_take_digits(struct text *text, int base, size_t least, size_t most, uint32_t *value);
/* Appends a descr as such a literal, in ASCII. False if a name in it is not UTF-8. */
bool literal_append_descr(struct buffer *literal, const sercat_node *descr);

#endif
