/* The variables of a model, and the steps that find their values. */
#include "infer/solve.h"

#include <math.h>

#define MAX_BITSET_NBYTES 256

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
        start = end + 1;
    }
}

#define PORTABLE_BIG_ENDIAN 0
#define PORTABLE_LITTLE_ENDIAN 1

/* A misread byte order mark has to be made up for by integers of one or two bytes. */
static size_t count_small_integers(const struct model *model)
{
    size_t count = 0;

    for (const struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable && shape->kind == SHAPE_SCALAR)
            count +=
                (variable_storages(shape, shape->variable->option) & (STORAGE_8 | STORAGE_16)) != 0;
    return count;
}

static void keep_solution(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        struct variable *variable = shape->variable;
        shape->is_pinned = !variable || __builtin_popcount(variable->likely) == 1;
        if (variable)
            variable->solution = variable->option;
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

static bool solve_framed(struct model *model, struct text bytes, enum framing framing,
                         struct mismatch *mismatch)
{
    struct twin_reader reader = {bytes, false};

    if (framing == FRAMING_PORTABLE) {
        if (bytes.nbytes == 0 || (uint8_t)bytes.bytes[0] > PORTABLE_LITTLE_ENDIAN)
            return false;
        reader = (struct twin_reader){text_skip(bytes, 1), bytes.bytes[0] == PORTABLE_BIG_ENDIAN};
    }
    prune_options(model, reader);
    prefer_certain_options(model);
    return search_run(model, SEARCH_QUICK, reader, bytes.bytes, mismatch) ||
           search_run(model, SEARCH_THOROUGH, reader, bytes.bytes, mismatch);
}

unsigned solve(struct model *model, const struct twin *twin, struct mismatch *mismatch)
{
    unsigned best = 0;
    size_t best_count = SIZE_MAX;

    *mismatch = (struct mismatch){.value = model->nevents ? model->events[0].value : node_null()};
    add_variables(model);
    fold_zeros(model);
    for (unsigned framing = FRAMING_PLAIN; framing <= FRAMING_PORTABLE; framing <<= 1) {
        if (twin->framings & framing && best_count > 0 &&
            solve_framed(model, twin->bytes, framing, mismatch) &&
            count_small_integers(model) < best_count) {
            best = framing;
            best_count = count_small_integers(model);
            keep_solution(model);
        }
    }
    for (struct shape *shape = model->root; best && shape; shape = shape->next)
        if (shape->variable)
            apply_solution(shape);
    return best;
}
