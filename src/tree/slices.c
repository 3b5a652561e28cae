/* Dividing a list among threads, of pieces.h. */
#include "tree/pieces.h"

#include "tree/private.h"

/* Enough values to outweigh a hand-over, and few enough that their text stays in the cache. */
#define SLICE_NVALUES UINT64_C(8192)
/* A shorter list of nodes leaves the dividing to its items. */
#define MIN_NCHILDREN 64
#define SAMPLE_DEPTH 3
#define SAMPLE_NMEMBERS 8

/* A guess at the number of values, from a few of the first. At least 1. */
static uint64_t estimate(const sercat_node *node, unsigned depth)
{
    const sercat_array *array = array_header(node);
    uint64_t nvalues = 1;

    if (array)
        return 1 + array_nitems(array) * (1 + array->element->nfields);
    if (!node_is_container(node) || node->length == 0 || depth == 0)
        return 1;
    uint32_t nsampled = node->length < SAMPLE_NMEMBERS ? node->length : SAMPLE_NMEMBERS;
    for (uint32_t i = 0; i < nsampled; i++)
        nvalues += estimate(&node->value.children[i], depth - 1);
    return nvalues * node->length / nsampled;
}

bool slices_can_divide(const sercat_node *container)
{
    if (container->kind != SERCAT_LIST || node_has(container, NODE_HAS_RUNS))
        return false;
    return node_count(container) >= (node_has(container, NODE_PACKED) ? 2 : MIN_NCHILDREN);
}

void slices_write(sercat_output *output, const sercat_node *container, output_slice_writer *writer,
                  const void *state)
{
    uint64_t count = node_count(container);

    if (!slices_can_divide(container)) {
        writer(output, 0, count, state);
        return;
    }
    uint64_t nvalues_each = estimate(container, SAMPLE_DEPTH) / count;
    if (nvalues_each > 4 * SLICE_NVALUES)
        writer(output, 0, count, state);
    else
        output_in_parallel(output, count, 1 + SLICE_NVALUES / (nvalues_each > 0 ? nvalues_each : 1),
                           writer, state);
}
