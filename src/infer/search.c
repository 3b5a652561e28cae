/*
 * A value that is not zero leaves few options, and a wrong one fails at the next value. Only zeros
 * make the search branch, and there many choices lead to the same offset. So a dead end is
 * remembered, for as long as the earlier choices that it depended on stay as they are.
 */
#include "infer/solve.h"

#include <stdlib.h>

#define NDEAD_ENDS 65536
/* How far back a dead end looks for what it depended on, before it assumes the worst. */
#define MAX_LOOK_BACK 256

/* The search may compare this many values, and this many more for each byte of the binary. */
#define BASE_BUDGET 4000000
#define BUDGET_PER_BYTE 8
/* Comparing this many bytes with zero counts as one value. */
#define ZEROS_PER_STEP 256

struct choice_point {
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

struct width_search {
    const struct model *model;
    enum search_mode mode;
    struct twin_reader reader;
    size_t event;
    struct choice_point *choices; /* by level; the first stands for none */
    size_t level;
    size_t capacity;
    struct dead_end *dead_ends;
    uint64_t clock; /* also counts the work */
    const char *start;
    struct text zeros; /* the zero bytes that were last counted */
    struct mismatch *mismatch;
};

static void note_mismatch(struct width_search *search, const sercat_node *value, const char *place)
{
    struct mismatch *mismatch = search->mismatch;
    size_t offset = (size_t)(place - search->start);

    if (search->mode == SEARCH_QUICK || search->event < mismatch->event ||
        (search->event == mismatch->event && offset < mismatch->offset))
        return;
    mismatch->event = search->event;
    mismatch->offset = offset;
    mismatch->value = value ? *value : node_null();
    mismatch->is_count = value && search->model->events[search->event].shape->kind == SHAPE_LIST;
}

static bool match_value(struct width_search *search, const struct shape *shape,
                        const sercat_node *value)
{
    unsigned option = shape->variable ? shape->variable->option : ONLY_OPTION;
    const char *place = search->reader.rest.bytes;

    search->clock++;
    if (shape->variable && (search->mode == SEARCH_THOROUGH || !variable_is_zero(value)))
        search->choices[shape->variable->level].consulted_at = search->clock;
    if (variable_match(&search->reader, shape, option, value))
        return true;
    note_mismatch(search, value, place);
    return false;
}

static bool match_event(struct width_search *search)
{
    const struct event *event = &search->model->events[search->event];

    if (!node_has(&event->value, NODE_PACKED))
        return match_value(search, event->shape, &event->value);
    for (struct cursor cursor = cursor_start(&event->value); cursor_next(&cursor);)
        if (!match_value(search, event->shape, cursor.item))
            return false;
    return true;
}

static struct dead_end *find_dead_end(const struct width_search *search, size_t event,
                                      const char *place)
{
    uint64_t hash = hash_mix(hash_mix(0, event), (size_t)(place - search->start));

    return &search->dead_ends[hash % NDEAD_ENDS];
}

static bool is_at_dead_end(struct width_search *search)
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
static void abandon_choice(struct width_search *search)
{
    const struct choice_point *choice = &search->choices[search->level];
    size_t level = --search->level;

    while (level > 0 && search->level - level < MAX_LOOK_BACK &&
           search->choices[level].consulted_at < choice->made_at)
        level--;
    *find_dead_end(search, choice->event, choice->rest.bytes) = (struct dead_end){
        choice->event, choice->rest.bytes, level, search->choices[level].changed_at};
    search->model->events[choice->event].shape->variable->level = 0;
}

static bool may_try(const struct width_search *search, const struct shape *shape, unsigned option)
{
    if (search->mode == SEARCH_THOROUGH)
        return variable_allows(shape, option);
    return option < OPTION_SET_SIZE && shape->variable->likely >> option & 1;
}

static unsigned next_option(const struct width_search *search, struct choice_point *choice,
                            const struct shape *shape)
{
    while (choice->rank < variable_noptions(shape)) {
        unsigned rank = choice->rank++;
        unsigned option = rank == 0 ? choice->favourite : rank;
        if (may_try(search, shape, option) && (rank == 0 || option != choice->favourite))
            return option;
    }
    return NO_OPTION;
}

/* Goes back to the latest choice that has another option, and takes that. */
static bool take_next_option(struct width_search *search)
{
    while (search->level > 0) {
        struct choice_point *choice = &search->choices[search->level];
        const struct shape *shape = search->model->events[choice->event].shape;
        shape->variable->option = next_option(search, choice, shape);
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

static size_t count_zeros_ahead(struct width_search *search)
{
    struct text rest = search->reader.rest;
    size_t offset = (uintptr_t)rest.bytes - (uintptr_t)search->zeros.bytes;

    if (offset < search->zeros.nbytes)
        return search->zeros.nbytes - offset;
    search->zeros = (struct text){rest.bytes, 0};
    while (search->zeros.nbytes < rest.nbytes && rest.bytes[search->zeros.nbytes] == 0)
        search->zeros.nbytes++;
    search->clock += search->zeros.nbytes / ZEROS_PER_STEP;
    return search->zeros.nbytes;
}

/*
 * Many zeros in a row have too many combinations of widths to try. Each starts with its share of
 * the zero bytes ahead, so that the last few can make up the difference.
 */
static unsigned choose_favourite(struct width_search *search, const struct event *event)
{
    const struct shape *shape = event->shape;
    const struct preference *preference = shape->variable->preference;

    if (preference->is_certain || event->max_run_nbytes == event->min_run_nbytes)
        return preference->option;
    uint64_t nzeros = count_zeros_ahead(search);
    uint64_t nspare = nzeros > event->min_run_nbytes ? nzeros - event->min_run_nbytes : 0;
    uint64_t range = event->max_run_nbytes - event->min_run_nbytes;
    size_t least = storage_nearest_width(shape->storages, 0);
    size_t most = storage_nearest_width(shape->storages, sizeof(uint64_t));
    size_t width = storage_nearest_width(shape->storages,
                                         least + ((most - least) * nspare + range / 2) / range);
    for (unsigned option = 1; option < variable_noptions(shape); option++)
        if (variable_allows(shape, option) &&
            storage_nearest_width(variable_storages(shape, option), 0) == width)
            return option;
    return preference->option;
}

static void open_choice(struct width_search *search, struct variable *variable)
{
    unsigned favourite = choose_favourite(search, &search->model->events[search->event]);

    variable->level = ++search->level;
    search->choices = memory_reserve(search->choices, &search->capacity, search->level + 1,
                                     sizeof *search->choices);
    search->choices[search->level] = (struct choice_point){
        .event = search->event,
        .rest = search->reader.rest,
        .favourite = favourite,
        .made_at = ++search->clock,
    };
}

/* Steps past the zeros that an event stands for, whose own value took nbytes. */
static bool match_copies(struct twin_reader *reader, const struct event *event, size_t nbytes)
{
    const char *bytes = reader->rest.bytes;

    if (event->ncopies == 0 || nbytes == 0)
        return true;
    if (event->ncopies > reader->rest.nbytes / nbytes)
        return false;
    nbytes *= event->ncopies;
    reader->rest = text_skip(reader->rest, nbytes);
    return bytes[0] == 0 && memcmp(bytes, bytes + 1, nbytes - 1) == 0;
}

/* False if an option must be taken, for a new choice or after a failure. */
static bool step(struct width_search *search)
{
    if (search->event == search->model->nevents) {
        note_mismatch(search, NULL, search->reader.rest.bytes);
        return false;
    }
    const struct event *event = &search->model->events[search->event];
    struct variable *variable = event->shape->variable;
    size_t nbytes_left = search->reader.rest.nbytes;
    if (variable && variable->level == 0) {
        if (!is_at_dead_end(search))
            open_choice(search, variable);
        return false;
    }
    if (!match_event(search))
        return false;
    if (variable && !variable->preference->is_certain)
        variable->preference->option = variable->option;
    search->event++;
    if (search->mode == SEARCH_THOROUGH)
        return true;
    size_t nbytes = nbytes_left - search->reader.rest.nbytes;
    search->clock += nbytes * event->ncopies / ZEROS_PER_STEP;
    if (!match_copies(&search->reader, event, nbytes))
        return false;
    search->event += event->nskipped;
    return true;
}

static bool is_solved(const struct width_search *search)
{
    return search->event == search->model->nevents && search->reader.rest.nbytes == 0;
}

bool search_run(const struct model *model, enum search_mode mode, struct twin_reader reader,
                struct mismatch *mismatch)
{
    uint64_t budget = BASE_BUDGET + BUDGET_PER_BYTE * (uint64_t)reader.rest.nbytes;
    struct width_search search = {
        .model = model,
        .mode = mode,
        .reader = reader,
        .choices = memory_allocate(1, sizeof *search.choices),
        .capacity = 1,
        .dead_ends = memory_allocate(NDEAD_ENDS, sizeof *search.dead_ends),
        .start = reader.rest.bytes - mismatch->is_portable,
        .mismatch = mismatch,
    };
    bool may_go_on = true;

    budget += BUDGET_PER_BYTE * (uint64_t)model->nevents;
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable)
            shape->variable->level = 0;
    while (may_go_on && !is_solved(&search) && search.clock < budget)
        may_go_on = step(&search) || take_next_option(&search);
    bool solved = may_go_on && is_solved(&search);
    mismatch->gave_up = may_go_on && !solved;
    free(search.choices);
    free(search.dead_ends);
    return solved;
}
