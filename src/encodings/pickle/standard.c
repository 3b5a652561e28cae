/* The calls that make Python's own types, and objects whose state is an archive. */
#include "encodings/pickle/objects.h"

#include <stdlib.h>

/* Shorter state is no archive, and is not worth the search for an encoding. */
#define MIN_ARCHIVE_NBYTES 16

/* ---- Bytes. Before protocol 3, they are a string with a character for each. ---- */

static bool encode_latin1(struct pickle *pickle, struct py_values arguments, struct text *result)
{
    struct py_value string = py_at(arguments, 0);
    struct py_value encoding = py_at(arguments, 1);

    if (string.kind != PY_STRING ||
        !(py_equals(encoding, "latin1") || py_equals(encoding, "latin-1")) ||
        !view_spend(pickle, string.text.nbytes))
        return false;

    char *bytes = sercat_allocate(pickle->context, string.text.nbytes);
    *result = (struct text){bytes, 0};
    for (struct text rest = string.text; rest.nbytes > 0;) {
        uint32_t character;
        size_t nbytes = utf8_decode(rest, &character);
        if (nbytes == 0 || character > UINT8_MAX)
            return false;
        bytes[result->nbytes++] = (char)character;
        rest = text_skip(rest, nbytes);
    }
    return true;
}

bool standard_get_bytes(struct pickle *pickle, struct py_value value, struct text *bytes)
{
    const struct py_call *call = py_call_of(value, "builtins.bytearray");

    if (call && call->arguments.count == 1) {
        value = call->arguments.at[0];
        call = NULL;
    }
    if (value.kind == PY_BYTES || value.kind == PY_OLD_STRING) {
        *bytes = value.text;
        return view_spend(pickle, bytes->nbytes);
    }
    if (!call && !(call = py_call_of(value, "builtins.bytes")))
        call = py_call_of(value, "_codecs.encode");
    *bytes = text_of("");
    return call && (call->arguments.count == 0 || encode_latin1(pickle, call->arguments, bytes));
}

/* ---- Dicts ---- */

/* Python 2 passes an OrderedDict's items as a list of pairs. */
static bool show_pairs(struct pickle *pickle, struct py_values list, const struct path *path)
{
    struct py_values pairs = {memory_allocate(list.count, 2 * sizeof *list.at), 0, 0};
    bool are_pairs = view_spend(pickle, list.count);

    for (size_t i = 0; are_pairs && i < list.count; i++) {
        struct py_values pair = py_items(list.at[i]);
        are_pairs = pair.count == 2;
        pairs.at[pairs.count++] = py_at(pair, 0);
        pairs.at[pairs.count++] = py_at(pair, 1);
    }
    if (are_pairs)
        view_add_dict(pickle, pairs, path);
    free(pairs.at);
    return are_pairs;
}

/* Whether a value is a dict of dicts of integers and booleans. depth counts those dicts. */
static bool holds_only_versions(struct pickle *pickle, struct py_value value, unsigned depth)
{
    const struct py_call *call = py_call_of(value, "collections.OrderedDict");

    if (depth == 0)
        return value.kind == PY_INTEGER || value.kind == PY_BOOLEAN;
    if (call ? call->state.kind != PY_NONE : value.kind != PY_DICT)
        return false;

    struct py_values pairs = call ? call->pairs : value.object->items;
    for (size_t i = 0; i < pairs.count; i += 2) {
        if (!view_spend(pickle, 1) || !holds_only_versions(pickle, pairs.at[i + 1], depth - 1))
            return false;
    }
    return true;
}

/* PyTorch notes the versions of a model's classes on its state dict. They are bookkeeping. */
static bool has_attributes(struct pickle *pickle, const struct py_call *call)
{
    if (call->state.kind != PY_DICT)
        return call->state.kind != PY_NONE;

    struct py_values pairs = call->state.object->items;
    return pairs.count > 0 && (pairs.count > 2 || !py_equals(pairs.at[0], "_metadata") ||
                               !holds_only_versions(pickle, pairs.at[1], 2));
}

static bool show_dict(struct pickle *pickle, struct py_value value, const struct path *path)
{
    const struct py_call *call = value.object->call;
    struct py_value first = py_at(call->arguments, 0);
    /* The argument of a defaultdict makes its missing values, and is no data. */
    bool is_default = py_call_of(value, "collections.defaultdict");

    if (!(is_default || py_call_of(value, "collections.OrderedDict") ||
          py_call_of(value, "collections.Counter")) ||
        has_attributes(pickle, call) || call->arguments.count > 1 || value.object->items.count > 0)
        return false;
    if (is_default || call->arguments.count == 0)
        view_add_dict(pickle, call->pairs, path);
    else if (call->pairs.count == 0 && first.kind == PY_DICT)
        view_add_dict(pickle, first.object->items, path);
    else
        return call->pairs.count == 0 && first.kind == PY_LIST &&
               show_pairs(pickle, py_items(first), path);
    return true;
}

/* ---- Dates ---- */

/* The bytes are the year (2), month and day; then hour, minute, second and microsecond (3). */
static bool show_date(struct pickle *pickle, struct py_value value, const struct path *path)
{
    const struct py_call *call = value.object->call;
    bool has_time = py_call_of(value, "datetime.datetime");
    struct text packed;

    if ((!has_time && !py_call_of(value, "datetime.date")) || call->arguments.count > 2 ||
        !standard_get_bytes(pickle, py_at(call->arguments, 0), &packed) ||
        packed.nbytes != (has_time ? 10 : 4))
        return false;

    /* A month above 12 marks a time that daylight saving made occur twice. */
    const uint8_t *part = (const uint8_t *)packed.bytes;
    if (part[2] > 12)
        return false;
    const char *text =
        context_printf(pickle->context, "%04d-%02d-%02d", part[0] << 8 | part[1], part[2], part[3]);
    if (has_time)
        text = context_printf(pickle->context, "%sT%02d:%02d:%02d.%06d", text, part[4], part[5],
                              part[6], part[7] << 16 | part[8] << 8 | part[9]);
    view_begin_object(pickle, call->callee.text);
    view_add_member(pickle, name_of("value"), (struct py_value){PY_STRING, .text = text_of(text)},
                    path);
    if (call->arguments.count == 2)
        view_add_member(pickle, name_of("tzinfo"), call->arguments.at[1], path);
    sercat_end(pickle->builder);
    return true;
}

/* ---- array.array ---- */

/*
 * Before protocol 3 the arguments are a type code and a list. Since, they are the class, the type
 * code, the number of a machine format, and bytes.
 */
static bool show_typed_array(struct pickle *pickle, struct py_value value, const struct path *path)
{
    /* The little-endian formats. */
    static const enum sercat_type formats[] = {
        [0] = SERCAT_TYPE_UINT8,   [1] = SERCAT_TYPE_INT8,   [2] = SERCAT_TYPE_UINT16,
        [4] = SERCAT_TYPE_INT16,   [6] = SERCAT_TYPE_UINT32, [8] = SERCAT_TYPE_INT32,
        [10] = SERCAT_TYPE_UINT64, [12] = SERCAT_TYPE_INT64, [14] = SERCAT_TYPE_FLOAT32,
        [16] = SERCAT_TYPE_FLOAT64};
    struct py_values arguments = value.object->call->arguments;
    struct text bytes;
    uint64_t format;

    if (py_call_of(value, "array.array") && py_at(arguments, 1).kind == PY_LIST) {
        view_add(pickle, arguments.at[1], path);
        return true;
    }
    if (!py_call_of(value, "array._array_reconstructor") ||
        !py_get_size(py_at(arguments, 2), &format) || format >= COUNT_OF(formats) ||
        formats[format] == SERCAT_TYPE_NONE ||
        !standard_get_bytes(pickle, py_at(arguments, 3), &bytes))
        return false;

    const sercat_element *element = sercat_element_of(formats[format]);
    if (bytes.nbytes % element->nbytes != 0)
        return false;
    sercat_add_array(pickle->builder, element, bytes.bytes, 1,
                     &(uint64_t){bytes.nbytes / element->nbytes}, SERCAT_ROW_MAJOR);
    return true;
}

/* ---- Archives ---- */

/* There are no arguments, or else a class or its name, its base, and None, as copyreg has them. */
static bool makes_blank_object(struct py_values arguments)
{
    return arguments.count == 0 || (arguments.count == 3 && arguments.at[1].kind == PY_GLOBAL &&
                                    arguments.at[2].kind == PY_NONE);
}

/* The state is an archive's bytes or text, perhaps after a flag that says which of the two. */
bool standard_may_wrap_archive(const struct py_object *object)
{
    const struct py_call *call = object->call;
    struct py_value state = call->state;

    if (!py_is_bare_call(object) || !makes_blank_object(call->arguments))
        return false;
    if (py_items(state).count == 2 && py_at(py_items(state), 0).kind == PY_BOOLEAN)
        state = py_at(py_items(state), 1);
    if (py_call_of(state, "_codecs.encode") || py_call_of(state, "builtins.bytearray"))
        return true;
    return (state.kind == PY_BYTES || py_is_string(state)) &&
           state.text.nbytes >= MIN_ARCHIVE_NBYTES;
}

/* ---- Any of them ---- */

static bool show_complex(struct pickle *pickle, struct py_value value)
{
    const struct py_call *call = py_call_of(value, "builtins.complex");

    if (!call || call->arguments.count != 2 || py_at(call->arguments, 0).kind != PY_FLOAT ||
        py_at(call->arguments, 1).kind != PY_FLOAT)
        return false;

    double *parts = sercat_allocate(pickle->context, 2 * sizeof *parts);
    parts[0] = py_at(call->arguments, 0).real;
    parts[1] = py_at(call->arguments, 1).real;
    sercat_add_array(pickle->builder, sercat_element_of(SERCAT_TYPE_COMPLEX128), parts, 0, NULL,
                     SERCAT_ROW_MAJOR);
    return true;
}

/* A call that takes all its contents as arguments. */
static bool show_by_arguments(struct pickle *pickle, struct py_value value, const struct path *path)
{
    struct py_values items;
    struct text bytes;

    if (standard_get_bytes(pickle, value, &bytes))
        view_add(pickle, (struct py_value){PY_BYTES, .text = bytes}, path);
    else if (set_get_items(value, &items))
        set_add(pickle, items, path);
    else
        return show_complex(pickle, value) || show_date(pickle, value, path) ||
               show_typed_array(pickle, value, path);
    return true;
}

bool standard_show(struct pickle *pickle, struct py_object *object, const struct path *path)
{
    struct py_value value = {PY_CALL, .object = object};
    const struct py_call *call = object->call;

    if (call->keywords.kind != PY_NONE)
        return false;
    if (show_dict(pickle, value, path))
        return true;
    return py_is_bare_call(object) && call->state.kind == PY_NONE &&
           show_by_arguments(pickle, value, path);
}
