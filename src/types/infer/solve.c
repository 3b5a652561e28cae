#include "types/infer/solve.h"

#include "types/infer/search.h"

#define PORTABLE_BIG_ENDIAN 0
#define PORTABLE_LITTLE_ENDIAN 1

static bool is_variable(const struct shape *shape)
{
    if (shape->kind == SHAPE_BITSET)
        return shape->length == LENGTH_UNKNOWN;
    return (shape->kind == SHAPE_SCALAR || shape->kind == SHAPE_LIST) &&
           !storage_is_settled(shape->storages);
}

/* A shape is made after the one that it is a part of, so one pass will do. */
static void add_variables(struct model *model)
{
    struct map families = {0};

    for (struct shape *shape = model->root; shape; shape = shape->next) {
        uint64_t likeness = shape->kind == SHAPE_RECORD ? shape_signature(shape) : shape->likeness;
        for (size_t i = 0; i < shape->nparts; i++)
            shape->parts[i].shape->likeness = table_mix(likeness, i);
        if (!is_variable(shape))
            continue;
        void **family = map_place(&families, table_mix(likeness, shape->kind));
        if (!*family)
            *family = arena_allocate(&model->arena, sizeof(struct family));
        shape->variable = arena_allocate(&model->arena, sizeof *shape->variable);
        shape->variable->family = *family;
    }
    map_free(&families);
}

static bool is_zero(const sercat_node *value)
{
    return node_is_number(value) && node_as_double(value) == 0;
}

/* Whether an event starts, or ends, with a zero whose width is free to give or take bytes. */
static bool has_loose_zero(const struct event *event, bool at_end)
{
    if (!event->shape->variable)
        return false;
    if (!array_as_vector(&event->value))
        return is_zero(&event->value);
    uint64_t nitems = node_count(&event->value);
    if (nitems == 0)
        return false;
    sercat_node item = array_vector_item(&event->value, at_end ? nitems - 1 : 0);
    return is_zero(&item);
}

/* The high bytes of a small integer cannot be told from a zero next to them. */
static void mark_pinned(struct model *model, bool is_big_endian)
{
    for (size_t i = 0; i < model->nevents; i++) {
        const struct event *event = &model->events[i];
        size_t beside = is_big_endian ? i - 1 : i + 1;
        bool is_blurred =
            beside < model->nevents && has_loose_zero(&model->events[beside], is_big_endian);
        if (node_has(&event->value, NODE_PACKED))
            event->shape->is_pinned |= event->shape->has_nonzero;
        else if (event->value.kind != SERCAT_INTEGER)
            event->shape->is_pinned |= !is_zero(&event->value);
        else
            event->shape->is_pinned |= !is_zero(&event->value) && !is_blurred;
    }
}

/* A misread byte order mark has to be made up for by integers of one or two bytes. */
static size_t count_small_integers(const struct model *model)
{
    size_t count = 0;

    for (const struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable && shape->kind == SHAPE_SCALAR)
            count += (search_storages(shape, shape->variable->option) & (STORAGE_8 | STORAGE_16)) != 0;
    return count;
}

static void keep_solution(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable)
            shape->variable->solution = shape->variable->option;
}

/* Makes each family prefer what a pinned member has. Returns whether another member differs. */
static bool learn_from_pinned(struct model *model)
{
    bool is_news = false;

    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable && shape->is_pinned && !shape->variable->family->is_certain)
            *shape->variable->family = (struct family){shape->variable->solution, true};
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        const struct variable *variable = shape->variable;
        if (variable && !shape->is_pinned && variable->family->is_certain)
            is_news |= variable->family->option != variable->solution;
    }
    return is_news;
}

static void apply_solution(struct shape *shape)
{
    if (shape->kind == SHAPE_BITSET) {
        shape->length = (uint64_t)shape->variable->solution * 8;
        shape->is_pinned = false;
        return;
    }
    uint32_t storages = search_storages(shape, shape->variable->solution);
    /* Zeros may yet turn out to be floats, where a look-alike has more to show. */
    if (shape->kind == SHAPE_SCALAR && !shape->has_nonzero && storages & STORAGE_32)
        storages |= STORAGE_OF(SERCAT_TYPE_FLOAT32);
    if (shape->kind == SHAPE_SCALAR && !shape->has_nonzero && storages & STORAGE_64)
        storages |= STORAGE_OF(SERCAT_TYPE_FLOAT64);
    shape->storages &= storages;
}

static struct reader start_reading(struct text bytes, enum framing framing)
{
    if (framing == FRAMING_PLAIN)
        return (struct reader){bytes, false};
    return (struct reader){text_skip(bytes, 1), bytes.bytes[0] == PORTABLE_BIG_ENDIAN};
}

static unsigned choose_framing(struct model *model, const struct twin *twin, struct parting *parting)
{
    struct text bytes = twin->bytes;
    unsigned framings = twin->framings;
    unsigned best = 0;
    size_t best_count = SIZE_MAX;

    if (bytes.nbytes == 0 || (uint8_t)bytes.bytes[0] > PORTABLE_LITTLE_ENDIAN)
        framings &= FRAMING_PLAIN;
    for (unsigned framing = FRAMING_PLAIN; framing <= FRAMING_PORTABLE; framing <<= 1) {
        if (framings & framing &&
            search_run(model, start_reading(bytes, framing), bytes.bytes, parting) &&
            count_small_integers(model) < best_count) {
            best = framing;
            best_count = count_small_integers(model);
            keep_solution(model);
        }
        for (struct shape *shape = model->root; shape; shape = shape->next)
            if (shape->variable)
                shape->variable->family->option = NO_OPTION;
    }
    return best;
}

unsigned solve(struct model *model, const struct twin *twin, struct parting *parting)
{
    *parting = (struct parting){.value = model->nevents ? model->events[0].value : node_null()};
    add_variables(model);
    unsigned framing = choose_framing(model, twin, parting);
    if (!framing)
        return 0;
    struct reader reader = start_reading(twin->bytes, framing);
    mark_pinned(model, reader.is_big_endian);
    if (learn_from_pinned(model) && search_run(model, reader, twin->bytes.bytes, parting))
        keep_solution(model);
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        if (shape->variable)
            apply_solution(shape);
        else
            shape->is_pinned = true;
    }
    return framing;
}
