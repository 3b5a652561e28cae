#include "diff/numbers.h"

#include "io/input.h"
#include "parallel/parallel.h"

#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

/* Fewer numbers are quicker to add one by one. */
#define MIN_BATCH_NITEMS 16

static void add_value(struct statistics *statistics, long double value)
{
    if (!isfinite(value)) {
        statistics->nnonfinite++;
        return;
    }
    if (statistics->nfinite++ == 0)
        statistics->min = statistics->max = statistics->origin = value;
    if (value < statistics->min)
        statistics->min = value;
    if (value > statistics->max)
        statistics->max = value;
    statistics_add_to_sum(statistics, value);
    statistics->squares += value * value;
    value -= statistics->origin;
    statistics->offsets += value;
    statistics->offset_squares += value * value;
}

void statistics_add_number(struct statistics *statistics, const sercat_node *number)
{
    long double value =
        node_kind(number) == SERCAT_BOOLEAN ? node_is_true(number) : node_as_long_double(number);

    statistics->has_floats |= node_kind(number) == SERCAT_FLOAT;
    add_value(statistics, value);
}

void statistics_merge(struct statistics *statistics, const struct statistics *other)
{
    statistics->nnonfinite += other->nnonfinite;
    statistics->has_floats |= other->has_floats;
    if (other->nfinite == 0)
        return;
    if (statistics->nfinite == 0)
        statistics->min = statistics->max = statistics->origin = other->origin;
    long double shift = other->origin - statistics->origin;
    long double shifts = shift * (long double)other->nfinite;
    statistics->nfinite += other->nfinite;
    statistics->min = MIN(statistics->min, other->min);
    statistics->max = MAX(statistics->max, other->max);
    statistics_add_to_sum(statistics, other->sum);
    statistics->sum_error += other->sum_error;
    statistics->squares += other->squares;
    statistics->offsets += other->offsets + shifts;
    statistics->offset_squares += other->offset_squares + shift * (2 * other->offsets + shifts);
}

static void add_batch(struct statistics *statistics, enum sercat_type type, const char *data,
                      size_t nitems, size_t stride)
{
    struct batch batch;
    struct statistics part;
    bool is_loaded = batch_load(&batch, type, data, nitems, stride);

    if (is_loaded && nitems >= MIN_BATCH_NITEMS && batch_measure(&batch, &part)) {
        statistics_merge(statistics, &part);
        return;
    }
    if (!is_loaded && element_is_integer(type) && nitems == BATCH_NITEMS &&
        stride == sizeof(uint64_t)) {
        batch_measure_integers(data, element_is_signed(type), &part);
        statistics_merge(statistics, &part);
        return;
    }
    for (size_t i = 0; i < nitems; i++)
        add_value(statistics,
                  is_loaded ? batch.values[i] : sercat_load_number(type, data + i * stride));
}

void statistics_add_values(struct statistics *statistics, enum sercat_type type, const char *data,
                           uint64_t nitems, size_t stride)
{
    statistics->has_floats |= element_is_float(type);
    for (uint64_t first = 0; first < nitems; first += BATCH_NITEMS)
        add_batch(statistics, type, data + first * stride, MIN(nitems - first, BATCH_NITEMS),
                  stride);
}

struct slicing {
    enum sercat_type type;
    const char *data;
    size_t stride;
    size_t slice_nitems;
    struct statistics *slices;
};

static void add_slice(void *state, uint64_t first, uint64_t end)
{
    const struct slicing *slicing = state;
    const char *data = slicing->data + first * slicing->stride;
    size_t nbytes =
        (end - first - 1) * slicing->stride + element_traits[slicing->type].element.nbytes;
    struct statistics statistics = {0};
    struct fetch_buffer buffer;

    statistics_add_values(&statistics, slicing->type, input_fetch(data, nbytes, &buffer),
                          end - first, slicing->stride);
    slicing->slices[first / slicing->slice_nitems] = statistics;
    input_pass(data, nbytes);
}

void statistics_add_many(struct statistics *statistics, unsigned nthreads, enum sercat_type type,
                         const char *data, uint64_t nitems, size_t stride)
{
    size_t slice_nitems = BATCH_SLICE_NITEMS(element_traits[type].element.nbytes);

    if (nitems <= BATCH_NITEMS) {
        statistics_add_values(statistics, type, data, nitems, stride);
        return;
    }
    size_t nslices = (size_t)((nitems - 1) / slice_nitems + 1);
    struct slicing slicing = {type, data, stride, slice_nitems,
                              memory_allocate(nslices, sizeof *statistics)};

    parallel_run(nthreads, nitems, slice_nitems, add_slice, &slicing);
    for (size_t i = 0; i < nslices; i++)
        statistics_merge(statistics, &slicing.slices[i]);
    free(slicing.slices);
}

long double statistics_mean(const struct statistics *statistics)
{
    long double error = isfinite(statistics->sum) ? statistics->sum_error : 0;

    return (statistics->sum + error) / (long double)statistics->nfinite;
}

long double statistics_deviation(const struct statistics *statistics)
{
    long double nitems = (long double)statistics->nfinite;
    long double mean_offset = statistics->offsets / nitems;
    long double variance = statistics->offset_squares / nitems - mean_offset * mean_offset;

    return variance < 0 ? 0 : sqrtl(variance);
}

long double statistics_norm(const struct statistics *statistics)
{
    return sqrtl(statistics->squares);
}

void change_add(struct change *change, long double old_value, long double new_value, bool differs)
{
    if (!isfinite(old_value) || !isfinite(new_value)) {
        change->nnonfinite += isfinite(old_value) != 0;
        return;
    }
    long double gap = fabsl(new_value - old_value);
    change_merge(change, &(struct change){gap * gap, old_value * old_value, differs ? gap : 0, 0});
}

void change_merge(struct change *change, const struct change *other)
{
    change->gap_squares += other->gap_squares;
    change->old_squares += other->old_squares;
    change->max_gap = MAX(change->max_gap, other->max_gap);
    change->nnonfinite += other->nnonfinite;
}

long double change_norm(const struct change *change)
{
    return sqrtl(change->gap_squares);
}

long double change_relative_norm(const struct change *change)
{
    return change->gap_squares > 0 ? change_norm(change) / sqrtl(change->old_squares) : 0;
}
