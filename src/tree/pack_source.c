/* Any node that pack_plan() accepts, as an array: nested lists are a source like any other. */
#include "tree/private.h"

/* ---- Tuples of equal items, which become axes ---- */

/* The chunks span the axes that were tuples, so a region of whole chunks is one of whole tuples. */
static bool read_tuples(sercat_context *context, void *tuples, const sercat_region *region,
                        void *items)
{
    sercat_region outer = *region;

    outer.rank = ((const sercat_array *)tuples)->rank;
    return sercat_read_region(context, tuples, &outer, items);
}

static const sercat_array *unfold(sercat_context *context, const sercat_node *node,
                                  const struct pack_plan *plan)
{
    const sercat_array *tuples = array_header(node);
    uint64_t chunks[SERCAT_MAX_RANK];

    if (tuples->rank == plan->rank)
        return tuples;
    if (!array_is_deferred(node)) {
        sercat_array *array = array_new(context, plan->element, array_data_at_hand(tuples),
                                        plan->rank, plan->shape, SERCAT_ROW_MAJOR);
        for (size_t axis = 0; array && axis < tuples->rank; axis++)
            ((size_t *)array->strides)[axis] = tuples->strides[axis];
        return array;
    }
    for (size_t axis = 0; axis < plan->rank; axis++)
        chunks[axis] = axis >= tuples->rank   ? plan->shape[axis]
                       : array_chunks(tuples) ? array_chunks(tuples)[axis]
                                              : 1;
    return sercat_defer_array(context, plan->element, plan->rank, plan->shape,
                              &(sercat_region_source){read_tuples, (void *)tuples, chunks});
}

/* ---- Lists ---- */

/* The state of the source. Each read works on a copy, in which it sets the last three members. */
struct list_reading {
    const sercat_node *lists;
    const sercat_element *element;
    sercat_context *context;
    const sercat_region *region;
    char *next;
};

/* node is packed with the right type, or with tuples of it, and has the axes from that one on. */
static bool read_packed(struct list_reading *reading, const sercat_node *node, size_t axis)
{
    const sercat_array *array = array_header(node);
    sercat_region region;
    char *items = reading->next;

    region.rank = reading->region->rank - axis;
    for (size_t i = 0; i < region.rank; i++) {
        region.start[i] = reading->region->start[axis + i];
        region.shape[i] = reading->region->shape[axis + i];
    }
    if (array->rank < region.rank)
        array = sercat_as_array(reading->context, node);
    reading->next += region_nitems(&region) * reading->element->nbytes;
    return array && sercat_read_region(reading->context, array, &region, items);
}

static bool read_node(struct list_reading *reading, const sercat_node *node, size_t axis)
{
    const sercat_array *array = array_header(node);
    struct piece piece = {0};
    bool ok = true;

    if (array && (node->type != SERCAT_TYPE_NONE || array->element == reading->element))
        return read_packed(reading, node, axis);
    if (axis == reading->region->rank) {
        element_store(reading->element->type, node, reading->next);
        reading->next += reading->element->nbytes;
        return true;
    }
    uint64_t index = reading->region->start[axis];
    uint64_t end = index + reading->region->shape[axis];
    while (ok && index < end) {
        piece_load(&piece, node, index);
        struct cursor cursor = cursor_start_at(&piece.items, index - piece.first);
        for (; ok && index < end && cursor_next(&cursor); index++)
            ok = read_node(reading, cursor.item, axis + 1);
    }
    piece_free(&piece);
    return ok;
}

static bool read_lists(sercat_context *context, void *state, const sercat_region *region,
                       void *items)
{
    const struct list_reading *source = state;
    struct list_reading reading = {source->lists, source->element, context, region, items};

    return read_node(&reading, source->lists, 0);
}

/* ---- Any node ---- */

const sercat_array *sercat_as_array(sercat_context *context, const sercat_node *node)
{
    struct pack_plan plan;

    if (node && node->kind == SERCAT_BYTES && node->length > 0) {
        sercat_element *bytes = sercat_allocate(context, sizeof *bytes);
        *bytes = (sercat_element){.type = SERCAT_TYPE_BYTES, .nbytes = node->length};
        return array_new(context, bytes, node->value.bytes, 0, NULL, SERCAT_ROW_MAJOR);
    }
    if (!node || !pack_plan(node, &plan))
        return NULL;
    if (array_header(node) && (plan.is_typed || array_header(node)->element == plan.element))
        return unfold(context, node_has(node, NODE_TRANSIENT) ? node_keep(context, node) : node,
                      &plan);

    struct list_reading *source = sercat_allocate(context, sizeof *source);
    *source = (struct list_reading){node_keep(context, node), .element = plan.element};
    return sercat_defer_array(context, plan.element, plan.rank, plan.shape,
                              &(sercat_region_source){read_lists, source, NULL});
}

const sercat_array *sercat_get_stored_array(sercat_context *context, const sercat_node *node)
{
    const sercat_array *array = sercat_as_array(context, node);

    if (!array || !array->deferred)
        return array;
    if (array_data_at_hand(array) || array == array_header(node)) {
        array_load(array);
        return array;
    }
    const void *items = array_copy_items(context, array);
    return items ? array_new(context, array->element, items, array->rank, array->shape,
                             SERCAT_ROW_MAJOR)
                 : NULL;
}
