/* The child's reading of datasets and attributes. */
#include "hdf5_plugin.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

/* A dataset up to this size costs less to send than to ask for. */
#define MAX_EAGER_NBYTES (16 << 10)
#define MAX_VIRTUAL_DEPTH 8
#define MAX_NAME_NBYTES 4096

static const char *find_obstacle(const struct object *object, unsigned depth);

static sercat_context *context_of(const struct object *object)
{
    return object->child->channel.context;
}

/* ---- Storage ---- */

static const char *find_unknown_filter(const struct object *object, hid_t creation)
{
    int64_t nfilters = object_check(object, H5Pget_nfilters(creation));
    char name[64] = "";

    for (unsigned i = 0; i < nfilters; i++) {
        H5Z_filter_t id =
            H5Pget_filter2(creation, i, NULL, &(size_t){0}, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail((H5Z_filter_t)object_check(object, id)) <= 0)
            return text_format(context_of(object), "there is no decoder for filter %d%s%s", id,
                               *name ? ", " : "", name);
    }
    return NULL;
}

/* libhdf5 takes a source that it cannot open for the fill value, so each is looked at first. */
static const char *find_virtual_obstacle(const struct object *object, hid_t creation,
                                         unsigned depth)
{
    const char *obstacle = NULL;
    char name[MAX_NAME_NBYTES];
    size_t nsources;

    object_check(object, H5Pget_virtual_count(creation, &nsources));
    for (size_t i = 0; !obstacle && i < nsources; i++) {
        object_check(object, H5Pget_virtual_filename(creation, i, name, sizeof name));
        if (!text_is(name, "."))
            return "a virtual dataset whose data is in another file";
        object_check(object, H5Pget_virtual_dsetname(creation, i, name, sizeof name));
        struct object inner = {object->child, object->name,
                               .id = open_object(object->child->file, name)};
        if (inner.id < 0 || H5Iget_type(inner.id) != H5I_DATASET || depth == MAX_VIRTUAL_DEPTH)
            obstacle = "a virtual dataset whose source is not in the file";
        else
            obstacle = find_obstacle(&inner, depth + 1);
        H5Oclose(inner.id);
        library_forget_error();
    }
    return obstacle;
}

/* Why a dataset cannot be read, or NULL. Ask first: its very shape may come from other files. */
static const char *find_obstacle(const struct object *object, unsigned depth)
{
    hid_t creation = object_check(object, H5Dget_create_plist(object->id));
    const char *obstacle = "its data is in an external file";

    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        obstacle = find_virtual_obstacle(object, creation, depth);
    else if (H5Pget_external_count(creation) == 0)
        obstacle = find_unknown_filter(object, creation);
    H5Pclose(creation);
    return obstacle;
}

static const uint64_t *keep_extents(const struct object *object, const hsize_t *extents,
                                    size_t rank)
{
    return keep_copy(context_of(object), extents, rank * sizeof *extents);
}

/* Closes the space. */
static void read_shape(const struct object *object, hid_t space, sercat_storage *storage)
{
    hsize_t shape[H5S_MAX_RANK];
    hsize_t max_shape[H5S_MAX_RANK];

    object_check(object,
                 object_check(object, H5Sget_simple_extent_ndims(space)) <= H5S_MAX_RANK ? 0 : -1);
    storage->rank =
        (size_t)object_check(object, H5Sget_simple_extent_dims(space, shape, max_shape));
    storage->shape = keep_extents(object, shape, storage->rank);
    if (memcmp(shape, max_shape, storage->rank * sizeof *shape) != 0)
        storage->max_shape = keep_extents(object, max_shape, storage->rank);
    storage->is_shapeless = H5Sget_simple_extent_type(space) == H5S_NULL;
    H5Sclose(space);
}

static void read_properties(const struct object *object, hid_t memory_type, sercat_storage *storage)
{
    hid_t creation = object_check(object, H5Dget_create_plist(object->id));
    hsize_t chunks[H5S_MAX_RANK];
    H5D_fill_value_t fill_kind;

    if (H5Pget_layout(creation) == H5D_CHUNKED &&
        H5Pget_chunk(creation, H5S_MAX_RANK, chunks) == (int)storage->rank)
        storage->chunks = keep_extents(object, chunks, storage->rank);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        struct filter *filter = sercat_allocate(context_of(object), sizeof *filter);
        *filter = filter_at(creation, (unsigned)i);
        if (filter_describe(filter, storage))
            storage->details = filter;
    }
    object_check(object, H5Pfill_value_defined(creation, &fill_kind));
    if (fill_kind == H5D_FILL_VALUE_USER_DEFINED &&
        !sercat_has_forms(storage->element, SERCAT_POINTER_FORMS)) {
        void *fill = sercat_allocate(context_of(object), storage->element->nbytes);
        object_check(object, H5Pget_fill_value(creation, memory_type, fill));
        storage->fill = fill;
    }
    H5Pclose(creation);
}

/* ---- Items ---- */

static hid_t memory_type_for(const struct object *object, hid_t type, const sercat_element *element)
{
    hid_t memory_type = object_check(object, type_from_element(element, TYPE_IN_MEMORY));

    if (H5Tequal(type, memory_type) > 0)
        return memory_type;
    H5Tclose(memory_type);
    return object_check(object, type_from_element(element, TYPE_WITHOUT_LABELS));
}

/* The caller frees it. */
static uint8_t *allocate_items(const struct object *object, const sercat_storage *storage,
                               size_t *nbytes)
{
    uint64_t max_nbytes = sercat_option(context_of(object), SERCAT_OPTION_MAX_SIZE);

    if (__builtin_mul_overflow(count_items(storage), storage->element->nbytes, nbytes) ||
        *nbytes > max_nbytes)
        object_fail(object, SERCAT_LIMIT, "the data would pass the limit of --max-size");
    uint8_t *items = calloc(1, *nbytes + 1);
    if (!items)
        object_fail(object, SERCAT_SYSTEM, "out of memory");
    child_allow_time(object->child, *nbytes);
    return items;
}

struct naming {
    struct child *child;
    bool has_dangling;
};

/* Replaces each address with a pointer to its name. */
static bool name_references(const sercat_element *element, uint8_t *items, size_t nitems,
                            void *state)
{
    struct naming *naming = state;
    hobj_ref_t address;

    for (; nitems > 0; nitems--, items += element->nbytes) {
        memcpy(&address, items, sizeof address);
        bool is_null = address == 0 || address == HADDR_UNDEF;
        const char *name = is_null ? NULL : child_find_target(naming->child, address);
        naming->has_dangling |= !is_null && !name;
        memcpy(items, &name, sizeof name);
    }
    return true;
}

static void read_items(const struct object *object, hid_t memory_type, struct value *value)
{
    sercat_storage *storage = &value->storage;
    struct naming naming = {object->child, false};
    size_t nbytes;

    value->message = MESSAGE_ITEMS;
    value->items = allocate_items(object, storage, &nbytes);
    if (nbytes == 0)
        return;
    if (H5Iget_type(object->id) == H5I_ATTR)
        object_check(object, H5Aread(object->id, memory_type, value->items));
    else
        object_check(object,
                     H5Dread(object->id, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value->items));
    if (is_region(storage->element) &&
        !regions_from_references(context_of(object), object->child->file, value->items,
                                 count_items(storage)))
        object_check(object, -1);
    visit_items(&(struct visitor){SERCAT_FORMS(REFERENCE), name_references, &naming},
                storage->element, value->items, count_items(storage));
    if (naming.has_dangling && !storage->is_hidden)
        storage->unread = "a reference leads to an object that has no name";
}

/* Whether only all values together can tell how to show them, or if they can be shown at all. */
static bool needs_all_items(const sercat_element *element)
{
    return sercat_has_forms(element, SERCAT_FORMS(REFERENCE)) ||
           (sercat_has_forms(element, SERCAT_FORMS(BITS)) && has_booleans(element));
}

/* Says where the items are, if the parent can do without them for now. */
static bool leave_items(const struct object *object, bool needs_conversion, struct value *value)
{
    const sercat_storage *storage = &value->storage;
    const sercat_element *element = storage->element;
    hobj_ref_t address;
    uint64_t nbytes;

    if (__builtin_mul_overflow(count_items(storage), element->nbytes, &nbytes) || nbytes == 0)
        return false;
    /* After a user block, a dataset that was never written has an offset all the same. */
    value->position = H5Dget_offset(object->id);
    if (!needs_conversion && !sercat_has_forms(element, SERCAT_POINTER_FORMS) &&
        (!has_booleans(element) || needs_all_items(element)) && value->position != HADDR_UNDEF &&
        H5Dget_storage_size(object->id) == nbytes) {
        value->message = MESSAGE_OFFSET;
        return true;
    }
    /* A request lists each damaged chunk, and checks booleans alike at any size. */
    bool needs_request =
        has_booleans(element) ||
        (storage->chunks && sercat_option(context_of(object), SERCAT_OPTION_VALIDATING));
    if ((nbytes <= MAX_EAGER_NBYTES && !needs_request) || storage->rank == 0 ||
        needs_all_items(element))
        return false;
    object_check(object, H5Rcreate(&address, object->id, ".", H5R_OBJECT, -1));
    value->message = MESSAGE_DEFERRED;
    value->position = address;
    return true;
}

static void read_typed(const struct object *object, hid_t type, struct value *value)
{
    sercat_storage *storage = &value->storage;
    H5I_type_t kind = H5Iget_type(object->id);

    value->message = MESSAGE_NULL;
    if (kind == H5I_DATATYPE) {
        storage->is_datatype = storage->is_hidden = storage->is_shapeless = true;
        return;
    }
    hid_t memory_type = memory_type_for(object, type, storage->element);
    read_shape(object, kind == H5I_ATTR ? H5Aget_space(object->id) : H5Dget_space(object->id),
               storage);
    if (kind == H5I_DATASET)
        read_properties(object, memory_type, storage);
    if (!storage->is_shapeless &&
        (kind == H5I_ATTR || !leave_items(object, H5Tequal(type, memory_type) <= 0, value)))
        read_items(object, memory_type, value);
    H5Tclose(memory_type);
}

void value_read(const struct object *object, struct value *value)
{
    sercat_storage *storage = &value->storage;
    H5I_type_t kind = H5Iget_type(object->id);
    const char *unsupported = NULL;

    storage->unread = kind == H5I_DATASET ? find_obstacle(object, 0) : NULL;
    if (!storage->unread) {
        hid_t type = object_check(object, kind == H5I_ATTR      ? H5Aget_type(object->id)
                                          : kind == H5I_DATASET ? H5Dget_type(object->id)
                                                                : H5Tcopy(object->id));
        storage->element = element_from_type(context_of(object), type, &unsupported);
        if (storage->element)
            read_typed(object, type, value);
        else
            storage->unread = unsupported ? unsupported : object_excuse(object);
        H5Tclose(type);
    }
    if (storage->unread) {
        *storage = (sercat_storage){.unread = storage->unread};
        value->message = MESSAGE_PLACEHOLDER;
    }
}

/* What the items point to stays until the child ends. */
void value_send(struct child *child, struct value *value)
{
    pass_number(&child->channel, value->message, UINT64_MAX);
    if (value->message == MESSAGE_ITEMS)
        pass_items(&child->channel, &value->storage, value->items);
    else if (value->message == MESSAGE_OFFSET || value->message == MESSAGE_DEFERRED)
        pass_number(&child->channel, value->position, UINT64_MAX);
    free(value->items);
    if (value->message == MESSAGE_DEFERRED &&
        may_be_read_at_once(child->channel.context, &value->storage))
        child_serve(child);
}

/* ---- Requests ---- */

static void send_damage(struct child *child, const sercat_region *chunk)
{
    sercat_context *context = child->channel.context;
    const char *index = "";

    for (size_t axis = 0; axis < chunk->rank; axis++)
        index = text_format(context, "%s[%" PRIu64 "]", index, chunk->start[axis]);
    pass_number(&child->channel, MESSAGE_DAMAGE, UINT64_MAX);
    pass_string(&child->channel,
                text_format(context, "the chunk at %s is damaged: %s", index, library_error()));
}

/* After a region could not be read: tells of each chunk that is to blame. False if none is. */
static bool find_damage(const struct object *object, hid_t memory_type,
                        const sercat_storage *storage, const sercat_region *region, void *scratch)
{
    const uint64_t *chunks = storage->chunks;
    sercat_region chunk = *region;
    bool has_found = false;

    do {
        for (size_t axis = 0; axis < region->rank; axis++)
            chunk.shape[axis] =
                MIN(chunks[axis], region->start[axis] + region->shape[axis] - chunk.start[axis]);
        library_forget_error();
        if (region_transfer(context_of(object), object->id, storage->element, memory_type, false,
                            &chunk, scratch))
            continue;
        send_damage(object->child, &chunk);
        has_found = true;
    } while (next_chunk(region, chunks, chunk.start));
    return has_found;
}

/* Frees the strings and sequences that libhdf5 has allocated for items. */
static void free_pointers(hid_t memory_type, hsize_t nitems, void *items)
{
    hid_t space = H5Screate_simple(1, &nitems, NULL);

    H5Dvlen_reclaim(memory_type, space, H5P_DEFAULT, items);
    H5Sclose(space);
}

void value_send_region(struct child *child, const struct request *request)
{
    sercat_context *context = child->channel.context;
    const sercat_region *region = &request->region;
    struct object dataset = {.child = child};
    sercat_storage storage = {.rank = region->rank, .shape = region->shape};
    const char *unsupported;
    size_t nbytes;

    child_allow_time(child, 0);
    dataset.id = object_check(
        &dataset, H5Rdereference2(child->file, H5P_DEFAULT, H5R_OBJECT, &request->address));
    hid_t type = object_check(&dataset, H5Dget_type(dataset.id));
    storage.element = element_from_type(context, type, &unsupported);
    hid_t memory_type = memory_type_for(&dataset, type, storage.element);
    uint8_t *items = allocate_items(&dataset, &storage, &nbytes);

    if (!region_transfer(context, dataset.id, storage.element, memory_type, false, region, items)) {
        const char *cause = text_format(context, "the HDF5 file is damaged: %s", library_error());
        read_properties(&dataset, memory_type, &storage);
        if (!storage.chunks || !find_damage(&dataset, memory_type, &storage, region, items))
            object_fail(&dataset, SERCAT_INVALID, "%s", cause);
        memset(items, 0, nbytes);
    }
    pass_number(&child->channel, MESSAGE_ITEMS, UINT64_MAX);
    pass_items(&child->channel, &storage, items);
    if (sercat_has_forms(storage.element, SERCAT_POINTER_FORMS))
        free_pointers(memory_type, count_items(&storage), items);
    free(items);
    H5Tclose(memory_type);
    H5Tclose(type);
    H5Dclose(dataset.id);
}
