/* The calls that make NumPy's arrays and scalars, and the arrays that joblib keeps beside them. */
#include "encodings/pickle/objects.h"

#define JOBLIB_WRAPPER "joblib.numpy_pickle.NumpyArrayWrapper"
#define RECONSTRUCT "numpy.core.multiarray._reconstruct"
#define FROM_BUFFER "numpy.core.numeric._frombuffer"

/* An array as a pickle describes it. */
struct pickled_array {
    struct py_value dtype;
    struct py_value data; /* bytes, or a list of objects in row-major order */
    enum sercat_order order;
    size_t rank;
    uint64_t shape[SERCAT_MAX_RANK];
    bool is_scalar; /* such as numpy.float64(1), which is no array */
};

/* An item of an array whose fields hold objects is a tuple, and only its type has the names. */
static bool add_object(struct pickle *pickle, struct py_value dtype, struct py_value item,
                       const struct path *path)
{
    struct py_values names = dtype_field_names(dtype);

    if (names.count == 0 || item.kind != PY_TUPLE || item.object->items.count != names.count)
        return view_add(pickle, item, path);

    bool ok = sercat_begin_record(pickle->builder);
    path = view_keep_path(pickle, path);
    for (size_t i = 0; ok && i < names.count; i++) {
        struct text name = py_is_string(names.at[i]) ? names.at[i].text : text_of("");
        struct path field_path = path_member(path, name_intern(name));

        builder_set_name(pickle->builder, field_path.name);
        ok = view_spend(pickle, VIEW_VALUE_COST + name.nbytes) &&
             add_object(pickle, dtype_of_field(pickle, dtype, name), item.object->items.at[i],
                        &field_path);
    }
    return ok && sercat_end(pickle->builder);
}

/* Adds the part of an array of objects that begins with *next, from an axis down. */
static bool add_objects(struct pickle *pickle, const struct pickled_array *parts, size_t axis,
                        size_t *next, const struct path *path)
{
    if (axis == parts->rank)
        return add_object(pickle, parts->dtype, py_at(py_items(parts->data), (*next)++), path);

    bool ok = view_spend(pickle, VIEW_VALUE_COST) && sercat_begin_list(pickle->builder);
    path = view_keep_path(pickle, path);
    for (uint64_t i = 0; ok && i < parts->shape[axis]; i++) {
        struct path item_path = path_index(path, i);
        ok = add_objects(pickle, parts, axis + 1, next, &item_path);
    }
    return ok && sercat_end(pickle->builder);
}

enum array_outcome {
    ADDED,
    NO_BYTES,
    UNKNOWN_TYPE,
    WRONG_SIZE
};

static enum array_outcome add_items(struct pickle *pickle, sercat_builder *builder,
                                    const struct pickled_array *parts)
{
    const sercat_element *element = dtype_of(pickle, parts->dtype);
    struct text bytes;

    if (!standard_get_bytes(pickle, parts->data, &bytes))
        return NO_BYTES;
    if (!element)
        return UNKNOWN_TYPE;
    if (sercat_shape_product(parts->rank, parts->shape, element->nbytes) != bytes.nbytes)
        return WRONG_SIZE;

    const uint64_t *shape =
        context_copy(pickle->context, parts->shape, parts->rank * sizeof *shape);
    npy_keep_type(builder,
                  &(sercat_storage){.element = element, .rank = parts->rank, .shape = shape});
    /* An array of rank 0 is no attribute in a container. */
    if (parts->rank == 0 && !parts->is_scalar && element_is_number(element))
        sercat_set_role(builder, SERCAT_DATASET);
    /* Python has one object for each single byte, which must not tie the arrays that hold it. */
    if (bytes.nbytes == 1)
        bytes.bytes = context_copy(pickle->context, bytes.bytes, 1);
    npy_add_items(builder, element, bytes.bytes, parts->rank, shape, parts->order);
    return ADDED;
}

static bool show_array(struct pickle *pickle, const struct py_object *object,
                       const struct pickled_array *parts, const struct path *path)
{
    enum array_outcome outcome = WRONG_SIZE;

    if (parts->data.kind != PY_LIST) {
        outcome = add_items(pickle, pickle->builder, parts);
    } else if (sercat_shape_product(parts->rank, parts->shape, 1) == py_items(parts->data).count) {
        add_objects(pickle, parts, 0, &(size_t){0}, path);
        outcome = ADDED;
    }
    if (outcome == WRONG_SIZE)
        return view_refuse(pickle, object, path, "the array's data does not fit its shape");
    if (outcome == UNKNOWN_TYPE)
        return view_add_unread(pickle, path, "sercat lacks the NumPy type of this array");
    return outcome == ADDED;
}

/* The state is (version, shape, dtype, is column-major, data); the oldest has no version. */
static bool parts_from_state(struct py_values items, struct pickled_array *parts)
{
    if (items.count != 4 && items.count != 5)
        return false;

    const struct py_value *last = &items.at[items.count - 1];
    bool has_flag = last[-1].kind == PY_BOOLEAN || last[-1].kind == PY_INTEGER;
    parts->dtype = last[-2];
    parts->order = has_flag && last[-1].integer ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    parts->data = *last;
    return has_flag && py_get_sizes(last[-3], parts->shape, &parts->rank);
}

/* The item of a mask has a boolean for each value in an item of the data, and no padding. */
static const sercat_element *mask_element(struct pickle *pickle, const sercat_element *element)
{
    if (element && element->form == SERCAT_FORM_ARRAY) {
        const sercat_element *item = mask_element(pickle, element->item);
        const sercat_element *array =
            item ? sercat_element_repeat(pickle->context, item, element->nfields) : NULL;

        if (!array)
            builder_fail(pickle->builder);
        return array;
    }
    if (!element || element->form != SERCAT_FORM_RECORD)
        return sercat_element_of(SERCAT_TYPE_BOOL);

    sercat_element *record = sercat_allocate(pickle->context, sizeof *record);
    sercat_field *fields = sercat_allocate(pickle->context, element->nfields * sizeof *fields);
    *record = (sercat_element){SERCAT_TYPE_RECORD, 0, element->nfields, fields,
                               .form = SERCAT_FORM_RECORD};
    for (size_t i = 0; i < element->nfields; i++) {
        fields[i] = (sercat_field){element->fields[i].name, record->nbytes,
                                   mask_element(pickle, element->fields[i].element)};
        if (!fields[i].element)
            return NULL;
        record->nbytes += fields[i].element->nbytes;
    }
    return record;
}

/* The state is that of an array, then the bytes of the mask, and the fill value. */
static bool show_masked(struct pickle *pickle, const struct py_object *object,
                        const struct path *path)
{
    struct py_values state = py_items(object->call->state);
    struct path data_path = path_member(path, name_of("data"));
    struct pickled_array parts = {0};
    struct text mask;

    if (state.count != 7 || !parts_from_state((struct py_values){state.at, 5, 0}, &parts) ||
        !standard_get_bytes(pickle, state.at[5], &mask))
        return false;

    const sercat_element *item = dtype_of(pickle, parts.dtype);
    const sercat_element *flags =
        item || parts.data.kind == PY_LIST ? mask_element(pickle, item) : NULL;
    if (!flags || mask.nbytes != sercat_shape_product(parts.rank, parts.shape, flags->nbytes))
        return false;
    view_begin_object(pickle, text_of("numpy.ma.MaskedArray"));
    builder_set_name(pickle->builder, data_path.name);
    if (!show_array(pickle, object, &parts, &data_path))
        view_add(pickle, parts.data, &data_path);
    builder_set_name(pickle->builder, name_of("mask"));
    sercat_add_array(pickle->builder, flags, mask.bytes, parts.rank, parts.shape, parts.order);
    view_add_member(pickle, name_of("fill_value"), state.at[6], path);
    sercat_end(pickle->builder);
    return true;
}

static bool parts_from_scalar(struct py_value value, struct pickled_array *parts)
{
    const struct py_call *call = py_call_of(value, "numpy.core.multiarray.scalar");

    if (call)
        *parts = (struct pickled_array){.dtype = py_at(call->arguments, 0),
                                        .data = py_at(call->arguments, 1),
                                        .is_scalar = true};
    return call != NULL;
}

const sercat_node *numpy_scalar(struct pickle *pickle, struct py_value value)
{
    struct pickled_array parts;

    if (!parts_from_scalar(value, &parts))
        return NULL;

    sercat_builder *builder = sercat_builder_new(pickle->context);
    if (add_items(pickle, builder, &parts) != ADDED)
        return NULL;
    const sercat_node *scalar = sercat_builder_finish(builder);
    if (!scalar)
        builder_fail(pickle->builder);
    return scalar;
}

/*
 * The data is a row-major array, whose axes are then put in the order that is given. This copies it
 * in that order. Data that does not fit its type and shape is left for show_array() to report.
 */
static bool transpose(struct pickle *pickle, struct pickled_array *parts, struct py_value order)
{
    const sercat_element *element = dtype_of(pickle, parts->dtype);
    const struct pickled_array stored = *parts;
    uint64_t axes[SERCAT_MAX_RANK];
    size_t strides[SERCAT_MAX_RANK];
    uint64_t used_axes = 0;
    struct text bytes;

    if (!py_get_sizes(order, axes, &parts->rank) || parts->rank != stored.rank ||
        !standard_get_bytes(pickle, parts->data, &bytes))
        return false;
    if (!element ||
        sercat_shape_product(parts->rank, parts->shape, element->nbytes) != bytes.nbytes)
        return true;
    for (size_t i = 0; i < stored.rank; i++) {
        if (axes[i] >= stored.rank || (used_axes >> axes[i] & 1))
            return false;
        used_axes |= UINT64_C(1) << axes[i];
        parts->shape[i] = stored.shape[axes[i]];
        strides[i] = element->nbytes;
        for (size_t inner = axes[i] + 1; inner < stored.rank; inner++)
            strides[i] *= stored.shape[inner];
    }

    const sercat_array array = {element, bytes.bytes, stored.rank, parts->shape,
                                .strides = strides};
    if (bytes.nbytes > 0)
        bytes.bytes = array_contiguous_data(pickle->context, &array, SERCAT_ROW_MAJOR);
    parts->data = (struct py_value){PY_BYTES, .text = bytes};
    return bytes.bytes || builder_fail(pickle->builder);
}

/* Protocol 5 calls _frombuffer(data, dtype, shape, "C" or "F"), or with "K" and the axes. */
static bool show_buffer(struct pickle *pickle, const struct py_object *object,
                        const struct path *path)
{
    struct py_values arguments = object->call->arguments;
    struct py_value order = py_at(arguments, 3);
    struct pickled_array parts = {.dtype = py_at(arguments, 1),
                                  .data = py_at(arguments, 0),
                                  .order = py_equals(order, "F") ? SERCAT_COLUMN_MAJOR
                                                                 : SERCAT_ROW_MAJOR};

    if (!py_get_sizes(py_at(arguments, 2), parts.shape, &parts.rank))
        return false;
    if (py_equals(order, "K") && py_at(arguments, 4).kind != PY_NONE &&
        !transpose(pickle, &parts, py_at(arguments, 4)))
        return false;
    return show_array(pickle, object, &parts, path);
}

/* ---- joblib: a wrapper's state describes an array, whose bytes follow at once. ---- */

static struct py_value attribute(struct pickle *pickle, const struct py_call *call,
                                 const char *name)
{
    return py_lookup(pickle, call->state, text_of(name));
}

static bool parts_from_wrapper(struct pickle *pickle, const struct py_call *call,
                               struct pickled_array *parts)
{
    parts->dtype = attribute(pickle, call, "dtype");
    parts->data = call->inline_data;
    parts->order =
        py_equals(attribute(pickle, call, "order"), "F") ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR;
    return py_get_sizes(attribute(pickle, call, "shape"), parts->shape, &parts->rank);
}

bool numpy_take_inline_array(struct pickle *pickle, struct py_object *object)
{
    struct py_call *call = py_call_of((struct py_value){PY_CALL, .object = object}, JOBLIB_WRAPPER);
    struct text *rest = &pickle->rest;
    struct pickled_array parts;

    if (!call || !parts_from_wrapper(pickle, call, &parts))
        return !builder_has_failed(pickle->builder);

    /* An array that holds objects follows as a pickle of its own. */
    const sercat_element *dtype = dtype_of(pickle, parts.dtype);
    if (!dtype && text_starts_with(*rest, "\x80"))
        return machine_run(pickle, &call->inline_data);
    if (!dtype)
        return sercat_report(pickle->context, SERCAT_UNSUPPORTED, object->source, NULL,
                             "the type of this array is not supported");

    /* Since joblib 1.2, a byte gives the length of some padding. */
    size_t start = 0;
    if (attribute(pickle, call, "numpy_array_alignment_bytes").kind != PY_NONE)
        start = 1 + (rest->nbytes > 0 ? (uint8_t)rest->bytes[0] : 0);
    uint64_t nbytes = sercat_shape_product(parts.rank, parts.shape, dtype->nbytes);
    if (start > rest->nbytes || nbytes > rest->nbytes - start)
        return sercat_report(pickle->context, SERCAT_INVALID, rest->bytes, NULL,
                             "the pickle ends inside an array");
    call->inline_data = (struct py_value){PY_BYTES, .text = {rest->bytes + start, nbytes}};
    *rest = text_skip(*rest, start + nbytes);
    return true;
}

/* Before joblib 0.10, each array went into a file of its own beside the pickle. */
static bool show_sidecar(struct pickle *pickle, struct py_value value, const struct path *path)
{
    if (!py_call_of(value, "joblib.numpy_pickle.NDArrayWrapper") &&
        !py_call_of(value, "joblib.numpy_pickle.ZNDArrayWrapper"))
        return false;

    struct py_value file = attribute(pickle, value.object->call, "filename");
    return py_is_string(file) && view_spend(pickle, file.text.nbytes) &&
           view_add_unread(
               pickle, path,
               context_printf(pickle->context, "joblib saved this array in the file %s",
                              arena_copy(&pickle->arena, file.text.bytes, file.text.nbytes)));
}

/* ---- Any of them ---- */

struct py_value numpy_attributes(struct pickle *pickle, struct py_value value)
{
    struct py_value dtype = {.kind = PY_NONE};

    if (py_call_of(value, RECONSTRUCT))
        dtype = py_at(py_items(value.object->call->state), 2);
    else if (py_call_of(value, FROM_BUFFER))
        dtype = py_at(value.object->call->arguments, 1);
    else if (py_call_of(value, JOBLIB_WRAPPER))
        dtype = attribute(pickle, value.object->call, "dtype");
    return dtype_metadata(dtype);
}

bool numpy_show(struct pickle *pickle, struct py_object *object, const struct path *path)
{
    struct py_value value = {PY_CALL, .object = object};
    const struct py_call *call = object->call;
    struct pickled_array parts = {0};

    if (!py_is_bare_call(object))
        return false;
    if (call->inline_data.kind == PY_BYTES)
        return parts_from_wrapper(pickle, call, &parts) && show_array(pickle, object, &parts, path);
    if (call->inline_data.kind != PY_NONE) {
        view_add_bare(pickle, call->inline_data, path);
        return true;
    }
    if (py_call_of(value, "numpy.ma.core._mareconstruct"))
        return show_masked(pickle, object, path);
    if (py_call_of(value, RECONSTRUCT))
        return parts_from_state(py_items(call->state), &parts) &&
               show_array(pickle, object, &parts, path);
    if (call->state.kind != PY_NONE)
        return show_sidecar(pickle, value, path);
    if (py_call_of(value, FROM_BUFFER))
        return show_buffer(pickle, object, path);
    return parts_from_scalar(value, &parts) && show_array(pickle, object, &parts, path);
}
