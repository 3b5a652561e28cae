/*
 * What flax.serialization adds to MessagePack. An array or a NumPy scalar is an extension that
 * holds [shape, the name of its type, its bytes]. An array of more than a gigabyte is a map
 * instead,
 *
 *     {"__msgpack_chunked_array__": true, "shape": {"0": ..., }, "chunks": {"0": ..., }}
 *
 * whose chunks are vectors of its items in row-major order.
 */
#include "plugins/msgpack/msgpack_plugin.h"

#include <sys/param.h>

#define CHUNKED_MARK "__msgpack_chunked_array__"
#define MAX_TYPE_NAME_NBYTES 40

enum extension_code {
    CODE_ARRAY = 1,
    CODE_COMPLEX,
    CODE_SCALAR
};

struct shape {
    size_t rank;
    uint64_t extents[SERCAT_MAX_RANK];
};

struct stored_array {
    struct shape shape;
    msgpack_object_str type_name;
    const sercat_element *element; /* NULL if sercat lacks the type */
    msgpack_object_bin data;
};

/* UINT64_MAX if the product is larger. */
static uint64_t multiply(const struct shape *shape, uint64_t factor)
{
    return sercat_shape_product(shape->rank, shape->extents, factor);
}

/* Returns true, as a function that has recognised its value does. */
static bool refuse(struct reader *reader, const void *position, const char *message)
{
    sercat_report(reader->context, SERCAT_INVALID, position, NULL, "%s", message);
    reader->has_failed = true;
    return true;
}

/* ---- Extensions ---- */

static bool take_size(struct tokens *tokens, uint64_t *size)
{
    msgpack_object token;

    if (!tokens_take_type(tokens, MSGPACK_OBJECT_POSITIVE_INTEGER, &token))
        return false;
    *size = token.via.u64;
    return true;
}

static bool take_list(struct tokens *tokens, uint32_t count)
{
    msgpack_object token;

    return tokens_take_type(tokens, MSGPACK_OBJECT_ARRAY, &token) && token.via.array.size == count;
}

static bool parse_array(struct tokens tokens, struct stored_array *array)
{
    msgpack_object token;

    if (!take_list(&tokens, 3) || !tokens_take_type(&tokens, MSGPACK_OBJECT_ARRAY, &token) ||
        token.via.array.size > SERCAT_MAX_RANK)
        return false;
    array->shape.rank = token.via.array.size;
    for (size_t axis = 0; axis < array->shape.rank; axis++) {
        if (!take_size(&tokens, &array->shape.extents[axis]))
            return false;
    }
    if (!tokens_take_type(&tokens, MSGPACK_OBJECT_STR, &token))
        return false;
    array->type_name = token.via.str;
    array->element = sercat_element_named(token.via.str.ptr, token.via.str.size);
    if (!tokens_take_type(&tokens, MSGPACK_OBJECT_BIN, &token))
        return false;
    array->data = token.via.bin;
    return tokens.next == tokens.end;
}

static bool add_unread(const struct reader *reader, msgpack_object_str type_name)
{
    const char *reason = text_format(reader->context, "sercat has no type %.*s",
                                     (int)MIN(type_name.size, MAX_TYPE_NAME_NBYTES), type_name.ptr);

    sercat_add_placeholder(reader->builder, &(sercat_storage){.unread = reason});
    return true;
}

static bool fits_its_shape(const struct stored_array *array)
{
    return multiply(&array->shape, array->element->nbytes) == array->data.size;
}

static bool add_complex(const struct reader *reader, struct tokens tokens)
{
    msgpack_object real;
    msgpack_object imaginary;

    if (!take_list(&tokens, 2) || !tokens_take_type(&tokens, MSGPACK_OBJECT_FLOAT64, &real) ||
        !tokens_take_type(&tokens, MSGPACK_OBJECT_FLOAT64, &imaginary) || tokens.next != tokens.end)
        return false;

    double *parts = sercat_allocate(reader->context, 2 * sizeof *parts);
    parts[0] = real.via.f64;
    parts[1] = imaginary.via.f64;
    sercat_add_array(reader->builder, sercat_element_of(SERCAT_TYPE_COMPLEX128), parts, 0, NULL,
                     SERCAT_ROW_MAJOR);
    return true;
}

bool flax_add_extension(struct reader *reader, const msgpack_object_ext *extension)
{
    struct tokens inside = tokens_inside(&reader->tokens, extension);
    struct stored_array array;

    if (extension->type == CODE_COMPLEX)
        return add_complex(reader, inside);
    if ((extension->type != CODE_ARRAY && extension->type != CODE_SCALAR) ||
        !parse_array(inside, &array))
        return false;
    if (!array.element)
        return add_unread(reader, array.type_name);
    if (!fits_its_shape(&array))
        return refuse(reader, extension->ptr, "the array's data does not fit its shape");
    /* An array of rank 0 is no attribute in a container. */
    if (extension->type == CODE_ARRAY && array.shape.rank == 0)
        sercat_set_role(reader->builder, SERCAT_DATASET);
    sercat_add_array(reader->builder, array.element, array.data.ptr, array.shape.rank,
                     array.shape.extents, SERCAT_ROW_MAJOR);
    return true;
}

/* ---- Reading a region of a chunked array ---- */

struct chunk {
    const char *data; /* NULL until the chunk has been found */
    uint64_t first;   /* the index of its first item in the whole array */
    uint64_t nitems;
};

struct chunked_array {
    struct shape shape;
    msgpack_object_str type_name;
    const sercat_element *element;
    size_t nchunks;
    struct chunk *chunks;
};

/* The last chunk that begins at or before an item. */
static const struct chunk *find_chunk(const struct chunked_array *array, uint64_t index)
{
    size_t low = 0;

    for (size_t high = array->nchunks; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(array->chunks[middle].first <= index ? &low : &high) = middle;
    }
    return &array->chunks[low];
}

static bool read_run(sercat_context *context, const struct chunked_array *array, uint64_t first,
                     uint64_t nitems, char *items)
{
    for (const struct chunk *chunk = find_chunk(array, first); nitems > 0; chunk++) {
        const sercat_array vector = {array->element, chunk->data, 1, &chunk->nitems,
                                     .strides = &array->element->nbytes};
        uint64_t start = first - chunk->first;
        uint64_t count = MIN(nitems, chunk->nitems - start);

        if (!sercat_read_region(context, &vector, &(sercat_region){1, {start}, {count}}, items))
            return false;
        items += count * array->element->nbytes;
        first += count;
        nitems -= count;
    }
    return true;
}

/* Reads the part of a region that lies in one list. first is the index of that list's first item.
 */
static bool read_list(sercat_context *context, const struct chunked_array *array,
                      const sercat_region *region, size_t axis, uint64_t first, char *items)
{
    size_t ninner = region->rank - axis - 1;
    uint64_t stride = sercat_shape_product(ninner, array->shape.extents + axis + 1, 1);
    uint64_t row_nitems = sercat_shape_product(ninner, region->shape + axis + 1, 1);

    first += region->start[axis] * stride;
    /* Whole rows are adjacent. */
    if (row_nitems == stride)
        return read_run(context, array, first, region->shape[axis] * stride, items);
    for (uint64_t i = 0; i < region->shape[axis]; i++) {
        if (!read_list(context, array, region, axis + 1, first + i * stride,
                       items + i * row_nitems * array->element->nbytes))
            return false;
    }
    return true;
}

static bool read_region(sercat_context *context, void *array, const sercat_region *region,
                        void *items)
{
    return region->rank > 0 ? read_list(context, array, region, 0, 0, items)
                            : read_run(context, array, 0, 1, items);
}

/* ---- Parsing a chunked array ---- */

/* Flax writes a list as a map whose keys are "0", "1" and so on, in any order. */
static bool take_index(struct tokens *tokens, uint32_t count, size_t *index)
{
    msgpack_object key;

    if (!tokens_take_type(tokens, MSGPACK_OBJECT_STR, &key))
        return false;
    *index = 0;
    for (uint32_t i = 0; i < key.via.str.size && *index < count; i++) {
        if (key.via.str.ptr[i] < '0' || key.via.str.ptr[i] > '9')
            return false;
        *index = *index * 10 + (size_t)(key.via.str.ptr[i] - '0');
    }
    return key.via.str.size > 0 && *index < count;
}

static bool take_shape(struct tokens *tokens, struct shape *shape)
{
    msgpack_object map;
    uint64_t seen = 0;
    size_t axis;

    if (!tokens_take_type(tokens, MSGPACK_OBJECT_MAP, &map) || map.via.map.size > SERCAT_MAX_RANK)
        return false;
    for (shape->rank = 0; shape->rank < map.via.map.size; shape->rank++) {
        if (!take_index(tokens, map.via.map.size, &axis) || seen >> axis & 1 ||
            !take_size(tokens, &shape->extents[axis]))
            return false;
        seen |= UINT64_C(1) << axis;
    }
    return true;
}

static bool take_chunk(struct tokens *tokens, struct chunked_array *array, struct chunk *chunk)
{
    msgpack_object token;
    struct stored_array stored;

    if (chunk->data || !tokens_take_type(tokens, MSGPACK_OBJECT_EXT, &token) ||
        token.via.ext.type != CODE_ARRAY ||
        !parse_array(tokens_inside(tokens, &token.via.ext), &stored) ||
        (array->type_name.ptr && stored.element != array->element))
        return false;
    array->type_name = stored.type_name;
    array->element = stored.element;
    *chunk = (struct chunk){stored.data.ptr, .nitems = multiply(&stored.shape, 1)};
    return !stored.element || fits_its_shape(&stored);
}

static bool take_chunks(struct reader *reader, struct chunked_array *array)
{
    struct tokens *tokens = &reader->tokens;
    msgpack_object map;
    size_t index;

    if (!tokens_take_type(tokens, MSGPACK_OBJECT_MAP, &map) ||
        map.via.map.size > (size_t)(tokens->end - tokens->next) / 2)
        return false;
    array->nchunks = map.via.map.size;
    array->chunks = sercat_allocate_array(reader->context, array->nchunks, sizeof *array->chunks);
    for (size_t i = 0; array->chunks && i < array->nchunks; i++) {
        if (!take_index(tokens, map.via.map.size, &index) ||
            !take_chunk(tokens, array, &array->chunks[index]))
            return false;
    }
    return array->chunks && array->nchunks > 0;
}

/* The shape and the chunks, in either order. */
static bool take_members(struct reader *reader, struct chunked_array *array)
{
    bool has_shape = false;
    msgpack_object key;

    while (!has_shape || !array->chunks) {
        if (!tokens_take(&reader->tokens, &key))
            return false;
        if (!has_shape && token_is_string(&key, "shape")) {
            has_shape = true;
            if (!take_shape(&reader->tokens, &array->shape))
                return false;
        } else if (array->chunks || !token_is_string(&key, "chunks") ||
                   !take_chunks(reader, array)) {
            return false;
        }
    }
    return true;
}

bool flax_add_chunked_array(struct reader *reader, uint32_t nmembers)
{
    const char *position = reader->tokens.next;
    struct tokens ahead = reader->tokens;
    msgpack_object token;
    uint64_t nitems = 0;

    if (nmembers != 3 || !tokens_take(&ahead, &token) || !token_is_string(&token, CHUNKED_MARK) ||
        !tokens_take_type(&ahead, MSGPACK_OBJECT_BOOLEAN, &token) || !token.via.boolean)
        return false;

    struct chunked_array *array = sercat_allocate(reader->context, sizeof *array);
    reader->tokens = ahead;
    if (!take_members(reader, array))
        return refuse(reader, position, "this chunked array is malformed, or the file ends in it");
    if (!array->element)
        return add_unread(reader, array->type_name);
    for (size_t i = 0; i < array->nchunks; nitems += array->chunks[i++].nitems)
        array->chunks[i].first = nitems;
    if (nitems != multiply(&array->shape, 1))
        return refuse(reader, position, "the array's chunks do not fit its shape");
    sercat_add_deferred(reader->builder,
                        sercat_defer_array(reader->context, array->element, array->shape.rank,
                                           array->shape.extents,
                                           &(sercat_region_source){read_region, array, NULL}));
    return true;
}
