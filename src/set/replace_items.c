/*
 * Replacing some items of a typed array. The first few edits wrap the array's source, so that a
 * large array is never held. After those it is copied once, and changed in place.
 */
#include "set/set.h"

#include "sercat/container.h"
#include "tree/blocks.h"
#include "tree/members.h"

#define MAX_WRAPPERS 16

/* An array with other items in one region. */
struct overlay {
    const sercat_array *base;
    sercat_region region;
    const void *items;
};

static bool read_overlay(sercat_context *context, void *state, const sercat_region *region,
                         void *items)
{
    const struct overlay *overlay = state;

    if (!sercat_read_region(context, overlay->base, region, items))
        return false;
    sercat_copy_overlap(overlay->base->element->nbytes, &overlay->region, overlay->items, region,
                        items);
    return true;
}

/* The region that the first naxes steps lead to. */
static sercat_region region_at(const sercat_array *array, const struct path *steps, size_t naxes)
{
    sercat_region region = {.rank = array->rank};

    for (size_t axis = 0; axis < array->rank; axis++) {
        region.start[axis] = axis < naxes ? steps[axis].index : 0;
        region.shape[axis] = axis < naxes ? 1 : array->shape[axis];
    }
    return region;
}

static bool unpack_throughout(sercat_context *context, sercat_node *node)
{
    bool ok = !node_is_container(node) || members_unpack(context, node);

    for (sercat_node *part = NULL; ok && node_next_part(node, &part);)
        ok = unpack_throughout(context, part);
    return ok;
}

/* The item of a region, with a new value in the field that the steps lead to. */
static const sercat_node *with_field(sercat_context *context, const struct overlay *overlay,
                                     struct steps steps, const sercat_node *value)
{
    const sercat_element *element = overlay->base->element;
    void *bytes = sercat_allocate(context, element->nbytes);
    sercat_node *item = sercat_allocate(context, sizeof *item);
    sercat_node *field = item;

    if (!sercat_read_region(context, overlay->base, &overlay->region, bytes) ||
        !array_make(context, element, bytes, 0, NULL, SERCAT_ROW_MAJOR, item) ||
        !unpack_throughout(context, item))
        return NULL;
    for (size_t i = 0; i < steps.nitems; i++) {
        const struct path *step = &steps.items[i];
        struct cursor cursor = cursor_start_at(field, step->name == NAME_NONE ? step->index : 0);
        if (!cursor_find(&cursor, step->name)) {
            path_report(context, SERCAT_INVALID, NULL, step,
                        "the items of this array have no such field");
            return NULL;
        }
        field = node_part(field, cursor.index);
    }
    node_replace(field, *value);
    return item;
}

static bool copy_whole(sercat_context *context, sercat_node *node)
{
    const sercat_array *array = array_header(node);
    const void *items = array_copy_items(context, array);
    sercat_node copy;

    if (!items || !array_make(context, array->element, items, array->rank, array->shape,
                              SERCAT_ROW_MAJOR, &copy))
        return false;
    node_set_packed(node, node_packed(&copy));
    return true;
}

static bool wrap(sercat_context *context, sercat_node *node, const struct overlay *overlay)
{
    const sercat_array *base = overlay->base;
    struct overlay *state = memcpy(sercat_allocate(context, sizeof *state), overlay, sizeof *state);
    const sercat_array *array = array_wrap(context, base, base->element, read_overlay, state);
    sercat_node wrapper;

    if (!array || !array_to_node(context, array, &wrapper))
        return false;
    node_set_packed(node, node_packed(&wrapper));
    return true;
}

static bool apply_overlay(struct editor *editor, sercat_node *node, const struct overlay *overlay)
{
    size_t nedits = hash_table_get(&editor->nedits, (uintptr_t)node_packed(node)) + 1;

    if (nedits <= MAX_WRAPPERS + 1 &&
        !(nedits <= MAX_WRAPPERS ? wrap(editor->context, node, overlay)
                                 : copy_whole(editor->context, node)))
        return false;
    hash_table_put(&editor->nedits, (uintptr_t)node_packed(node), nedits);
    if (nedits > MAX_WRAPPERS) {
        const sercat_array *own = array_of(node);
        sercat_region whole = region_at(own, NULL, 0);
        sercat_copy_overlap(own->element->nbytes, &overlay->region, overlay->items, &whole,
                            (void *)own->data);
    }
    return true;
}

bool editor_replace_items(struct editor *editor, sercat_node *array, struct steps steps,
                          const sercat_node *value)
{
    sercat_context *context = editor->context;
    const sercat_array *base = array_header(array);
    size_t naxes = steps.nitems < base->rank ? steps.nitems : base->rank;
    struct overlay overlay = {base, .region = region_at(base, steps.items, naxes)};
    const sercat_storage part = {base->element, base->rank - naxes, .shape = base->shape + naxes};
    size_t nbytes;

    if (steps.nitems > naxes)
        value = with_field(context, &overlay,
                           (struct steps){steps.items + naxes, steps.nitems - naxes}, value);
    size_t nproblems = context->nproblems;
    overlay.items = value ? sercat_get_items(context, value, &part, &nbytes) : NULL;
    path_prefix_problems(context, nproblems, steps.items[naxes].parent);
    return overlay.items && apply_overlay(editor, array, &overlay);
}
