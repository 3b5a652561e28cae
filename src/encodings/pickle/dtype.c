/* From a pickled NumPy type to an element. */
#include "encodings/pickle/objects.h"

#include <inttypes.h>

#define MAX_TYPE_DEPTH 32

/* The items of a type's state. */
enum {
    STATE_ORDER = 1,
    STATE_SUBARRAY,
    STATE_NAMES,
    STATE_FIELDS,
    STATE_NBYTES,
    STATE_METADATA = 8
};

static struct py_value state_item(struct py_value dtype, size_t index)
{
    const struct py_call *call = py_call_of(dtype, "numpy.dtype");

    return py_at(call ? py_items(call->state) : (struct py_values){0}, index);
}

struct py_values dtype_field_names(struct py_value dtype)
{
    return py_items(state_item(dtype, STATE_NAMES));
}

/* (type, offset), or (type, offset, title). */
static struct py_values field_named(struct pickle *pickle, struct py_value dtype, struct text name)
{
    return py_items(py_lookup(pickle, state_item(dtype, STATE_FIELDS), name));
}

struct py_value dtype_of_field(struct pickle *pickle, struct py_value dtype, struct text name)
{
    return py_at(field_named(pickle, dtype, name), 0);
}

/* A date's metadata is (the user's dict, (unit, multiple, 1, 1)). */
struct py_value dtype_metadata(struct py_value dtype)
{
    struct py_value metadata = state_item(dtype, STATE_METADATA);

    return metadata.kind == PY_TUPLE ? py_at(py_items(metadata), 0) : metadata;
}

/* Spells the type as a .npy header would, such as "<f8", and parses that. */
static const sercat_element *parse_simple(struct pickle *pickle, struct py_value dtype,
                                          struct py_value code)
{
    struct py_values time = py_items(py_at(py_items(state_item(dtype, STATE_METADATA)), 1));
    struct buffer descr = {0};
    struct text unit;
    uint64_t multiple;

    if (!py_is_string(code) || !view_spend(pickle, code.text.nbytes))
        return NULL;
    buffer_append_string(&descr, py_equals(state_item(dtype, STATE_ORDER), ">") ? ">" : "<");
    buffer_append(&descr, code.text.bytes, code.text.nbytes);
    if (standard_get_bytes(pickle, py_at(time, 0), &unit) && !text_equals(unit, "generic") &&
        py_get_size(py_at(time, 1), &multiple)) {
        buffer_append_string(&descr, "[");
        if (multiple != 1)
            buffer_printf(&descr, "%" PRIu64, multiple);
        buffer_append(&descr, unit.bytes, unit.nbytes);
        buffer_append_string(&descr, "]");
    }

    sercat_node node = node_string((struct text){descr.bytes, descr.nbytes});
    const sercat_element *element = sercat_parse_dtype(pickle->context, &node);
    buffer_free(&descr);
    return element;
}

static const sercat_element *translate(struct pickle *pickle, struct py_value dtype,
                                       unsigned depth);

/* subarray is (the type of an item, shape). */
static const sercat_element *parse_subarray(struct pickle *pickle, struct py_values subarray,
                                            unsigned depth)
{
    const sercat_element *item = translate(pickle, py_at(subarray, 0), depth + 1);
    uint64_t shape[SERCAT_MAX_RANK];
    size_t rank;

    if (!item || !py_get_sizes(py_at(subarray, 1), shape, &rank))
        return NULL;
    while (item && rank-- > 0) {
        if (item->nbytes == 0 || shape[rank] > NPY_MAX_ITEM_NBYTES / item->nbytes)
            return NULL;
        item = sercat_element_repeat(pickle->context, item, shape[rank]);
        if (!item)
            builder_fail(pickle->builder);
    }
    return item;
}

static bool parse_field(struct pickle *pickle, struct py_value dtype, struct py_value name,
                        unsigned depth, sercat_field *part)
{
    uint64_t offset;

    if (!py_is_string(name) || memchr(name.text.bytes, 0, name.text.nbytes) ||
        !view_spend(pickle, VIEW_VALUE_COST + name.text.nbytes))
        return false;

    struct py_values field = field_named(pickle, dtype, name.text);
    if (!py_get_size(py_at(field, 1), &offset))
        return false;
    part->name = arena_copy(&pickle->context->arena, name.text.bytes, name.text.nbytes);
    part->offset = offset;
    part->element = translate(pickle, py_at(field, 0), depth + 1);
    if (part->element && field.count > 2) {
        sercat_node title = py_is_string(field.at[2]) ? node_string(field.at[2].text) : node_null();
        part->element = dtype_with_title(pickle->context, part->element, &title);
    }
    return part->element != NULL;
}

/* Fields may lie in any order, and may even overlap. */
static const sercat_element *parse_record(struct pickle *pickle, struct py_value dtype,
                                          unsigned depth)
{
    struct py_values names = dtype_field_names(dtype);
    uint64_t nbytes;

    if (!py_get_size(state_item(dtype, STATE_NBYTES), &nbytes) || nbytes > NPY_MAX_ITEM_NBYTES ||
        !view_spend(pickle, names.count * sizeof(sercat_field)))
        return NULL;

    sercat_element *record = sercat_allocate(pickle->context, sizeof *record);
    sercat_field *fields = sercat_allocate(pickle->context, names.count * sizeof *fields);
    *record = (sercat_element){SERCAT_TYPE_RECORD, nbytes, names.count, fields,
                               .form = SERCAT_FORM_RECORD};
    for (size_t i = 0; i < names.count; i++) {
        if (!parse_field(pickle, dtype, names.at[i], depth, &fields[i]) ||
            fields[i].offset + fields[i].element->nbytes > nbytes)
            return NULL;
    }
    return record;
}

static bool has_shared_bytes(struct pickle *pickle, const sercat_element *record)
{
    if (!view_spend(pickle, record->nfields * record->nfields / 16))
        return true;
    for (const sercat_field *a = record->fields; a < record->fields + record->nfields; a++) {
        for (const sercat_field *b = record->fields; b < a; b++) {
            if (a->offset < b->offset + b->element->nbytes &&
                b->offset < a->offset + a->element->nbytes)
                return true;
        }
    }
    return false;
}

static const sercat_element *parse(struct pickle *pickle, struct py_value dtype, unsigned depth)
{
    struct py_value code = py_at(dtype.object->call->arguments, 0);
    struct py_values subarray = py_items(state_item(dtype, STATE_SUBARRAY));

    if (subarray.count > 0)
        return parse_subarray(pickle, subarray, depth);
    if (state_item(dtype, STATE_NAMES).kind == PY_NONE)
        return code.kind == PY_GLOBAL ? torch_element_named(code.text, "ml_dtypes.")
                                      : parse_simple(pickle, dtype, code);

    /* Bytes that two fields share cannot be put in the machine's order for both. */
    const sercat_element *record = parse_record(pickle, dtype, depth);
    return record && dtype_is_swapped(record) && has_shared_bytes(pickle, record) ? NULL : record;
}

static const sercat_element *translate(struct pickle *pickle, struct py_value dtype, unsigned depth)
{
    struct py_call *call = py_call_of(dtype, "numpy.dtype");

    if (!call || depth == MAX_TYPE_DEPTH)
        return NULL;
    /* A type that is used again is not parsed again, but makes the outer type as much larger. */
    if (call->dtype)
        return depth == 0 || view_spend(pickle, call->dtype->cost) ? call->dtype->element : NULL;

    size_t nproblems = pickle->context->nproblems;
    uint64_t allowance = pickle->allowance;
    call->dtype = arena_allocate(&pickle->arena, sizeof *call->dtype);
    call->dtype->element = parse(pickle, dtype, depth);
    call->dtype->cost = allowance - pickle->allowance;
    if (!builder_has_failed(pickle->builder))
        context_forget(pickle->context, nproblems);
    return call->dtype->element;
}

const sercat_element *dtype_of(struct pickle *pickle, struct py_value dtype)
{
    return translate(pickle, dtype, 0);
}
