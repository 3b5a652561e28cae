/* The calls that make PyTorch's tensors. */
#include "encodings/pickle/objects.h"

#include <limits.h>

#define PAST_THE_END "the tensor reaches past the end of its storage"
#define FROM_TYPE "torch._tensor._rebuild_from_type_v2"

/* The first arguments of the functions that rebuild a tensor. */
enum {
    TENSOR_STORAGE,
    TENSOR_OFFSET,
    TENSOR_SHAPE,
    TENSOR_STRIDES,
    TENSOR_QUANTIZER = 4, /* of _rebuild_qtensor */
    TENSOR_EXTRAS = 6     /* _v2 has its flags here; _v3 has a type, and then the flags */
};

const sercat_element *torch_element_named(struct text name, const char *prefix)
{
    return text_take_prefix(&name, prefix) ? sercat_element_named(name.bytes, name.nbytes) : NULL;
}

static void add_array(struct pickle *pickle, const struct py_storage *storage,
                      const sercat_array *array)
{
    uint64_t nbytes = sercat_shape_product(array->rank, array->shape, array->element->nbytes);
    sercat_node node;

    /* A tensor of rank 0 is an array too, and so no attribute in a container. */
    sercat_set_role(pickle->builder, array->rank == 0 ? SERCAT_DATASET : SERCAT_ATTRIBUTE);
    if (!torch_charge(pickle->context, storage, nbytes) ||
        !array_make_strided(pickle->context, array, &node) ||
        !torch_guard(pickle->context, storage, &node)) {
        builder_fail(pickle->builder);
        return;
    }
    /* A single number keeps no address but this, by which pipeline/tied.c knows it. */
    if (array->rank == 0)
        node_set_source(&node, array->data);
    builder_add(pickle->builder, &node);
}

/* A tensor's place in its storage, counted in items. */
struct window {
    uint64_t offset;
    size_t rank;
    uint64_t shape[SERCAT_MAX_RANK];
    uint64_t steps[SERCAT_MAX_RANK];
};

static bool get_window(struct py_values arguments, struct window *window)
{
    size_t nsteps;

    return py_get_size(py_at(arguments, TENSOR_OFFSET), &window->offset) &&
           py_get_sizes(py_at(arguments, TENSOR_SHAPE), window->shape, &window->rank) &&
           py_get_sizes(py_at(arguments, TENSOR_STRIDES), window->steps, &nsteps) &&
           nsteps == window->rank;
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
    const struct py_storage *storage = torch_storage_of(pickle, py_at(arguments, TENSOR_STORAGE));
    size_t strides[SERCAT_MAX_RANK];
    struct window window;

    if (!storage || !get_window(arguments, &window))
        return false;
    if (!element)
        element = storage->element;
    if (sercat_shape_product(window.rank, window.shape, 1) == 0)
        window.offset = 0;
    else if (!lies_within(&window, storage->nbytes / element->nbytes))
        return view_refuse(pickle, object, path, PAST_THE_END);
    /* The step along an axis of one item is never taken, and may be anything. */
    for (size_t axis = 0; axis < window.rank; axis++)
        strides[axis] = element->nbytes * (window.shape[axis] > 1 ? window.steps[axis] : 1);
    add_array(pickle, storage,
              &(sercat_array){element, torch_data(storage) + window.offset * element->nbytes,
                              window.rank, window.shape, .strides = strides});
    return true;
}

/* How many items a window has if they are adjacent and in row-major order; or else UINT64_MAX. */
static uint64_t count_adjacent(const struct window *window)
{
    uint64_t nitems = 1;

    if (sercat_shape_product(window->rank, window->shape, 1) == 0)
        return 0;
    for (size_t axis = window->rank; axis-- > 0;) {
        if ((window->shape[axis] > 1 && window->steps[axis] != nitems) ||
            __builtin_mul_overflow(nitems, window->shape[axis], &nitems))
            return UINT64_MAX;
    }
    return nitems;
}

/* Values of 4 or 2 bits fill each byte from its low end. PyTorch counts their offset in bytes. */
static bool show_packed(struct pickle *pickle, const struct py_object *object,
                        const struct py_storage *storage, const struct window *window,
                        const struct path *path)
{
    const unsigned per_byte = CHAR_BIT / storage->nbits;
    uint64_t nitems = count_adjacent(window);

    if (nitems == UINT64_MAX)
        return view_add_unread(pickle, path, "the values share bytes, and are not in order");
    if (window->offset > storage->nbytes || nitems > (storage->nbytes - window->offset) * per_byte)
        return view_refuse(pickle, object, path, PAST_THE_END);

    sercat_node packed =
        array_vector(pickle->context, storage->element, torch_data(storage) + window->offset,
                     (nitems + per_byte - 1) / per_byte);
    uint8_t *values = sercat_allocate_array(pickle->context, nitems, 1);
    if (!values || !torch_guard(pickle->context, storage, &packed))
        return builder_fail(pickle->builder);

    const uint8_t *bytes = array_of(&packed)->data;
    for (uint64_t i = 0; i < nitems; i++)
        values[i] = (uint8_t)(bytes[i / per_byte] >> i % per_byte * storage->nbits &
                              ((1U << storage->nbits) - 1));
    sercat_add_array(pickle->builder, storage->element, values, window->rank, window->shape,
                     SERCAT_ROW_MAJOR);
    return true;
}

/* The stored integers, and what turns them into real numbers. */
static bool show_quantized(struct pickle *pickle, const struct py_object *object,
                           struct py_values arguments, const struct path *path)
{
    const struct py_storage *storage = torch_storage_of(pickle, py_at(arguments, TENSOR_STORAGE));
    struct path values_path = path_member(path, name_of("values"));
    struct window window;

    if (!storage || !get_window(arguments, &window))
        return false;
    view_begin_object(pickle, text_of("torch.quantized"));
    builder_set_name(pickle->builder, values_path.name);
    if (storage->nbits > 0)
        show_packed(pickle, object, storage, &window, &values_path);
    else
        show_tensor(pickle, object, arguments, NULL, &values_path);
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

static bool show_rebuilt(struct pickle *pickle, const struct py_object *object,
                         struct py_value callee, struct py_values arguments,
                         const struct path *path)
{
    struct py_value extra = py_at(arguments, TENSOR_EXTRAS);

    if (callee.kind != PY_GLOBAL || !text_take_prefix(&callee.text, "torch._utils._rebuild_"))
        return false;
    if (text_equals(callee.text, "tensor") || text_equals(callee.text, "tensor_v2"))
        return !has_flags(extra) && show_tensor(pickle, object, arguments, NULL, path);
    if (text_equals(callee.text, "tensor_v3")) {
        if (extra.kind != PY_GLOBAL || has_flags(py_at(arguments, TENSOR_EXTRAS + 1)))
            return false;
        const sercat_element *element = torch_element_named(extra.text, "torch.");
        return element ? show_tensor(pickle, object, arguments, element, path)
                       : view_add_unread(pickle, path,
                                         context_printf(pickle->context, "sercat lacks the type %s",
                                                        extra.text.bytes));
    }
    if (text_equals(callee.text, "qtensor"))
        return show_quantized(pickle, object, arguments, path);
    if (text_equals(callee.text, "sparse_tensor"))
        return show_sparse(pickle, arguments, path);
    if (!text_equals(callee.text, "parameter") &&
        !text_equals(callee.text, "parameter_with_state") &&
        !text_equals(callee.text, "device_tensor_from_numpy") &&
        !text_equals(callee.text, "device_tensor_from_cpu_tensor"))
        return false;
    view_add(pickle, py_at(arguments, 0), path);
    return true;
}

/* Calls that stand for their first argument. TorchScript notes the types of containers so. */
static bool is_wrapper(struct py_value value)
{
    static const char *const wrappers[] = {
        "torch.Size",
        "torch.jit._pickle.build_boollist",
        "torch.jit._pickle.build_doublelist",
        "torch.jit._pickle.build_intlist",
        "torch.jit._pickle.build_tensorlist",
        "torch.jit._pickle.restore_type_tag",
        "torch.nn.parameter.Parameter", /* before PyTorch 0.4.1 */
    };

    for (size_t i = 0; i < COUNT_OF(wrappers); i++) {
        if (py_call_of(value, wrappers[i]))
            return value.object->call->arguments.count > 0;
    }
    return false;
}

/* Whether attributes are only the flags that PyTorch and transformers put on their own tensors. */
static bool are_bookkeeping(struct py_value attributes)
{
    static const char *const flags[] = {"persistent", "_is_buffer", "_is_param",
                                        "_is_hf_initialized"};
    size_t nflags = 0;

    if (attributes.kind != PY_DICT || attributes.object->items.count > 2 * COUNT_OF(flags))
        return false;

    struct py_values pairs = attributes.object->items;
    for (size_t i = 0; i < pairs.count; i += 2) {
        for (size_t j = 0; j < COUNT_OF(flags); j++)
            nflags += py_equals(pairs.at[i], flags[j]) && pairs.at[i + 1].kind == PY_BOOLEAN;
    }
    return 2 * nflags == pairs.count;
}

struct py_value torch_attributes(struct py_value value)
{
    struct py_value none = {.kind = PY_NONE};

    if (!py_call_of(value, FROM_TYPE) &&
        !py_call_of(value, "torch._utils._rebuild_parameter_with_state"))
        return none;

    struct py_value attributes = py_at(value.object->call->arguments, 3);
    return are_bookkeeping(attributes) ? none : attributes;
}

bool torch_show(struct pickle *pickle, struct py_object *object, const struct path *path)
{
    struct py_value value = {PY_CALL, .object = object};
    const struct py_call *call = object->call;

    if (!py_is_bare_call(object) || call->state.kind != PY_NONE)
        return false;

    const struct py_storage *storage = torch_storage_of(pickle, value);
    if (storage) {
        const sercat_element *element = storage->element;
        add_array(pickle, storage,
                  &(sercat_array){element, torch_data(storage), 1,
                                  .shape = &(uint64_t){storage->nbytes / element->nbytes},
                                  &element->nbytes});
        return true;
    }
    /* A subclass of Tensor, or one with attributes: (function, class, arguments, attributes). */
    if (py_call_of(value, FROM_TYPE))
        return show_rebuilt(pickle, object, py_at(call->arguments, 0),
                            py_items(py_at(call->arguments, 2)), path);
    if (is_wrapper(value)) {
        view_add(pickle, call->arguments.at[0], path);
        return true;
    }
    return show_rebuilt(pickle, object, call->callee, call->arguments, path);
}
