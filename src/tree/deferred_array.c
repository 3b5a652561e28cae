/*
 * Arrays whose items stay with their source until they are wanted.
 *
 * A source is asked only for whole chunks. Any other region is copied out of tiles, which are
 * regions of whole chunks that are no larger than a block. Several arrays may share one source: a
 * slice or a row of a deferred array is a window, whose items follow each other in the source's.
 */
#include "base/system.h"
#include "io/input.h"
#include "tree/builder.h"
#include "tree/private.h"

#include <stdlib.h>
#include <sys/param.h>

struct sercat_deferred {
    sercat_context *context;
    sercat_region_source source;
    sercat_array whole;    /* its data is NULL until array_load() has read it all */
    bool takes_any_region; /* the chunks are only advice */
    uint64_t max_nitems;   /* unless it is 0, a larger region is read by tiles of this size */
    const char *file;      /* for messages: one context reads all the files of a directory */

    /* An array of array_guard() has these two in place of a source that reads. */
    bool (*check)(sercat_context *context, void *state);
    const sercat_array *unchecked;
};

/* ---- What is known without reading ---- */

const uint64_t *array_chunks(const sercat_array *array)
{
    const struct sercat_deferred *deferred = array->deferred;

    if (array_data_at_hand(array) || !deferred->source.chunks)
        return NULL;
    return deferred->source.chunks + (deferred->whole.rank - array->rank);
}

const void *array_data_at_hand(const sercat_array *array)
{
    const char *whole = array->deferred && !array->data ? array->deferred->whole.data : NULL;

    return whole ? whole + array->offset : array->data;
}

const void *array_identity(const sercat_array *array)
{
    const struct sercat_deferred *deferred = array->deferred;

    if (array_nbytes(array) == 0)
        return NULL;
    if (array_data_at_hand(array))
        return array_data_at_hand(array);
    if (deferred->unchecked && deferred->unchecked->data)
        return (const char *)deferred->unchecked->data + array->offset;
    return array->offset == 0 ? deferred : NULL;
}

bool array_is_in_memory(const sercat_array *array)
{
    return array_data_at_hand(array) || array->deferred->check;
}

bool array_is_adjacent(const sercat_array *array)
{
    return array_is_in_memory(array) && array_is_contiguous(array, SERCAT_ROW_MAJOR);
}

sercat_context *array_context(const sercat_array *array)
{
    return array->deferred ? array->deferred->context : NULL;
}

bool array_is_deferred(const sercat_node *node)
{
    return array_header(node) && !array_data_at_hand(array_header(node));
}

uint64_t array_block_nitems(const sercat_array *array)
{
    /* A low --max-size makes blocks smaller rather than refusing them. */
    uint64_t nbytes = array->deferred ? MIN(thresholds.block_nbytes,
                                            array->deferred->context->settings.max_size / 8)
                                      : thresholds.block_nbytes;

    return MAX(1, nbytes / array->element->nbytes);
}

/* ---- Failures ---- */

/* Ends the program if the caller cannot fail, which it says by passing no context. */
static bool fail(sercat_context *context, const struct sercat_deferred *deferred)
{
    if (!context)
        deferred_give_up(deferred->context);
    return false;
}

static bool has_room(sercat_context *context, const struct sercat_deferred *deferred,
                     uint64_t nitems)
{
    deferred_enter();
    bool ok = context_has_room(context ? context : deferred->context,
                               nitems * deferred->whole.element->nbytes) ||
              fail(context, deferred);
    deferred_leave();
    return ok;
}

void *array_allocate(sercat_context *context, const sercat_array *array, uint64_t nitems)
{
    if (array->deferred && !has_room(context, array->deferred, nitems))
        return NULL;
    /* Each side of a comparison frees a block after every array, and the two must fit with ease. */
    if (nitems * array->element->nbytes >= thresholds.block_nbytes / 2)
        system_reuse_blocks(thresholds.block_nbytes * 3 / 2);
    void *items = memory_resize(NULL, (size_t)nitems, array->element->nbytes);

    system_ask_for_huge_pages(items, (size_t)nitems * array->element->nbytes);
    return items;
}

static bool call_source(sercat_context *context, const struct sercat_deferred *deferred,
                        const sercat_region *region, void *items)
{
    sercat_context *scratch = context_new_scratch(deferred->context);

    scratch->file = deferred->file;
    scratch->nlosses = context->nlosses;
    bool ok = deferred->check
                  ? deferred->check(scratch, deferred->source.state)
                  : deferred->source.read(scratch, deferred->source.state, region, items);
    if (!ok && !context_first_error(scratch))
        sercat_report(scratch, SERCAT_INVALID, NULL, NULL,
                      "the reader of an array failed and gave no reason");
    for (size_t i = 0; i < scratch->nproblems; i++)
        scratch->problems[i].has_full_path = true;
    context_copy_problems(context, scratch);
    context->nlosses = scratch->nlosses;
    context->is_damaged |= !ok || scratch->is_damaged;
    context_free(scratch);
    if (!ok && items && context->settings.outlives_damage)
        memset(items, 0, region_nitems(region) * deferred->whole.element->nbytes);
    return ok || context->settings.outlives_damage;
}

bool array_pass_guard(sercat_context *context, const sercat_array *array)
{
    struct sercat_deferred *deferred = array->deferred;

    if (!deferred || !deferred->check)
        return true;
    deferred_enter();
    bool ok = deferred->whole.data ||
              call_source(context ? context : deferred->context, deferred, NULL, NULL) ||
              fail(context, deferred);
    if (ok && !deferred->whole.data)
        deferred->whole.data = deferred->unchecked->data;
    deferred_leave();
    return ok;
}

bool array_start_pass(sercat_context *context, const sercat_array *array)
{
    uint64_t nitems = array_nitems(array);

    if (!array_pass_guard(context, array))
        return false;
    return array_data_at_hand(array) ||
           nitems * array->element->nbytes < thresholds.endless_nbytes ||
           has_room(context, array->deferred, nitems);
}

/* ---- Tiles ---- */

struct tile {
    const struct sercat_deferred *owner; /* NULL if the tile is empty */
    sercat_region region;
    void *items;
};

/* A read often begins in the tile where the last one ended. Each side of a comparison has one. */
static struct tile recent_tiles[2];

static void forget_tiles(void *owner)
{
    deferred_enter();
    for (size_t i = 0; i < COUNT_OF(recent_tiles); i++) {
        if (recent_tiles[i].owner == owner) {
            free(recent_tiles[i].items);
            recent_tiles[i] = (struct tile){0};
        }
    }
    deferred_leave();
}

static bool contains(const sercat_region *outer, const sercat_region *inner)
{
    for (size_t axis = 0; axis < outer->rank; axis++) {
        if (inner->start[axis] < outer->start[axis] ||
            inner->start[axis] + inner->shape[axis] > outer->start[axis] + outer->shape[axis])
            return false;
    }
    return true;
}

/* A tile that contains the region and lasts until the next read, or NULL. */
static const struct tile *find_tile(sercat_context *context, struct sercat_deferred *deferred,
                                    const sercat_region *region)
{
    struct tile tile = {deferred, *region, NULL};

    for (size_t i = 0; i < COUNT_OF(recent_tiles); i++) {
        if (recent_tiles[i].owner == deferred && contains(&recent_tiles[i].region, region))
            return &recent_tiles[i];
    }
    forget_tiles(deferred);
    tile.items = array_allocate(context, &deferred->whole, region_nitems(region));
    if (!tile.items || !call_source(context, deferred, region, tile.items)) {
        free(tile.items);
        return NULL;
    }
    if (recent_tiles[0].owner) {
        free(recent_tiles[1].items);
        recent_tiles[1] = recent_tiles[0];
    }
    recent_tiles[0] = tile;
    return &recent_tiles[0];
}

/* Widens a region to whole chunks. */
static void cover_with_chunks(const struct sercat_deferred *deferred, sercat_region *region)
{
    const uint64_t *chunks = deferred->source.chunks;

    for (size_t axis = 0; chunks && !deferred->takes_any_region && axis < region->rank; axis++) {
        uint64_t end = region->start[axis] + region->shape[axis];

        end += MIN(chunks[axis] - 1 - (end - 1) % chunks[axis], deferred->whole.shape[axis] - end);
        region->start[axis] -= region->start[axis] % chunks[axis];
        region->shape[axis] = end - region->start[axis];
    }
}

static bool read_source(sercat_context *context, struct sercat_deferred *deferred,
                        const sercat_region *region, void *items)
{
    size_t item_nbytes = deferred->whole.element->nbytes;
    uint64_t limit = deferred->max_nitems;
    sercat_region cover = *region;
    sercat_region part;
    uint64_t shape[SERCAT_MAX_RANK];

    cover_with_chunks(deferred, &cover);
    if (contains(region, &cover) && (limit == 0 || region_nitems(region) <= limit))
        return call_source(context, deferred, region, items);
    memcpy(shape, deferred->source.chunks, cover.rank * sizeof *shape);
    region_fit_shape(&cover, limit > 0 ? limit : array_block_nitems(&deferred->whole), shape);
    region_first_part(&cover, shape, &part);
    do {
        const struct tile *tile = find_tile(context, deferred, &part);
        if (!tile)
            return false;
        sercat_copy_overlap(item_nbytes, &tile->region, tile->items, region, items);
    } while (region_next_part(&cover, shape, &part));
    return true;
}

/* ---- Reading ---- */

/* Where a region of a window lies in the whole array. A window may lack the first axes. */
static void locate_in_whole(const sercat_array *window, const sercat_region *region,
                            sercat_region *located)
{
    const sercat_array *whole = &window->deferred->whole;
    size_t nlacking = whole->rank - window->rank;
    size_t offset = window->offset;

    located->rank = whole->rank;
    for (size_t axis = 0; axis < whole->rank; offset %= whole->strides[axis++]) {
        located->start[axis] =
            offset / whole->strides[axis] + (axis < nlacking ? 0 : region->start[axis - nlacking]);
        located->shape[axis] = axis < nlacking ? 1 : region->shape[axis - nlacking];
    }
}

bool sercat_read_region(sercat_context *context, const sercat_array *array,
                        const sercat_region *region, void *items)
{
    struct sercat_deferred *deferred = array->deferred;
    sercat_array loaded = *array;
    sercat_region located;

    if (region_nitems(region) == 0)
        return true;
    if (!array_pass_guard(context, array))
        return false;
    loaded.data = array_data_at_hand(array);
    if (loaded.data) {
        region_gather(context ? context->settings.threads : 1, region, &loaded, items);
        return true;
    }
    locate_in_whole(array, region, &located);
    deferred_enter();
    bool ok = read_source(context ? context : deferred->context, deferred, &located, items) ||
              fail(context, deferred);
    deferred_leave();
    return ok;
}

static void load(sercat_array *array)
{
    struct sercat_deferred *deferred = array->deferred;
    void *items = array_allocate(NULL, array, array_nitems(array));
    sercat_region region;

    region_of_array(array, &region);
    sercat_read_region(NULL, array, &region, items);
    arena_adopt(&deferred->context->arena, items, array_nitems(array) * array->element->nbytes);
    if (array_nitems(array) == array_nitems(&deferred->whole))
        deferred->whole.data = items;
    array->data = items;
}

void array_load(const sercat_array *array)
{
    deferred_enter();
    array_pass_guard(NULL, array);
    if (!array_data_at_hand(array))
        load((sercat_array *)array);
    else if (!array->data)
        ((sercat_array *)array)->data = array_data_at_hand(array);
    deferred_leave();
}

/* ---- Deferring ---- */

static const uint64_t *copy_chunks(sercat_context *context, const sercat_array *array,
                                   const uint64_t *chunks)
{
    uint64_t *copy = chunks ? sercat_allocate(context, array->rank * sizeof *copy) : NULL;

    for (size_t axis = 0; copy && axis < array->rank; axis++)
        copy[axis] = MAX(1, MIN(chunks[axis], array->shape[axis]));
    return copy;
}

const sercat_array *sercat_defer_array(sercat_context *context, const sercat_element *element,
                                       size_t rank, const uint64_t *shape,
                                       const sercat_region_source *source)
{
    sercat_array *array = array_new(context, element, NULL, rank, shape, SERCAT_ROW_MAJOR);
    uint64_t nbytes = sercat_shape_product(rank, shape, element->nbytes);

    if (!array || (nbytes == UINT64_MAX && !context_has_room(context, nbytes)))
        return NULL;
    if (nbytes == 0)
        return array;
    array->data = NULL;
    array->deferred = sercat_allocate(context, sizeof *array->deferred);
    *array->deferred =
        (struct sercat_deferred){context, *source, .whole = *array, .file = context->file};
    array->deferred->source.chunks = copy_chunks(context, array, source->chunks);
    if (source->chunks)
        arena_defer(&context->arena, forget_tiles, array->deferred);
    return array;
}

const sercat_array *array_wrap(sercat_context *context, const sercat_array *array,
                               const sercat_element *element, region_reader *read, void *state)
{
    uint64_t chunks[SERCAT_MAX_RANK];

    array_find_stored_shape(array, element, chunks);
    const sercat_array *result = sercat_defer_array(context, element, array->rank, array->shape,
                                                    &(sercat_region_source){read, state, chunks});
    if (result && result->deferred)
        result->deferred->takes_any_region = true;
    return result;
}

struct mapped_array {
    const sercat_array *array;
    item_mapper *map;
    void *state;
};

static bool read_mapped(sercat_context *context, void *state, const sercat_region *region,
                        void *items)
{
    const struct mapped_array *mapped = state;
    void *buffer = NULL;
    const char *from = array_borrow_region(context, mapped->array, region, &buffer);
    bool ok = from && mapped->map(context, mapped->state, region, from, items);

    if (from)
        input_pass(from, region_nitems(region) * mapped->array->element->nbytes);
    free(buffer);
    return ok;
}

const sercat_array *array_map(sercat_context *context, const sercat_array *array,
                              const sercat_element *element, item_mapper *map, void *state)
{
    struct mapped_array *mapped = sercat_allocate(context, sizeof *mapped);

    *mapped = (struct mapped_array){array, map, state};
    const sercat_array *result = array_wrap(context, array, element, read_mapped, mapped);
    /* Wider items that have to be gathered are best used while they are in the cache. */
    if (result && result->deferred && array_is_in_memory(array) && !array_is_adjacent(array) &&
        array->element->nbytes > element->nbytes)
        result->deferred->max_nitems = array_block_nitems(array);
    return result;
}

const sercat_array *array_mapped_from(const sercat_array *array, item_mapper *map)
{
    const struct sercat_deferred *deferred = array->deferred;
    const struct mapped_array *mapped =
        deferred && deferred->source.read == read_mapped ? deferred->source.state : NULL;

    return mapped && mapped->map == map &&
                   array_has_shape(array, mapped->array->rank, mapped->array->shape)
               ? mapped->array
               : NULL;
}

const sercat_array *array_guard(sercat_context *context, const sercat_array *array,
                                bool (*check)(sercat_context *context, void *state), void *state)
{
    sercat_array *guarded = context_copy(context, array, sizeof *array);

    guarded->data = NULL;
    guarded->deferred = sercat_allocate(context, sizeof *guarded->deferred);
    *guarded->deferred =
        (struct sercat_deferred){context,        {.state = state},  *guarded, .file = context->file,
                                 .check = check, .unchecked = array};
    return array_nitems(array) > 0 ? guarded : array;
}

bool array_to_node(sercat_context *context, const sercat_array *array, sercat_node *node)
{
    if (array->rank == 0) {
        const void *item = array_copy_items(context, array);
        return item && array_make(context, array->element, item, 0, NULL, SERCAT_ROW_MAJOR, node);
    }
    struct packed *packed = sercat_allocate(context, sizeof *packed);
    packed->array = *array;
    *node = array_node(packed);
    return true;
}

static bool can_read_all(sercat_context *context, const sercat_array *array)
{
    struct blocks blocks;

    for (blocks_start_unordered(&blocks, context, array); blocks_next(&blocks);)
        continue;
    return blocks_end(&blocks);
}

void sercat_add_deferred(sercat_builder *builder, const sercat_array *array)
{
    sercat_context *context = builder_context(builder);
    sercat_node node;

    if (array && !builder_has_failed(builder) && array_to_node(context, array, &node) &&
        (!context->settings.validating || can_read_all(context, array)))
        builder_add(builder, &node);
    else
        builder_fail(builder);
}
