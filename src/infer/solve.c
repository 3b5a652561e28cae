#include "infer/solve.h"

#include "infer/anchors.h"
#include "infer/search.h"
#include "infer/zeros.h"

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

/* Makes each family prefer the option of a member that has only one. */
static void learn_from_anchors(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next)
        if (shape->variable)
            *shape->variable->family = (struct family){NO_OPTION, false};
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        const struct variable *variable = shape->variable;
        if (variable && __builtin_popcount(variable->likely) == 1 && !variable->family->is_certain)
            *variable->family = (struct family){(unsigned)__builtin_ctz(variable->likely), true};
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
                         struct parting *parting)
{
    struct reader reader = {bytes, false};

    if (framing == FRAMING_PORTABLE) {
        if (bytes.nbytes == 0 || (uint8_t)bytes.bytes[0] > PORTABLE_LITTLE_ENDIAN)
            return false;
        reader = (struct reader){text_skip(bytes, 1), bytes.bytes[0] == PORTABLE_BIG_ENDIAN};
    }
    anchors_narrow(model, reader);
    learn_from_anchors(model);
    return search_run(model, SEARCH_QUICK, reader, bytes.bytes, parting) ||
           search_run(model, SEARCH_THOROUGH, reader, bytes.bytes, parting);
}

unsigned solve(struct model *model, const struct twin *twin, struct parting *parting)
{
    unsigned best = 0;
    size_t best_count = SIZE_MAX;

    *parting = (struct parting){.value = model->nevents ? model->events[0].value : node_null()};
    variable_add_all(model);
    zeros_fold(model);
    for (unsigned framing = FRAMING_PLAIN; framing <= FRAMING_PORTABLE; framing <<= 1) {
        if (twin->framings & framing && best_count > 0 &&
            solve_framed(model, twin->bytes, framing, parting) &&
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
