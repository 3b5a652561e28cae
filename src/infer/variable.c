#include "infer/variable.h"

#include "base/memory.h"

#include <math.h>

#define MAX_BITSET_NBYTES 256

static const uint32_t options[] = {
    0,
    STORAGE_OF(SERCAT_TYPE_BOOL),
    STORAGE_32,
    STORAGE_64,
    STORAGE_8,
    STORAGE_16,
    STORAGE_OF(SERCAT_TYPE_FLOAT64),
    STORAGE_OF(SERCAT_TYPE_FLOAT32),
    STORAGE_STRING,
    STORAGE_OF(SERCAT_TYPE_CHAR),
    STORAGE_LONGLONG,
    STORAGE_OF(SERCAT_TYPE_LONGDOUBLE),
    STORAGE_BYTES,
    STORAGE_ABSENT,
};

static bool is_variable(const struct shape *shape)
{
    if (shape->kind == SHAPE_BITSET)
        return shape->length == LENGTH_UNKNOWN;
    return (shape->kind == SHAPE_SCALAR || shape->kind == SHAPE_LIST) &&
           !storage_is_settled(shape->storages);
}

/* A shape is made after the one that it is a part of, so one pass will do. */
void variable_add_all(struct model *model)
{
    struct map families = {0};

    for (struct shape *shape = model->root; shape; shape = shape->next) {
        uint64_t likeness = shape->kind == SHAPE_RECORD ? shape_signature(shape) : shape->likeness;
        for (size_t i = 0; i < shape->nparts; i++)
            shape->parts[i].shape->likeness = hash_mix(likeness, i);
        if (!is_variable(shape))
            continue;
        void **family = map_place(&families, hash_mix(likeness, shape->kind));
        if (!*family)
            *family = arena_allocate(&model->arena, sizeof(struct family));
        shape->variable = arena_allocate(&model->arena, sizeof *shape->variable);
        shape->variable->family = *family;
    }
    map_free(&families);
}

unsigned variable_noptions(const struct shape *shape)
{
    return shape->kind == SHAPE_BITSET ? MAX_BITSET_NBYTES + 1 : COUNT_OF(options);
}

bool variable_allows(const struct shape *shape, unsigned option)
{
    if (option == NO_OPTION || option >= variable_noptions(shape))
        return false;
    if (shape->kind == SHAPE_BITSET)
        return true;
    /* A zero has the same bytes in an integer as in a float. */
    if (options[option] & STORAGE_FLOATS && !shape->has_nonzero &&
        shape->storages & STORAGE_INTEGERS)
        return false;
    return variable_storages(shape, option) != 0;
}

uint32_t variable_storages(const struct shape *shape, unsigned option)
{
    return shape->variable ? shape->storages & options[option] : shape->storages;
}

bool variable_match(struct reader *reader, const struct shape *shape, unsigned option,
                    const sercat_node *value)
{
    if (shape->kind == SHAPE_BITSET)
        return storage_match_bitset(reader, shape->variable ? option : (shape->length + 7) / 8,
                                    value);
    return storage_match(reader, variable_storages(shape, option), value);
}

bool variable_is_zero(const sercat_node *value)
{
    if (node_kind(value) == SERCAT_BOOLEAN)
        return !node_is_true(value);
    if (node_kind(value) == SERCAT_STRING)
        return node_length(value) == 0;
    return node_is_number(value) && node_as_double(value) == 0 && !signbit(node_as_double(value));
}
