/* The variables of a model, and the steps that find their values. */
#include "infer/solve.h"

#include <math.h>

#define MAX_BITSET_NBYTES 256
#define MAX_FURTHER_SEARCHES 64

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

static bool is_variable(const struct shape *shape)
{
    if (shape->kind == SHAPE_BITSET)
        return shape->length == LENGTH_UNKNOWN;
    return (shape->kind == SHAPE_SCALAR || shape->kind == SHAPE_LIST) &&
           !storage_is_settled(shape->storages);
}

/* Gives a variable to every shape that needs one. A part comes after its owner in the model. */
static void add_variables(struct model *model)
{
    struct pointer_table preferences = {0};

    for (struct shape *shape = model->root; shape; shape = shape->next) {
        uint64_t likeness = shape->kind == SHAPE_RECORD ? shape_signature(shape) : shape->likeness;
        for (size_t i = 0; i < shape->nparts; i++)
            shape->parts[i].shape->likeness = hash_mix(likeness, i);
        if (!is_variable(shape))
            continue;
        void **preference = pointer_table_slot(&preferences, hash_mix(likeness, shape->kind));
        if (!*preference)
            *preference = arena_allocate(&model->arena, sizeof(struct preference));
        shape->variable = arena_allocate(&model->arena, sizeof *shape->variable);
        shape->variable->preference = *preference;
    }
    pointer_table_free(&preferences);
}

unsigned variable_noptions(const struct shape *shape)
{
    return shape->kind == SHAPE_BITSET ? MAX_BITSET_NBYTES + 1 : COUNT_OF(options);
}

bool variable_allows(const struct shape *shape, unsigned option)
{
    if (option == NO_OPTION || option >= variable_noptions(shape))
        return false;
    if (shape->kind == SHAPE_BITSET)
        return true;
    /* A zero has the same bytes in an integer as in a float. */
    if (options[option] & STORAGE_FLOATS && !shape->has_nonzero &&
        shape->storages & STORAGE_INTEGERS)
        return false;
    return variable_storages(shape, option) != 0;
}

uint32_t variable_storages(const struct shape *shape, unsigned option)
{
    return shape->variable ? shape->storages & options[option] : shape->storages;
}

bool variable_match(struct twin_reader *reader, const struct shape *shape, unsigned option,
                    const sercat_node *value)
{
    if (shape->kind == SHAPE_BITSET)
        return storage_match_bitset(reader, shape->variable ? option : (shape->length + 7) / 8,
                                    value);
    return storage_match(reader, variable_storages(shape, option), value);
}

bool variable_is_zero(const sercat_node *value)
{
    if (node_kind(value) == SERCAT_BOOLEAN)
        return !node_is_true(value);
    if (node_kind(value) == SERCAT_STRING)
        return node_length(value) == 0;
    return node_is_number(value) && node_as_double(value) == 0 && !signbit(node_as_double(value));
}

/* ---- Solving ---- */

#define MIN_FOLDED_ZEROS 256
/* The search tries all the widths of fewer zeros than these quickly enough. */
#define MIN_MEASURED_ZEROS 32

static bool is_zero(const struct event *event)
{
    return event->shape->kind != SHAPE_BITSET && variable_is_zero(&event->value);
}

static void fold_run(struct event *start, const struct event *end)
{
    struct event *last_kept = start;

    for (struct event *event = start; event < end; event++) {
        struct shape *shape = event->shape;
        if (shape->first_zero && shape->first_zero >= start) {
            shape->first_zero->ncopies++;
            last_kept->nskipped++;
        } else {
            shape->first_zero = event;
            last_kept = event;
        }
    }
}

/* Sets min_run_nbytes and max_run_nbytes in the events that the search will visit. */
static void measure_run(struct event *events, size_t nevents)
{
    uint64_t min_nbytes = 0;
    uint64_t max_nbytes = 0;
    size_t nmeasured = 0;

    for (size_t i = nevents; i-- > 0;) {
        struct event *event = &events[i];
        uint32_t storages = event->shape->storages;
        if (nevents >= MIN_FOLDED_ZEROS && event->shape->first_zero != event)
            continue;
        min_nbytes += (event->ncopies + UINT64_C(1)) * storage_nearest_width(storages, 0);
        max_nbytes +=
            (event->ncopies + UINT64_C(1)) * storage_nearest_width(storages, sizeof(uint64_t));
        if (++nmeasured >= MIN_MEASURED_ZEROS) {
            event->min_run_nbytes = min_nbytes;
            event->max_run_nbytes = max_nbytes;
        }
    }
}

/*
 * In a long run of zeros, such as a list of blank records, order does not matter to the bytes. So
 * the first zero of each shape can stand for the others, and a search that passes them many times
 * stays quick. That is wrong only if XML's 0 is a char or a string.
 */
static void fold_zeros(struct model *model)
{
    for (size_t start = 0; start < model->nevents;) {
        size_t end = start;
        while (end < model->nevents && end - start < UINT32_MAX && is_zero(&model->events[end]))
            end++;
        if (end - start >= MIN_FOLDED_ZEROS)
            fold_run(&model->events[start], &model->events[end]);
        measure_run(&model->events[start], end - start);
        start = end + 1;
    }
}

/* Where a variable has only one likely option, its look-alikes will try that first. */
static void prefer_certain_options(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable)
            *shape->variable->preference = (struct preference){NO_OPTION, false};
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        const struct variable *variable = shape->variable;
        if (variable && __builtin_popcount(variable->likely) == 1 &&
            !variable->preference->is_certain)
            *variable->preference =
                (struct preference){(unsigned)__builtin_ctz(variable->likely), true};
    }
}

static void apply_solution(struct shape *shape)
{
    if (shape->kind == SHAPE_BITSET) {
        shape->length = (uint64_t)shape->variable->solution * 8;
        shape->is_pinned = false;
        return;
    }
    uint32_t storages = variable_storages(shape, shape->variable->solution);
    /* Zeros may yet turn out to be floats, where a look-alike has more to show. */
    if (shape->kind == SHAPE_SCALAR && !shape->has_nonzero && storages & STORAGE_32)
        storages |= STORAGE_OF(SERCAT_TYPE_FLOAT32);
    if (shape->kind == SHAPE_SCALAR && !shape->has_nonzero && storages & STORAGE_64)
        storages |= STORAGE_OF(SERCAT_TYPE_FLOAT64);
    shape->storages &= storages;
}

/* The likely options that are integers and narrower than the solution, if that is an integer. */
static uint32_t narrower_options(const struct variable *variable)
{
    static const uint32_t by_width[] = {STORAGE_8, STORAGE_16, STORAGE_32, STORAGE_64};
    uint32_t narrower = 0;

    for (size_t i = 0; i < COUNT_OF(by_width); i++) {
        if (options[variable->solution] == by_width[i])
            return variable->likely & narrower;
        for (unsigned option = 0; option < COUNT_OF(options); option++)
            narrower |= (uint32_t)(options[option] == by_width[i]) << option;
    }
    return 0;
}

/*
 * Searches again for each integer that may be narrower, to see whether its neighbours could take
 * the bytes. Once that has cost too much, the doubt stays for all that are left.
 */
static void find_narrower(struct model *model, struct twin_reader reader)
{
    struct mismatch mismatch = {0};
    size_t nsearches = 0;

    for (struct shape *shape = model->root; shape; shape = shape->next) {
        struct variable *variable = shape->variable;
        if (!variable || shape->kind != SHAPE_SCALAR || narrower_options(variable) == 0)
            continue;
        uint32_t likely = variable->likely;
        variable->likely = narrower_options(variable);
        shape->may_be_narrower = mismatch.gave_up || nsearches++ >= MAX_FURTHER_SEARCHES ||
                                 search_run(model, SEARCH_QUICK, reader, &mismatch) ||
                                 mismatch.gave_up;
        variable->likely = likely;
    }
}

static void keep_solution(struct model *model, struct twin_reader reader)
{
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        struct variable *variable = shape->variable;
        shape->is_pinned = !variable || __builtin_popcount(variable->likely) == 1;
        if (variable)
            variable->solution = variable->option;
    }
    find_narrower(model, reader);
}

/* Only the first of several portable twins keeps the byte that tells their byte order. */
static bool join_twins(const struct text_samples *samples, bool is_portable, struct buffer *joined)
{
    const uint64_t separator = TWIN_SEPARATOR;
    struct text first = samples->items[0].twin;

    for (size_t i = 0; i < samples->nitems; i++) {
        struct text twin = samples->items[i].twin;
        if (is_portable && (twin.nbytes == 0 || (uint8_t)twin.bytes[0] > PORTABLE_LITTLE_ENDIAN ||
                            twin.bytes[0] != first.bytes[0]))
            return false;
        if (i > 0) {
            buffer_append(joined, &separator, sizeof separator);
            twin = text_skip(twin, is_portable);
        }
        if (samples->nitems > 1)
            buffer_append(joined, twin.bytes, twin.nbytes);
    }
    return true;
}

size_t solve_offset(const struct text_samples *samples, size_t sample,
                    const struct mismatch *mismatch)
{
    size_t start = 0;

    for (size_t i = 0; i < sample; i++)
        start += samples->items[i].twin.nbytes + sizeof(uint64_t) - mismatch->is_portable;
    return mismatch->offset > start ? mismatch->offset - start : 0;
}

static bool solve_framed(struct model *model, const struct text_samples *samples,
                         bool keeps_solution, struct mismatch *mismatch)
{
    bool is_portable = mismatch->is_portable;
    struct buffer joined = {0};
    bool ok = join_twins(samples, is_portable, &joined);

    if (ok) {
        struct text bytes =
            joined.bytes ? (struct text){joined.bytes, joined.nbytes} : samples->items[0].twin;
        struct twin_reader reader = {text_skip(bytes, is_portable),
                                     is_portable && bytes.bytes[0] == PORTABLE_BIG_ENDIAN};
        prune_options(model, reader);
        prefer_certain_options(model);
        ok = search_run(model, SEARCH_QUICK, reader, mismatch) ||
             search_run(model, SEARCH_THOROUGH, reader, mismatch);
        if (ok && keeps_solution)
            keep_solution(model, reader);
    }
    buffer_free(&joined);
    return ok;
}

unsigned solve(struct model *model, const struct text_samples *samples, struct mismatch *mismatch)
{
    const struct mismatch none = {.value = model->nevents ? model->events[0].value : node_null()};
    unsigned framings = 0;

    *mismatch = none;
    add_variables(model);
    fold_zeros(model);
    for (unsigned framing = FRAMING_PLAIN; framing <= FRAMING_PORTABLE; framing <<= 1) {
        struct mismatch furthest = none;
        furthest.is_portable = framing == FRAMING_PORTABLE;
        if (samples->framings & framing && solve_framed(model, samples, framings == 0, &furthest))
            framings |= framing;
        bool gave_up = mismatch->gave_up || furthest.gave_up;
        if (furthest.event > mismatch->event ||
            (furthest.event == mismatch->event && furthest.offset > mismatch->offset))
            *mismatch = furthest;
        mismatch->gave_up = gave_up;
    }
    for (struct shape *shape = model->root; framings && shape; shape = shape->next)
        if (shape->variable)
            apply_solution(shape);
    return framings;
}
