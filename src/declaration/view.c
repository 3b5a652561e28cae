/* From a typed stored record to what its labels and its view show. */
#include "declaration/walker.h"
#include "tensor/tensor.h"
#include "tree/collection.h"
#include "tree/convert.h"
#include "tree/members.h"

#include <inttypes.h>
#include <stdlib.h>

/* A member that was saved. The values of a repeat are one list. */
struct saved {
    const struct declared_member *member;
    name_id name;  /* of its first value */
    name_id label; /* these two are as in the iterator */
    bool is_merged;
    sercat_node value;
};

/* The members of the class, or of one turn of a loop. */
struct saved_members {
    struct saved *items;
    size_t nitems;
};

struct view_raising {
    struct walker *walker;
    sercat_context *context;
    const sercat_node *node;
    const struct path *path;
    bool is_derived;
    struct picker stored;
    struct member_iterator iterator;
    struct saved_members saved; /* of the class */
};

bool view_passes_class_on(const struct type *record)
{
    const struct view *view = record->views;

    return record->nviews == 1 && view->kind == VIEW_MEMBER && !view->condition &&
           !view->parts[PART_VALUES]->is_conditional &&
           view->parts[PART_VALUES]->type->kind == TYPE_RECORD;
}

uint64_t view_stride(const struct view *view, const uint64_t *shape, size_t axis)
{
    uint64_t stride = 1;

    for (size_t i = 0; i < view->rank; i++)
        stride *= (view->order == SERCAT_COLUMN_MAJOR ? i < axis : i > axis) ? shape[i] : 1;
    return stride;
}

/* ---- The members ---- */

static bool take_values(struct view_raising *raising, struct saved *saved)
{
    struct member_iterator *iterator = &raising->iterator;

    if (!iterator_take(iterator, &raising->stored, &saved->value))
        return false;
    if (saved->member->type->kind != TYPE_REPEAT) {
        saved->name = saved->member->name != NAME_NONE ? saved->name : node_name(&saved->value);
        return true;
    }
    sercat_node list = saved->value;
    return iterator->type->kind != TYPE_SCALAR ||
           convert_items(raising->context, &list, 0, iterator->count, iterator->type->scalar,
                         raising->path, &saved->value);
}

/* Expressions and samples need a value as it is stored, and raising changes what is inside it. */
static void note_value(struct view_raising *raising, const struct saved *saved)
{
    const struct declared_member *member = saved->member;
    bool may_be_hidden = !member->is_shown || raising->iterator.record->nviews > 1;
    bool needs_copy = node_has_nodes(&saved->value) &&
                      (member->is_needed || (raising->walker->is_sampling && may_be_hidden));

    if (member->slot > 0)
        raising->iterator.slots[member->slot] =
            needs_copy ? *node_copy_tree(raising->context, &saved->value) : saved->value;
}

static bool raise_values(struct view_raising *raising, struct saved *saved)
{
    struct member_iterator *iterator = &raising->iterator;
    bool is_repeat = saved->member->type->kind == TYPE_REPEAT;

    if (!take_values(raising, saved))
        return false;
    note_value(raising, saved);
    if (raising->is_derived && saved->member->is_shown && !iterator->is_upgrading &&
        view_passes_class_on(iterator->record))
        return walker_record(raising->walker, iterator->type, &saved->value, raising->path, true);
    /* A null was made up for a member that the view hides. */
    if (type_is_number(iterator->type) || node_kind(&saved->value) == SERCAT_NULL)
        return true;
    if (is_repeat && !members_unpack(raising->context, &saved->value))
        return false;
    sercat_node *values = is_repeat ? node_parts(&saved->value) : &saved->value;
    for (uint64_t i = 0; i < iterator->count; i++) {
        if (!walker_value(raising->walker, iterator->type, &values[i], iterator_path(iterator, i)))
            return false;
    }
    return !saved->is_merged || !node_has(&saved->value, NODE_PACKED) ||
           members_unpack(raising->context, &saved->value);
}

static void keep_inherited(struct picker *output, const sercat_node *base)
{
    for (sercat_node *part = NULL; node_next_part(base, &part);) {
        if (node_name(part) != cereal_names()->class_version)
            picker_keep(output, node_name(part), *part);
    }
}

/* Without a view, only labels and merged bases change a record. */
static void keep_members(const struct saved_members *members, struct picker *output)
{
    for (size_t i = 0; i < members->nitems; i++) {
        const struct saved *saved = &members->items[i];
        if (saved->is_merged)
            keep_inherited(output, &saved->value);
        else if (saved->label != NAME_NONE)
            picker_keep(output, saved->label, saved->value);
        else
            walker_keep_values(output, saved->member, saved->name, saved->value);
    }
}

static bool raise_members(struct view_raising *raising, struct saved_members *members);

static bool raise_loop(struct view_raising *raising, sercat_node *list)
{
    struct member_iterator *iterator = &raising->iterator;
    struct saved_members members = {
        .items = memory_allocate(iterator->record->nmembers, sizeof *members.items)};
    struct collection turns = {.context = raising->context};
    bool ok = true;

    for (struct turn turn = {0}; ok && iterator_next_turn(iterator, &turn);) {
        struct picker output = {.context = raising->context};
        sercat_node record = node_null();
        members.nitems = 0;
        ok = raise_members(raising, &members);
        if (!ok || !iterator_shows_turn(iterator, &turn))
            continue;
        keep_members(&members, &output);
        picker_end(&output, &record);
        collection_add(&turns, NAME_NONE, record);
    }
    free(members.items);
    *list = collection_list(&turns);
    return ok;
}

static bool raise_members(struct view_raising *raising, struct saved_members *members)
{
    struct member_iterator *iterator = &raising->iterator;

    while (iterator_next(iterator)) {
        struct saved *saved = &members->items[members->nitems++];
        *saved = (struct saved){iterator->member, iterator_label(iterator, 0), iterator->label,
                                .is_merged = iterator->is_merged};
        if (!(iterator->type->kind == TYPE_LOOP ? raise_loop(raising, &saved->value)
                                                : raise_values(raising, saved)))
            return false;
    }
    return !iterator->has_failed;
}

static bool show_members(struct view_raising *raising, sercat_node *record)
{
    struct picker output = {.context = raising->context};

    keep_members(&raising->saved, &output);
    bool ok = !raising->iterator.is_reached ||
              upgrade_set_members(raising->walker, &raising->iterator, &output);
    picker_end(&output, record);
    return ok;
}

/* ---- Views ---- */

static const struct saved *find_part(const struct view_raising *raising, const struct view *view,
                                     enum view_part part)
{
    const struct saved *saved = raising->saved.items;

    while (saved->member->slot != view->parts[part]->slot)
        saved++;
    return saved;
}

/* The items from offset on as nested lists, from one axis down. */
static bool nest(sercat_context *context, const struct view *view, const uint64_t *shape,
                 size_t axis, const sercat_node *items, uint64_t offset, sercat_node *list)
{
    uint64_t stride = view_stride(view, shape, axis);

    if (axis == view->rank) {
        *list = *node_part(items, offset);
        node_set_name(list, NAME_NONE);
        return true;
    }
    sercat_node *children = sercat_allocate_array(
        context, shape[axis] <= NODE_MAX_LENGTH ? shape[axis] : UINT64_MAX, sizeof *children);
    for (uint64_t i = 0; children && i < shape[axis]; i++) {
        if (!nest(context, view, shape, axis + 1, items, offset + i * stride, &children[i]))
            return false;
    }
    *list = node_container(SERCAT_LIST, children, children ? shape[axis] : 0);
    return children != NULL;
}

static bool report_count(const struct view_raising *raising, const struct saved *saved,
                         uint64_t wanted)
{
    return path_report(raising->context, SERCAT_INVALID, node_source(raising->node), raising->path,
                       "the view of %s needs %" PRIu64 " items in %s, which has %" PRIu64,
                       raising->iterator.record->name, wanted, NAME_STRING(saved->member->label),
                       node_count(&saved->value));
}

static bool show_array(const struct view_raising *raising, const struct view *view,
                       const uint64_t *shape, sercat_node *shown)
{
    sercat_context *context = raising->context;
    const struct saved *saved = find_part(raising, view, PART_VALUES);
    const struct type *item = saved->member->type->item;
    sercat_node items = saved->value;
    uint64_t nitems = sercat_shape_product(view->rank, shape, 1);

    if (nitems != node_count(&items))
        return report_count(raising, saved, nitems);
    if (!type_is_number(item))
        return members_unpack(context, &items) && nest(context, view, shape, 0, &items, 0, shown);
    if (!convert_items(context, &saved->value, 0, nitems, item->scalar, raising->path, &items) ||
        !array_make(context, array_of(&items)->element, array_of(&items)->data, view->rank, shape,
                    view->order, shown))
        return false;
    /* Without a type, an empty array makes no claim about the extents that its text cannot show. */
    if (nitems == 0 && node_has(raising->node, NODE_GUESSED))
        node_set_type(shown, SERCAT_TYPE_NONE);
    return true;
}

static bool get_indices(const struct view_raising *raising, const struct saved *saved,
                        uint64_t nitems, struct index_array *indices)
{
    enum sercat_type declared = saved->member->type->item->scalar;
    enum sercat_type type =
        declared == SERCAT_TYPE_CHAR ? SERCAT_TYPE_INT64 : element_usual_type(declared);
    sercat_node vector;

    if (node_count(&saved->value) != nitems)
        return report_count(raising, saved, nitems);
    if (!convert_items(raising->context, &saved->value, 0, nitems, type, raising->path, &vector))
        return false;
    *indices = (struct index_array){type, array_of(&vector)->data, nitems};
    return true;
}

static bool show_sparse(const struct view_raising *raising, const struct view *view,
                        const uint64_t *shape, sercat_node *shown)
{
    sercat_context *context = raising->context;
    const struct saved *saved = find_part(raising, view, PART_VALUES);
    uint64_t nstored = node_count(&saved->value);
    uint64_t nlines = shape[view->order == SERCAT_COLUMN_MAJOR];
    sercat_node values;

    if (!convert_items(context, &saved->value, 0, nstored, saved->member->type->item->scalar,
                       raising->path, &values))
        return false;
    struct tensor *tensor = tensor_from_array(context, array_of(&values), raising->path);
    if (!tensor)
        return false;
    format_named(text_of(view_sparse_format(view)), &tensor->descriptor.format);
    tensor->descriptor.rank = view->rank;
    tensor->descriptor.shape = context_copy(context, shape, view->rank * sizeof *shape);
    if (!get_indices(raising, find_part(raising, view, PART_INDICES), nstored,
                     &tensor->indices[1]) ||
        !get_indices(raising, find_part(raising, view, PART_POINTERS),
                     nlines < UINT64_MAX ? nlines + 1 : nlines, &tensor->pointers[1]) ||
        !tensor_check(context, tensor, nstored, raising->path))
        return false;
    *shown = tensor_to_node(context, tensor);
    return true;
}

static bool show(struct view_raising *raising, const struct view *view, sercat_node *shown)
{
    uint64_t shape[VIEW_MAX_RANK] = {0};

    for (size_t axis = 0; axis < view->rank; axis++) {
        if (!iterator_size(&raising->iterator, view->shape[axis], raising->path, &shape[axis]))
            return false;
    }
    if (view->kind == VIEW_ARRAY)
        return show_array(raising, view, shape, shown);
    if (view->kind == VIEW_SPARSE)
        return show_sparse(raising, view, shape, shown);
    *shown = find_part(raising, view, PART_VALUES)->value;
    return true;
}

static bool finish(struct view_raising *raising, sercat_node *node)
{
    const struct type *record = raising->iterator.record;
    const struct view *view;
    sercat_node shown = node_null();

    if (!iterator_choose_view(&raising->iterator, &view))
        return false;
    if (!view)
        return show_members(raising, node);
    if (raising->walker->is_sampling)
        sample_add(raising->walker->sample, record, view, raising->iterator.slots, raising->path);
    if (!show(raising, view, &shown))
        return false;
    /* The "$type" of a derived class needs a record to stand in. */
    if (raising->is_derived && !view_passes_class_on(record)) {
        node_set_name(&shown, name_of(DERIVED_VALUE_NAME));
        shown = node_container(SERCAT_RECORD, node_keep(raising->context, &shown), 1);
    }
    node_replace(node, shown);
    return true;
}

bool view_raise(struct walker *walker, const struct type *record, sercat_node *node,
                const struct path *path, bool is_derived)
{
    struct view_raising raising = {walker, walker->context, node, path, .is_derived = is_derived};
    struct member_iterator *iterator = &raising.iterator;

    if (!picker_begin(&raising.stored, walker->context, node))
        return false;
    if (history_expects_version(&walker->history, record) && picker_next(&raising.stored)) {
        sercat_node version = picker_take(&raising.stored, picker_next(&raising.stored));
        history_note_version(&walker->history, record, (uint32_t)node_magnitude(&version));
    }
    raising.saved.items = memory_allocate(record->nmembers, sizeof *raising.saved.items);
    iterator_start(iterator, &walker->history, record, node_source(node), path, is_derived);
    iterator->skips_requirements = true;
    if (iterator->is_upgrading && record->is_versioned)
        iterator->is_reached = memory_allocate(record->ninstructions, sizeof(bool));
    bool ok = raise_members(&raising, &raising.saved) && finish(&raising, node);
    picker_end(&raising.stored, NULL);
    free(iterator->is_reached);
    free(raising.saved.items);
    return ok;
}

bool apply_views(sercat_context *context, const struct declaration *declaration, sercat_node *tree)
{
    struct walker walker = walker_start_raising(context, declaration, NULL);

    return !declaration->root->has_views || walker_value(&walker, declaration->root, tree, NULL);
}

bool apply_allows_text(sercat_context *context, const struct declaration *declaration,
                       const sercat_node *tree)
{
    if (!declaration->has_binary_only)
        return true;
    struct walker walker = walker_start_raising(context, declaration, NULL);
    walker.wants_text = true;
    return walker_value(&walker, declaration->root, node_copy_tree(context, tree), NULL);
}
