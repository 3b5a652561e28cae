/*
 * From what a view shows back to the members of its class. Counts and shapes are worked out from
 * the value, and the other hidden members are those of the sample.
 */
#include "declaration/walker.h"
#include "tensor/tensor.h"
#include "tree/convert.h"
#include "tree/equal.h"

#include <inttypes.h>
#include <stdlib.h>

struct view_lowering {
    struct walker *walker;
    sercat_context *context;
    const struct type *record;
    const struct view *view;
    const sercat_node *node;
    const struct path *path;
    bool is_derived;
    uint64_t shape[VIEW_MAX_RANK];
    size_t nmeasured;               /* the axes inside an empty list have no length to see */
    sercat_node parts[VIEW_NPARTS]; /* as they were given */
    sercat_node *hidden;            /* by slot */
    struct member_iterator iterator;
    struct picker output;
};

/* ---- Which alternative a value is ---- */

static bool is_list(const sercat_node *node)
{
    return node_kind(node) == SERCAT_LIST || equal_is_blank(node);
}

/* Whether a value of a type could look so, judging by its kind alone. */
static bool may_be(const struct type *type, const sercat_node *node)
{
    if (type_is_pointer(type) || type->nviews > 0)
        return true;
    if (type->kind == TYPE_SCALAR || type->kind == TYPE_STRING || type->kind == TYPE_BYTES)
        return !node_is_container(node);
    if (type->kind == TYPE_LIST || type->kind == TYPE_ARRAY || type->kind == TYPE_REPEAT)
        return is_list(node);
    return node_kind(node) == SERCAT_RECORD || (is_list(node) && type->is_positional);
}

static bool may_be_array(const struct type *item, const sercat_node *node, size_t rank)
{
    struct cursor first = cursor_start(node);

    if (rank == 0)
        return may_be(item, node);
    return is_list(node) && (!cursor_next(&first) || may_be_array(item, first.item, rank - 1));
}

static bool fits(const struct view *view, const sercat_node *node)
{
    const struct type *type = view->parts[PART_VALUES]->type;

    if (view->kind == VIEW_MEMBER)
        return may_be(type, node);
    return node_has(node, NODE_TENSOR) ? view->kind == VIEW_SPARSE
                                       : may_be_array(type->item, node, view->rank);
}

bool lower_has_view(const struct type *record, const sercat_node *node)
{
    for (size_t i = 0; i < record->nviews; i++) {
        const struct view *view = &record->views[i];
        if (!view->condition && !view->parts[PART_VALUES]->is_conditional)
            return true;
    }
    /* Where no alternative holds, the class is shown by its members. */
    for (size_t i = 0; record->nviews > 0 && i < record->nmembers; i++) {
        const struct declared_member *member = &record->members[i];
        if (!member->is_conditional)
            return !node_member(node, NAME_STRING(member->label));
    }
    return record->nviews > 0 && (node_kind(node) != SERCAT_RECORD || node_count(node) > 0);
}

static const char *advice(const struct view_lowering *lowering, const char *about_sample)
{
    return lowering->walker->application.sample ? about_sample
                                                : "give an archive that has it with --like";
}

static bool choose_view(struct view_lowering *lowering, const struct hidden *sample)
{
    const struct type *record = lowering->record;
    size_t nfitting = 0;

    lowering->view = &record->views[record->nviews - 1];
    if (sample && sample->view && fits(sample->view, lowering->node)) {
        lowering->view = sample->view;
        return true;
    }
    for (size_t i = record->nviews; i-- > 0;) {
        if (fits(&record->views[i], lowering->node)) {
            lowering->view = &record->views[i];
            nfitting++;
        }
    }
    return nfitting <= 1 || !lowering->walker->application.needs_versions ||
           path_report(lowering->context, SERCAT_INVALID, node_source(lowering->node),
                       lowering->path,
                       "%s can save this value in several ways, such as a row or a column; %s",
                       record->name, advice(lowering, "the --like sample does not tell which"));
}

/* ---- Arrays and tensors ---- */

static void measure(struct view_lowering *lowering, const sercat_node *node)
{
    struct cursor first = cursor_start(node);

    lowering->shape[lowering->nmeasured++] = node_count(node);
    if (lowering->nmeasured < lowering->view->rank && cursor_next(&first))
        measure(lowering, first.item);
}

/* Where nested lists go, in the order in which they are stored. */
struct flat_items {
    const struct type *type;
    char *data; /* elements if the type is a scalar, and otherwise nodes */
    size_t item_nbytes;
};

static bool flatten(const struct view_lowering *lowering, const struct flat_items *flat,
                    const sercat_node *list, size_t axis, uint64_t offset, const struct path *path)
{
    uint64_t length = lowering->shape[axis];
    uint64_t stride = view_stride(lowering->view, lowering->shape, axis);
    bool is_last = axis + 1 == lowering->view->rank;
    sercat_node row;

    if (!is_list(list))
        return path_report_mismatch(lowering->context, list, "a list", path);
    if (node_count(list) != length)
        return path_report_mismatch(
            lowering->context, list,
            context_printf(lowering->context, "%" PRIu64 " items like the first list", length),
            path);
    if (is_last && type_is_number(flat->type)) {
        if (!convert_items(lowering->context, list, 0, length, flat->type->scalar, path, &row))
            return false;
        const char *data = array_of(&row)->data;
        for (uint64_t i = 0; i < length; i++)
            memcpy(flat->data + (offset + i * stride) * flat->item_nbytes,
                   data + i * flat->item_nbytes, flat->item_nbytes);
        return true;
    }
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor); offset += stride) {
        struct path step = path_index(path, cursor.index);
        if (is_last)
            ((sercat_node *)flat->data)[offset] = node_lasting(lowering->context, cursor.item);
        else if (!flatten(lowering, flat, cursor.item, axis + 1, offset, &step))
            return false;
    }
    return true;
}

/* The items of an array view as one list. */
static bool take_items(const struct view_lowering *lowering, const struct type *item,
                       sercat_node *list)
{
    const sercat_element *element = type_is_number(item) ? sercat_element_of(item->scalar) : NULL;
    struct flat_items flat = {item, NULL, element ? element->nbytes : sizeof(sercat_node)};
    uint64_t nitems = sercat_shape_product(lowering->nmeasured, lowering->shape, 1);

    flat.data = sercat_allocate_array(lowering->context, nitems, flat.item_nbytes);
    if (!flat.data || !flatten(lowering, &flat, lowering->node, 0, 0, lowering->path))
        return false;
    *list = element ? array_vector(lowering->context, element, flat.data, nitems)
                    : node_container(SERCAT_LIST, (sercat_node *)flat.data, nitems);
    return true;
}

static sercat_node index_vector(sercat_context *context, const struct index_array *indices)
{
    return array_vector(context, sercat_element_of(indices->type), indices->data, indices->nitems);
}

/* Any layout will do, and so will a list of rows. */
static bool take_tensor(struct view_lowering *lowering)
{
    sercat_context *context = lowering->context;
    const struct tensor *tensor = find_tensor(context, lowering->node, lowering->path);
    struct tensor_format format;

    if (!tensor)
        return false;
    const struct descriptor *descriptor = &tensor->descriptor;
    if (descriptor->rank != 2 || descriptor->is_iso || tensor->fill ||
        node_count(&tensor->attributes) + node_count(&tensor->children) > 0)
        return path_report(context, SERCAT_INVALID, node_source(lowering->node), lowering->path,
                           "%s is a matrix without iso values, a fill or attributes",
                           lowering->record->name);
    format_named(text_of(view_sparse_format(lowering->view)), &format);
    if (!format_equals(&format, &descriptor->format) || descriptor->symmetry != SYMMETRY_NONE)
        tensor = tensor_in_format(context, tensor, &format, false, lowering->path);
    if (!tensor)
        return false;
    lowering->nmeasured = 2;
    memcpy(lowering->shape, tensor->descriptor.shape, 2 * sizeof *lowering->shape);
    lowering->parts[PART_VALUES] =
        array_vector(context, tensor->element, tensor->values, tensor->descriptor.nstored);
    lowering->parts[PART_INDICES] = index_vector(context, &tensor->indices[1]);
    lowering->parts[PART_POINTERS] = index_vector(context, &tensor->pointers[1]);
    return true;
}

/* ---- Hidden members ---- */

static void fill_from_sample(const struct view_lowering *lowering, const struct hidden *sample,
                             sercat_node *slots)
{
    for (size_t i = 0; sample && i < lowering->record->nslots; i++) {
        if (node_kind(&slots[i]) == SERCAT_NULL)
            slots[i] = sample->slots[i];
    }
}

/* Fills in the hidden members that follow from an expression having the wanted value. */
static void solve(struct view_lowering *lowering, const struct expression *expression,
                  uint64_t wanted)
{
    struct operands operands = iterator_operands(&lowering->iterator, lowering->hidden);

    expression_solve(expression, node_unsigned(wanted), &operands);
}

/* The sample's values are kept if the view's condition holds with them. */
static void meet_condition(struct view_lowering *lowering, const struct hidden *sample)
{
    size_t nbytes = lowering->record->nslots * sizeof *lowering->hidden;
    sercat_node *slots = memcpy(memory_allocate(nbytes, 1), lowering->hidden, nbytes);
    struct operands operands = iterator_operands(&lowering->iterator, slots);
    struct failure failure;
    sercat_node holds;

    fill_from_sample(lowering, sample, slots);
    if (!expression_integer(lowering->view->condition, &operands, &holds, &failure) ||
        node_magnitude(&holds) == 0)
        solve(lowering, lowering->view->condition, 1);
    free(slots);
}

static void find_hidden(struct view_lowering *lowering, const struct hidden *sample)
{
    const struct view *view = lowering->view;
    sercat_node *slots = lowering->hidden;

    slots[VERSION_SLOT] = lowering->iterator.slots[VERSION_SLOT];
    for (size_t axis = 0; axis < lowering->nmeasured; axis++)
        solve(lowering, view->shape[axis], lowering->shape[axis]);
    for (size_t i = 0; i < VIEW_NPARTS && view->parts[i]; i++) {
        const sercat_node *part = &lowering->parts[i];
        uint64_t count = node_kind(part) == SERCAT_BYTES ? node_length(part) : node_count(part);
        if (view->kind == VIEW_ARRAY)
            count = sercat_shape_product(lowering->nmeasured, lowering->shape, 1);
        if (view->parts[i]->type->length)
            solve(lowering, view->parts[i]->type->length, count);
    }
    if (view->condition)
        meet_condition(lowering, sample);
    fill_from_sample(lowering, sample, slots);
    for (size_t axis = lowering->nmeasured; axis < view->rank; axis++)
        solve(lowering, view->shape[axis], 0);
}

/* A hidden value for a tree that will not be saved. It is null if no expression can use the type.
 */
static sercat_node make_up(const struct type *type)
{
    if (type->kind == TYPE_SCALAR)
        return type->scalar == SERCAT_TYPE_BOOL ? node_boolean(false) : node_unsigned(0);
    if (type->kind == TYPE_STRING)
        return node_string(text_of(""));
    return type->kind == TYPE_REPEAT ? node_empty(SERCAT_LIST, NULL) : node_null();
}

static bool take_hidden(struct view_lowering *lowering, sercat_node *value)
{
    const struct declared_member *member = lowering->iterator.member;

    *value = lowering->hidden[member->slot];
    if (node_kind(value) == SERCAT_NULL && lowering->walker->application.needs_versions)
        return path_report(lowering->context, SERCAT_INVALID, node_source(lowering->node),
                           lowering->path, "the view of %s hides %s; %s", lowering->record->name,
                           NAME_STRING(member->label),
                           advice(lowering, "the --like sample does not tell"));
    if (node_kind(value) == SERCAT_NULL)
        *value = make_up(member->type);
    else if (node_has_nodes(value))
        *value = *node_copy_tree(lowering->context, value);
    node_set_source(value, node_source(lowering->node));
    return true;
}

/* ---- The members ---- */

/* Checks and types the current member's value, which for a repeat is a list. */
static bool walk_values(struct view_lowering *lowering, sercat_node *value)
{
    struct member_iterator *iterator = &lowering->iterator;
    struct walker *walker = lowering->walker;
    const struct declared_member *member = iterator->member;
    const struct path *path = iterator_whole_path(iterator);

    if (lowering->is_derived && member->is_shown)
        return walker_record(walker, iterator->type, value, path, true);
    if (member->type->kind != TYPE_REPEAT)
        return walker_value(walker, iterator->type, value, iterator_path(iterator, 0));
    if (!is_list(value))
        return path_report_mismatch(lowering->context, value, "a list", path);
    if (!iterator_count(iterator))
        return false;
    if (node_count(value) != iterator->count)
        return path_report(lowering->context, SERCAT_INVALID, node_source(lowering->node), path,
                           "expected %" PRIu64 " values for %s, found %" PRIu64, iterator->count,
                           member->type->name, node_count(value));
    if (iterator->count == 0)
        *value = node_empty(SERCAT_LIST, NULL);
    return walker_items(walker, iterator->type, value, path);
}

/* Which of a view's parts a member is, or VIEW_NPARTS if the view hides it. */
static size_t find_part(const struct view *view, const struct declared_member *member)
{
    size_t part = 0;

    while (part < VIEW_NPARTS && !(view->parts[part] && view->parts[part]->slot == member->slot))
        part++;
    return part;
}

static bool lower_hidden(struct view_lowering *lowering, sercat_node *value)
{
    struct walker *walker = lowering->walker;
    const struct declared_member *member = lowering->iterator.member;
    bool took_defaults = walker->takes_defaults;

    if (member->default_value && node_kind(&lowering->hidden[member->slot]) == SERCAT_NULL) {
        *value = *node_copy_tree(lowering->context, member->default_value);
        walker->takes_defaults = true;
    } else if (take_hidden(lowering, value)) {
        walker->is_restoring = true;
    } else {
        return false;
    }
    bool ok =
        (walker->is_restoring && node_kind(value) == SERCAT_NULL) || walk_values(lowering, value);
    walker->is_restoring = false;
    walker->takes_defaults = took_defaults;
    return ok;
}

static bool lower_shown(struct view_lowering *lowering, size_t part, sercat_node *value)
{
    *value = lowering->parts[part];
    return (lowering->view->kind != VIEW_ARRAY ||
            take_items(lowering, lowering->iterator.member->type->item, value)) &&
           walk_values(lowering, value);
}

/* Whether the members that were made would be shown as the value that they were made from. */
static bool check_shown_alike(struct view_lowering *lowering)
{
    const struct view *view;
    uint64_t length;

    if (lowering->iterator.has_failed || !iterator_choose_view(&lowering->iterator, &view))
        return false;
    if (view != lowering->view)
        return path_report(
            lowering->context, SERCAT_INVALID, node_source(lowering->node), lowering->path,
            "what %s hides does not go with a value of this form; %s", lowering->record->name,
            advice(lowering, "the --like sample has another form here"));
    for (size_t axis = 0; axis < lowering->nmeasured; axis++) {
        if (!iterator_size(&lowering->iterator, view->shape[axis], lowering->path, &length))
            return false;
        if (length != lowering->shape[axis])
            return path_report(lowering->context, SERCAT_INVALID, node_source(lowering->node),
                               lowering->path,
                               "expected a length of %" PRIu64 " along axis %zu, found %" PRIu64,
                               length, axis, lowering->shape[axis]);
    }
    return true;
}

static bool lower_members(struct view_lowering *lowering)
{
    struct walker *walker = lowering->walker;
    const struct hidden *sample = sample_find_hidden(walker, lowering->record, lowering->path);

    if (!choose_view(lowering, sample) ||
        !lower_version(walker, lowering->record, lowering->node, lowering->path,
                       &(struct picker){0}, &lowering->output))
        return false;
    lowering->parts[PART_VALUES] = *lowering->node;
    if (lowering->view->parts[PART_VALUES]->type->kind == TYPE_BYTES &&
        !convert_bytes(lowering->context, &lowering->parts[PART_VALUES], lowering->path))
        return false;
    if (lowering->view->kind == VIEW_ARRAY)
        measure(lowering, lowering->node);
    if (lowering->view->kind == VIEW_SPARSE && !take_tensor(lowering))
        return false;
    iterator_start(&lowering->iterator, &walker->history, lowering->record,
                   node_source(lowering->node), lowering->path, false);
    lowering->iterator.skips_requirements = !walker->application.needs_versions;
    find_hidden(lowering, sample);
    while (iterator_next(&lowering->iterator)) {
        const struct declared_member *member = lowering->iterator.member;
        size_t part = find_part(lowering->view, member);
        sercat_node value;
        if (!(part < VIEW_NPARTS ? lower_shown(lowering, part, &value)
                                 : lower_hidden(lowering, &value)))
            return false;
        lowering->iterator.slots[member->slot] = value;
        walker_keep_values(&lowering->output, member, iterator_label(&lowering->iterator, 0),
                           value);
    }
    return check_shown_alike(lowering);
}

bool lower_view(struct walker *walker, const struct type *record, sercat_node *node,
                const struct path *path, bool is_derived)
{
    struct view_lowering lowering = {walker, walker->context, record, .node = node, .path = path};
    struct path step = path_member(path, NAME_NONE);

    lowering.is_derived = is_derived && view_passes_class_on(record);
    if (is_derived && !lowering.is_derived) {
        step.name = name_of(DERIVED_VALUE_NAME);
        lowering.path = &step;
        lowering.node = node_member(node, DERIVED_VALUE_NAME);
        if (!lowering.node || node_count(node) != 2)
            return path_report_mismatch(walker->context, node,
                                        "the members $type and " DERIVED_VALUE_NAME, path);
    }
    walker->has_lowered = true;
    lowering.output.context = walker->context;
    lowering.hidden = memory_allocate(record->nslots, sizeof *lowering.hidden);
    bool ok = lower_members(&lowering);
    /* The value's own children are inside the members now, so their room cannot be reused. */
    node_replace(node, node_null());
    picker_end(&lowering.output, ok ? node : NULL);
    /* The hidden members may have been made up, such as the shape of a matrix that is shown as [].
     */
    if (ok && !walker->application.needs_versions && lowering.view->kind == VIEW_ARRAY)
        node_mark(node, NODE_GUESSED);
    free(lowering.hidden);
    return ok;
}
