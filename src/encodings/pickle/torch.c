/* The calls that make PyTorch's tensors. */
#include "encodings/pickle/objects.h"

/* The first arguments of the functions that rebuild a tensor. */
enum {
    TENSOR_STORAGE,
    TENSOR_OFFSET,
    TENSOR_SHAPE,
    TENSOR_STRIDES,
    TENSOR_QUANTIZER = 4, /* of _rebuild_qtensor */
    TENSOR_EXTRAS = 6     /* _v2 has its flags here; _v3 has a type, and then the flags */
};

static const struct {
    const char *name;    /* or NULL */
    const char *storage; /* or NULL */
    enum sercat_type type;
} types[] = {
    {"bool", "torch.BoolStorage", SERCAT_TYPE_BOOL},
    {"int8", "torch.CharStorage", SERCAT_TYPE_INT8},
    {"uint8", "torch.ByteStorage", SERCAT_TYPE_UINT8},
    {"int16", "torch.ShortStorage", SERCAT_TYPE_INT16},
    {"uint16", NULL, SERCAT_TYPE_UINT16},
    {"int32", "torch.IntStorage", SERCAT_TYPE_INT32},
    {"uint32", NULL, SERCAT_TYPE_UINT32},
    {"int64", "torch.LongStorage", SERCAT_TYPE_INT64},
    {"uint64", NULL, SERCAT_TYPE_UINT64},
    {"float8_e4m3fn", NULL, SERCAT_TYPE_FLOAT8_E4M3},
    {"float8_e5m2", NULL, SERCAT_TYPE_FLOAT8_E5M2},
    {"float16", "torch.HalfStorage", SERCAT_TYPE_FLOAT16},
    {"bfloat16", "torch.BFloat16Storage", SERCAT_TYPE_BFLOAT16},
    {"float32", "torch.FloatStorage", SERCAT_TYPE_FLOAT32},
    {"float64", "torch.DoubleStorage", SERCAT_TYPE_FLOAT64},
    {"complex64", "torch.ComplexFloatStorage", SERCAT_TYPE_COMPLEX64},
    {"complex128", "torch.ComplexDoubleStorage", SERCAT_TYPE_COMPLEX128},
    {NULL, "torch.QInt8Storage", SERCAT_TYPE_INT8},
    {NULL, "torch.QUInt8Storage", SERCAT_TYPE_UINT8},
    {NULL, "torch.QInt32Storage", SERCAT_TYPE_INT32},
    {NULL, "torch.QUInt4x2Storage", SERCAT_TYPE_UINT8},
    {NULL, "torch.QUInt2x4Storage", SERCAT_TYPE_UINT8},
    {NULL, "torch.storage.UntypedStorage", SERCAT_TYPE_UINT8},
};

const sercat_element *torch_element_named(struct text name, const char *prefix)
{
    for (size_t i = 0; i < COUNT_OF(types) && text_starts_with(name, prefix); i++) {
        if (types[i].name && text_equals(text_skip(name, strlen(prefix)), types[i].name))
            return sercat_element_of(types[i].type);
    }
    return NULL;
}

const sercat_element *torch_element_stored(struct text name)
{
    static const char cuda[] = "torch.cuda.";
    /* The oldest files say torch.cuda.FloatStorage. */
    size_t nskipped = text_starts_with(name, cuda) ? sizeof cuda - 1 : 0;

    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (types[i].storage && text_equals(text_skip(name, nskipped),
                                            types[i].storage + (nskipped ? strlen("torch.") : 0)))
            return sercat_element_of(types[i].type);
    }
    return NULL;
}

/* pickle.dump() gives each storage as the bytes of a whole file in torch.save's older layout. */
static void load_from_bytes(struct pickle *pickle, struct py_call *call)
{
    struct py_value value;

    if (!standard_get_bytes(pickle, py_at(call->arguments, 0), &pickle->rest))
        return;
    if (!machine_run(pickle, &value) ||
        (torch_is_legacy(value) && !torch_run_legacy(pickle, &value)))
        builder_fail(pickle->builder);
    else if (value.kind == PY_CALL)
        call->storage = value.object->call->storage;
}

/* NULL if the value is no storage. */
static const struct py_storage *storage_of(struct pickle *pickle, struct py_value value)
{
    struct py_call *call = py_call_of(value, "torch.storage._load_from_bytes");

    if (call && !call->storage)
        load_from_bytes(pickle, call);
    return value.kind == PY_CALL ? value.object->call->storage : NULL;
}

/*
 * Views can show far more than their storage holds, as with a stride of 0. Tied weights show it
 * twice; anything beyond that counts against --max-size.
 */
static bool charge(struct pickle *pickle, const struct py_storage *storage, uint64_t nbytes)
{
    if (nbytes > 2 * storage->bytes.nbytes ||
        *storage->nbytes_shown > 2 * storage->bytes.nbytes - nbytes)
        return context_charge(pickle->context, nbytes, 1);
    *storage->nbytes_shown += nbytes;
    return true;
}

static void add_array(struct pickle *pickle, const struct py_storage *storage,
                      const sercat_array *array)
{
    uint64_t nbytes = array->element->nbytes;
    sercat_node node;

    for (size_t axis = 0; axis < array->rank; axis++) {
        if (__builtin_mul_overflow(nbytes, array->shape[axis], &nbytes))
            nbytes = UINT64_MAX;
    }
    if (charge(pickle, storage, nbytes) && array_make_strided(pickle->context, array, &node) &&
        torch_guard(pickle->context, storage, &node))
        builder_add(pickle->builder, &node);
    else
        builder_fail(pickle->builder);
}

/* A tensor's place in its storage, counted in items. */
struct window {
    uint64_t offset;
    size_t rank;
    uint64_t shape[PICKLE_MAX_RANK];
    uint64_t steps[PICKLE_MAX_RANK];
};

static bool get_window(struct py_values arguments, struct window *window)
{
    size_t nsteps;

    return py_get_size(py_at(arguments, TENSOR_OFFSET), &window->offset) &&
           py_get_sizes(py_at(arguments, TENSOR_SHAPE), window->shape, &window->rank) &&
           py_get_sizes(py_at(arguments, TENSOR_STRIDES), window->steps, &nsteps) &&
           nsteps == window->rank;
}

static bool is_empty(const struct window *window)
{
    for (size_t axis = 0; axis < window->rank; axis++) {
        if (window->shape[axis] == 0)
            return true;
    }
    return false;
}

static bool lies_within(const struct window *window, uint64_t nitems)
{
    uint64_t last = window->offset;

    for (size_t axis = 0; axis < window->rank; axis++) {
        uint64_t span;
        if (__builtin_mul_overflow(window->shape[axis] - 1, window->steps[axis], &span) ||
            __builtin_add_overflow(last, span, &last))
            return false;
    }
    return last < nitems;
}

/* element is NULL for that of the storage. */
static bool show_tensor(struct pickle *pickle, const struct py_object *object,
                        struct py_values arguments, const sercat_element *element,
                        const struct path *path)
{
    const struct py_storage *storage = storage_of(pickle, py_at(arguments, TENSOR_STORAGE));
    size_t strides[PICKLE_MAX_RANK];
    struct window window;

    if (!storage || !get_window(arguments, &window))
        return false;
    if (!element)
        element = storage->element;
    if (is_empty(&window))
        window.offset = 0;
    else if (!lies_within(&window, storage->bytes.nbytes / element->nbytes))
        return view_refuse(pickle, object, path, "the tensor reaches past the end of its storage");
    /* The step along an axis of one item is never taken, and may be anything. */
    for (size_t axis = 0; axis < window.rank; axis++)
        strides[axis] = element->nbytes * (window.shape[axis] > 1 ? window.steps[axis] : 1);
    add_array(pickle, storage,
              &(sercat_array){element, storage->bytes.bytes + window.offset * element->nbytes,
                              window.rank, window.shape, .strides = strides});
    return true;
}

/* The stored integers, and what turns them into real numbers. Those of 4 or 2 bits are packed. */
static bool show_quantized(struct pickle *pickle, const struct py_object *object,
                           struct py_values arguments, const struct path *path)
{
    const struct py_storage *storage = storage_of(pickle, py_at(arguments, TENSOR_STORAGE));
    struct window window;

    if (!storage || !get_window(arguments, &window) ||
        !lies_within(&window, storage->bytes.nbytes / storage->element->nbytes))
        return false;
    view_begin_object(pickle, text_of("torch.quantized"));
    builder_set_name(pickle->builder, name_of("values"));
    show_tensor(pickle, object, arguments, NULL, path);
    view_add_member(pickle, name_of("quantizer"), py_at(arguments, TENSOR_QUANTIZER), path);
    sercat_end(pickle->builder);
    return true;
}

/* The arguments are a layout, and a tuple of the parts. */
static bool show_sparse(struct pickle *pickle, struct py_values arguments, const struct path *path)
{
    static const struct {
        const char *name;
        const char *parts[4];
    } layouts[] = {
        {"torch.sparse_coo", {"indices", "values", "shape", "is_coalesced"}},
        {"torch.sparse_csr", {"crow_indices", "col_indices", "values", "shape"}},
        {"torch.sparse_bsr", {"crow_indices", "col_indices", "values", "shape"}},
        {"torch.sparse_csc", {"ccol_indices", "row_indices", "values", "shape"}},
        {"torch.sparse_bsc", {"ccol_indices", "row_indices", "values", "shape"}},
    };
    const struct py_call *layout =
        py_call_of(py_at(arguments, 0), "torch.serialization._get_layout");
    struct py_values parts = py_items(py_at(arguments, 1));

    for (size_t i = 0; layout && i < COUNT_OF(layouts); i++) {
        if (!py_equals(py_at(layout->arguments, 0), layouts[i].name) ||
            parts.count > COUNT_OF(layouts[i].parts))
            continue;
        view_begin_object(pickle, text_of(layouts[i].name));
        for (size_t part = 0; part < parts.count; part++)
            view_add_member(pickle, name_of(layouts[i].parts[part]), parts.at[part], path);
        sercat_end(pickle->builder);
        return true;
    }
    return false;
}

/* Flags say that the values are still to be negated or conjugated. */
static bool has_flags(struct py_value flags)
{
    return flags.kind != PY_NONE && (flags.kind != PY_DICT || flags.object->items.count > 0);
}

static bool is_named(struct py_value callee, const char *function)
{
    static const char module[] = "torch._utils.";

    return callee.kind == PY_GLOBAL && text_starts_with(callee.text, module) &&
           text_equals(text_skip(callee.text, sizeof module - 1), function);
}

static bool show_rebuilt(struct pickle *pickle, const struct py_object *object,
                         struct py_value callee, struct py_values arguments,
                         const struct path *path)
{
    struct py_value extra = py_at(arguments, TENSOR_EXTRAS);

    if (is_named(callee, "_rebuild_tensor") || is_named(callee, "_rebuild_tensor_v2"))
        return !has_flags(extra) && show_tensor(pickle, object, arguments, NULL, path);
    if (is_named(callee, "_rebuild_tensor_v3")) {
        const sercat_element *element =
            extra.kind == PY_GLOBAL ? torch_element_named(extra.text, "torch.") : NULL;
        return element && !has_flags(py_at(arguments, TENSOR_EXTRAS + 1)) &&
               show_tensor(pickle, object, arguments, element, path);
    }
    if (is_named(callee, "_rebuild_qtensor"))
        return show_quantized(pickle, object, arguments, path);
    if (is_named(callee, "_rebuild_sparse_tensor"))
        return show_sparse(pickle, arguments, path);
    if (!is_named(callee, "_rebuild_parameter") &&
        !is_named(callee, "_rebuild_parameter_with_state") &&
        !is_named(callee, "_rebuild_device_tensor_from_numpy") &&
        !is_named(callee, "_rebuild_device_tensor_from_cpu_tensor"))
        return false;
    view_add(pickle, py_at(arguments, 0), path);
    return true;
}

bool torch_show(struct pickle *pickle, struct py_object *object, const struct path *path)
{
    struct py_value value = {PY_CALL, .object = object};
    const struct py_storage *storage = storage_of(pickle, value);
    const struct py_call *call = object->call;

    if (storage) {
        const sercat_element *element = storage->element;
        add_array(pickle, storage,
                  &(sercat_array){element, storage->bytes.bytes, 1,
                                  .shape = &(uint64_t){storage->bytes.nbytes / element->nbytes},
                                  &element->nbytes});
        return true;
    }
    /* A subclass of Tensor, or one with attributes: (function, class, arguments, attributes). */
    if (py_call_of(value, "torch._tensor._rebuild_from_type_v2"))
        return show_rebuilt(pickle, object, py_at(call->arguments, 0),
                            py_items(py_at(call->arguments, 2)), path);
    /* Before PyTorch 0.4.1, a Parameter was made by calling its class. */
    if (py_call_of(value, "torch.nn.parameter.Parameter") && call->arguments.count > 0) {
        view_add(pickle, call->arguments.at[0], path);
        return true;
    }
    return show_rebuilt(pickle, object, call->callee, call->arguments, path);
}
