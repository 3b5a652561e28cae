#include "tree/copy.h"

#include "base/vectors.h"

#include <sys/param.h>

/* A transposition goes by squares with this many items on a side, which is a power of two. */
#define SIDE ((size_t)16)
#define SQUARE (SIDE * SIDE)
/* A loop over fewer items costs more to start than to run. */
#define MIN_LINE_NITEMS 8

/* ---- Item by item ---- */

static inline void copy_each(struct copy_axis line, size_t item_nbytes, const char *from, char *to)
{
#pragma GCC unroll 4
    for (uint64_t i = 0; i < line.extent; i++)
        memcpy(to + i * line.to_stride, from + i * line.from_stride, item_nbytes);
}

/* A constant size lets the compiler turn memcpy into one move. */
static void copy_line(struct copy_axis line, size_t item_nbytes, const char *from, char *to)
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

/* ---- By squares ---- */

/* Interleaves the two halves of a square, like a deck of cards. */
VECTOR_PART void shuffle(size_t item_nbytes, const char *restrict from, char *restrict to)
{
#pragma GCC unroll 16
    for (size_t i = 0; i < SQUARE / 2; i++) {
        memcpy(to + 2 * i * item_nbytes, from + i * item_nbytes, item_nbytes);
        memcpy(to + (2 * i + 1) * item_nbytes, from + (SQUARE / 2 + i) * item_nbytes, item_nbytes);
    }
}

/* A shuffle rotates the bits of each item's index by one, so four swap its row and its column. */
VECTOR_PART void transpose_square(size_t item_nbytes, const char *from, size_t from_stride,
                                  char *to, size_t to_stride, const char *below)
{
    _Alignas(64) char square[SQUARE * sizeof(uint64_t)];
    _Alignas(64) char shuffled[SQUARE * sizeof(uint64_t)];
    size_t line_nbytes = SIDE * item_nbytes;

#pragma GCC unroll 16
    for (size_t i = 0; i < SIDE; i++)
        memcpy(square + i * line_nbytes, from + i * from_stride, line_nbytes);
    shuffle(item_nbytes, square, shuffled);
    shuffle(item_nbytes, shuffled, square);
    shuffle(item_nbytes, square, shuffled);
    shuffle(item_nbytes, shuffled, square);
#pragma GCC unroll 16
    for (size_t i = 0; i < SIDE; i++) {
        /* The processor does not foresee that the square below will be written soon. */
        __builtin_prefetch(below + i * to_stride, 1);
        __builtin_prefetch(below + i * to_stride + line_nbytes - 1, 1);
        memcpy(to + i * to_stride, square + i * line_nbytes, line_nbytes);
    }
}

/* The last square along an axis overlaps the one before it, so that no items are left over. */
VECTOR_PART void transpose_squares(size_t item_nbytes, struct copy_axis down,
                                   struct copy_axis across, const char *from, char *to)
{
    for (uint64_t row = 0; row < down.extent; row += SIDE) {
        uint64_t top = MIN(row, down.extent - SIDE);
        uint64_t next_top = MIN(row + SIDE, down.extent - SIDE);

        for (uint64_t column = 0; column < across.extent; column += SIDE) {
            uint64_t left = MIN(column, across.extent - SIDE);

            transpose_square(item_nbytes, from + left * across.from_stride + top * item_nbytes,
                             across.from_stride, to + top * down.to_stride + left * item_nbytes,
                             down.to_stride, to + next_top * down.to_stride + left * item_nbytes);
        }
    }
}

VECTOR_LOOP static void transpose(size_t item_nbytes, struct copy_axis down,
                                  struct copy_axis across, const char *from, char *to)
{
    if (item_nbytes == sizeof(uint64_t))
        transpose_squares(sizeof(uint64_t), down, across, from, to);
    else if (item_nbytes == sizeof(uint32_t))
        transpose_squares(sizeof(uint32_t), down, across, from, to);
    else if (item_nbytes == sizeof(uint16_t))
        transpose_squares(sizeof(uint16_t), down, across, from, to);
    else
        transpose_squares(sizeof(uint8_t), down, across, from, to);
}

/* Whether the items are adjacent down the source and across the destination, in whole squares. */
static bool can_transpose(size_t item_nbytes, struct copy_axis down, struct copy_axis across)
{
    return down.from_stride == item_nbytes && across.to_stride == item_nbytes &&
           down.extent >= SIDE && across.extent >= SIDE && item_nbytes > 0 &&
           sizeof(uint64_t) % item_nbytes == 0;
}

/* ---- Any axes ---- */

void copy_init(struct copy *copy, size_t item_nbytes, const sercat_region *region,
               const size_t *from_strides)
{
    size_t stride = item_nbytes;

    copy->item_nbytes = item_nbytes;
    copy->rank = region->rank;
    for (size_t axis = region->rank; axis-- > 0; stride *= region->shape[axis])
        copy->axes[axis] = (struct copy_axis){region->shape[axis], from_strides[axis], stride};
}

static bool follows(struct copy_axis outer, struct copy_axis inner)
{
    return outer.from_stride == inner.extent * inner.from_stride &&
           outer.to_stride == inner.extent * inner.to_stride;
}

void copy_simplify(struct copy *copy)
{
    size_t rank = 0;

    for (size_t i = 0; i < copy->rank; i++) {
        struct copy_axis axis = copy->axes[i];

        if (axis.extent == 1)
            continue;
        if (rank > 0 && follows(copy->axes[rank - 1], axis))
            axis.extent *= copy->axes[--rank].extent;
        copy->axes[rank++] = axis;
    }
    copy->rank = rank;
}

void copy_sort_axes(const struct copy *copy, size_t *order)
{
    for (size_t axis = 0; axis < copy->rank; axis++) {
        size_t i = axis;

        for (; i > 0 && copy->axes[order[i - 1]].from_stride >= copy->axes[axis].from_stride; i--)
            order[i] = order[i - 1];
        order[i] = axis;
    }
}

static void move_axis(struct copy *copy, size_t axis, size_t later)
{
    struct copy_axis moved = copy->axes[axis];

    memmove(&copy->axes[axis], &copy->axes[axis + 1], (later - axis) * sizeof moved);
    copy->axes[later] = moved;
}

/* Makes one large item, two axes that can be transposed, or a long line the innermost work. */
static void arrange_axes(struct copy *copy)
{
    size_t last = copy->rank - 1;

    if (follows(copy->axes[last], (struct copy_axis){copy->item_nbytes, 1, 1})) {
        copy->item_nbytes *= copy->axes[--copy->rank].extent;
        return;
    }
    for (size_t axis = 0; axis < last; axis++) {
        if (can_transpose(copy->item_nbytes, copy->axes[axis], copy->axes[last])) {
            move_axis(copy, axis, last - 1);
            return;
        }
    }
    for (size_t axis = copy->rank; axis-- > 0;) {
        if (copy->axes[axis].extent >= MIN_LINE_NITEMS) {
            move_axis(copy, axis, last);
            return;
        }
    }
}

static void copy_axes(size_t item_nbytes, size_t rank, const struct copy_axis *axes,
                      const char *from, char *to)
{
    if (rank == 0) {
        memcpy(to, from, item_nbytes);
    } else if (rank == 1) {
        copy_line(axes[0], item_nbytes, from, to);
    } else if (rank == 2 && can_transpose(item_nbytes, axes[0], axes[1])) {
        transpose(item_nbytes, axes[0], axes[1], from, to);
    } else {
        for (uint64_t i = 0; i < axes->extent; i++)
            copy_axes(item_nbytes, rank - 1, axes + 1, from + i * axes->from_stride,
                      to + i * axes->to_stride);
    }
}

void copy_run(struct copy *copy, const char *from, char *to)
{
    copy_simplify(copy);
    if (copy->rank > 0)
        arrange_axes(copy);
    copy_axes(copy->item_nbytes, copy->rank, copy->axes, from, to);
}

/* ---- For plugins ---- */

void sercat_copy_strided(size_t item_nbytes, const sercat_region *from_region, const void *from,
                         const size_t *from_strides, const sercat_region *to_region, void *to)
{
    struct copy copy;

    copy_init(&copy, item_nbytes, to_region, from_strides);
    for (size_t i = 0; i < copy.rank; i++) {
        uint64_t start = MAX(from_region->start[i], to_region->start[i]);
        uint64_t from_first = start - from_region->start[i];
        uint64_t to_first = start - to_region->start[i];
        struct copy_axis *axis = &copy.axes[i];

        if (from_first >= from_region->shape[i] || to_first >= to_region->shape[i])
            return;
        axis->extent = MIN(from_region->shape[i] - from_first, to_region->shape[i] - to_first);
        from = (const char *)from + from_first * axis->from_stride;
        to = (char *)to + to_first * axis->to_stride;
    }
    copy_run(&copy, from, to);
}

void sercat_copy_overlap(size_t item_nbytes, const sercat_region *from_region, const void *from,
                         const sercat_region *to_region, void *to)
{
    size_t strides[SERCAT_MAX_RANK];
    size_t stride = item_nbytes;

    for (size_t axis = from_region->rank; axis-- > 0; stride *= from_region->shape[axis])
        strides[axis] = stride;
    sercat_copy_strided(item_nbytes, from_region, from, strides, to_region, to);
}
