/*
 * Copying a region of an array whose items lie at any strides, often in a mapped file.
 *
 * The region is divided into parts that fit in the processor's cache, which threads take. A part is
 * read from the file in a few long lines, gaps included, and its items are then put in their
 * places.
 */
#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/copy.h"
#include "tree/private.h"

#include <assert.h>
#include <sys/param.h>

/* Reading a gap of this size costs about as much as a further system call. */
#define MAX_GAP_NBYTES ((size_t)8 << 10)
/* A part fills at least so many adjacent bytes of the result, to write whole cache lines. */
#define MIN_RUN_NBYTES 128
/* Those items come from as many lines, which share the buffer and must not get too short. */
#define MAX_RUN_NITEMS 64
/* Where the lines cannot be fetched, each of them maps the pages around it. */
#define MAX_NLINES 256
#define SLICE_NPARTS 4

struct gathering {
    struct copy whole;
    const char *from;
    char *to;
    bool can_fetch;
    struct fetcher fetcher;
    size_t order[SERCAT_MAX_RANK];   /* the axes, from the smallest stride in the source up */
    uint64_t shape[SERCAT_MAX_RANK]; /* of a part */
    size_t nline_axes;               /* so many of the first axes in order make up a line */
};

/* ---- The shape of a part ---- */

/* Sets the least shape, and returns how many items it has. */
static uint64_t find_least_shape(const struct copy *whole, uint64_t *shape)
{
    uint64_t run_nitems = MIN(MIN_RUN_NBYTES / whole->item_nbytes, MAX_RUN_NITEMS);
    uint64_t nitems = 1;

    for (size_t axis = whole->rank; axis-- > 0; nitems *= shape[axis])
        shape[axis] = MIN(whole->axes[axis].extent, MAX(1, run_nitems / nitems));
    return nitems;
}

/* Makes lines as long as the buffer allows, and then takes as many of them as it holds. */
static void find_shape(struct gathering *gathering)
{
    const struct copy *whole = &gathering->whole;
    uint64_t *shape = gathering->shape;
    uint64_t nlines = find_least_shape(whole, shape);
    size_t line_nbytes = whole->item_nbytes;
    size_t i = 0;

    for (; i < whole->rank; i++) {
        size_t axis = gathering->order[i];
        size_t stride = whole->axes[axis].from_stride;
        size_t room = sizeof(struct fetch_buffer) / (nlines / shape[axis]);

        if (stride > line_nbytes + MAX_GAP_NBYTES ||
            line_nbytes + (shape[axis] - 1) * stride > room)
            break;
        nlines /= shape[axis];
        shape[axis] = MIN(whole->axes[axis].extent,
                          stride == 0 ? UINT64_MAX : (room - line_nbytes) / stride + 1);
        line_nbytes += (shape[axis] - 1) * stride;
    }
    gathering->nline_axes = i;
    for (; i < whole->rank; i++) {
        size_t axis = gathering->order[i];
        uint64_t max_nlines = MIN(MAX_NLINES, sizeof(struct fetch_buffer) / line_nbytes);

        nlines /= shape[axis];
        shape[axis] = MIN(whole->axes[axis].extent, MAX(shape[axis], max_nlines / nlines));
        nlines *= shape[axis];
    }
}

/* ---- One part ---- */

/* How far a copy reaches in its source. */
static size_t measure_span(const struct copy *copy)
{
    size_t nbytes = copy->item_nbytes;

    for (size_t axis = 0; axis < copy->rank; axis++)
        nbytes += (copy->axes[axis].extent - 1) * copy->axes[axis].from_stride;
    return nbytes;
}

/* Reads the lines that the first naxes of a copy span. The last of those is the outermost. */
static void fetch_lines(struct fetcher fetcher, const struct copy *lines, size_t naxes,
                        const char *from, char *to)
{
    if (naxes == 0) {
        fetcher_copy(fetcher, from, lines->item_nbytes, to);
        return;
    }
    const struct copy_axis *axis = &lines->axes[naxes - 1];

    for (uint64_t i = 0; i < axis->extent; i++)
        fetch_lines(fetcher, lines, naxes - 1, from + i * axis->from_stride,
                    to + i * axis->to_stride);
}

/*
 * Describes a part as lines that go to their places in the result. False if they cannot go straight
 * there, because they have gaps or are in another order.
 */
static bool find_lines(const struct gathering *gathering, const struct copy *part,
                       struct copy *lines)
{
    bool are_as_wanted = true;

    lines->item_nbytes = part->item_nbytes;
    lines->rank = 0;
    for (size_t i = 0; i < part->rank; i++) {
        struct copy_axis axis = part->axes[gathering->order[i]];

        if (i >= gathering->nline_axes) {
            lines->axes[lines->rank++] = axis;
        } else if (axis.extent > 1) {
            are_as_wanted &=
                axis.from_stride == lines->item_nbytes && axis.to_stride == lines->item_nbytes;
            lines->item_nbytes += (axis.extent - 1) * axis.from_stride;
        }
    }
    return are_as_wanted;
}

static void fetch_part(const struct gathering *gathering, struct copy part, const char *from,
                       char *to)
{
    struct fetch_buffer buffer;
    struct copy lines;

    if (find_lines(gathering, &part, &lines)) {
        fetch_lines(gathering->fetcher, &lines, lines.rank, from, to);
        return;
    }
    size_t stride = lines.item_nbytes;
    for (size_t i = 0; i < lines.rank; stride *= lines.axes[i++].extent) {
        lines.axes[i].to_stride = stride;
        part.axes[gathering->order[gathering->nline_axes + i]].from_stride = stride;
    }
    assert(stride <= sizeof buffer.bytes);
    fetch_lines(gathering->fetcher, &lines, lines.rank, from, buffer.bytes);
    copy_run(&part, buffer.bytes, to);
}

static uint64_t count_parts(const struct gathering *gathering, size_t axis)
{
    return howmany(gathering->whole.axes[axis].extent, gathering->shape[axis]);
}

/* Parts are numbered in the order of the source. */
static void copy_part(const struct gathering *gathering, uint64_t number)
{
    struct copy part = gathering->whole;
    const char *from = gathering->from;
    char *to = gathering->to;

    for (size_t i = 0; i < part.rank; i++) {
        size_t axis = gathering->order[i];
        uint64_t start = number % count_parts(gathering, axis) * gathering->shape[axis];

        number /= count_parts(gathering, axis);
        part.axes[axis].extent = MIN(gathering->shape[axis], part.axes[axis].extent - start);
        from += start * part.axes[axis].from_stride;
        to += start * part.axes[axis].to_stride;
    }
    if (gathering->can_fetch) {
        fetch_part(gathering, part, from, to);
        return;
    }
    size_t span_nbytes = measure_span(&part);
    copy_run(&part, from, to);
    input_pass(from, span_nbytes);
}

static void copy_parts(void *state, uint64_t first, uint64_t end)
{
    for (uint64_t number = first; number < end; number++)
        copy_part(state, number);
}

/* ---- The whole region ---- */

void region_gather(unsigned nthreads, const sercat_region *region, const sercat_array *array,
                   void *items)
{
    struct gathering gathering = {.from = region_address(region, array), .to = items};
    struct copy *whole = &gathering.whole;
    uint64_t nparts = 1;

    if (array->element->nbytes == 0)
        return;
    copy_init(whole, array->element->nbytes, region, array->strides);
    copy_simplify(whole);
    copy_sort_axes(whole, gathering.order);
    find_shape(&gathering);
    for (size_t axis = 0; axis < whole->rank; axis++)
        nparts *= count_parts(&gathering, axis);
    gathering.can_fetch = fetcher_find(gathering.from, measure_span(whole), &gathering.fetcher);
    parallel_run(nthreads, nparts, SLICE_NPARTS, copy_parts, &gathering);
}
