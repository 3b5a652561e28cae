/* The classes and functions that a pickle names, and those of them that its view does not show. */
#include "encodings/pickle/objects.h"
#include "tree/code.h"

#define MAX_GLOBAL_NBYTES 1024
#define DENSE_KINDS(suffix)                                                          \
    "BFloat16" suffix " Byte" suffix " Char" suffix " Double" suffix " Float" suffix \
    " Half" suffix " Int" suffix " Long" suffix " Short" suffix

struct names {
    const char *prefix; /* NULL in the last of a table */
    const char *names;  /* that follow the prefix, separated by spaces */
};

/* What torch.load(weights_only=True) of PyTorch 2.13 accepts, unless the program allows more. */
static const struct names weights_globals[] = {
    {"_codecs.", "encode"},
    {"builtins.", "bytearray complex set"},
    {"collections.", "Counter OrderedDict"},
    {"torch.", "Size Tensor device BoolTensor " DENSE_KINDS("Tensor")},
    {"torch.", "BoolStorage ComplexDoubleStorage ComplexFloatStorage QInt32Storage QInt8Storage "
               "QUInt2x4Storage QUInt4x2Storage QUInt8Storage " DENSE_KINDS("Storage")},
    {"torch.", "bool int1 int2 int3 int4 int5 int6 int7 int8 int16 int32 int64 uint1 uint2 "
               "uint3 uint4 uint5 uint6 uint7 uint8 uint16 uint32 uint64"},
    {"torch.", "bfloat16 float16 float32 float64 complex32 complex64 complex128 "
               "float4_e2m1fn_x2 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz "
               "float8_e8m0fnu"},
    {"torch.", "bits1x8 bits2x4 bits4x2 bits8 bits16 qint8 qint32 quint2x4 quint4x2 quint8"},
    {"torch.per_", "channel_affine channel_affine_float_qparams channel_symmetric "
                   "tensor_affine tensor_symmetric"},
    {"torch._tensor.", "_rebuild_from_type_v2"},
    {"torch._utils._rebuild_",
     "device_tensor_from_cpu_tensor device_tensor_from_numpy meta_tensor_no_storage "
     "nested_tensor parameter parameter_with_state qtensor sparse_tensor tensor tensor_v2 "
     "tensor_v3 wrapper_subclass"},
    {"torch.cuda.", "BoolStorage ComplexDoubleStorage ComplexFloatStorage " DENSE_KINDS("Storage")},
    {"torch.cuda.", "BoolTensor " DENSE_KINDS("Tensor")},
    {"torch.cuda.sparse.", DENSE_KINDS("Tensor")},
    {"torch.nn.parameter.", "Parameter"},
    {"torch.serialization.", "_get_layout"},
    {"torch.sparse.", DENSE_KINDS("Tensor")},
    {"torch.storage.", "TypedStorage UntypedStorage"},
    {0},
};

/* The other globals that do nothing but make data, and that the view may therefore leave out. */
static const struct names data_globals[] = {
    {"array.", "_array_reconstructor array"},
    {"builtins.", "bool bytes dict float frozenset int list long object str tuple unicode"},
    {"collections.", "defaultdict"},
    {"copyreg.", "__newobj__ _reconstructor"},
    {"datetime.", "date datetime"},
    {"joblib.numpy_pickle.", "NDArrayWrapper NumpyArrayWrapper ZNDArrayWrapper"},
    {"ml_dtypes.", "bfloat16 float8_e4m3fn float8_e4m3fnuz float8_e5m2 float8_e5m2fnuz "
                   "float8_e8m0fnu"},
    {"numpy.", "core.multiarray._reconstruct core.multiarray.scalar core.numeric._frombuffer "
               "core._internal._convert_to_stringdtype_kwargs dtype ndarray rec.recarray "
               "recarray record ma.MaskedArray ma.core.MaskedArray ma.core._mareconstruct"},
    {"pickle.", "persistent_id"},
    {"torch.jit._pickle.", "build_boollist build_doublelist build_intlist build_tensorlist "
                           "restore_type_tag"},
    {"torch.nn.parameter.", "Buffer"},
    {"torch.storage.", "_load_from_bytes"},
    {0},
};

/* Modules under the names that the rest of the reader knows. */
static const struct renaming {
    const char *old_name;
    const char *name;
    bool is_by_python; /* Python 3 itself imports the one for the other */
} renamings[] = {
    {"__builtin__", "builtins", true},
    {"copy_reg", "copyreg", true},
    {"numpy._core", "numpy.core", false},
    {"sklearn.externals.joblib", "joblib", false},
};

enum global_state {
    NAMED = 1,
    SHOWN
};

static bool is_listed(const struct names *table, struct text global)
{
    for (; table->prefix; table++) {
        struct text name = global;

        if (!text_take_prefix(&name, table->prefix))
            continue;
        for (const char *next = table->names; *next; next += strspn(next, " ")) {
            size_t nbytes = strcspn(next, " ");
            if (text_same(name, (struct text){next, nbytes}))
                return true;
            next += nbytes;
        }
    }
    return false;
}

static bool makes_data(struct py_value callee)
{
    return callee.kind == PY_GLOBAL &&
           (is_listed(weights_globals, callee.text) || is_listed(data_globals, callee.text));
}

/* ---- Naming ---- */

static struct text join(struct pickle *pickle, struct text module, struct text name,
                        bool only_as_python)
{
    struct buffer text = {0};

    for (size_t i = 0; i < COUNT_OF(renamings) && text.nbytes == 0; i++) {
        const struct renaming *renaming = &renamings[i];
        struct text rest = module;

        if ((renaming->is_by_python || !only_as_python) &&
            text_take_prefix(&rest, renaming->old_name) &&
            (rest.nbytes == 0 || *rest.bytes == '.')) {
            buffer_append_string(&text, renaming->name);
            module = rest;
        }
    }
    buffer_append(&text, module.bytes, module.nbytes);
    buffer_append_string(&text, ".");
    buffer_append(&text, name.bytes, name.nbytes);

    size_t nbytes = text.nbytes;
    return (struct text){context_take(pickle->context, &text), nbytes};
}

bool globals_make(struct pickle *pickle, struct text module, struct text name,
                  struct py_value *global)
{
    if (module.nbytes + name.nbytes > MAX_GLOBAL_NBYTES)
        return sercat_report(pickle->context, SERCAT_LIMIT, pickle->rest.bytes, NULL,
                             "the name of a class is longer than the limit of %d bytes",
                             MAX_GLOBAL_NBYTES);
    *global = (struct py_value){PY_GLOBAL, .text = join(pickle, module, name, false)};

    name_id id = name_intern(global->text);
    if (hash_table_get(&pickle->global_states, id) != 0)
        return true;
    hash_table_put(&pickle->global_states, id, NAMED);
    py_append(pickle, &pickle->globals, (struct py_values){global, 1, 0});

    struct text imported = join(pickle, module, name, true);
    code_note(pickle->context,
              is_listed(weights_globals, imported) ? CODE_WEIGHTS_GLOBAL : CODE_OTHER_GLOBAL,
              node_string(imported));
    return true;
}

/* ---- What the view does not show ---- */

void globals_mark_shown(struct pickle *pickle, struct text name)
{
    hash_table_put(&pickle->global_states, name_intern(name), SHOWN);
}

/* A function that makes data may still be handed another to call, and its result be thrown away. */
static bool is_hidden_call(const struct py_object *object)
{
    const struct py_call *call = object->call;

    if (!call || call->is_spelled_out)
        return false;
    for (size_t i = 0; !object->was_shown && i < call->arguments.count; i++) {
        struct py_value argument = call->arguments.at[i];
        if (argument.kind == PY_GLOBAL && !makes_data(argument))
            return true;
    }
    return !makes_data(call->callee);
}

static bool note_hidden(struct pickle *pickle, struct py_value value)
{
    const sercat_node *node = view_make_apart(pickle, value);

    if (node)
        code_note(pickle->context, CODE_HIDDEN, *node);
    return node != NULL;
}

bool globals_note_hidden(struct pickle *pickle)
{
    /* A storage may hold another pickle, whose objects are added at the front. */
    for (struct py_object *end = NULL, *start; (start = pickle->last_object) != end; end = start) {
        for (struct py_object *object = start; object != end; object = object->previous) {
            struct py_value value = {PY_CALL, .object = object};

            if (object->call)
                torch_storage_of(pickle, value);
            if (builder_has_failed(pickle->builder) ||
                (is_hidden_call(object) && !note_hidden(pickle, value)))
                return false;
        }
    }
    for (size_t i = 0; i < pickle->globals.count; i++) {
        struct py_value global = pickle->globals.at[i];

        if (hash_table_get(&pickle->global_states, name_intern(global.text)) == NAMED &&
            !makes_data(global))
            code_note(pickle->context, CODE_HIDDEN, node_string(global.text));
    }
    return true;
}
