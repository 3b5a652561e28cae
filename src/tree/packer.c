/*
 * Values without a stored type are kept in the narrowest element that holds all of them so far, so
 * that a long vector of bytes or of float32 costs no more as text than as binary.
 */
#include "base/memory.h"
#include "tree/private.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#define FLOAT32_MAX_SAFE_INTEGER (UINT64_C(1) << 24)
/* A larger buffer is handed over, not copied. */
#define MAX_COPIED_NBYTES ((size_t)64 << 10)

static enum sercat_type narrowest_integer(const struct value_range *range)
{
    static const enum sercat_type types[] = {
        SERCAT_TYPE_INT8,  SERCAT_TYPE_UINT8,  SERCAT_TYPE_INT16, SERCAT_TYPE_UINT16,
        SERCAT_TYPE_INT32, SERCAT_TYPE_UINT32, SERCAT_TYPE_INT64, SERCAT_TYPE_UINT64};
    sercat_node highest = node_unsigned(range->most_positive);
    sercat_node lowest = node_unsigned(range->most_negative);

    lowest.flags = range->most_negative > 0 ? NODE_NEGATIVE : 0;
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (element_holds_integer(types[i], &lowest) && element_holds_integer(types[i], &highest))
            return types[i];
    }
    return SERCAT_TYPE_NONE;
}

static enum sercat_type narrowest_type(const struct value_range *range)
{
    uint64_t largest = MAX(range->most_negative, range->most_positive);

    if (!range->has_float)
        return narrowest_integer(range);
    if (largest > NUMBER_MAX_SAFE_INTEGER)
        return SERCAT_TYPE_NONE;
    if (range->needs_double || largest > FLOAT32_MAX_SAFE_INTEGER)
        return SERCAT_TYPE_FLOAT64;
    return SERCAT_TYPE_FLOAT32;
}

/* Returns whether the range grew. */
static bool include(struct value_range *range, const sercat_node *number)
{
    if (number->kind == SERCAT_INTEGER) {
        uint64_t *bound =
            node_has(number, NODE_NEGATIVE) ? &range->most_negative : &range->most_positive;
        if (number->value.magnitude <= *bound)
            return false;
        *bound = number->value.magnitude;
        return true;
    }
    double value = number->value.real;
    bool needs_double = range->needs_double || ((float)value != value && !isnan(value));
    bool grew = !range->has_float || needs_double != range->needs_double;
    range->has_float = true;
    range->needs_double = needs_double;
    return grew;
}

static void reserve_bits(struct packer *packer, uint64_t nbits)
{
    size_t nbytes = (size_t)(nbits + 7) / 8;

    if (nbytes <= packer->nbit_bytes)
        return;
    packer->integer_bits = memory_reserve(packer->integer_bits, &packer->bit_capacity, nbytes, 1);
    memset(packer->integer_bits + packer->nbit_bytes, 0, nbytes - packer->nbit_bytes);
    packer->nbit_bytes = nbytes;
}

static void mark_integer(struct packer *packer, uint64_t index)
{
    reserve_bits(packer, index + 1);
    packer->integer_bits[index / 8] |= (uint8_t)(1U << index % 8);
}

/* Changes the element in place. It never shrinks, so the last item moves first. */
static void widen(struct packer *packer, enum sercat_type type)
{
    const sercat_element *from = packer->element;
    const sercat_element *to = sercat_element_of(type);

    packer->element = to;
    if (from == to || packer->nitems == 0)
        return;
    packer->data =
        memory_reserve(packer->data, &packer->data_capacity, packer->nitems * to->nbytes, 1);
    for (uint64_t i = packer->nitems; i-- > 0;) {
        sercat_node value = element_load(from->type, packer->data + i * from->nbytes);
        element_store(type, &value, packer->data + i * to->nbytes);
        if (value.kind == SERCAT_INTEGER && element_is_float(type))
            mark_integer(packer, i);
    }
}

static bool make_room_for(struct packer *packer, const sercat_node *value)
{
    if (value->type != SERCAT_TYPE_NONE || value->kind == SERCAT_BOOLEAN) {
        packer->element = sercat_element_of(value->type ? value->type : SERCAT_TYPE_BOOL);
        return true;
    }
    if (!include(&packer->range, value) && packer->nitems > 0)
        return true;
    enum sercat_type type = narrowest_type(&packer->range);
    if (type == SERCAT_TYPE_NONE)
        return false;
    widen(packer, type);
    return true;
}

bool packer_push(struct packer *packer, const sercat_node *value)
{
    if (!make_room_for(packer, value))
        return false;
    const sercat_element *element = packer->element;
    size_t offset = packer->nitems * element->nbytes;
    if (offset + element->nbytes > packer->data_capacity)
        packer->data =
            memory_reserve(packer->data, &packer->data_capacity, offset + element->nbytes, 1);
    element_store(element->type, value, packer->data + offset);
    if (value->kind == SERCAT_INTEGER && element_is_float(element->type))
        mark_integer(packer, packer->nitems);
    packer->nitems++;
    return true;
}

static const void *take_data(struct packer *packer, struct arena *arena)
{
    size_t nbytes = packer->nitems * packer->element->nbytes;

    if (nbytes <= MAX_COPIED_NBYTES)
        return arena_copy(arena, packer->data, nbytes);
    void *data = memory_resize(packer->data, nbytes, 1);
    arena_adopt(arena, data, nbytes);
    packer->data = NULL;
    packer->data_capacity = 0;
    return data;
}

struct packed *packer_take(struct packer *packer, sercat_context *context)
{
    const void *data = take_data(packer, &context->arena);
    struct packed *packed = array_new_vector(context, packer->element, data, packer->nitems);

    if (packer->nbit_bytes > 0) {
        reserve_bits(packer, packer->nitems);
        packed->integer_bits =
            (uint8_t *)arena_copy(&context->arena, packer->integer_bits, packer->nbit_bytes);
    }
    packer_clear(packer);
    return packed;
}

void packer_clear(struct packer *packer)
{
    packer->nitems = 0;
    packer->nbit_bytes = 0;
    packer->range = (struct value_range){0};
}

void packer_free(struct packer *packer)
{
    free(packer->data);
    free(packer->integer_bits);
    *packer = (struct packer){0};
}
