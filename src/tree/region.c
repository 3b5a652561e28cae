/* Regions of arrays: dividing them, and copying their items. */
#include "io/input.h"
#include "parallel/parallel.h"
#include "tree/private.h"

#include <sys/param.h>

/* A copy goes through its source in parts of this size, which stay in the processor's cache. */
#define MAX_SPAN_NBYTES ((size_t)1 << 20)
/* Reading one line from a file costs less than mapping this much of it. */
#define MIN_FETCHED_STRIDE ((size_t)8 << 10)
/* A transposition goes through a square buffer with this many items on a side. */
#define SQUARE_NITEMS 64
/* Longer columns are divided, so that a part has enough of them to fill the square. */
#define MAX_LINE_NBYTES (sizeof(struct fetch_buffer) / SQUARE_NITEMS)

uint64_t region_nitems(const sercat_region *region)
{
    return sercat_shape_product(region->rank, region->shape, 1);
}

uint64_t region_index(const sercat_region *region, const sercat_array *array, uint64_t index)
{
    uint64_t result = 0;
    uint64_t step = 1;

    for (size_t axis = region->rank; axis-- > 0; step *= array->shape[axis]) {
        result += (region->start[axis] + index % region->shape[axis]) * step;
        index /= region->shape[axis];
    }
    return result;
}

const struct path *region_path(sercat_context *context, const struct path *parent,
                               const sercat_region *region, uint64_t index)
{
    struct path *steps = sercat_allocate(context, region->rank * sizeof *steps);

    for (size_t axis = region->rank; axis-- > 0; index /= region->shape[axis])
        steps[axis] = path_index(axis > 0 ? &steps[axis - 1] : parent,
                                 region->start[axis] + index % region->shape[axis]);
    return region->rank > 0 ? &steps[region->rank - 1] : parent;
}

void region_of_array(const sercat_array *array, sercat_region *region)
{
    region->rank = array->rank;
    for (size_t axis = 0; axis < array->rank; axis++) {
        region->start[axis] = 0;
        region->shape[axis] = array->shape[axis];
    }
}

const char *region_address(const sercat_region *region, const sercat_array *array)
{
    const char *address = array->data;

    for (size_t axis = 0; axis < region->rank; axis++)
        address += region->start[axis] * array->strides[axis];
    return address;
}

/* ---- Dividing a region into parts of one shape ---- */

void region_fit_shape(const sercat_region *whole, uint64_t max_nitems, uint64_t *shape)
{
    uint64_t nitems = 1;

    for (size_t axis = 0; axis < whole->rank; axis++) {
        shape[axis] = MAX(1, MIN(shape[axis], whole->shape[axis]));
        nitems *= shape[axis];
    }
    for (size_t axis = whole->rank; axis-- > 0 && whole->shape[axis] > 0;) {
        uint64_t extent = MIN(whole->shape[axis], shape[axis] * MAX(1, max_nitems / nitems));

        nitems = nitems / shape[axis] * extent;
        shape[axis] = extent;
        if (extent < whole->shape[axis])
            break;
    }
}

void region_first_part(const sercat_region *whole, const uint64_t *shape, sercat_region *part)
{
    part->rank = whole->rank;
    for (size_t axis = 0; axis < whole->rank; axis++) {
        part->start[axis] = whole->start[axis];
        part->shape[axis] = MIN(shape[axis], whole->shape[axis]);
    }
}

bool region_next_part(const sercat_region *whole, const uint64_t *shape, sercat_region *part)
{
    for (size_t axis = whole->rank; axis-- > 0;) {
        uint64_t end = whole->start[axis] + whole->shape[axis];
        bool has_more = part->start[axis] + part->shape[axis] < end;

        part->start[axis] = has_more ? part->start[axis] + part->shape[axis] : whole->start[axis];
        part->shape[axis] = MIN(shape[axis], end - part->start[axis]);
        if (has_more)
            return true;
    }
    return false;
}

/* ---- Copying ---- */

struct copy {
    size_t rank;
    size_t item_nbytes;
    uint64_t shape[SERCAT_MAX_RANK];
    size_t from_strides[SERCAT_MAX_RANK];
    size_t to_strides[SERCAT_MAX_RANK];
};

/* Items along one axis. */
struct line {
    uint64_t nitems;
    size_t from_stride;
    size_t to_stride;
};

static inline void copy_each(struct line line, size_t item_nbytes, const char *from, char *to)
{
#pragma GCC unroll 4
    for (uint64_t i = 0; i < line.nitems; i++)
        memcpy(to + i * line.to_stride, from + i * line.from_stride, item_nbytes);
}

/* A constant size lets the compiler turn memcpy into one move. */
static void copy_line(struct line line, size_t item_nbytes, const char *from, char *to)
{
    if (item_nbytes == sizeof(uint64_t))
        copy_each(line, sizeof(uint64_t), from, to);
    else if (item_nbytes == sizeof(uint32_t))
        copy_each(line, sizeof(uint32_t), from, to);
    else if (item_nbytes == sizeof(uint16_t))
        copy_each(line, sizeof(uint16_t), from, to);
    else if (item_nbytes == sizeof(uint8_t))
        copy_each(line, sizeof(uint8_t), from, to);
    else
        copy_each(line, item_nbytes, from, to);
}

/*
 * Copies the last two axes, of a source whose columns are adjacent items. Columns often lie a power
 * of two apart, and then the processor's cache can hold only a few of them. The buffer holds many.
 */
static void transpose(const struct copy *copy, const char *from, char *to)
{
    size_t down = copy->rank - 2;
    size_t across = copy->rank - 1;
    size_t item_nbytes = copy->item_nbytes;
    char square[SQUARE_NITEMS][(SQUARE_NITEMS + 1) * sizeof(uint64_t)];

    for (uint64_t left = 0; left < copy->shape[across]; left += SQUARE_NITEMS) {
        struct line row = {MIN(SQUARE_NITEMS, copy->shape[across] - left), sizeof *square,
                           copy->to_strides[across]};
        for (uint64_t top = 0; top < copy->shape[down]; top += SQUARE_NITEMS) {
            size_t nrows = MIN(SQUARE_NITEMS, copy->shape[down] - top);
            for (size_t i = 0; i < row.nitems; i++)
                memcpy(square[i],
                       from + (left + i) * copy->from_strides[across] + top * item_nbytes,
                       nrows * item_nbytes);
            for (size_t i = 0; i < nrows; i++)
                copy_line(row, item_nbytes, (const char *)square + i * item_nbytes,
                          to + (top + i) * copy->to_strides[down] + left * row.to_stride);
        }
    }
}

static void copy_axes(const struct copy *copy, size_t axis, const char *from, char *to)
{
    if (copy->rank == 0) {
        memcpy(to, from, copy->item_nbytes);
    } else if (axis + 1 == copy->rank) {
        copy_line(
            (struct line){copy->shape[axis], copy->from_strides[axis], copy->to_strides[axis]},
            copy->item_nbytes, from, to);
    } else if (axis + 2 == copy->rank && copy->from_strides[axis] == copy->item_nbytes &&
               copy->item_nbytes <= sizeof(uint64_t) && copy->shape[axis] >= SQUARE_NITEMS / 8) {
        transpose(copy, from, to);
    } else {
        for (uint64_t i = 0; i < copy->shape[axis]; i++)
            copy_axes(copy, axis + 1, from + i * copy->from_strides[axis],
                      to + i * copy->to_strides[axis]);
    }
}

/* Takes the last axes for one large item, as far as their items are adjacent on both sides. */
static void merge_axes(struct copy *copy)
{
    for (; copy->rank > 0; copy->rank--) {
        size_t last = copy->rank - 1;

        if (copy->shape[last] > 1 && (copy->from_strides[last] != copy->item_nbytes ||
                                      copy->to_strides[last] != copy->item_nbytes))
            break;
        copy->item_nbytes *= copy->shape[last];
    }
}

static void set_row_major(size_t *strides, const sercat_region *region, size_t item_nbytes)
{
    for (size_t axis = region->rank; axis-- > 0; item_nbytes *= region->shape[axis])
        strides[axis] = item_nbytes;
}

void sercat_copy_strided(size_t item_nbytes, const sercat_region *from_region, const void *from,
                         const size_t *from_strides, const sercat_region *to_region, void *to)
{
    struct copy copy = {.rank = from_region->rank, .item_nbytes = item_nbytes};

    memcpy(copy.from_strides, from_strides, copy.rank * sizeof *from_strides);
    set_row_major(copy.to_strides, to_region, item_nbytes);
    for (size_t axis = 0; axis < copy.rank; axis++) {
        uint64_t start = MAX(from_region->start[axis], to_region->start[axis]);
        uint64_t from_first = start - from_region->start[axis];
        uint64_t to_first = start - to_region->start[axis];

        if (from_first >= from_region->shape[axis] || to_first >= to_region->shape[axis])
            return;
        copy.shape[axis] =
            MIN(from_region->shape[axis] - from_first, to_region->shape[axis] - to_first);
        from = (const char *)from + from_first * copy.from_strides[axis];
        to = (char *)to + to_first * copy.to_strides[axis];
    }
    merge_axes(&copy);
    copy_axes(&copy, 0, from, to);
}

void sercat_copy_overlap(size_t item_nbytes, const sercat_region *from_region, const void *from,
                         const sercat_region *to_region, void *to)
{
    size_t strides[SERCAT_MAX_RANK];

    set_row_major(strides, from_region, item_nbytes);
    sercat_copy_strided(item_nbytes, from_region, from, strides, to_region, to);
}

/*
 * Of all axes but one, or of all for SIZE_MAX, the one that reaches furthest in the source.
 * *span_nbytes is how far they reach together.
 */
static size_t find_widest_axis(const struct copy *copy, size_t left_out, size_t *span_nbytes)
{
    size_t widest_nbytes = 0;
    size_t widest = 0;

    *span_nbytes = 0;
    for (size_t axis = 0; axis < copy->rank; axis++) {
        size_t nbytes = axis == left_out ? 0 : (copy->shape[axis] - 1) * copy->from_strides[axis];

        *span_nbytes += nbytes;
        widest = nbytes > widest_nbytes ? axis : widest;
        widest_nbytes = MAX(nbytes, widest_nbytes);
    }
    return widest;
}

/* A copy that is divided along one axis. */
struct gathering {
    const struct copy *copy;
    size_t axis;
    const char *from;
    char *to;
    size_t line_nbytes; /* how far the other axes reach */
};

static void copy_in_parts(unsigned nthreads, const struct copy *copy, const char *from, char *to);

static void copy_slice(void *state, uint64_t first, uint64_t end)
{
    const struct gathering *gathering = state;
    size_t axis = gathering->axis;
    struct copy slice = *gathering->copy;

    slice.shape[axis] = end - first;
    copy_in_parts(1, &slice, gathering->from + first * slice.from_strides[axis],
                  gathering->to + first * slice.to_strides[axis]);
}

/* For short lines that lie far apart, as the columns of a few rows do in column order. */
static void fetch_slice(void *state, uint64_t first, uint64_t end)
{
    const struct gathering *gathering = state;
    size_t axis = gathering->axis;
    struct copy slice = *gathering->copy;
    struct fetch_buffer buffer;

    if (!input_fetch_lines(gathering->from + first * slice.from_strides[axis], end - first,
                           gathering->line_nbytes, slice.from_strides[axis], &buffer)) {
        copy_slice(state, first, end);
        return;
    }
    slice.shape[axis] = end - first;
    slice.from_strides[axis] = gathering->line_nbytes;
    copy_axes(&slice, 0, buffer.bytes, gathering->to + first * slice.to_strides[axis]);
}

/* Works on at least two slices, of about max_nbytes if each step takes step_nbytes. */
static void divide(unsigned nthreads, struct gathering gathering, size_t max_nbytes,
                   size_t step_nbytes, parallel_work *work)
{
    uint64_t extent = gathering.copy->shape[gathering.axis];

    parallel_run(nthreads, extent, MAX(1, MIN(max_nbytes / step_nbytes, extent / 2)), work,
                 &gathering);
}

/* Divides a copy until a part is small, and releases each part's pages. */
static void copy_in_parts(unsigned nthreads, const struct copy *copy, const char *from, char *to)
{
    size_t span_nbytes;
    size_t axis = find_widest_axis(copy, SIZE_MAX, &span_nbytes);

    if (span_nbytes <= MAX_SPAN_NBYTES) {
        copy_axes(copy, 0, from, to);
        input_pass(from, span_nbytes + copy->item_nbytes);
        return;
    }
    size_t stride = copy->from_strides[axis];
    size_t inner = find_widest_axis(copy, axis, &span_nbytes);
    struct gathering gathering = {copy, axis, from, to, span_nbytes + copy->item_nbytes};

    if (inner < axis && span_nbytes > MAX_LINE_NBYTES) {
        gathering.axis = inner;
        divide(nthreads, gathering, MAX_LINE_NBYTES, copy->from_strides[inner], copy_slice);
    } else if (stride >= MAX(MIN_FETCHED_STRIDE, 2 * gathering.line_nbytes)) {
        divide(nthreads, gathering, sizeof(struct fetch_buffer), gathering.line_nbytes,
               fetch_slice);
    } else {
        divide(nthreads, gathering, MAX_SPAN_NBYTES, stride, copy_slice);
    }
}

void region_gather(unsigned nthreads, const sercat_region *region, const sercat_array *array,
                   void *items)
{
    struct copy copy;

    /* The rest is large, and is set before it is read. */
    copy.rank = region->rank;
    copy.item_nbytes = array->element->nbytes;
    set_row_major(copy.to_strides, region, copy.item_nbytes);
    for (size_t axis = 0; axis < region->rank; axis++) {
        copy.shape[axis] = region->shape[axis];
        copy.from_strides[axis] = array->strides[axis];
    }
    merge_axes(&copy);
    copy_in_parts(nthreads, &copy, region_address(region, array), items);
}
