/* A tensor is its entries and its other members. Only --strict looks at its descriptor. */
#include "diff/comparison.h"
#include "tree/blocks.h"
#include "tree/collection.h"
#include "tree/equal.h"

#include <assert.h>

struct tensor_side {
    sercat_context *context;
    const sercat_node *node;
    const struct tensor *tensor; /* NULL if the node is plain lists or a scalar */
};

static struct tensor_side side_of(const struct archive *archive, const sercat_node *node)
{
    struct tensor_side side = {archive->context, node, NULL};

    if (node_has(node, NODE_TENSOR))
        side.tensor = tensor_from_node(archive->context, node);
    return side;
}

static sercat_node lists_of(const struct tensor_side *side)
{
    sercat_node lists = *side->node;

    /* Items that are in memory cannot fail to be read. */
    if (side->tensor)
        array_to_node(side->context, tensor_as_array(side->context, side->tensor), &lists);
    return lists;
}

static void compare_as_lists(struct comparison *comparison, const struct location *location,
                             const struct tensor_side *old_side, const struct tensor_side *new_side)
{
    sercat_node old_lists = lists_of(old_side);
    sercat_node new_lists = lists_of(new_side);

    compare_values(comparison, location, &old_lists, &new_lists);
}

/* Whether a tensor's entries compare just as the items of lists do, which is faster. */
static bool is_plain_array(const struct tensor *tensor)
{
    enum sercat_type type = tensor->element->type;

    return tensor_is_dense(tensor) && tensor->descriptor.nstored > 0 &&
           tensor->descriptor.rank > 0 && (element_is_integer(type) || element_is_float(type));
}

static bool are_stored_alike(const sercat_node *old_value, const sercat_node *new_value)
{
    struct cursor old_array = cursor_start(node_member(old_value, "arrays"));
    struct cursor new_array = cursor_start(node_member(new_value, "arrays"));

    if (!node_has(old_value, NODE_TENSOR) || !node_has(new_value, NODE_TENSOR) ||
        !equal_values(node_member(old_value, SERCAT_TENSOR_DESCRIPTOR),
                      node_member(new_value, SERCAT_TENSOR_DESCRIPTOR)))
        return false;
    while (cursor_next(&old_array) && cursor_next(&new_array)) {
        if (!blocks_are_identical(old_array.item, new_array.item))
            return false;
    }
    return true;
}

static bool measure(const struct tensor_side *side, struct array_shape *shape)
{
    const sercat_array *array = array_header(side->node);

    if (side->tensor)
        *shape = shape_make(side->tensor->descriptor.rank, side->tensor->descriptor.shape);
    else if (array && array->rank < SERCAT_MAX_RANK &&
             (array->element->type == SERCAT_TYPE_RECORD ||
              array->element->type == SERCAT_TYPE_BYTES))
        *shape = shape_make(array->rank, array->shape);
    else
        return shape_measure(side->node, shape);
    return true;
}

/* Lists show a complex number as one more axis. */
static bool lists_have_shape(struct array_shape lists, const struct tensor *tensor)
{
    struct array_shape shown = shape_make(tensor->descriptor.rank, tensor->descriptor.shape);

    if (element_is_complex(tensor->element->type))
        shown.extents[shown.rank++] = 2;
    if (lists.type == SERCAT_TYPE_NONE)
        shape_cut_at_zero(&shown);
    return shape_equals(&lists, &shown);
}

/*
 * Brings a sparse tensor and lists of its shape to one form. The lists become a dense tensor. If
 * they cannot, the sparse tensor is expanded into lists instead.
 */
static bool make_alike(struct tensor_side *sparse, struct tensor_side *lists,
                       const struct path *path)
{
    struct pack_plan plan;

    if (pack_plan(lists->node, &plan) && plan.type != SERCAT_TYPE_LONGDOUBLE &&
        plan.rank == sparse->tensor->descriptor.rank) {
        const sercat_array *array = sercat_get_stored_array(lists->context, lists->node);
        lists->tensor = array ? tensor_from_array(lists->context, array, path) : NULL;
        return lists->tensor != NULL;
    }
    const sercat_array *array = tensor_expand(sparse->context, sparse->tensor, path);
    sercat_node node;
    if (!array || !array_to_node(sparse->context, array, &node))
        return false;
    sparse->node = node_keep(sparse->context, &node);
    sparse->tensor = NULL;
    return true;
}

/* Whether both sides are arrays of one shape. Reports it if not. */
static bool check_shapes(struct comparison *comparison, const struct location *location,
                         const struct tensor_side *old_side, const struct tensor_side *new_side)
{
    struct finding finding = {FINDING_TYPE, .old_value = old_side->node,
                              .new_value = new_side->node};
    struct array_shape old_shape;
    struct array_shape new_shape;
    bool agree = false;

    if (measure(old_side, &old_shape) && measure(new_side, &new_shape)) {
        if (old_side->tensor && new_side->tensor)
            agree = shape_equals(&old_shape, &new_shape);
        else if (old_side->tensor)
            agree = lists_have_shape(new_shape, old_side->tensor);
        else
            agree = lists_have_shape(old_shape, new_side->tensor);
        finding.kind = FINDING_SHAPE;
        finding.old_shape = &old_shape;
        finding.new_shape = &new_shape;
    }
    if (!agree)
        location_report(comparison, location, finding);
    return agree;
}

static void compare_by_entry(struct comparison *comparison, const struct location *location,
                             struct tensor_side old_side, struct tensor_side new_side)
{
    struct finding finding = {.old_value = old_side.node, .new_value = new_side.node};
    struct tensor_side *tensor = old_side.tensor ? &old_side : &new_side;
    struct tensor_side *other = old_side.tensor ? &new_side : &old_side;

    assert(tensor->tensor);
    if (!check_shapes(comparison, location, &old_side, &new_side))
        return;
    if (!other->tensor && !make_alike(tensor, other, location->path))
        comparison_fail(comparison);
    else if (!old_side.tensor)
        compare_as_lists(comparison, location, &old_side, &new_side);
    else if (!are_stored_alike(old_side.node, new_side.node))
        compare_entries(comparison, location, old_side.tensor, new_side.tensor, finding);
}

/* A format that holds just one matrix may have no booleans, and then has 0 and 1 for them. */
static bool may_stand_for_booleans(const struct archive *archive, const sercat_node *other)
{
    struct pack_plan plan;

    return archive->encoding->operations->model == SERCAT_MODEL_TENSOR && pack_plan(other, &plan) &&
           plan.type == SERCAT_TYPE_BOOL;
}

static void compare_contents(struct comparison *comparison, const struct location *location,
                             const struct tensor_side *old_side, const struct tensor_side *new_side)
{
    struct location arrays;
    struct location values;
    bool are_lists;

    if (!location_enter(comparison, location, name_of("arrays"), 0, 0, &arrays) ||
        !location_enter(comparison, &arrays, name_of("values"), 0, 0, &values))
        return;
    if (old_side->tensor && new_side->tensor)
        are_lists = is_plain_array(old_side->tensor) && is_plain_array(new_side->tensor);
    else if (old_side->tensor)
        are_lists = tensor_is_dense(old_side->tensor) &&
                    !may_stand_for_booleans(comparison->old_archive, new_side->node);
    else
        are_lists = tensor_is_dense(new_side->tensor) &&
                    !may_stand_for_booleans(comparison->new_archive, old_side->node);
    if (are_lists)
        compare_as_lists(comparison, location, old_side, new_side);
    else
        compare_by_entry(comparison, location, *old_side, *new_side);
}

/* A format has several names, and shapes are compared with the entries, so these are skipped. */
static bool is_redundant(name_id member, const struct tensor *old_tensor,
                         const struct tensor *new_tensor)
{
    if (name_is(member, "format") || name_is(member, "custom"))
        return format_equals(&old_tensor->descriptor.format, &new_tensor->descriptor.format);
    return name_is(member, "shape");
}

static void compare_descriptors(struct comparison *comparison, const struct location *location,
                                const struct tensor_side *old_side,
                                const struct tensor_side *new_side)
{
    struct location descriptor;
    struct location member;
    struct pairing pairing;

    if (!old_side->tensor || !new_side->tensor) {
        location_report(comparison, location,
                        (struct finding){FINDING_TYPE,
                                         .old_type = old_side->tensor ? "tensor" : "plain",
                                         .new_type = new_side->tensor ? "tensor" : "plain"});
        return;
    }
    if (!location_enter(comparison, location, name_of(SERCAT_TENSOR_DESCRIPTOR), 0, 0, &descriptor))
        return;
    descriptor.is_storage = true;
    pairing_start(&pairing, new_side->context, pairing_by_name,
                  node_member(old_side->node, SERCAT_TENSOR_DESCRIPTOR),
                  node_member(new_side->node, SERCAT_TENSOR_DESCRIPTOR));
    while (pairing_next(&pairing)) {
        if (!is_redundant(pairing.label, old_side->tensor, new_side->tensor) &&
            location_enter(comparison, &descriptor, pairing.label, 0, 0, &member))
            compare_values(comparison, &member, pairing.old_item, pairing.new_item);
    }
    pairing_end(&pairing);
}

/* Some programs keep the % that begins each line of a Matrix Market comment, and some do not. */
static sercat_node without_percent_signs(sercat_context *context, struct text comment)
{
    char *bytes = sercat_allocate(context, comment.nbytes);
    size_t nbytes = 0;
    bool is_line_start = true;

    for (; comment.nbytes > 0; comment = text_skip(comment, 1)) {
        char byte = comment.bytes[0];
        if (is_line_start && byte == '%') {
            is_line_start = !text_starts_with(comment, "% ");
            comment = text_skip(comment, !is_line_start);
            continue;
        }
        bytes[nbytes++] = byte;
        is_line_start = byte == '\n';
    }
    return node_string((struct text){bytes, nbytes});
}

/* User attributes and children together: a conversion may turn one into the other. */
static sercat_node members_of(const struct tensor_side *side)
{
    struct collection members = {.context = side->context};

    if (!side->tensor)
        return node_empty_record;
    collection_add_all(&members, &side->tensor->attributes);
    collection_add_all(&members, &side->tensor->children);
    sercat_node record = collection_record(&members);
    sercat_node *comment = node_member(&record, "comment");
    if (comment && node_kind(comment) == SERCAT_STRING && !node_has(comment, NODE_GUESSED))
        node_replace(comment, without_percent_signs(side->context, node_text(comment)));
    /* An empty comment is none. */
    if (comment && node_kind(comment) == SERCAT_STRING && node_length(comment) == 0) {
        memmove(comment, comment + 1,
                (size_t)(members.nodes + --members.nnodes - comment) * sizeof *comment);
        record = collection_record(&members);
    }
    return record;
}

static bool have_same_members(const sercat_node *left, const sercat_node *right)
{
    for (struct cursor cursor = cursor_start(left); cursor_next(&cursor);) {
        if (!node_member(right, NAME_STRING(cursor.label)))
            return false;
    }
    return true;
}

/*
 * Replaces a sparse matrix of another convention with its tensor. Beside one that is stored in the
 * same way, or an ordinary record, it stays, and its members are compared.
 */
static const sercat_node *as_tensor(const struct archive *archive, const struct location *location,
                                    const sercat_node *value, const sercat_node *other)
{
    const char *layout = find_foreign_layout(value);
    const char *other_layout = layout ? find_foreign_layout(other) : NULL;

    if (!layout || (node_kind(other) != SERCAT_LIST && !find_is_tensor(other)) ||
        (other_layout && strcmp(layout, other_layout) == 0 && have_same_members(value, other) &&
         have_same_members(other, value)))
        return value;
    const struct tensor *tensor = find_tensor(archive->context, value, location->path);
    if (!tensor)
        return NULL;
    sercat_node node = tensor_to_node(archive->context, tensor);
    return node_keep(archive->context, &node);
}

bool compare_tensors(struct comparison *comparison, const struct location *location,
                     const sercat_node *old_item, const sercat_node *new_item)
{
    if (!node_has(old_item, NODE_TENSOR | NODE_GROUP) &&
        !node_has(new_item, NODE_TENSOR | NODE_GROUP))
        return false;
    const sercat_node *old_value = as_tensor(comparison->old_archive, location, old_item, new_item);
    const sercat_node *new_value = as_tensor(comparison->new_archive, location, new_item, old_item);
    if (!old_value || !new_value) {
        comparison_fail(comparison);
        return true;
    }
    if (!node_has(old_value, NODE_TENSOR) && !node_has(new_value, NODE_TENSOR))
        return false;
    struct tensor_side old_side = side_of(comparison->old_archive, old_value);
    struct tensor_side new_side = side_of(comparison->new_archive, new_value);
    if (comparison->rules->strict)
        compare_descriptors(comparison, location, &old_side, &new_side);
    compare_contents(comparison, location, &old_side, &new_side);
    sercat_node old_members = members_of(&old_side);
    sercat_node new_members = members_of(&new_side);
    compare_children(comparison, location, &old_members, &new_members);
    return true;
}
