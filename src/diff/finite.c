/* Finding NaN and infinity, of numbers.h. */
#include "diff/numbers.h"
#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/blocks.h"
#include "tree/pieces.h"

#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <sys/param.h>

/* The search for faults ends after so many. */
#define MAX_NFAULTS 1000

struct finite_check {
    const sercat_element *number;
    const char *items;
    _Atomic uint64_t count;
};

static void check_slice(void *state, uint64_t first, uint64_t end)
{
    struct finite_check *check = state;
    const char *items = check->items + first * check->number->nbytes;
    size_t nbytes = (end - first) * check->number->nbytes;
    struct fetch_buffer buffer;

    check->count += batch_count_nonfinite(check->number->type, input_fetch(items, nbytes, &buffer),
                                          end - first);
    input_pass(items, nbytes);
}

uint64_t finite_count_in_array(sercat_context *context, const sercat_array *array)
{
    struct finite_check check = {.number = element_of_number(array->element)};
    struct blocks blocks;

    if (!element_is_float(check.number->type))
        return 0;
    blocks_start_unordered(&blocks, NULL, array_in_stored_order(context, array));
    blocks_enlarge(&blocks);
    while (blocks_next(&blocks)) {
        check.items = blocks.block.items;
        parallel_run(context->settings.threads, blocks.block.nbytes / check.number->nbytes,
                     BATCH_SLICE_NITEMS(check.number->nbytes), check_slice, &check);
    }
    blocks_end(&blocks);
    return check.count;
}

uint64_t finite_count(sercat_context *context, const sercat_node *node)
{
    const sercat_array *array = array_header(node);
    struct piece piece = {0};
    uint64_t count = 0;

    if (!node_is_container(node))
        return node_kind(node) == SERCAT_FLOAT && !isfinite(node_as_long_double(node));
    /* A few numbers are quicker to look at one by one. */
    if (array && element_is_number(array->element) && array_nitems(array) > BATCH_NITEMS)
        return finite_count_in_array(context, array);
    while (piece_next(&piece, node)) {
        for (struct cursor cursor = cursor_start(&piece.items); cursor_next(&cursor);)
            count += finite_count(context, cursor.item);
    }
    piece_free(&piece);
    return count;
}

static bool visit_block(const sercat_block *block, const sercat_element *number,
                        finite_visitor *visit, void *state)
{
    size_t nnumbers = block->nbytes / number->nbytes;
    struct batch batch;

    for (size_t first = 0; first < nnumbers; first += BATCH_NITEMS) {
        const char *items = (const char *)block->items + first * number->nbytes;
        size_t nitems = MIN(nnumbers - first, BATCH_NITEMS);
        if (batch_count_nonfinite(number->type, items, nitems) == 0)
            continue;
        bool is_loaded = batch_load(&batch, number->type, items, nitems, number->nbytes);
        for (size_t i = 0; i < nitems; i++) {
            if (is_loaded && isfinite(batch.values[i]))
                continue;
            long double value = is_loaded
                                    ? batch.values[i]
                                    : sercat_load_number(number->type, items + i * number->nbytes);
            if (!isfinite(value) && !visit(block, first + i, (double)value, state))
                return false;
        }
    }
    return true;
}

bool finite_visit(const sercat_array *array, finite_visitor *visit, void *state)
{
    struct blocks blocks;
    bool goes_on = true;

    for (blocks_start(&blocks, NULL, array, NULL); goes_on && blocks_next(&blocks);)
        goes_on = visit_block(&blocks.block, element_of_number(array->element), visit, state);
    blocks_end(&blocks);
    return goes_on;
}

/* ---- validate --finite ---- */

/* The numbers of an array that are not finite. */
struct array_faults {
    sercat_context *context;
    const struct path *path; /* of the array, and then of the first such number */
    size_t nparts;
    double first;
    uint64_t count;
};

static bool note_first_fault(const sercat_block *block, size_t index, double value, void *state)
{
    struct array_faults *faults = state;

    faults->first = value;
    faults->path =
        region_path(faults->context, faults->path, &block->region, index / faults->nparts);
    return false;
}

static void report_faults(const struct array_faults *faults)
{
    sercat_node first = node_float(faults->first);
    const char *others = "";

    if (faults->count > 1)
        others = context_printf(
            faults->context, ", and neither %s %" PRIu64 " more number%s of this array",
            faults->count > 2 ? "are" : "is", faults->count - 1, faults->count > 2 ? "s" : "");
    if (faults->count > 0)
        path_report(faults->context, SERCAT_INVALID, NULL, faults->path, "%s is not finite%s",
                    node_description(faults->context, &first), others);
}

/* An item of a long list has few numbers, which are quicker to look at one by one. */
static void check_node(sercat_context *context, const sercat_node *node, const struct path *path,
                       bool is_in_piece)
{
    struct array_faults faults = {context, path, .nparts = 1};
    struct piece piece = {0};
    struct pack_plan plan;

    if (node_kind(node) == SERCAT_FLOAT && !node_has(node, NODE_WIDE)) {
        faults.first = node_as_double(node);
        faults.count = !isfinite(node_as_long_double(node));
        report_faults(&faults);
    } else if (node_kind(node) == SERCAT_LIST && !is_in_piece && pack_plan(node, &plan) &&
               element_is_number(plan.element)) {
        const sercat_array *array = sercat_as_array(context, node);
        faults.nparts += element_is_complex(plan.type);
        faults.count = array ? finite_count_in_array(context, array) : 0;
        if (faults.count > 0)
            finite_visit(array, note_first_fault, &faults);
        report_faults(&faults);
    } else {
        is_in_piece |= node_is_deferred(node) || array_header(node);
        while (context->nproblems < MAX_NFAULTS && piece_next(&piece, node)) {
            for (struct cursor cursor = cursor_start(&piece.items);
                 context->nproblems < MAX_NFAULTS && cursor_next(&cursor);) {
                struct path step = path_item(path, &cursor);
                step.index += piece.first;
                check_node(context, cursor.item, &step, is_in_piece);
            }
        }
        piece_free(&piece);
    }
}

void finite_check(sercat_context *context, const sercat_node *view, const struct path *path)
{
    check_node(context, view, path, false);
    if (context->nproblems >= MAX_NFAULTS)
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "the remaining numbers were not checked");
}
