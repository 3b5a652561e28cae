/* Regions of arrays, and dividing them. */
#include "tree/private.h"

#include <sys/param.h>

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
