#include "tree/array.h"

#include "tree/private.h"

const sercat_array *array_as_vector(const sercat_node *node)
{
    const sercat_array *array = array_header(node);

    if (!array || array->rank != 1 || !element_is_scalar(array->element->type))
        return NULL;
    return array_of(node);
}

uint64_t sercat_shape_product(size_t rank, const uint64_t *shape, uint64_t factor)
{
    for (size_t axis = 0; axis < rank; axis++) {
        if (__builtin_mul_overflow(factor, shape[axis], &factor))
            factor = UINT64_MAX;
    }
    return factor;
}

uint64_t array_nitems(const sercat_array *array)
{
    return sercat_shape_product(array->rank, array->shape, 1);
}

bool array_has_shape(const sercat_array *array, size_t rank, const uint64_t *shape)
{
    return array->rank == rank &&
           (rank == 0 || memcmp(array->shape, shape, rank * sizeof *shape) == 0);
}

/* The axis that is the position-th to vary, fastest first. */
static size_t axis_in_order(size_t rank, size_t position, enum sercat_order order)
{
    return order == SERCAT_COLUMN_MAJOR ? position : rank - 1 - position;
}

bool array_is_contiguous(const sercat_array *array, enum sercat_order order)
{
    uint64_t stride = array->element->nbytes;

    if (array_nitems(array) == 0)
        return true;
    for (size_t i = 0; i < array->rank; i++) {
        size_t axis = axis_in_order(array->rank, i, order);
        if (array->shape[axis] > 1 && array->strides[axis] != stride)
            return false;
        stride *= array->shape[axis];
    }
    return true;
}

bool array_is_column_major(const sercat_array *array)
{
    return !array_is_contiguous(array, SERCAT_ROW_MAJOR) &&
           array_is_contiguous(array, SERCAT_COLUMN_MAJOR);
}

static sercat_node packed_node(enum sercat_kind kind, const struct packed *packed)
{
    return (sercat_node){
        .kind = (uint8_t)kind,
        .type = (uint8_t)packed->array.element->type,
        .flags = NODE_PACKED,
        .value.packed = packed,
    };
}

/* Charges for the empty lists or records that an array without data stands for. */
static bool charge_if_hollow(sercat_context *context, const sercat_array *array)
{
    size_t naxes = 0;

    while (naxes < array->rank && array->shape[naxes] > 0)
        naxes++;
    return (naxes == array->rank && array->element->nbytes > 0) ||
           context_charge(context, sercat_shape_product(naxes, array->shape, 1),
                          sizeof(sercat_node));
}

sercat_array *array_new(sercat_context *context, const sercat_element *element, const void *data,
                        size_t rank, const uint64_t *shape, enum sercat_order order)
{
    if (rank > SERCAT_MAX_RANK) {
        sercat_report(context, SERCAT_LIMIT, NULL, NULL, "an array has more than %d axes",
                      SERCAT_MAX_RANK);
        return NULL;
    }
    /* As the first member of a struct packed, it can become a node without a copy. */
    sercat_array *array = sercat_allocate(context, sizeof(struct packed));
    uint64_t *extents = sercat_allocate(context, rank * sizeof *extents);
    size_t *strides = sercat_allocate(context, rank * sizeof *strides);
    size_t stride = element->nbytes;

    for (size_t i = 0; i < rank; i++) {
        size_t axis = axis_in_order(rank, i, order);
        extents[axis] = shape[axis];
        strides[axis] = stride;
        stride *= (size_t)shape[axis];
    }
    /* Stepping through an array without items must not move its pointer. */
    if (stride == 0)
        memset(strides, 0, rank * sizeof *strides);
    *array = (sercat_array){element, data ? data : "", rank, extents, .strides = strides};
    return charge_if_hollow(context, array) ? array : NULL;
}

struct packed *array_new_vector(sercat_context *context, const sercat_element *element,
                                const void *data, uint64_t nitems)
{
    /* Short vectors are many, so each takes one allocation. */
    struct {
        struct packed packed;
        uint64_t length;
        size_t stride;
    } *vector = sercat_allocate(context, sizeof *vector);

    vector->length = nitems;
    vector->stride = nitems > 0 ? element->nbytes : 0;
    vector->packed.array =
        (sercat_array){element, data ? data : "", 1, &vector->length, .strides = &vector->stride};
    return &vector->packed;
}

sercat_node array_node(const struct packed *packed)
{
    return packed_node(SERCAT_LIST, packed);
}

sercat_node array_vector(sercat_context *context, const sercat_element *element, const void *data,
                         uint64_t nitems)
{
    return array_node(array_new_vector(context, element, data, nitems));
}

bool array_make(sercat_context *context, const sercat_element *element, const void *data,
                size_t rank, const uint64_t *shape, enum sercat_order order, sercat_node *node)
{
    if (rank == 0) {
        struct packed scratch;
        sercat_node value = array_element_value(element, data, &scratch);
        *node = node_lasting(context, &value);
        return true;
    }
    const sercat_array *array = array_new(context, element, data, rank, shape, order);
    if (array)
        *node = array_node((const struct packed *)array);
    return array != NULL;
}

bool array_make_strided(sercat_context *context, const sercat_array *array, sercat_node *node)
{
    if (!array_make(context, array->element, array->data, array->rank, array->shape,
                    SERCAT_ROW_MAJOR, node))
        return false;
    if (array->rank > 0 && array_nitems(array) > 0)
        memcpy((size_t *)array_of(node)->strides, array->strides, array->rank * sizeof(size_t));
    return true;
}

sercat_node array_vector_item(const sercat_node *vector, uint64_t index)
{
    const struct packed *packed = vector->value.packed;
    const char *bytes = (const char *)packed->array.data + index * packed->array.strides[0];
    uint16_t flags = vector->flags & NODE_GUESSED;
    bool is_integer = packed->integer_bits && (packed->integer_bits[index / 8] >> (index % 8) & 1);

    /* The usual case is made in one piece: copying a node that was just changed stalls the CPU. */
    if (packed->array.element->type == SERCAT_TYPE_FLOAT64 && !is_integer) {
        double real;
        memcpy(&real, bytes, sizeof real);
        return (sercat_node){.kind = SERCAT_FLOAT, vector->type, flags, .value.real = real};
    }
    sercat_node item = element_load(packed->array.element->type, bytes);
    if (is_integer)
        item = node_integer((int64_t)item.value.real);
    item.type = vector->type;
    item.flags |= flags;
    return item;
}

sercat_node array_element_value(const sercat_element *element, const void *bytes,
                                struct packed *scratch)
{
    if (element_is_scalar(element->type))
        return element_load(element->type, bytes);
    if (element->type == SERCAT_TYPE_BYTES)
        return node_bytes((struct text){bytes, element->nbytes});
    *scratch = (struct packed){.array = {.element = element, .data = bytes}};
    sercat_node node =
        packed_node(element->type == SERCAT_TYPE_RECORD ? SERCAT_RECORD : SERCAT_LIST, scratch);
    node.flags |= NODE_TRANSIENT;
    return node;
}

const sercat_array *array_transpose(sercat_context *context, const sercat_array *array)
{
    sercat_array *transposed = context_copy(context, array, sizeof *array);
    uint64_t *shape = sercat_allocate(context, array->rank * sizeof *shape);
    size_t *strides = sercat_allocate(context, array->rank * sizeof *strides);

    for (size_t axis = 0; axis < array->rank; axis++) {
        shape[axis] = array->shape[array->rank - 1 - axis];
        strides[axis] = array->strides[array->rank - 1 - axis];
    }
    transposed->shape = shape;
    transposed->strides = strides;
    return transposed;
}

const sercat_array *array_in_stored_order(sercat_context *context, const sercat_array *array)
{
    return array_is_column_major(array) ? array_transpose(context, array) : array;
}

void *array_copy_items(sercat_context *context, const sercat_array *array)
{
    void *items = sercat_allocate_array(context, array_nitems(array), array->element->nbytes);
    sercat_region whole;

    region_of_array(array, &whole);
    return items && sercat_read_region(context, array, &whole, items) ? items : NULL;
}

const void *array_contiguous_data(sercat_context *context, const sercat_array *array,
                                  enum sercat_order order)
{
    if (array->data && array_is_contiguous(array, order))
        return array->data;
    return array_copy_items(context,
                            order == SERCAT_COLUMN_MAJOR ? array_transpose(context, array) : array);
}
