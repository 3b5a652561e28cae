#include "tree/ties.h"

#include "tree/cast.h"
#include "tree/private.h"

#include <stdlib.h>

bool arrays_are_tied(const sercat_array *left, const sercat_array *right)
{
    if (!element_equals(left->element, right->element))
        return false;
    if (cast_source(left) && cast_source(right))
        return arrays_are_tied(cast_source(left), cast_source(right));
    return array_identity(left) && array_identity(left) == array_identity(right) &&
           array_has_shape(left, right->rank, right->shape) &&
           (left->rank == 0 ||
            memcmp(left->strides, right->strides, left->rank * sizeof *left->strides) == 0);
}

static bool read_unchanged(sercat_context *context, void *array, const sercat_region *region,
                           void *items)
{
    return sercat_read_region(context, array, region, items);
}

const sercat_array *array_untie(sercat_context *context, const sercat_array *array)
{
    return array_wrap(context, array, array->element, read_unchanged, (void *)array);
}

static uint64_t key_of(const sercat_array *array)
{
    if (cast_source(array))
        return hash_mix(key_of(cast_source(array)), array->element->type);
    uint64_t key = (uintptr_t)array_identity(array);

    for (size_t axis = 0; axis < array->rank; axis++)
        key = hash_mix(hash_mix(key, array->shape[axis]), array->strides[axis]);
    return hash_mix(key, array->element->type);
}

size_t ties_add(struct ties *ties, const sercat_array *array)
{
    uint64_t key = key_of(array);
    size_t position = hash_table_get(&ties->positions, key);

    if (position > 0 && position <= ties->narrays &&
        arrays_are_tied(ties->arrays[position - 1], array))
        return position - 1;
    ties->arrays = memory_reserve(ties->arrays, &ties->capacity, ties->narrays + 1, sizeof(void *));
    ties->arrays[ties->narrays++] = array;
    hash_table_put(&ties->positions, key, ties->narrays);
    return ties->narrays - 1;
}

void ties_free(struct ties *ties)
{
    free(ties->arrays);
    hash_table_free(&ties->positions);
}
