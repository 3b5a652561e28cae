#include "tree/cast.h"

#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/batch.h"
#include "tree/convert.h"
#include "tree/private.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/param.h>

struct cast {
    size_t nparts;              /* the numbers in an item */
    const sercat_element *from; /* of one number: half of a complex element */
    const sercat_element *to;
    enum cast_rule rule;
    const char *path;
    bool has_lost; /* --lossy has allowed a loss, so others need not be looked for */
};

/* The numbers of one region. */
struct cast_job {
    const struct cast *cast;
    const char *from;
    char *to;
    _Atomic uint64_t first_doubt; /* no number before this one has to be reported */
};

bool cast_is_possible(enum sercat_type from, enum sercat_type to)
{
    return (element_is_scalar(from) && element_is_scalar(to)) ||
           (element_is_complex(from) && element_is_complex(to));
}

/* Whether a float that was stored for a value needs no report. */
static bool is_kept(const struct cast *cast, long double value, long double stored)
{
    if (stored == value || (isnan(value) && isnan(stored)))
        return true;
    if (cast->rule == CAST_EXACT || !isfinite(stored) || !isfinite(value))
        return false;
    /* A type of powers of two gives its smallest for zero, and for any negative number. */
    if (stored > 0 && value <= 0)
        return false;
    /* A type without infinity gives its largest number for any that is too large. */
    int precision = (int)element_traits[cast->to->type].format.fraction_nbits + 1;
    return element_traits[cast->to->type].format.style == SERCAT_FLOAT_IEEE || fabsl(stored) < 1 ||
           fabsl(value - stored) <= ldexpl(1, ilogbl(stored) - precision);
}

/* Stores one number, if the type can hold something like it. False if it has to be reported. */
static bool cast_number(const struct cast *cast, const void *from, void *to)
{
    sercat_node value = element_load(cast->from->type, from);

    if (!element_is_float(cast->to->type) || !node_is_number(&value))
        return coerce_store(&value, cast->to->type, to) == VERDICT_EXACT;
    element_store(cast->to->type, &value, to);
    return is_kept(cast, node_as_long_double(&value), sercat_load_number(cast->to->type, to));
}

/* Whether the floats that a batch of finite numbers was stored as need no report. */
static bool are_kept(const struct cast *cast, const struct batch *batch, const char *items)
{
    struct batch stored;
    bool ok = true;

    batch_load(&stored, cast->to->type, items, batch->nitems, cast->to->nbytes);
    if (memcmp((const char *)stored.values, batch->values, batch->nitems * sizeof(double)) == 0)
        return true;
    for (size_t i = 0; ok && i < batch->nitems; i++)
        ok = is_kept(cast, batch->values[i], stored.values[i]);
    return ok;
}

/* False if a number has to be reported. That answer is of no use unless is_checked. */
static bool cast_batch(const struct cast *cast, const char *from, char *to, size_t nitems,
                       bool is_checked)
{
    size_t from_nbytes = cast->from->nbytes;
    size_t to_nbytes = cast->to->nbytes;
    bool can_store = batch_can_store(cast->to->type);
    bool may_round = cast->rule == CAST_ROUNDED || !is_checked;
    struct batch batch;
    bool ok = true;

    if (can_store && may_round && cast->from->type == SERCAT_TYPE_FLOAT32 &&
        to_nbytes < from_nbytes &&
        (batch_store_singles(from, nitems, cast->to->type, to) || !is_checked))
        return true;
    if (!can_store || cast->from->type == SERCAT_TYPE_BOOL ||
        !batch_load(&batch, cast->from->type, from, nitems, from_nbytes)) {
        for (size_t i = 0; i < nitems; i++)
            ok &= cast_number(cast, from + i * from_nbytes, to + i * to_nbytes);
        return ok;
    }
    /* A model that has diverged has the same NaN throughout. */
    if (nitems > 1 && isnan(batch.values[0]) &&
        memcmp(from, from + from_nbytes, (nitems - 1) * from_nbytes) == 0) {
        ok = cast_number(cast, from, to);
        for (size_t ndone = 1; ndone < nitems; ndone *= 2)
            memcpy(to + ndone * to_nbytes, to, MIN(ndone, nitems - ndone) * to_nbytes);
        return ok;
    }
    /* The processor would change the bits of a signalling NaN, so it gets only finite numbers. */
    uint16_t others[BATCH_NITEMS];
    size_t nothers = batch_count_nonfinite(cast->from->type, from, nitems) == 0
                         ? 0
                         : batch_take_out_nonfinite(&batch, others);
    ok = (batch_store(&batch, cast->to->type, to) && may_round) || !is_checked ||
         are_kept(cast, &batch, to);
    for (size_t i = 0; i < nothers; i++)
        ok &= cast_number(cast, from + others[i] * from_nbytes, to + others[i] * to_nbytes);
    return ok;
}

static void cast_slice(void *state, uint64_t first, uint64_t end)
{
    struct cast_job *job = state;
    const struct cast *cast = job->cast;
    size_t nitems = end - first;
    struct fetch_buffer buffer;
    const char *from =
        input_fetch(job->from + first * cast->from->nbytes, nitems * cast->from->nbytes, &buffer);

    for (size_t i = 0; i < nitems; i += BATCH_NITEMS) {
        uint64_t doubt = job->first_doubt;
        bool ok = cast_batch(cast, from + i * cast->from->nbytes,
                             job->to + (first + i) * cast->to->nbytes,
                             MIN(nitems - i, BATCH_NITEMS), !cast->has_lost && first + i < doubt);
        while (!ok && first + i < doubt &&
               !atomic_compare_exchange_weak(&job->first_doubt, &doubt, first + i))
            continue;
    }
}

/* Reports number index of a region. Returns whether the work may go on. */
static bool report_number(sercat_context *context, const struct cast *cast,
                          const sercat_region *region, uint64_t index, const char *from)
{
    size_t nproblems = context->nproblems;
    sercat_node value = element_load(cast->from->type, from);
    const struct path *path = region_path(context, NULL, region, index / cast->nparts);
    struct path part = path_index(path, index % cast->nparts);

    path = cast->nparts > 1 ? &part : path;
    const char *type = element_type_name(cast->to->type);
    bool ok =
        element_is_float(cast->to->type) && node_is_number(&value)
            ? path_report(context, SERCAT_LOSS, NULL, path, "%s cannot hold %s%s", type,
                          node_description(context, &value),
                          cast->rule == CAST_EXACT ? " exactly" : ", which is out of its range")
            : convert_scalar(context, &value, cast->to->type, path);
    path_prefix_problems_with(context, nproblems, cast->path);
    return ok;
}

static bool cast_region(sercat_context *context, void *state, const sercat_region *region,
                        const char *from, char *to)
{
    struct cast *cast = state;
    uint64_t nnumbers = region_nitems(region) * cast->nparts;
    struct cast_job job = {cast, from, to, nnumbers};

    parallel_run(context->settings.threads, nnumbers, BATCH_SLICE_NITEMS(cast->from->nbytes),
                 cast_slice, &job);
    for (uint64_t i = job.first_doubt; !cast->has_lost && i < nnumbers; i++) {
        const char *number = from + i * cast->from->nbytes;
        if (!cast_number(cast, number, to + i * cast->to->nbytes)) {
            cast->has_lost = report_number(context, cast, region, i, number);
            return cast->has_lost;
        }
    }
    return true;
}

const sercat_array *cast_array(sercat_context *context, const sercat_array *array,
                               enum sercat_type type, enum cast_rule rule, const char *path)
{
    if (element_stored_type(array->element) == type)
        return array;
    struct cast *cast = sercat_allocate(context, sizeof *cast);

    *cast = (struct cast){element_is_complex(type) ? 2 : 1, element_of_number(array->element),
                          element_of_number(sercat_element_of(type)), rule, .path = path};
    return array_map(context, array, sercat_element_of(type), cast_region, cast);
}

const sercat_array *cast_source(const sercat_array *array)
{
    return array_mapped_from(array, cast_region);
}
