#include "declaration/cpp_type.h"

#include "declaration/walk.h"
#include "tree/convert.h"
#include "tree/members.h"

#define CACHE_NITEMS 256

struct typing {
    sercat_context *context;
    enum cpp_compiler compiler;
    /* An archive repeats a few long names many times. */
    struct cached_type {
        name_id name;
        struct cpp_type type;
    } cache[CACHE_NITEMS];
};

bool type_names_present(const sercat_node *stored)
{
    struct cursor cursor = cursor_start(stored);

    return cursor_next(&cursor) && node_type_name(cursor.item) != NAME_NONE;
}

/* The top members are enough: deeper ones are inside a class, whose name shows the compiler. */
enum cpp_compiler type_names_compiler(const sercat_node *stored)
{
    for (struct cursor cursor = cursor_start(stored); cursor_next(&cursor);) {
        if (cpp_type_is_from_msvc(NAME_TEXT(node_type_name(cursor.item))))
            return CPP_MSVC;
    }
    return CPP_GNU;
}

static struct cpp_type look_up(struct typing *typing, name_id name)
{
    struct cached_type *cached = &typing->cache[name % CACHE_NITEMS];

    if (name == NAME_NONE || name_is_numbered(name))
        return (struct cpp_type){.kind = CPP_CLASS};
    if (cached->name != name)
        *cached = (struct cached_type){name, cpp_type_parse(NAME_TEXT(name), typing->compiler)};
    return cached->type;
}

/* What the items of a run or a packed list are. */
static struct cpp_type look_up_items(struct typing *typing, const sercat_node *vector)
{
    return look_up(typing, node_packed(vector)->item_type_name);
}

static bool report_mismatch(struct typing *typing, const sercat_node *node, const struct path *path)
{
    if (node_type_name(node) == NAME_NONE)
        return path_report(typing->context, SERCAT_INVALID, node_source(node), path,
                           "this element lacks the type attribute that others have; add it, or "
                           "use --types");
    return path_report(typing->context, SERCAT_INVALID, node_source(node), path,
                       "cannot read %s as the C++ type %s; use --types",
                       node_description(typing->context, node), NAME_STRING(node_type_name(node)));
}

static bool type_vector(struct typing *typing, sercat_node *node, const struct path *path)
{
    sercat_node vector;

    if (!convert_items(typing->context, node, 0, node_count(node),
                       look_up_items(typing, node).scalar, path, &vector))
        return false;
    struct packed *packed = context_copy(typing->context, node_packed(&vector), sizeof *packed);
    packed->item_type_name = node_packed(node)->item_type_name;
    node_set_packed(&vector, packed);
    node_mark(&vector, node_flags(node) & NODE_RUN);
    node_replace(node, vector);
    return true;
}

/* Strings that look like numbers were packed as numbers. */
static bool has_packed_strings(struct typing *typing, const sercat_node *container)
{
    if (node_has(container, NODE_PACKED))
        return look_up_items(typing, container).kind != CPP_SCALAR;
    for (uint32_t i = 0; node_has(container, NODE_HAS_RUNS) && i < node_length(container); i++) {
        const sercat_node *child = node_part(container, i);
        if (node_has(child, NODE_RUN) && look_up_items(typing, child).kind != CPP_SCALAR)
            return true;
    }
    return false;
}

static bool type_node(struct typing *typing, sercat_node *node, const struct path *path);

static bool type_children(struct typing *typing, sercat_node *container, const struct path *path)
{
    uint64_t index = 0;
    bool ok = true;

    if (has_packed_strings(typing, container) && !members_unpack(typing->context, container))
        return false;
    if (node_has(container, NODE_PACKED))
        return type_vector(typing, container, path);
    for (uint32_t i = 0; i < node_length(container) && context_goes_on(typing->context, ok); i++) {
        sercat_node *child = node_part(container, i);
        struct path child_path = path_stored(path, container, index);
        index += node_width(child);
        if (node_has(child, NODE_RUN))
            ok &= type_vector(typing, child, path);
        else
            ok &= type_node(typing, child, &child_path);
    }
    return ok;
}

static bool is_empty(const sercat_node *node)
{
    return (node_kind(node) == SERCAT_STRING || node_has_nodes(node)) && node_length(node) == 0;
}

static bool type_leaf(sercat_context *context, sercat_node *node, const struct cpp_type *type,
                      const struct path *path)
{
    /* Other XML tools turn <a></a> into <a/> and back. */
    if (is_empty(node))
        node_replace(node, node_guess(text_of("")));
    if (type->kind == CPP_STRING)
        return convert_string(context, node, path);
    if (type->kind == CPP_BYTES)
        return convert_bytes(context, node, path);
    return convert_scalar(context, node, type->scalar, path);
}

static bool type_node(struct typing *typing, sercat_node *node, const struct path *path)
{
    struct cpp_type type = look_up(typing, node_type_name(node));

    if (type.kind == CPP_SCALAR || type.kind == CPP_STRING || type.kind == CPP_BYTES)
        return type_leaf(typing->context, node, &type, path);
    if (node_kind(node) == SERCAT_STRING && is_empty(node))
        node_replace(node, node_container(SERCAT_RECORD, NULL, 0));
    if (!node_is_container(node) || node_type_name(node) == NAME_NONE)
        return report_mismatch(typing, node, path);
    if (type.kind == CPP_ARRAY && node_count(node) != type.count)
        return report_mismatch(typing, node, path);
    if (type.kind == CPP_BITSET)
        return bitset_apply(typing->context, node, type.count, path);
    /* The size attribute, which marks a list, can be turned off. */
    if ((type.kind == CPP_LIST || type.kind == CPP_MAP) && node_kind(node) == SERCAT_RECORD)
        members_to_list(node);
    return type_children(typing, node, path);
}

bool type_names_apply(sercat_context *context, sercat_node *stored)
{
    struct typing typing = {.context = context, .compiler = type_names_compiler(stored)};

    return type_children(&typing, stored, NULL);
}
