/*
 * Ruling options out before any search, in one pass over a pair of twins.
 *
 * A value other than zero can be found in the binary whatever the widths of the zeros before it.
 * Two such values in a row then give the width of one. The pass makes no choices: it only keeps
 * the range of offsets at which the next value may start.
 */
#include "infer/solve.h"

/* No number is wider, so a value starts at most this far before a byte that is not zero. */
#define MAX_WIDTH LONG_DOUBLE_NBYTES
#define WINDOW_NBYTES (MAX_WIDTH + MAX_WIDTH / 2)

/* Empty if low is above high. */
struct offset_range {
    size_t low;
    size_t high;
};

static const struct offset_range empty_range = {SIZE_MAX, 0};

struct pruning {
    struct twin_reader binary;
    struct offset_range next;
    struct variable *previous;                 /* of the last value, if it has one */
    struct offset_range ends[OPTION_SET_SIZE]; /* of that value, under each of its likely options */
};

static void widen(struct offset_range *range, size_t offset)
{
    if (offset < range->low)
        range->low = offset;
    if (offset > range->high)
        range->high = offset;
}

/* The previous value must end where the next one starts. */
static void narrow_previous(struct pruning *pass, struct offset_range starts)
{
    for (uint32_t rest = pass->previous ? pass->previous->likely : 0; rest; rest &= rest - 1) {
        unsigned option = (unsigned)__builtin_ctz(rest);
        if (pass->ends[option].high < starts.low || pass->ends[option].low > starts.high)
            pass->previous->likely &= ~(UINT32_C(1) << option);
    }
}

/* Deep in a run of zeros there is nothing to learn. XML's 0 may be a char, though. */
static bool skip_zero(struct pruning *pass, const sercat_node *value)
{
    struct text bytes = pass->binary.rest;
    size_t high = pass->next.high;

    if (high - pass->next.low <= WINDOW_NBYTES || !variable_is_zero(value))
        return false;
    while (high < bytes.nbytes && high - pass->next.high < MAX_WIDTH && bytes.bytes[high] == 0)
        high++;
    if (node_has(value, NODE_GUESSED) && high < bytes.nbytes && bytes.bytes[high] == '0')
        return false;
    pass->next.high = high;
    pass->previous = NULL;
    return true;
}

/* Returns where the value may end under an option, and adds where it may start. */
static struct offset_range find(const struct pruning *pass, const struct shape *shape,
                                unsigned option, const sercat_node *value,
                                struct offset_range *starts)
{
    struct offset_range ends = empty_range;
    size_t start = pass->next.low;

    if (pass->next.high - start > WINDOW_NBYTES)
        start = pass->next.high - WINDOW_NBYTES;
    for (; start <= pass->next.high; start++) {
        struct twin_reader reader = {text_skip(pass->binary.rest, start),
                                     pass->binary.is_big_endian};
        if (variable_match(&reader, shape, option, value)) {
            widen(starts, start);
            widen(&ends, pass->binary.rest.nbytes - reader.rest.nbytes);
        }
    }
    return ends;
}

static bool pass_value(struct pruning *pass, const struct shape *shape, const sercat_node *value)
{
    uint32_t likely = shape->variable ? shape->variable->likely : UINT32_C(1) << ONLY_OPTION;
    struct offset_range ends[OPTION_SET_SIZE];
    struct offset_range starts = empty_range;
    struct offset_range next = empty_range;

    if (shape->kind != SHAPE_BITSET && skip_zero(pass, value))
        return true;
    for (uint32_t rest = likely; rest; rest &= rest - 1) {
        unsigned option = (unsigned)__builtin_ctz(rest);
        ends[option] = find(pass, shape, option, value, &starts);
    }
    narrow_previous(pass, starts);
    for (uint32_t rest = likely; rest; rest &= rest - 1) {
        unsigned option = (unsigned)__builtin_ctz(rest);
        pass->ends[option] = ends[option];
        if (ends[option].low <= ends[option].high) {
            widen(&next, ends[option].low);
            widen(&next, ends[option].high);
        } else if (shape->variable) {
            shape->variable->likely &= ~(UINT32_C(1) << option);
        }
    }
    pass->previous = shape->variable;
    pass->next = next;
    return next.low <= next.high;
}

static bool pass_event(struct pruning *pass, const struct event *event)
{
    if (!node_has(&event->value, NODE_PACKED))
        return pass_value(pass, event->shape, &event->value);
    for (struct cursor cursor = cursor_start(&event->value); cursor_next(&cursor);)
        if (!pass_value(pass, event->shape, cursor.item))
            return false;
    return true;
}

static void allow_all(struct model *model)
{
    for (struct shape *shape = model->root; shape; shape = shape->next) {
        if (!shape->variable)
            continue;
        shape->variable->likely = 0;
        for (unsigned option = 0; option < OPTION_SET_SIZE; option++)
            shape->variable->likely |= (uint32_t)variable_allows(shape, option) << option;
    }
}

void prune_options(struct model *model, struct twin_reader reader)
{
    struct pruning pass = {.binary = reader};
    size_t npassed = 0;

    allow_all(model);
    while (npassed < model->nevents && pass_event(&pass, &model->events[npassed]))
        npassed++;
    if (npassed == model->nevents && pass.next.high == reader.rest.nbytes)
        narrow_previous(&pass, (struct offset_range){reader.rest.nbytes, reader.rest.nbytes});
    else
        allow_all(model);
}
