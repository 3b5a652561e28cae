/* Making a dataset with the chunks, filters and fill value of its storage. */
#include "hdf5_plugin.h"

#include <assert.h>

#define CHUNK_NBYTES (1 << 20)

struct new_dataset {
    struct temporary_file *temporary;
    const sercat_node *node;
    sercat_storage storage;
    hid_t id;
    hid_t memory_type;
    uint64_t chunks[H5S_MAX_RANK]; /* zeros if it has none */
};

/* Takes the storage's chunks as far as HDF5 allows them, and returns the size of one. */
static uint64_t keep_chunks(struct new_dataset *dataset)
{
    const sercat_storage *storage = &dataset->storage;
    uint64_t nbytes = storage->element->nbytes;

    for (size_t axis = 0; axis < storage->rank; axis++) {
        uint64_t limit = storage->max_shape ? storage->max_shape[axis] : storage->shape[axis];
        uint64_t extent = storage->chunks[axis];
        dataset->chunks[axis] = limit > 0 && extent > limit ? limit : extent;
        if (__builtin_mul_overflow(nbytes, dataset->chunks[axis], &nbytes))
            return UINT64_MAX;
    }
    return nbytes;
}

/* A chunk takes the last axes whole, as far as they fit. */
static void plan_chunks(struct new_dataset *dataset)
{
    const sercat_storage *storage = &dataset->storage;
    uint64_t nbytes = storage->element->nbytes;
    uint64_t nitems_left = (CHUNK_NBYTES + nbytes - 1) / nbytes;

    for (size_t axis = storage->rank; axis-- > 0;) {
        uint64_t extent = storage->shape[axis] > 0 ? storage->shape[axis] : 1;
        dataset->chunks[axis] = extent < nitems_left ? extent : nitems_left;
        assert(dataset->chunks[axis] > 0);
        nitems_left /= dataset->chunks[axis];
    }
}

static bool set_chunks(struct new_dataset *dataset, hid_t creation)
{
    const sercat_storage *storage = &dataset->storage;

    if (storage->rank == 0 ||
        !(storage->chunks || storage->max_shape || (storage->codec && count_items(storage) > 0)))
        return true;
    uint64_t nbytes = storage->chunks ? keep_chunks(dataset) : 0;
    if (nbytes == 0 || nbytes > INT32_MAX)
        plan_chunks(dataset);
    return H5Pset_chunk(creation, (int)storage->rank, (const hsize_t *)dataset->chunks) >= 0 &&
           filters_set(creation, storage);
}

static bool write_block(const sercat_block *block, void *state)
{
    const struct new_dataset *dataset = state;
    sercat_context *context = dataset->temporary->context;

    return writer_check(context, &dataset->storage,
                        region_transfer(context, dataset->id, dataset->storage.element,
                                        dataset->memory_type, true, &block->region,
                                        (void *)block->items));
}

static bool write_items(struct new_dataset *dataset, bool is_hole)
{
    sercat_context *context = dataset->temporary->context;
    const sercat_storage *storage = &dataset->storage;

    if (storage->is_shapeless || count_items(storage) == 0 ||
        sercat_has_forms(storage->element, SERCAT_FORMS(REFERENCE)))
        return true;
    if (storage->rank == 0 && !is_hole)
        return writer_fill(dataset->temporary, dataset->id, dataset->node, storage);
    if (is_hole) {
        const sercat_array *items = sercat_as_items(context, dataset->node, storage);
        if (!items)
            return false;
        haddr_t offset = H5Dget_offset(dataset->id);
        temporary_fill(dataset->temporary, offset, items);
        return writer_check(context, storage, offset != HADDR_UNDEF);
    }
    return sercat_each_item_block(context, dataset->node, storage,
                                  dataset->chunks[0] > 0 ? dataset->chunks : NULL, write_block,
                                  dataset);
}

hid_t dataset_create(struct temporary_file *temporary, hid_t group, const sercat_child *member,
                     hid_t naming)
{
    struct new_dataset dataset = {temporary, member->node,
                                  writer_adapt(temporary->context, sercat_storage_of(member->node)),
                                  .id = H5I_INVALID_HID};
    const sercat_storage *storage = &dataset.storage;

    dataset.memory_type = type_from_element(storage->element, TYPE_IN_MEMORY);
    hid_t creation = object_properties(H5P_DATASET_CREATE);
    hid_t type = type_from_element(storage->element, TYPE_IN_FILE);
    hid_t space = writer_space(storage, true);
    bool ok = space >= 0 && type >= 0 && set_chunks(&dataset, creation);
    bool is_hole = ok && dataset.chunks[0] == 0 && !storage->fill &&
                   !sercat_has_forms(storage->element, SERCAT_POINTER_FORMS) &&
                   H5Tequal(type, dataset.memory_type) > 0;

    if (is_hole)
        ok = H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY) >= 0 &&
             H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER) >= 0;
    if (ok && storage->fill)
        ok = H5Pset_fill_value(creation, dataset.memory_type, storage->fill) >= 0;
    if (ok)
        dataset.id = H5Dcreate2(group, member->name, type, space, naming, creation, H5P_DEFAULT);
    ok = writer_check(temporary->context, storage, dataset.id >= 0) &&
         write_items(&dataset, is_hole);
    H5Sclose(space);
    H5Tclose(type);
    H5Tclose(dataset.memory_type);
    H5Pclose(creation);
    if (!ok)
        H5Dclose(dataset.id);
    return ok ? dataset.id : H5I_INVALID_HID;
}
