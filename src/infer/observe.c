#include "infer/observe.h"

#include "declaration/walk.h"

#include <math.h>

#define MAX_ALTERNATIVES 256

/* A double with more digits than this, that a float32 holds, was a float32. */
#define MAX_PLAIN_DIGITS 12

/* ---- What a C++ type's name tells of a shape, also where a sample has no value ---- */

static const struct outline {
    enum shape_kind kind;
    uint32_t storages;
    size_t nparts;        /* of a tuple or a variant: one for each argument instead */
    const char *names[2]; /* of the parts of a record */
} outlines[] = {
    [CPP_CLASS] = {SHAPE_UNKNOWN, STORAGE_ANY, .nparts = 0},
    [CPP_SCALAR] = {SHAPE_SCALAR, STORAGE_ANY, .nparts = 0},
    [CPP_STRING] = {SHAPE_SCALAR, STORAGE_STRING, .nparts = 0},
    [CPP_BYTES] = {SHAPE_SCALAR, STORAGE_BYTES, .nparts = 0},
    [CPP_BITSET] = {SHAPE_BITSET, STORAGE_BITSET, .nparts = 0},
    [CPP_LIST] = {SHAPE_LIST, STORAGE_COUNT, .nparts = 1},
    [CPP_MAP] = {SHAPE_LIST, STORAGE_COUNT, .nparts = 1},
    [CPP_ARRAY] = {SHAPE_LIST, STORAGE_ABSENT, .nparts = 1},
    [CPP_PAIR] = {SHAPE_RECORD, STORAGE_ANY, .nparts = 2, {"first", "second"}},
    [CPP_TUPLE] = {SHAPE_RECORD, STORAGE_ANY, .nparts = 0},
    [CPP_COMPLEX] = {SHAPE_RECORD, STORAGE_ANY, .nparts = 2, {"real", "imag"}},
    [CPP_OPTIONAL] = {SHAPE_OPTIONAL, STORAGE_ANY, .nparts = 1},
    [CPP_VARIANT] = {SHAPE_VARIANT, STORAGE_ANY, .nparts = 0},
    [CPP_POINTER] = {SHAPE_POINTER, STORAGE_ANY, .nparts = 1},
};

static const struct outline map_entry = {SHAPE_RECORD, STORAGE_ANY, 2, {"key", "value"}};

static void apply_outline(struct model *model, struct shape *shape, struct outline outline)
{
    model_extend(model, shape, outline.kind, outline.nparts);
    shape->storages = outline.storages;
    shape->has_members = outline.kind == SHAPE_RECORD;
    for (size_t i = 0; shape->has_members && i < outline.nparts; i++)
        shape->parts[i].name = outline.names[0] ? name_of(outline.names[i]) : cereal_tuple_name(i);
}

/* Fills in an unknown shape. That of a class only gets the name. */
static void observe_type_name(struct model *model, struct shape *shape, struct text name,
                              unsigned depth)
{
    if (name.nbytes == 0 || depth > TYPE_MAX_EXPRESSION_DEPTH)
        return;
    struct cpp_type type = cpp_type_parse(name, model->compiler);
    struct outline outline = outlines[type.kind];
    bool is_variadic = type.kind == CPP_TUPLE || type.kind == CPP_VARIANT;
    for (struct text rest = type.arguments;
         is_variadic && cpp_type_take_argument(&rest).nbytes > 0;)
        outline.nparts++;
    apply_outline(model, shape, outline);
    shape->keyword = type.keyword;
    if (type.kind == CPP_CLASS)
        shape->class_name = name_intern(type.name);
    if (type.kind == CPP_SCALAR)
        shape->storages = STORAGE_OF(type.scalar);
    if (type.kind == CPP_ARRAY || type.kind == CPP_BITSET)
        shape->length = type.count;
    if (type.kind == CPP_COMPLEX)
        shape->parts[1].shape = shape->parts[0].shape;
    if (type.kind == CPP_MAP) {
        shape = shape->parts[0].shape;
        apply_outline(model, shape, map_entry);
    }
    for (size_t i = 0; i < shape->nparts; i++)
        observe_type_name(model, shape->parts[i].shape, cpp_type_take_argument(&type.arguments),
                          depth + 1);
}

/* ---- Giving a shape its kind ---- */

/* The members of a record that has a tag and then, perhaps, "data". */
struct tagged {
    const sercat_node *tag;
    const sercat_node *data;
};

static bool unwrap(const sercat_node *node, const char *tag, struct tagged *wrapper)
{
    if (node_kind(node) != SERCAT_RECORD || node_has(node, NODE_PACKED | NODE_HAS_RUNS) ||
        node_length(node) == 0 || node_length(node) > 2)
        return false;
    wrapper->tag = node_part(node, 0);
    wrapper->data = node_length(node) == 2 ? node_part(node, 1) : NULL;
    return name_is(node_name(wrapper->tag), tag) &&
           (!wrapper->data || name_is(node_name(wrapper->data), "data"));
}

static bool unwrap_optional(const sercat_node *node, struct tagged *wrapper)
{
    return unwrap(node, "nullopt", wrapper) && node_kind(wrapper->tag) == SERCAT_BOOLEAN &&
           node_is_true(wrapper->tag) == !wrapper->data;
}

static bool unwrap_variant(const sercat_node *node, struct tagged *wrapper)
{
    uint64_t index;

    return unwrap(node, "index", wrapper) && wrapper->data &&
           node_get_unsigned(wrapper->tag, &index) && index < MAX_ALTERNATIVES;
}

/* Its data is an integer, or a string of all the digits. */
static bool unwrap_bitset(const sercat_node *node, sercat_node *data)
{
    struct tagged wrapper;
    struct text digits;
    uint64_t number;

    if (!unwrap(node, "type", &wrapper) || !wrapper.data ||
        !node_get_unsigned(wrapper.tag, &number))
        return false;
    *data = *wrapper.data;
    if (number != BITSET_DIGITS)
        return number == BITSET_ULONG && node_get_unsigned(data, &number);
    if (!node_get_string(data, &digits) || digits.nbytes <= 64)
        return false;
    node_replace(data, node_string(digits));
    for (size_t i = 0; i < digits.nbytes; i++)
        if (digits.bytes[i] != '0' && digits.bytes[i] != '1')
            return false;
    return true;
}

static bool is_unsized_list(const sercat_node *node)
{
    if (!node_has_nodes(node))
        return false;
    struct member_span members = {node_parts(node), node_length(node)};
    return members.nnodes == 0 ||
           (node_name(members.nodes) == NAME_NONE && members_are_alike(members));
}

static enum shape_kind classify_record(struct model *model, const sercat_node *node)
{
    struct tagged wrapper;
    sercat_node data;

    if (model->has_type_names)
        return SHAPE_RECORD;
    if (observe_find_pointer(node, &(struct cereal_pointer){0}))
        return SHAPE_POINTER;
    if (unwrap_optional(node, &wrapper))
        return SHAPE_OPTIONAL;
    if (unwrap_variant(node, &wrapper) && model_may_assume(model, ASSUME_VARIANTS))
        return SHAPE_VARIANT;
    if (unwrap_bitset(node, &data) && model_may_assume(model, ASSUME_BITSETS))
        return SHAPE_BITSET;
    if (is_unsized_list(node) && model_may_assume(model, ASSUME_LISTS))
        return SHAPE_LIST;
    return SHAPE_RECORD;
}

static void classify(struct model *model, struct shape *shape, const sercat_node *node)
{
    /* Where a template's argument was an enum, the value tells its integer type. */
    observe_type_name(model, shape, NAME_TEXT(node_type_name(node)), 0);
    if (shape->kind != SHAPE_UNKNOWN)
        return;
    enum shape_kind kind = SHAPE_SCALAR;
    if (node_is_container(node))
        kind = node_kind(node) == SERCAT_LIST ? SHAPE_LIST : classify_record(model, node);
    model_extend(model, shape, kind,
                 kind == SHAPE_LIST || kind == SHAPE_OPTIONAL || kind == SHAPE_POINTER);
    if (kind == SHAPE_LIST)
        shape->storages = STORAGE_COUNT | (node_kind(node) == SERCAT_LIST ? 0 : STORAGE_ABSENT);
    if (kind == SHAPE_BITSET)
        shape->storages = STORAGE_BITSET;
}

/* ---- Values ---- */

static bool has_many_digits(double value)
{
    char text[NUMBER_MAX_NBYTES];

    return number_format_double(text, fabs(value), NUMBER_PYTHON) - text > MAX_PLAIN_DIGITS;
}

static bool narrow_scalar(struct model *model, struct shape *shape, const sercat_node *value,
                          const struct path *path)
{
    shape->storages = storage_narrow(shape->storages, value);
    if (node_kind(value) == SERCAT_STRING && node_length(value) == 0 &&
        shape->storages & STORAGE_STRING && shape->storages & STORAGE_OF(SERCAT_TYPE_CHAR) &&
        model_may_assume(model, ASSUME_STRINGS))
        shape->storages = STORAGE_STRING;
    if (shape->storages & STORAGE_BYTES)
        shape_meet_length(shape, storage_nbytes(value));
    if (!shape->storages)
        return model_report_misfit(model, value, path);
    model->has_xml_text |= node_has(value, NODE_GUESSED);
    shape->has_nonzero |= !node_is_number(value) || node_as_double(value) != 0;
    if (node_kind(value) == SERCAT_FLOAT && !shape->looks_single &&
        shape->storages & STORAGE_OF(SERCAT_TYPE_FLOAT32))
        shape->looks_single = has_many_digits(node_as_double(value));
    return true;
}

/* A run, or the items of a packed list. */
static bool observe_vector(struct model *model, struct shape *shape, const sercat_node *vector,
                           const struct path *path)
{
    for (struct cursor cursor = cursor_start(vector); cursor_next(&cursor);) {
        if (shape->kind == SHAPE_UNKNOWN)
            classify(model, shape, cursor.item);
        if (shape->kind != SHAPE_SCALAR)
            return model_report_misfit(model, cursor.item, path);
        if (!narrow_scalar(model, shape, cursor.item, path))
            return false;
        if (node_type(vector) != SERCAT_TYPE_NONE)
            break;
    }
    model_expect(model, shape, vector, path);
    return true;
}

static bool observe_packed_items(struct model *model, struct shape *item, const sercat_node *list,
                                 const struct path *path)
{
    if (array_as_vector(list))
        return observe_vector(model, item, list, path);
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        struct path item_path = path_index(path, cursor.index);
        if (!observe(model, item, cursor.item, &item_path))
            return false;
    }
    return true;
}

static bool observe_list(struct model *model, struct shape *shape, const sercat_node *node,
                         const struct path *path)
{
    sercat_node count = node_unsigned(node_count(node));
    uint64_t index = 0;

    model->has_lists |= node_kind(node) == SERCAT_LIST;
    shape_meet_length(shape, node_magnitude(&count));
    if (!shape->storages || (node_kind(node) != SERCAT_LIST && !is_unsized_list(node)))
        return model_report_misfit(model, node, path);
    node_set_source(&count, node_source(node));
    model_expect(model, shape, &count, path);
    if (node_has(node, NODE_PACKED))
        return observe_packed_items(model, shape->parts[0].shape, node, path);
    for (uint32_t i = 0; i < node_length(node); i++) {
        const sercat_node *item = node_part(node, i);
        struct path item_path = path_index(path, index);
        if (!observe(model, shape->parts[0].shape, item,
                     node_has(item, NODE_RUN) ? path : &item_path))
            return false;
        index += node_width(item);
    }
    return true;
}

static bool observe_bitset(struct model *model, struct shape *shape, const sercat_node *node,
                           const struct path *path)
{
    sercat_node data;

    if (model->is_typed)
        return true;
    if (!unwrap_bitset(node, &data))
        return model_report_misfit(model, node, path);
    if (node_kind(&data) == SERCAT_STRING)
        shape_meet_length(shape, node_length(&data));
    model_expect(model, shape, &data, path);
    return shape->storages || model_report_misfit(model, node, path);
}

/* An optional or a variant. */
static bool observe_choice(struct model *model, struct shape *shape, const sercat_node *node,
                           const struct path *path)
{
    bool is_variant = shape->kind == SHAPE_VARIANT;
    struct tagged wrapper;

    if (!(is_variant ? unwrap_variant(node, &wrapper) : unwrap_optional(node, &wrapper)))
        return model_report_misfit(model, node, path);
    struct path member_path = path_member(path, node_name(wrapper.tag));
    if (!model_expect_fixed(model, STORAGE_OF(is_variant ? SERCAT_TYPE_INT32 : SERCAT_TYPE_BOOL),
                            wrapper.tag, &member_path))
        return false;
    if (!wrapper.data)
        return true;
    size_t index = is_variant ? node_magnitude(wrapper.tag) : 0;
    model_extend(model, shape, shape->kind, index + 1);
    member_path = path_member(path, node_name(wrapper.data));
    return observe(model, shape->parts[index].shape, wrapper.data, &member_path);
}

/* A class can hold itself only through a list or a pointer, so those that are open are counted. */
static bool observe_indirect(struct model *model, struct shape *shape, const sercat_node *node,
                             const struct path *path)
{
    model->nindirections++;
    bool ok =
        (shape->kind == SHAPE_LIST ? observe_list : observe_pointer)(model, shape, node, path);
    model->nindirections--;
    return ok;
}

bool observe(struct model *model, struct shape *shape, const sercat_node *node,
             const struct path *path)
{
    if (node_has(node, NODE_RUN))
        return observe_vector(model, shape, node, path);
    if (shape->kind == SHAPE_UNKNOWN)
        classify(model, shape, node);
    switch (shape->kind) {
    case SHAPE_BITSET:
        return observe_bitset(model, shape, node, path);
    case SHAPE_LIST:
    case SHAPE_POINTER:
        return observe_indirect(model, shape, node, path);
    case SHAPE_RECORD:
        return observe_record(model, shape, node, path);
    case SHAPE_OPTIONAL:
    case SHAPE_VARIANT:
        return observe_choice(model, shape, node, path);
    default:
        model_expect(model, shape, node, path);
        return narrow_scalar(model, shape, node, path);
    }
}
