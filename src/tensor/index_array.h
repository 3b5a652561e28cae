/* Pointers and indices, in whichever integer type a file has them. */
#ifndef SERCAT_TENSOR_INDEX_ARRAY_H
#define SERCAT_TENSOR_INDEX_ARRAY_H

#include "sercat/plugin.h"

#include <string.h>

/* Adjacent integers of one type, possibly unaligned. */
struct index_array {
    enum sercat_type type; /* SERCAT_TYPE_NONE if the format has no such array */
    const void *data;
    uint64_t nitems;
};

static inline uint64_t index_sign_extend(uint64_t value, unsigned nbits)
{
    uint64_t sign = UINT64_C(1) << (nbits - 1);

    return (value ^ sign) - sign;
}

/* A negative item comes in two's complement. */
static inline uint64_t index_at(const struct index_array *array, uint64_t position)
{
    const uint8_t *bytes = array->data;
    uint64_t item64;
    uint32_t item32;
    uint16_t item16;

    if (array->type == SERCAT_TYPE_INT64 || array->type == SERCAT_TYPE_UINT64) {
        memcpy(&item64, bytes + position * sizeof item64, sizeof item64);
        return item64;
    }
    if (array->type == SERCAT_TYPE_INT32 || array->type == SERCAT_TYPE_UINT32) {
        memcpy(&item32, bytes + position * sizeof item32, sizeof item32);
        return array->type == SERCAT_TYPE_INT32 ? index_sign_extend(item32, 32) : item32;
    }
    if (array->type == SERCAT_TYPE_INT16 || array->type == SERCAT_TYPE_UINT16) {
        memcpy(&item16, bytes + position * sizeof item16, sizeof item16);
        return array->type == SERCAT_TYPE_INT16 ? index_sign_extend(item16, 16) : item16;
    }
    return array->type == SERCAT_TYPE_INT8 ? index_sign_extend(bytes[position], 8)
                                           : bytes[position];
}

#endif
