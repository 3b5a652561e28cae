/* From nodes to a container's items in memory, which start as zeros. */
#include "container/container.h"

#include "tree/blocks.h"
#include "tree/cast.h"
#include "tree/convert.h"
#include "tree/pieces.h"

#include <inttypes.h>
#include <sys/param.h>

static bool put_items(sercat_context *context, const sercat_node *node,
                      const sercat_element *element, size_t rank, const uint64_t *shape,
                      const size_t *strides, char *items, const struct path *path);

static bool report_mismatch(sercat_context *context, const sercat_node *node, const char *wanted,
                            const struct path *path)
{
    return path_report(context, SERCAT_INVALID, node_source(node), path, "expected %s, found %s",
                       wanted, node_description(context, node));
}

static bool put_vector(sercat_context *context, const sercat_node *node,
                       const sercat_element *element, uint64_t nitems, char *items,
                       const struct path *path)
{
    return put_items(context, node, element, 1, &nitems, &element->nbytes, items, path);
}

static bool put_number(sercat_context *context, sercat_node value, const sercat_element *element,
                       char *item, const struct path *path)
{
    if (element_is_complex(element->type)) {
        return put_vector(context, &value, sercat_element_of(element_complex_part(element->type)),
                          2, item, path);
    }
    if (element->type != SERCAT_TYPE_BYTES) {
        if (!convert_scalar(context, &value, element->type, path))
            return false;
        element_store(element->type, &value, item);
        return true;
    }
    if (!convert_bytes(context, &value, path))
        return false;
    if (node_length(&value) != element->nbytes)
        return report_mismatch(context, &value,
                               context_printf(context, "%zu bytes", element->nbytes), path);
    memcpy(item, node_text(&value).bytes, element->nbytes);
    return true;
}

/* Returns what is left of the text. */
static struct text put_wide_text(struct text text, size_t nbytes, char *item)
{
    uint32_t character;

    for (size_t i = 0; text.nbytes > 0 && i + sizeof character <= nbytes; i += sizeof character) {
        size_t length = utf8_decode(text, &character);
        if (length == 0)
            break;
        memcpy(item + i, &character, sizeof character);
        text = text_skip(text, length);
    }
    return text;
}

static bool put_text(sercat_context *context, struct text text, const sercat_element *element,
                     char *item, const struct path *path)
{
    char padding = element->padding == SERCAT_SPACE_PADDED ? ' ' : '\0';
    bool fits = text.nbytes <= element->nbytes;

    if (element->charset == SERCAT_UTF32) {
        fits = put_wide_text(text, element->nbytes, item).nbytes == 0;
    } else {
        memset(item, padding, element->nbytes);
        memcpy(item, text.bytes, fits ? text.nbytes : element->nbytes);
    }
    if ((text.nbytes > 0 && text.bytes[text.nbytes - 1] == padding) ||
        (element->padding == SERCAT_NUL_ENDED && memchr(text.bytes, '\0', text.nbytes)))
        fits = false;
    return fits ||
           path_report(context, SERCAT_LOSS, NULL, path,
                       "this string does not fit padded text of %zu bytes", element->nbytes);
}

static bool put_string(sercat_context *context, sercat_node value, const sercat_element *element,
                       char *item, const struct path *path)
{
    int64_t count;

    if (!convert_string(context, &value, path))
        return false;
    struct text text = node_text(&value);
    if (element->form == SERCAT_FORM_TEXT)
        return put_text(context, text, element, item, path);
    if (element->form == SERCAT_FORM_DATE) {
        bool is_date = date_parse(text, element->tag, &count);
        memcpy(item, &count, sizeof count);
        return is_date ||
               report_mismatch(context, &value, "a date to the last digit of its unit", path);
    }
    const char *copy = arena_copy(&context->arena, text.bytes, text.nbytes);
    if (element->nbytes == sizeof(sercat_sequence)) {
        memcpy(item, &(sercat_sequence){text.nbytes, copy}, element->nbytes);
        return true;
    }
    memcpy(item, &copy, sizeof copy);
    return strlen(copy) == text.nbytes || path_report(context, SERCAT_LOSS, NULL, path,
                                                      "the target ends a string at its first NUL");
}

static bool put_reference(sercat_context *context, const sercat_node *node, char *item,
                          const struct path *path)
{
    const char *target = reference_target(context, node);

    memcpy(item, &target, sizeof target);
    return target || node_kind(node) == SERCAT_NULL ||
           report_mismatch(context, node, "a reference", path);
}

static bool put_sequence(sercat_context *context, const sercat_node *node,
                         const sercat_element *item_type, char *item, const struct path *path)
{
    char *items = sercat_allocate_array(context, node_count(node), item_type->nbytes);
    sercat_sequence sequence = {node_count(node), items};

    memcpy(item, &sequence, sizeof sequence);
    return items && put_vector(context, node, item_type, sequence.nitems, items, path);
}

/* Whether a child is the value of a field. An item of a list counts as a member without a name. */
static bool is_field(const struct cursor *child, const sercat_field *field)
{
    name_id label = child->label != NAME_NONE ? child->label : NAME_VALUE0 | (name_id)child->index;

    return field->name ? name_is(label, field->name) : name_is_numbered(label);
}

/* Fields that have names take their members in any order, since jq may have sorted them. */
static bool put_fields(sercat_context *context, const sercat_node *node,
                       const sercat_element *element, char *item, const struct path *path)
{
    const char *form = element->type == SERCAT_TYPE_TUPLE ? "a list of" : "a record with";

    if (!node_is_container(node) || node_count(node) != element->nfields)
        return report_mismatch(
            context, node, context_printf(context, "%s %zu values", form, element->nfields), path);
    for (struct cursor next = cursor_start(node); cursor_next(&next);) {
        const sercat_field *field = &element->fields[next.index];
        struct cursor other = cursor_start(node);
        const struct cursor *member = is_field(&next, field) ? &next : NULL;

        while (!member && field->name && cursor_next(&other))
            member = is_field(&other, field) ? &other : NULL;
        if (!member)
            return path_report(context, SERCAT_INVALID, node_source(node), path,
                               "the member %s is missing",
                               field->name ? field->name : "without a name");
        struct path member_path = path_item(path, member);
        if (!items_store(context, member->item, field->element, item + field->offset, &member_path))
            return false;
    }
    return true;
}

bool items_store(sercat_context *context, const sercat_node *node, const sercat_element *element,
                 char *item, const struct path *path)
{
    switch (element->form) {
    case SERCAT_FORM_DATE:
    case SERCAT_FORM_TEXT:
    case SERCAT_FORM_STRING:
        return put_string(context, *node, element, item, path);
    case SERCAT_FORM_REFERENCE:
        return put_reference(context, node, item, path);
    case SERCAT_FORM_SEQUENCE:
        return put_sequence(context, node, element->item, item, path);
    default:
        return element->type == SERCAT_TYPE_RECORD || element->type == SERCAT_TYPE_TUPLE
                   ? put_fields(context, node, element, item, path)
                   : put_number(context, *node, element, item, path);
    }
}

static bool check_length(sercat_context *context, const sercat_node *node, uint64_t length,
                         const struct path *path)
{
    /* XML without size attributes spells an empty list as an empty record. */
    if (node_kind(node) != SERCAT_LIST && (!node_is_container(node) || node_count(node) > 0))
        return report_mismatch(context, node, "a list", path);
    return node_count(node) == length ||
           path_report(context, SERCAT_INVALID, node_source(node), path,
                       "expected %" PRIu64 " items, found %" PRIu64, length, node_count(node));
}

static bool put_items(sercat_context *context, const sercat_node *node,
                      const sercat_element *element, size_t rank, const uint64_t *shape,
                      const size_t *strides, char *items, const struct path *path)
{
    if (rank == 0)
        return items_store(context, node, element, items, path);
    if (!check_length(context, node, *shape, path))
        return false;
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);) {
        struct path item_path = path_item(path, &cursor);
        if (!put_items(context, cursor.item, element, rank - 1, shape + 1, strides + 1,
                       items + cursor.index * *strides, &item_path))
            return false;
    }
    return true;
}

static bool has_shape(const sercat_array *array, const sercat_storage *storage)
{
    return array && array_has_shape(array, storage->rank, storage->shape);
}

static bool is_packed_as(const sercat_array *array, const sercat_storage *storage)
{
    return has_shape(array, storage) && sercat_can_pack(storage->element) &&
           element_equals(storage->element, array->element);
}

static const sercat_array *new_zeros(sercat_context *context, const sercat_element *element,
                                     size_t rank, const uint64_t *shape, enum sercat_order order)
{
    void *items =
        sercat_allocate_array(context, sercat_shape_product(rank, shape, 1), element->nbytes);

    return items ? array_new(context, element, items, rank, shape, order) : NULL;
}

const sercat_array *items_as_array(sercat_context *context, const sercat_node *node,
                                   const sercat_storage *storage, enum sercat_order order)
{
    size_t nproblems = context->nproblems;

    if (is_packed_as(array_header(node), storage)) {
        const void *items = array_contiguous_data(context, array_of(node), order);
        return items ? array_new(context, storage->element, items, storage->rank, storage->shape,
                                 order)
                     : NULL;
    }
    const sercat_array *array =
        new_zeros(context, storage->element, storage->rank, storage->shape, order);
    bool ok = array && put_items(context, node, array->element, array->rank, array->shape,
                                 array->strides, (char *)array->data, NULL);
    path_prefix_problems_with(context, nproblems, storage->path);
    return ok ? array : NULL;
}

const void *sercat_get_items(sercat_context *context, const sercat_node *node,
                             const sercat_storage *storage, size_t *nbytes)
{
    const sercat_array *array = items_as_array(context, node, storage, SERCAT_ROW_MAJOR);

    *nbytes = array ? (size_t)array_nbytes(array) : 0;
    return array ? array->data : NULL;
}

/* ---- The same on demand ---- */

struct item_conversion {
    const sercat_element *from;
    const sercat_element *to;
    const char *path;
};

static bool convert_region(sercat_context *context, void *state, const sercat_region *region,
                           const char *originals, char *items)
{
    const struct item_conversion *conversion = state;
    const sercat_element *from = conversion->from;
    const sercat_element *to = conversion->to;
    size_t nitems = (size_t)region_nitems(region);
    size_t nproblems = context->nproblems;
    struct packed scratch;
    bool ok = true;

    memset(items, 0, nitems * to->nbytes);
    for (size_t i = 0; ok && i < nitems; i++) {
        sercat_node value = array_element_value(from, originals + i * from->nbytes, &scratch);
        ok = items_store(context, &value, to, items + i * to->nbytes, NULL);
    }
    path_prefix_problems_with(context, nproblems, conversion->path);
    return ok;
}

const sercat_array *sercat_as_items(sercat_context *context, const sercat_node *node,
                                    const sercat_storage *storage)
{
    const sercat_element *element = storage->element;
    const sercat_array *array = array_header(node_keep(context, node));
    struct pack_plan plan = {.is_typed = node_type(node) != SERCAT_TYPE_NONE};
    const sercat_array *stored = items_behind(context, node);

    if (has_shape(stored, storage) && element_equals(stored->element, element) &&
        elements_agree(stored->element, element))
        return stored;
    if (!has_shape(array, storage) || !plan.is_typed)
        array = pack_plan(node, &plan) ? sercat_as_array(context, node) : NULL;
    if (is_packed_as(array, storage))
        return array;
    /* Text is typed by its spelling, and what a pointer leads to must outlast a block. */
    if (!has_shape(array, storage) || !plan.is_typed ||
        sercat_has_forms(element, SERCAT_POINTER_FORMS))
        return items_as_array(context, node, storage, SERCAT_ROW_MAJOR);
    if (element->form == SERCAT_FORM_NUMBER &&
        cast_is_possible(array->element->type, element->type))
        return cast_array(context, array, element->type, CAST_EXACT, storage->path);

    struct item_conversion *conversion = sercat_allocate(context, sizeof *conversion);
    *conversion = (struct item_conversion){array->element, element, storage->path};
    return array_map(context, array, element, convert_region, conversion);
}

/* ---- Items that no array holds, a block at a time ---- */

struct item_walk {
    sercat_context *context;
    const sercat_storage *storage;
    const uint64_t *chunks;
    bool (*visit)(const sercat_block *block, void *state);
    void *state;
    sercat_block block; /* its region takes the axes after the current one whole */
};

/* Converts and visits the items of a list that the block's region has on an axis. */
static bool visit_rows(struct item_walk *walk, const sercat_node *list, struct piece *piece,
                       size_t axis, const struct path *path)
{
    const sercat_element *element = walk->storage->element;
    sercat_block *block = &walk->block;
    const sercat_region *region = &block->region;
    sercat_context *scratch = context_new_scratch(walk->context);
    const sercat_array *rows =
        new_zeros(scratch, element, region->rank - axis, region->shape + axis, SERCAT_ROW_MAJOR);
    bool ok = rows != NULL;
    struct cursor cursor;

    block->items = ok ? rows->data : NULL;
    block->nitems = (size_t)region_nitems(region);
    block->nbytes = block->nitems * element->nbytes;
    scratch->nlosses = walk->context->nlosses;
    for (uint64_t i = 0; ok && i < region->shape[axis]; i++) {
        struct path step = path_index(path, region->start[axis] + i);
        ok = put_items(scratch, piece_item(piece, list, step.index, &cursor), element,
                       rows->rank - 1, rows->shape + 1, rows->strides + 1,
                       (char *)rows->data + i * *rows->strides, &step);
    }
    path_prefix_problems_with(scratch, 0, walk->storage->path);
    context_copy_problems(walk->context, scratch);
    walk->context->nlosses = scratch->nlosses;
    ok = ok && walk->visit(block, walk->state);
    context_free(scratch);
    return ok;
}

/* A row that is too long for a block is divided in its turn, unless a chunk spans several. */
static bool walk_axis(struct item_walk *walk, const sercat_node *list, size_t axis,
                      const struct path *path)
{
    const uint64_t *shape = walk->storage->shape;
    sercat_region *region = &walk->block.region;
    uint64_t nrows = items_count_rows(walk->storage->element, region->rank - axis, shape + axis,
                                      walk->chunks ? walk->chunks + axis : NULL);
    uint64_t step = MAX(1, nrows);
    size_t nproblems = walk->context->nproblems;
    bool ok = check_length(walk->context, list, shape[axis], path);
    struct piece piece = {0};
    struct cursor cursor;

    path_prefix_problems_with(walk->context, nproblems, walk->storage->path);
    for (uint64_t first = 0; ok && first < shape[axis]; first += step) {
        struct path row = path_index(path, first);
        region->start[axis] = first;
        region->shape[axis] = MIN(step, shape[axis] - first);
        ok = nrows == 0 ? walk_axis(walk, piece_item(&piece, list, first, &cursor), axis + 1, &row)
                        : visit_rows(walk, list, &piece, axis, path);
    }
    piece_free(&piece);
    return ok;
}

bool sercat_each_item_block(sercat_context *context, const sercat_node *node,
                            const sercat_storage *storage, const uint64_t *chunks,
                            bool (*visit)(const sercat_block *block, void *state), void *state)
{
    struct item_walk walk = {context, storage, chunks,
                             visit,   state,   {.region.rank = storage->rank}};

    bool goes_by_nodes = sercat_has_forms(storage->element, SERCAT_POINTER_FORMS) ||
                         (list_source_of(node) && !sercat_can_pack(storage->element) &&
                          !items_behind(context, node));

    if (storage->rank == 0 || !goes_by_nodes) {
        const sercat_array *items = sercat_as_items(context, node, storage);
        return items && sercat_each_block(context, items, chunks, visit, state);
    }
    memcpy(walk.block.region.shape, storage->shape, storage->rank * sizeof *storage->shape);
    return region_nitems(&walk.block.region) == 0 || walk_axis(&walk, node, 0, NULL);
}
