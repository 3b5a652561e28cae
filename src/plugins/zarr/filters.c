/* The filters of numcodecs, undone with the same roundings as NumPy's. */
#include "zarr_plugin.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NUMBER_NBYTES 16

static const char fault_size[] = "it does not hold whole items";
static const char fault_range[] = "a filter gives a number that the type cannot hold";
static const sercat_element float64 = {.type = SERCAT_TYPE_FLOAT64, .nbytes = sizeof(double)};

static long double load_stored(const sercat_element *element, const uint8_t *stored)
{
    uint8_t item[MAX_NUMBER_NBYTES];

    sercat_swap_items(element, memcpy(item, stored, element->nbytes), 1);
    return sercat_load_number(element->type, item);
}

static const char *decode_items(const struct step *step, struct chunk_data *data)
{
    size_t nitems = data->nbytes / step->encoded->nbytes;
    size_t nbytes = step->decoded->nbytes;
    uint8_t item[MAX_NUMBER_NBYTES] = {0};

    if (data->nbytes % step->encoded->nbytes != 0)
        return fault_size;

    uint8_t *items = chunk_data_allocate(data, nitems, nbytes);
    if (!items)
        return fault_too_large;
    for (size_t i = 0; i < nitems; i++) {
        if (!step->kind->decode_item(
                step, load_stored(step->encoded, data->bytes + i * step->encoded->nbytes), item)) {
            free(items);
            return fault_range;
        }
        memcpy(items + i * nbytes, item, nbytes);
    }
    sercat_swap_items(step->decoded, items, nitems);
    chunk_data_replace(data, items, nitems * nbytes);
    return NULL;
}

/* An integer in 64 bits, wrapped around if it is negative. */
static uint64_t bits_of(long double integer)
{
    return integer < 0 ? (uint64_t)(int64_t)integer : (uint64_t)integer;
}

/* A value as the nearest one of a float type. */
static double round_to(const sercat_element *element, long double value)
{
    uint8_t item[MAX_NUMBER_NBYTES];

    sercat_store_number(element->type, value, item);
    return (double)sercat_load_number(element->type, item);
}

static bool cast_item(const struct step *step, long double encoded, uint8_t *item)
{
    if (!element_has_class(step->encoded, SERCAT_CLASS_INTEGER) ||
        !element_has_class(step->decoded, SERCAT_CLASS_INTEGER))
        return sercat_store_number(step->decoded->type, encoded, item);

    uint64_t bits = bits_of(encoded);
    memcpy(item, &bits, sizeof bits);
    return true;
}

static bool add_item(const struct step *step, long double encoded, uint8_t *item)
{
    uint64_t sum;

    if (element_has_class(step->decoded, SERCAT_CLASS_FLOAT)) {
        double previous = (double)sercat_load_number(step->decoded->type, item);

        return sercat_store_number(step->decoded->type, previous + round_to(step->decoded, encoded),
                                   item);
    }
    memcpy(&sum, item, sizeof sum);
    sum += bits_of(encoded);
    memcpy(item, &sum, sizeof sum);
    return true;
}

/* NumPy divides integers as float64, and floats in their own type. */
static bool unscale_item(const struct step *step, long double encoded, uint8_t *item)
{
    const sercat_element *type =
        element_has_class(step->encoded, SERCAT_CLASS_FLOAT) ? step->encoded : &float64;
    double quotient = round_to(type, (double)encoded / round_to(type, step->scale));

    return sercat_store_number(step->decoded->type,
                               round_to(type, quotient + round_to(type, step->offset)), item);
}

/* Rounding cannot be undone, and the rounded numbers are the array's values. */
static const char *decode_rounded(const struct step *step, struct chunk_data *data)
{
    (void)step;
    (void)data;
    return NULL;
}

/* The first byte says how many bits of the last are padding. */
static const char *decode_bits(const struct step *step, struct chunk_data *data)
{
    (void)step;
    if (data->nbytes == 0 || data->bytes[0] > 8 * (data->nbytes - 1))
        return fault_size;

    size_t nitems = 8 * (data->nbytes - 1) - data->bytes[0];
    uint8_t *items = chunk_data_allocate(data, nitems, 1);
    if (!items)
        return fault_too_large;
    for (size_t i = 0; i < nitems; i++)
        items[i] = data->bytes[1 + i / 8] >> (7 - i % 8) & 1;
    chunk_data_replace(data, items, nitems);
    return NULL;
}

/* Categories count from 1. Any other number is the empty string. */
static const char *decode_categories(const struct step *step, struct chunk_data *data)
{
    size_t nitems = data->nbytes / step->encoded->nbytes;
    uint8_t *items = chunk_data_allocate(data, nitems, step->item_nbytes);

    if (!items)
        return fault_too_large;
    for (size_t i = 0; i < nitems; i++) {
        uint64_t label =
            bits_of(load_stored(step->encoded, data->bytes + i * step->encoded->nbytes)) - 1;

        if (label < step->nlabels)
            memcpy(items + i * step->item_nbytes, step->labels + label * step->item_nbytes,
                   step->item_nbytes);
    }
    chunk_data_replace(data, items, nitems * step->item_nbytes);
    return NULL;
}

/* ---- Settings ---- */

static bool report_settings(const struct zarr_array *array, const struct step *step)
{
    return node_report(&array->node, SERCAT_UNSUPPORTED,
                       "cannot read the filter '%s' with these settings", step->kind->name);
}

/* The setting is one of two names, the first that is given. NULL unless it is a type of numbers. */
static const sercat_element *read_number_type(const struct zarr_array *array,
                                              const struct step *step, const sercat_node *settings,
                                              const char *name, const char *other_name)
{
    sercat_context *context = array->node.context;
    const char *spelling = text_of_member(context, settings, name);

    if (!*spelling)
        spelling = text_of_member(context, settings, other_name);
    if (version3_spell_type(context, spelling, NULL))
        spelling = version3_spell_type(context, spelling, NULL);

    const sercat_element *element = *spelling ? metadata_parse_type(context, spelling) : NULL;
    if (*spelling && !element)
        return NULL;
    if (element && element->nbytes <= sizeof(double) &&
        element_has_class(element, SERCAT_CLASS_INTEGER | SERCAT_CLASS_FLOAT))
        return element;
    report_settings(array, step);
    return NULL;
}

static bool configure_types(struct zarr_array *array, const sercat_node *settings,
                            struct step *step)
{
    bool is_astype = text_is(step->kind->name, "astype");

    step->decoded = read_number_type(array, step, settings, "dtype", "decode_dtype");
    step->encoded = step->decoded ? read_number_type(array, step, settings,
                                                     is_astype ? "encode_dtype" : "astype", "dtype")
                                  : NULL;
    return step->encoded != NULL;
}

static bool configure_delta(struct zarr_array *array, const sercat_node *settings,
                            struct step *step)
{
    return configure_types(array, settings, step) &&
           (element_has_class(step->decoded, SERCAT_CLASS_FLOAT) ||
            element_has_class(step->encoded, SERCAT_CLASS_INTEGER) || report_settings(array, step));
}

static bool configure_scaled(struct zarr_array *array, const sercat_node *settings,
                             struct step *step)
{
    sercat_context *context = array->node.context;

    return configure_types(array, settings, step) &&
           ((sercat_get_float(sercat_member(context, settings, "scale"), &step->scale) &&
             sercat_get_float(sercat_member(context, settings, "offset"), &step->offset) &&
             step->scale != 0) ||
            report_settings(array, step));
}

/* The labels are made as items of the array, so this filter must be the first. */
static bool configure_categories(struct zarr_array *array, const sercat_node *settings,
                                 struct step *step)
{
    sercat_context *context = array->node.context;
    const sercat_element *element = array->storage.element;
    const sercat_node *labels = sercat_member(context, settings, "labels");

    step->encoded = read_number_type(array, step, settings, "astype", "astype");
    if (!step->encoded)
        return false;
    if (!element || element->charset == SERCAT_ASCII || array->item_nbytes == 0 ||
        step != array->chain.steps || array->chain.has_lengths ||
        !element_has_class(step->encoded, SERCAT_CLASS_INTEGER))
        return report_settings(array, step);
    step->item_nbytes = array->item_nbytes;
    step->nlabels = sercat_count(labels);

    uint8_t *items = sercat_allocate_array(context, step->nlabels, step->item_nbytes);
    for (size_t i = 0; items && i < step->nlabels; i++) {
        uint8_t *item = items + i * step->item_nbytes;

        if (!fill_parse(context, sercat_child_at(context, labels, i), element, item))
            return report_settings(array, step);
        sercat_swap_items(element, item, 1);
    }
    step->labels = items;
    return items != NULL;
}

const struct step_kind filter_kinds[] = {
    {"astype", STEP_FILTER, .decode = decode_items, configure_types, .decode_item = cast_item},
    {"bitround", STEP_FILTER, .decode = decode_rounded},
    {"categorize", STEP_FILTER, .decode = decode_categories, .configure = configure_categories},
    {"delta", STEP_FILTER, .decode = decode_items, configure_delta, .decode_item = add_item},
    {"fixedscaleoffset", STEP_FILTER, .decode = decode_items, configure_scaled,
     .decode_item = unscale_item},
    {"packbits", STEP_FILTER, .decode = decode_bits},
    {"quantize", STEP_FILTER, .decode = decode_items, configure_types, .decode_item = cast_item},
    {0},
};
