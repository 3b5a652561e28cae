/*
 * The schema. It finds tensors at any depth of a tree, and checks those in the text form: records
 * of "binsparse" and "arrays" in JSON or XML.
 */
#include "families/binsparse/binsparse.h"

#include "container/container.h"
#include "families/binsparse/parts.h"
#include "tree/pieces.h"

/* Other JSON may have a member called "binsparse" too, but hardly one with several of these. */
static size_t count_telling_keys(const sercat_node *node)
{
    static const char *const keys[] = {"data_types", "shape", "format", "number_of_stored_values"};
    size_t count = 0;

    for (size_t i = 0; i < COUNT_OF(keys); i++)
        count += node_member(node, keys[i]) != NULL;
    return count;
}

static bool is_bare_descriptor(const sercat_node *node)
{
    return !origin_of(node) && count_telling_keys(node) >= 3 &&
           node_member(node_member(node, "data_types"), "values");
}

static bool is_descriptor(const sercat_node *record, const sercat_node *member, name_id binsparse)
{
    return node_name(member) == binsparse && node_kind(member) == SERCAT_RECORD &&
           (count_telling_keys(member) >= 2 || node_member(record, "arrays"));
}

/* A group or a dataset of a container is not the text form, though an attribute may be. */
static bool is_text(const sercat_node *node)
{
    return !origin_of(node) || origin_of(node)->role == SERCAT_ATTRIBUTE;
}

static bool may_hold_tensors(const sercat_node *node)
{
    return node_has_nodes(node) && !node_has(node, NODE_TENSOR) &&
           (is_text(node) || origin_of(node)->role == SERCAT_GROUP);
}

static bool has_descriptor(const sercat_node *node, name_id binsparse)
{
    if (group_descriptor(node))
        return true;
    for (sercat_node *child = NULL; node_next_part(node, &child);) {
        if (may_hold_tensors(child) && !list_source_of(child) &&
            ((is_text(node) && is_descriptor(node, child, binsparse)) ||
             has_descriptor(child, binsparse)))
            return true;
    }
    return false;
}

static int bid(const sercat_node *stored)
{
    if (node_has(stored, NODE_TENSOR))
        return SERCAT_BID_CERTAIN;
    if (may_hold_tensors(stored) &&
        (is_bare_descriptor(stored) || has_descriptor(stored, name_of(SERCAT_TENSOR_DESCRIPTOR))))
        return SERCAT_BID_LIKELY;
    return SERCAT_BID_NO;
}

static bool check_tensor(sercat_context *context, sercat_node *node, const sercat_node *descriptor,
                         const struct path *path)
{
    struct parts parts = parts_start(context, path);
    struct collection *side = &parts.attributes;
    struct path arrays_path = path_member(path, name_of("arrays"));
    sercat_node tensor;

    parts.descriptor = descriptor;
    parts.arrays = node_member(node, "arrays");
    parts.is_text = true;
    if (!parts.arrays)
        return assemble_check_descriptor(&parts);
    if (!descriptor_is_record(parts.arrays))
        return path_report(context, SERCAT_INVALID, node_source(parts.arrays), &arrays_path,
                           "arrays must be a record of lists");
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        if (cursor.item == parts.arrays)
            side = &parts.children;
        else if (cursor.item != descriptor)
            collection_add(side, cursor.label, *cursor.item);
    }
    if (!assemble_tensor(&parts, &tensor))
        return false;
    node_replace(node, tensor);
    return true;
}

static const sercat_node *descriptor_of(const sercat_node *node)
{
    const sercat_node *member = node_member(node, SERCAT_TENSOR_DESCRIPTOR);

    return member && is_text(node) && is_descriptor(node, member, node_name(member)) ? member
                                                                                     : NULL;
}

/* Replaces each tensor with its checked form. A descriptor without arrays is only checked. */
static bool check_tree(sercat_context *context, sercat_node *node, const struct path *path)
{
    if (!may_hold_tensors(node))
        return true;
    const sercat_node *attribute = group_descriptor(node);
    const sercat_node *descriptor = descriptor_of(node);
    const sercat_node *arrays = descriptor ? node_member(node, "arrays") : NULL;
    uint64_t index = 0;
    bool ok = true;

    for (sercat_node *child = NULL; context_goes_on(context, ok) && node_next_part(node, &child);) {
        struct path child_path = path_stored(path, node, index);
        index += node_width(child);
        if (child != descriptor && child != arrays && child != attribute)
            ok &= check_tree(context, child, &child_path);
    }
    if (attribute && context_goes_on(context, ok))
        ok &= group_check_tensor(context, node, path);
    if (descriptor && context_goes_on(context, ok))
        ok &= check_tensor(context, node, descriptor, path);
    return ok;
}

static sercat_node *check(sercat_context *context, sercat_node *stored)
{
    struct parts parts = parts_start(context, NULL);

    if (!is_bare_descriptor(stored))
        return check_tree(context, stored, NULL) ? stored : NULL;
    parts_set_document(&parts, stored);
    return assemble_check_descriptor(&parts) ? stored : NULL;
}

const void *binsparse_schema(void)
{
    static const sercat_schema schema = {
        .description = "Binsparse tensors, as text or as the groups of a container",
        .bid = bid,
        .check = check,
    };

    return &schema;
}
