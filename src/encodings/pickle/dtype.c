/* A pickled NumPy type, translated to the description that a .npy header would have. */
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

static const struct py_dtype *translate(struct pickle *pickle, struct py_value value,
                                        unsigned depth);

static void add_string(sercat_builder *builder, const char *string)
{
    sercat_add_string(builder, string, strlen(string));
}

/* Such as "<f8". A date's metadata is (dict, (unit, multiple, 1, 1)). */
static bool add_simple(struct pickle *pickle, sercat_builder *builder, struct py_value code,
                       struct py_values state)
{
    struct py_values time = py_items(py_at(py_items(py_at(state, STATE_METADATA)), 1));
    struct buffer descr = {0};
    struct text unit;
    uint64_t multiple;

    if (!py_is_string(code) || !view_spend(pickle, code.text.nbytes))
        return false;
    buffer_append_string(&descr, py_equals(py_at(state, STATE_ORDER), ">") ? ">" : "<");
    buffer_append(&descr, code.text.bytes, code.text.nbytes);
    if (standard_get_bytes(pickle, py_at(time, 0), &unit) && !text_equals(unit, "generic") &&
        py_get_size(py_at(time, 1), &multiple)) {
        buffer_append_string(&descr, "[");
        if (multiple != 1)
            buffer_printf(&descr, "%" PRIu64, multiple);
        buffer_append(&descr, unit.bytes, unit.nbytes);
        buffer_append_string(&descr, "]");
    }
    sercat_add_string(builder, descr.bytes, descr.nbytes);
    buffer_free(&descr);
    return true;
}

static bool add_gap(sercat_builder *builder, uint64_t start, struct py_value end_value)
{
    uint64_t end;

    if (!py_get_size(end_value, &end) || end < start)
        return false;
    if (end > start) {
        sercat_begin_list(builder);
        add_string(builder, "");
        add_string(builder, context_printf(builder_context(builder), "|V%" PRIu64, end - start));
        sercat_end(builder);
    }
    return true;
}

/* Adds [name, descr] or [name, descr, shape]. The type of a subarray has (item's type, shape). */
static bool add_field(struct pickle *pickle, sercat_builder *builder, struct text name,
                      struct py_value type, unsigned depth, uint64_t *nbytes)
{
    const struct py_call *call = py_call_of(type, "numpy.dtype");
    struct py_values subarray =
        call ? py_items(py_at(py_items(call->state), STATE_SUBARRAY)) : (struct py_values){0};
    const struct py_dtype *item = translate(pickle, subarray.count ? *subarray.at : type, depth);
    uint64_t shape[PICKLE_MAX_RANK];
    size_t rank = 0;

    if (!item || !item->parsed || !view_spend(pickle, item->cost + name.nbytes) ||
        (subarray.count > 0 && !py_get_sizes(py_at(subarray, 1), shape, &rank)))
        return false;
    sercat_begin_list(builder);
    sercat_add_string(builder, name.bytes, name.nbytes);
    sercat_add_node(builder, item->descr);
    *nbytes = item->nbytes;
    if (rank > 0 && sercat_begin_list(builder)) {
        for (size_t axis = 0; axis < rank; axis++) {
            sercat_add_unsigned(builder, shape[axis]);
            *nbytes *= shape[axis];
        }
        sercat_end(builder);
    }
    return sercat_end(builder);
}

/* The state has the names in order, and a dict with a (type, offset) for each. */
static bool add_record(struct pickle *pickle, sercat_builder *builder, struct py_values state,
                       unsigned depth)
{
    struct py_values names = py_items(py_at(state, STATE_NAMES));
    struct py_value fields = py_at(state, STATE_FIELDS);
    uint64_t end = 0;

    if (fields.kind != PY_DICT || !sercat_begin_list(builder))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        struct py_value name = names.at[i];
        uint64_t nbytes;

        if (!py_is_string(name) || !view_spend(pickle, VIEW_VALUE_COST))
            return false;
        struct py_values field = py_items(py_lookup(pickle, fields, name.text));
        if (!add_gap(builder, end, py_at(field, 1)) ||
            !add_field(pickle, builder, name.text, py_at(field, 0), depth + 1, &nbytes))
            return false;
        end = (uint64_t)py_at(field, 1).integer + nbytes;
    }
    return add_gap(builder, end, py_at(state, STATE_NBYTES)) && sercat_end(builder);
}

static void parse(struct pickle *pickle, const struct py_call *call, unsigned depth,
                  struct py_dtype *dtype)
{
    sercat_context *context = pickle->context;
    sercat_builder *builder = sercat_builder_new(context);
    struct py_values state = py_items(call->state);
    uint64_t allowance = pickle->allowance;

    if (py_at(state, STATE_NAMES).kind != PY_NONE
            ? !add_record(pickle, builder, state, depth)
            : !add_simple(pickle, builder, py_at(call->arguments, 0), state))
        return;
    dtype->cost = allowance - pickle->allowance;
    dtype->descr = sercat_builder_finish(builder);
    dtype->parsed = dtype->descr ? sercat_parse_dtype(context, dtype->descr) : NULL;
    if (dtype->parsed)
        dtype->nbytes = dtype->parsed->nbytes;
}

static const struct py_dtype *translate(struct pickle *pickle, struct py_value value,
                                        unsigned depth)
{
    struct py_call *call = py_call_of(value, "numpy.dtype");

    if (!call || depth == MAX_TYPE_DEPTH)
        return NULL;
    if (!call->dtype) {
        struct py_dtype *dtype = arena_allocate(&pickle->arena, sizeof *dtype);
        struct py_value code = py_at(call->arguments, 0);
        size_t nproblems = pickle->context->nproblems;

        call->dtype = dtype;
        if (code.kind == PY_GLOBAL)
            dtype->element = torch_element_named(code.text, "ml_dtypes.");
        else
            parse(pickle, call, depth, dtype);
        if (dtype->element)
            dtype->nbytes = dtype->element->nbytes;
        if (!builder_has_failed(pickle->builder))
            context_forget(pickle->context, nproblems);
    }
    return call->dtype->parsed || call->dtype->element ? call->dtype : NULL;
}

const struct py_dtype *dtype_of(struct pickle *pickle, struct py_value value)
{
    return translate(pickle, value, 0);
}
