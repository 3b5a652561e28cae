/* Finding NaN and infinity in an array, of numbers.h. */
#include "diff/numbers.h"
#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/blocks.h"

#include <math.h>
#include <stdatomic.h>
#include <sys/param.h>

#define SLICE_NITEMS ((uint64_t)1 << 18)

struct finite_check {
    const sercat_element *number;
    const char *items;
    atomic_bool has_found;
};

static void check_slice(void *state, uint64_t first, uint64_t end)
{
    struct finite_check *check = state;
    const char *items = check->items + first * check->number->nbytes;

    if (check->has_found)
        return;
    if (!batch_is_finite(check->number->type, items, end - first))
        check->has_found = true;
    input_pass(items, (end - first) * check->number->nbytes);
}

static bool is_finite(sercat_context *context, const sercat_array *array)
{
    struct finite_check check = {.number = element_of_number(array->element)};
    struct blocks blocks;

    if (!element_is_float(check.number->type))
        return true;
    blocks_start_unordered(&blocks, NULL, array_in_stored_order(context, array));
    blocks_take_whole(&blocks);
    while (!check.has_found && blocks_next(&blocks)) {
        check.items = blocks.block.items;
        parallel_run(context->settings.threads, blocks.block.nbytes / check.number->nbytes,
                     SLICE_NITEMS, check_slice, &check);
    }
    blocks_end(&blocks);
    return !check.has_found;
}

static bool visit_block(const sercat_block *block, const sercat_element *number,
                        finite_visitor *visit, void *state)
{
    size_t nnumbers = block->nbytes / number->nbytes;
    struct batch batch;

    for (size_t first = 0; first < nnumbers; first += BATCH_NITEMS) {
        const char *items = (const char *)block->items + first * number->nbytes;
        size_t nitems = MIN(nnumbers - first, BATCH_NITEMS);
        if (batch_is_finite(number->type, items, nitems))
            continue;
        bool is_loaded = batch_load(&batch, number->type, items, nitems, number->nbytes);
        for (size_t i = 0; i < nitems; i++) {
            long double value = is_loaded
                                    ? batch.values[i]
                                    : sercat_load_number(number->type, items + i * number->nbytes);
            if (!isfinite(value) && !visit(block, first + i, (double)value, state))
                return false;
        }
    }
    return true;
}

bool finite_visit_others(sercat_context *context, const sercat_array *array, finite_visitor *visit,
                         void *state)
{
    struct blocks blocks;
    bool goes_on = true;

    if (is_finite(context, array))
        return true;
    for (blocks_start(&blocks, NULL, array, NULL); goes_on && blocks_next(&blocks);)
        goes_on = visit_block(&blocks.block, element_of_number(array->element), visit, state);
    blocks_end(&blocks);
    return goes_on;
}
