/*
 * Items that cannot be packed, such as text and dates, as a list that is read on demand.
 *
 * The list is cut into pieces of whole chunks along its first axis. Where one item of that axis is
 * more than a piece should hold, it is such a list in its turn.
 */
#include "container/container.h"

#include "tree/blocks.h"
#include "tree/builder.h"
#include "tree/pieces.h"

#include <sys/param.h>

/* About what the nodes for one item take, beside its own bytes. */
#define ITEM_OVERHEAD_NBYTES 256

/* One of the nested lists. The pieces of the outermost have axis 0. */
struct item_list {
    const sercat_element *element;
    sercat_region_source source;
    sercat_region region; /* of all its items, with an extent of 1 before axis */
    size_t axis;
    bool has_long_items;
};

struct item_cut {
    const struct item_list *list;
    uint64_t first;
};

static bool add_list(sercat_builder *builder, struct item_list list);

static uint64_t items_per_piece(const sercat_element *element)
{
    return thresholds.block_nbytes / (element->nbytes + ITEM_OVERHEAD_NBYTES) + 1;
}

uint64_t items_count_rows(const sercat_element *element, size_t rank, const uint64_t *shape,
                          const uint64_t *chunks)
{
    uint64_t nrows = items_per_piece(element) / sercat_shape_product(rank - 1, shape + 1, 1);
    uint64_t chunk = chunks ? MIN(chunks[0], shape[0]) : 1;

    return chunk == 1 ? nrows : chunk * MAX(1, nrows / chunk);
}

static bool add_at_once(sercat_builder *builder, const struct item_list *list)
{
    sercat_context *context = builder_context(builder);
    uint64_t nitems = region_nitems(&list->region);
    void *items = sercat_allocate_array(context, nitems, list->element->nbytes);

    if (!items ||
        (nitems > 0 && !list->source.read(context, list->source.state, &list->region, items)))
        return builder_fail(builder);
    return items_add_nodes(builder, list->element, items, list->region.rank - list->axis,
                           list->region.shape + list->axis);
}

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *state)
{
    const struct item_cut *cut = state;
    struct item_list part = *cut->list;
    sercat_builder *builder = sercat_builder_new(scratch);

    (void)bytes;
    part.region.start[part.axis] = cut->first;
    part.region.shape[part.axis] = nitems;
    if (part.has_long_items) {
        part.axis++;
        sercat_begin_list(builder);
        add_list(builder, part);
        sercat_end(builder);
    } else {
        add_at_once(builder, &part);
    }
    return sercat_builder_finish(builder);
}

static bool can_read_all(sercat_context *context, const sercat_node *list)
{
    bool ok = true;

    for (size_t i = 0; ok && i < list_source_of(list)->npieces; i++) {
        sercat_context *scratch = list_new_scratch(list);
        ok = list_read_piece(scratch, list, i) != NULL;
        context_copy_problems(context, scratch);
        context_free(scratch);
    }
    return ok;
}

/* step is the length of a piece. */
static bool cut_list(sercat_context *context, const struct item_list *list, uint64_t step,
                     sercat_node *node)
{
    uint64_t length = list->region.shape[list->axis];
    uint64_t npieces = (length - 1) / step + 1;
    struct list_cut *cuts = sercat_allocate_array(
        context, length <= NODE_MAX_LENGTH ? npieces + 1 : UINT64_MAX, sizeof *cuts);
    struct item_cut *states =
        cuts ? sercat_allocate_array(context, npieces + 1, sizeof *states) : NULL;

    if (!states)
        return false;
    for (size_t i = 0; i <= npieces; i++) {
        states[i] = (struct item_cut){list, MIN(i * step, length)};
        cuts[i] = (struct list_cut){states[i].first, 0, &states[i]};
    }
    *node = list_defer(context,
                       &(struct list_source){.read = read_piece,
                                             .bytes = "",
                                             .cuts = cuts,
                                             .npieces = npieces,
                                             .state_nbytes = sizeof *states,
                                             .is_typed = true,
                                             .is_plain = list->element->form == SERCAT_FORM_DATE,
                                             .is_own_view = true,
                                             .is_serial = true});
    return true;
}

static bool add_list(sercat_builder *builder, struct item_list list)
{
    sercat_context *context = builder_context(builder);
    const uint64_t *chunks = list.source.chunks;
    sercat_node node;

    if (region_nitems(&list.region) <= items_per_piece(list.element))
        return add_at_once(builder, &list);
    uint64_t nrows =
        items_count_rows(list.element, list.region.rank - list.axis, list.region.shape + list.axis,
                         chunks ? chunks + list.axis : NULL);

    list.has_long_items = nrows == 0;
    if (!cut_list(context, memcpy(sercat_allocate(context, sizeof list), &list, sizeof list),
                  MAX(1, nrows), &node) ||
        (context->settings.validating && !can_read_all(context, &node)))
        return builder_fail(builder);
    return builder_add(builder, &node);
}

void sercat_add_deferred_items(sercat_builder *builder, const sercat_element *element, size_t rank,
                               const uint64_t *shape, const sercat_region_source *source)
{
    struct item_list list = {element, .source = *source, .region.rank = rank};

    for (size_t axis = 0; axis < rank; axis++)
        list.region.shape[axis] = shape[axis];
    if (sercat_can_pack(element))
        sercat_add_deferred(
            builder, sercat_defer_array(builder_context(builder), element, rank, shape, source));
    else if (sercat_has_forms(element, SERCAT_FORMS(REFERENCE)))
        add_at_once(builder, &list);
    else
        add_list(builder, list);
}

const sercat_array *items_behind(sercat_context *context, const sercat_node *node)
{
    const struct list_source *pieces = list_source_of(node);
    const struct item_cut *cut = pieces && pieces->read == read_piece ? pieces->cuts->state : NULL;

    if (!cut || cut->list->axis > 0 || sercat_has_forms(cut->list->element, SERCAT_POINTER_FORMS))
        return NULL;
    return sercat_defer_array(context, cut->list->element, cut->list->region.rank,
                              cut->list->region.shape, &cut->list->source);
}

/* ---- Items in memory ---- */

static bool read_memory(sercat_context *context, void *array, const sercat_region *region,
                        void *items)
{
    return sercat_read_region(context, array, region, items);
}

void sercat_add_items(sercat_builder *builder, const sercat_element *element, const void *items,
                      size_t rank, const uint64_t *shape, enum sercat_order order)
{
    uint64_t nitems = sercat_shape_product(rank, shape, 1);
    bool is_direct = order == SERCAT_ROW_MAJOR && (nitems <= items_per_piece(element) ||
                                                   sercat_has_forms(element, SERCAT_POINTER_FORMS));

    if (sercat_can_pack(element)) {
        sercat_add_array(builder, element, items, rank, shape, order);
        return;
    }
    if (element->nbytes == 0 || nitems == 0 || is_direct) {
        items_add_nodes(builder, element, items, rank, shape);
        return;
    }
    sercat_array *array = array_new(builder_context(builder), element, items, rank, shape, order);
    if (array)
        sercat_add_deferred_items(builder, element, rank, shape,
                                  &(sercat_region_source){read_memory, array, NULL});
    else
        builder_fail(builder);
}
