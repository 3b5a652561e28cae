/*
 * A reference to a region of a dataset is shown as a record:
 *
 *     {"dataset": {"$ref": PATH}, "points": [INDEX, ...], "blocks": [[FIRST, LAST], ...]}
 *
 * A record is larger than libhdf5's reference, so one buffer serves for both.
 */
#include "hdf5_plugin.h"

#include <string.h>

#define REGION_TAG "region"

struct region {
    hobj_ref_t dataset;
    sercat_sequence points;
    sercat_sequence blocks;
};

/* Not constant, because passing an element assigns to it. */
sercat_element region_element(void)
{
    static sercat_element reference = {.form = SERCAT_FORM_REFERENCE, .nbytes = sizeof(hobj_ref_t)};
    static sercat_element number = {SERCAT_TYPE_UINT64, .form = SERCAT_FORM_NUMBER,
                                    .nbytes = sizeof(hsize_t)};
    static sercat_element index = {
        .form = SERCAT_FORM_SEQUENCE, .nbytes = sizeof(hvl_t), .item = &number};
    static const sercat_field corners[] = {{NULL, 0, &index}, {NULL, sizeof(hvl_t), &index}};
    static sercat_element block = {SERCAT_TYPE_TUPLE,           .form = SERCAT_FORM_ARRAY,
                                   .nbytes = 2 * sizeof(hvl_t), .nfields = 2,
                                   .fields = corners,           .item = &index};
    static sercat_element points = {
        .form = SERCAT_FORM_SEQUENCE, .nbytes = sizeof(hvl_t), .item = &index};
    static sercat_element blocks = {
        .form = SERCAT_FORM_SEQUENCE, .nbytes = sizeof(hvl_t), .item = &block};
    static sercat_field fields[] = {
        {"dataset", offsetof(struct region, dataset), &reference},
        {"points", offsetof(struct region, points), &points},
        {"blocks", offsetof(struct region, blocks), &blocks},
    };

    return (sercat_element){
        SERCAT_TYPE_RECORD, .form = SERCAT_FORM_RECORD,  .nbytes = sizeof(struct region),
        .tag = REGION_TAG,  .nfields = COUNT_OF(fields), .fields = fields};
}

bool is_region(const sercat_element *element)
{
    return element->form == SERCAT_FORM_RECORD && text_is(element->tag, REGION_TAG) &&
           element->nbytes == sizeof(struct region);
}

/* Makes room for so many indices, and returns where their numbers go. */
static hsize_t *make_indices(sercat_context *context, size_t nindices, size_t rank,
                             sercat_sequence *list)
{
    sercat_sequence *indices = sercat_allocate_array(context, nindices, sizeof *indices);
    hsize_t *numbers =
        indices ? sercat_allocate_array(context, nindices, rank * sizeof *numbers) : NULL;

    for (size_t i = 0; numbers && i < nindices; i++)
        indices[i] = (sercat_sequence){rank, numbers + i * rank};
    list->items = indices;
    return numbers;
}

static bool read_selection(sercat_context *context, hid_t space, struct region *region)
{
    size_t rank = (size_t)H5Sget_simple_extent_ndims(space);
    H5S_sel_type type = H5Sget_select_type(space);
    hsize_t *numbers;

    if (type == H5S_SEL_POINTS) {
        region->points.nitems = (size_t)H5Sget_select_elem_npoints(space);
        numbers = make_indices(context, region->points.nitems, rank, &region->points);
        return numbers &&
               H5Sget_select_elem_pointlist(space, 0, region->points.nitems, numbers) >= 0;
    }
    if (H5Sget_select_npoints(space) == 0)
        return true;
    region->blocks.nitems = type == H5S_SEL_ALL ? 1 : (size_t)H5Sget_select_hyper_nblocks(space);
    numbers = make_indices(context, 2 * region->blocks.nitems, rank, &region->blocks);
    return numbers &&
           (type == H5S_SEL_ALL
                ? H5Sget_select_bounds(space, numbers, numbers + rank)
                : H5Sget_select_hyper_blocklist(space, 0, region->blocks.nitems, numbers)) >= 0;
}

bool regions_from_references(sercat_context *context, hid_t file, uint8_t *items, size_t nitems)
{
    static const hdset_reg_ref_t null = {0};
    bool ok = true;

    while (ok && nitems-- > 0) {
        const uint8_t *reference = items + nitems * sizeof null;
        struct region region = {0};
        if (memcmp(reference, &null, sizeof null) != 0) {
            hid_t dataset = H5Rdereference2(file, H5P_DEFAULT, H5R_DATASET_REGION, reference);
            hid_t space = H5Rget_region(file, H5R_DATASET_REGION, reference);
            ok = H5Rcreate(&region.dataset, dataset, ".", H5R_OBJECT, -1) >= 0 && space >= 0 &&
                 read_selection(context, space, &region);
            H5Sclose(space);
            H5Dclose(dataset);
        }
        memcpy(items + nitems * sizeof region, &region, sizeof region);
    }
    return ok;
}

static bool select_region(hid_t space, const struct region *region)
{
    const sercat_sequence *points = region->points.items;
    const sercat_sequence *corners = region->blocks.items;
    size_t rank = (size_t)H5Sget_simple_extent_ndims(space);
    hsize_t shape[H5S_MAX_RANK];
    bool ok = rank == 0 || H5Sselect_none(space) >= 0;

    for (size_t i = 0; ok && i < region->points.nitems; i++)
        ok = points[i].nitems == rank &&
             H5Sselect_elements(space, H5S_SELECT_APPEND, 1, points[i].items) >= 0;
    for (size_t i = 0; ok && rank > 0 && i < region->blocks.nitems; i++, corners += 2) {
        const hsize_t *first = corners[0].items;
        const hsize_t *last = corners[1].items;
        ok = corners[0].nitems == rank && corners[1].nitems == rank;
        for (size_t axis = 0; ok && axis < rank; axis++)
            shape[axis] = last[axis] - first[axis] + 1;
        ok = ok && H5Sselect_hyperslab(space, H5S_SELECT_OR, first, NULL, shape, NULL) >= 0;
    }
    return ok;
}

bool regions_to_references(hid_t file, uint8_t *items, size_t nitems)
{
    struct region region;
    bool ok = true;

    for (size_t i = 0; ok && i < nitems; i++) {
        uint8_t *reference = items + i * sizeof(hdset_reg_ref_t);
        memcpy(&region, items + i * sizeof region, sizeof region);
        memset(reference, 0, sizeof(hdset_reg_ref_t));
        if (region.dataset == 0)
            continue;
        hid_t dataset = H5Rdereference2(file, H5P_DEFAULT, H5R_OBJECT, &region.dataset);
        hid_t space = H5Dget_space(dataset);
        ok = space >= 0 && select_region(space, &region) &&
             H5Rcreate(reference, dataset, ".", H5R_DATASET_REGION, space) >= 0;
        H5Sclose(space);
        H5Oclose(dataset);
    }
    return ok;
}
