/*
 * A value that is not zero leaves few options, and a wrong one fails at the next value. Only zeros
 * make the search branch, and there many choices lead to the same offset. So a dead end is
 * remembered, for as long as the earlier choices that it depended on stay as they are.
 */
#include "types/infer/search.h"

#include "base/memory.h"

#include <stdlib.h>

#define MAX_BITSET_NBYTES 256
#define NDEAD_ENDS 65536
/* How far back a dead end looks for what it depended on, before it assumes the worst. */
#define MAX_LOOK_BACK 256

/* The search may compare this many values, and this many more for each byte of the binary. */
#define BASE_BUDGET 4000000
#define BUDGET_PER_BYTE 8

/* The likeliest first. Option 0 is NO_OPTION. */
static const uint32_t options[] = {
    0,
    STORAGE_OF(SERCAT_TYPE_BOOL),
    STORAGE_32,
    STORAGE_64,
    STORAGE_8,
    STORAGE_16,
    STORAGE_OF(SERCAT_TYPE_FLOAT64),
    STORAGE_OF(SERCAT_TYPE_FLOAT32),
    STORAGE_STRING,
    STORAGE_OF(SERCAT_TYPE_CHAR),
    STORAGE_LONGLONG,
    STORAGE_OF(SERCAT_TYPE_LONGDOUBLE),
    STORAGE_BYTES,
    STORAGE_ABSENT,
};

struct choice {
    size_t event;
    struct text rest;
    unsigned favourite; /* the option that is tried first */
    unsigned rank;      /* the next to try after it */
    uint64_t made_at;
    uint64_t changed_at;
    uint64_t consulted_at;
};

struct dead_end {
    size_t event;
    const char *place;
    size_t level;        /* of the latest choice that it depended on, or 0 */
    uint64_t changed_at; /* of that choice */
};

struct search {
    const struct model *model;
    struct reader reader;
    size_t event;
    struct choice *choices; /* by level; the first stands for none */
    size_t level;
    size_t capacity;
    struct dead_end *dead_ends;
    uint64_t clock; /* also counts the work */
    const char *start;
    struct parting *parting;
};

uint32_t search_storages(const struct shape *shape, unsigned option)
{
    return shape->storages & options[option];
}

static bool allows(const struct shape *shape, unsigned option)
{
    if (shape->kind == SHAPE_BITSET)
        return option != NO_OPTION;
    /* A zero has the same bytes in an integer as in a float. */
    if (option < COUNT_OF(options) && options[option] & STORAGE_FLOATS && !shape->has_nonzero &&
        shape->storages & STORAGE_INTEGERS)
        return false;
    return option < COUNT_OF(options) && search_storages(shape, option);
}

static void note_parting(struct search *search, const sercat_node *value, const char *place)
{
    struct parting *parting = search->parting;
    size_t offset = (size_t)(place - search->start);

    if (search->event < parting->event ||
        (search->event == parting->event && offset < parting->offset))
        return;
    parting->event = search->event;
    parting->offset = offset;
    parting->value = value ? *value : node_null();
    parting->is_count = value && search->model->events[search->event].shape->kind == SHAPE_LIST;
}

static bool match_value(struct search *search, const struct shape *shape, const sercat_node *value)
{
    const struct variable *variable = shape->variable;
    const char *place = search->reader.rest.bytes;
    bool matches;

    search->clock++;
    if (shape->kind == SHAPE_BITSET)
        matches = storage_match_bitset(
            &search->reader, variable ? variable->option : (shape->length + 7) / 8, value);
    else
        matches = storage_match(
            &search->reader, variable ? search_storages(shape, variable->option) : shape->storages,
            value);
    if (!matches)
        note_parting(search, value, place);
    return matches;
}

static bool match_event(struct search *search)
{
    const struct event *event = &search->model->events[search->event];

    if (!node_has(&event->value, NODE_PACKED))
        return match_value(search, event->shape, &event->value);
    for (struct cursor cursor = cursor_start(&event->value); cursor_next(&cursor);)
        if (!match_value(search, event->shape, cursor.item))
            return false;
    return true;
}

static struct dead_end *find_dead_end(const struct search *search, size_t event, const char *place)
{
    uint64_t hash = table_mix(table_mix(0, event), (size_t)(place - search->start));

    return &search->dead_ends[hash % NDEAD_ENDS];
}

static bool is_at_dead_end(struct search *search)
{
    const char *place = search->reader.rest.bytes;
    const struct dead_end *end = find_dead_end(search, search->event, place);

    if (end->event != search->event || end->place != place || end->level > search->level ||
        search->choices[end->level].changed_at != end->changed_at)
        return false;
    search->choices[end->level].consulted_at = ++search->clock;
    return true;
}

/* Gives up the latest choice, all of whose options have failed. */
static void abandon_choice(struct search *search)
{
    const struct choice *choice = &search->choices[search->level];
    size_t level = --search->level;

    while (level > 0 && search->level - level < MAX_LOOK_BACK &&
           search->choices[level].consulted_at < choice->made_at)
        level--;
    *find_dead_end(search, choice->event, choice->rest.bytes) = (struct dead_end){
        choice->event, choice->rest.bytes, level, search->choices[level].changed_at};
    search->model->events[choice->event].shape->variable->level = 0;
}

static unsigned next_option(struct choice *choice, const struct shape *shape)
{
    unsigned noptions = shape->kind == SHAPE_BITSET ? MAX_BITSET_NBYTES + 1 : COUNT_OF(options);

    while (choice->rank < noptions) {
        unsigned rank = choice->rank++;
        unsigned option = rank == 0 ? choice->favourite : rank;
        if (allows(shape, option) && (rank == 0 || option != choice->favourite))
            return option;
    }
    return NO_OPTION;
}

/* Goes back to the latest choice that has another option, and takes that. */
static bool take_next_option(struct search *search)
{
    while (search->level > 0) {
        struct choice *choice = &search->choices[search->level];
        const struct shape *shape = search->model->events[choice->event].shape;
        shape->variable->option = next_option(choice, shape);
        if (shape->variable->option != NO_OPTION) {
            choice->changed_at = ++search->clock;
            search->event = choice->event;
            search->reader.rest = choice->rest;
            return true;
        }
        abandon_choice(search);
    }
    return false;
}

static void open_choice(struct search *search, struct variable *variable)
{
    variable->level = ++search->level;
    search->choices = memory_reserve(search->choices, &search->capacity, search->level + 1,
                                     sizeof *search->choices);
    search->choices[search->level] = (struct choice){
        .event = search->event,
        .rest = search->reader.rest,
        .favourite = variable->family->option,
        .made_at = ++search->clock,
    };
}

/* False if an option must be taken, for a new choice or after a failure. */
static bool step(struct search *search)
{
    if (search->event == search->model->nevents) {
        note_parting(search, NULL, search->reader.rest.bytes);
        return false;
    }
    struct variable *variable = search->model->events[search->event].shape->variable;
    if (variable && variable->level == 0) {
        if (!is_at_dead_end(search))
            open_choice(search, variable);
        return false;
    }
    if (variable)
        search->choices[variable->level].consulted_at = ++search->clock;
    if (!match_event(search))
        return false;
    if (variable && !variable->family->is_certain)
        variable->family->option = variable->option;
    search->event++;
    return true;
}

static bool is_solved(const struct search *search)
{
    return search->event == search->model->nevents && search->reader.rest.nbytes == 0;
}

bool search_run(const struct model *model, struct reader reader, const char *start,
                struct parting *parting)
{
    uint64_t budget = BASE_BUDGET + BUDGET_PER_BYTE * (uint64_t)reader.rest.nbytes;
    struct search search = {
        .model = model,
        .reader = reader,
        .choices = memory_allocate(1, sizeof *search.choices),
        .capacity = 1,
        .dead_ends = memory_allocate(NDEAD_ENDS, sizeof *search.dead_ends),
        .start = start,
        .parting = parting,
    };
    bool may_go_on = true;

    budget += BUDGET_PER_BYTE * (uint64_t)model->nevents;
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable)
            shape->variable->level = 0;
    while (may_go_on && !is_solved(&search) && search.clock < budget)
        may_go_on = step(&search) || take_next_option(&search);
    bool solved = may_go_on && is_solved(&search);
    parting->gave_up |= may_go_on && !solved;
    free(search.choices);
    free(search.dead_ends);
    return solved;
}
