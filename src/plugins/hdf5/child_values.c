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

struct source {
    struct child *child;
    const char *name;
    hid_t id;
};

static const char *find_obstacle(const struct source *source, unsigned depth);

static int64_t check(const struct source *source, int64_t result)
{
    return child_check(source->child, source->name, result);
}

static void *allocate(const struct source *source, size_t nbytes)
{
    return sercat_allocate(source->child->channel.context, nbytes);
}

static bool is_validating(const struct child *child)
{
    return sercat_option(child->channel.context, SERCAT_OPTION_VALIDATING);
}

/* ---- Storage ---- */

static const char *find_unknown_filter(const struct source *source, hid_t creation)
{
    int64_t nfilters = check(source, H5Pget_nfilters(creation));
    char name[64] = "";

    for (unsigned i = 0; i < nfilters; i++) {
        H5Z_filter_t id =
            H5Pget_filter2(creation, i, NULL, &(size_t){0}, NULL, sizeof name, name, NULL);
        if (H5Zfilter_avail((H5Z_filter_t)check(source, id)) > 0)
            continue;
        char *reason = allocate(source, 2 * sizeof name);
        snprintf(reason, 2 * sizeof name, "there is no decoder for filter %d%s%s", id,
                 *name ? ", " : "", name);
        return reason;
    }
    return NULL;
}

/* libhdf5 takes a source that it cannot open for the fill value, so each is looked at first. */
static const char *find_virtual_obstacle(const struct source *source, hid_t creation,
                                         unsigned depth)
{
    const char *obstacle = NULL;
    char name[MAX_NAME_NBYTES];
    size_t nsources;

    check(source, H5Pget_virtual_count(creation, &nsources));
    for (size_t i = 0; !obstacle && i < nsources; i++) {
        check(source, H5Pget_virtual_filename(creation, i, name, sizeof name));
        if (strcmp(name, ".") != 0)
            return "a virtual dataset whose data is in another file";
        check(source, H5Pget_virtual_dsetname(creation, i, name, sizeof name));
        struct source inner = {source->child, source->name, open_object(source->child->file, name)};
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
static const char *find_obstacle(const struct source *source, unsigned depth)
{
    hid_t creation = check(source, H5Dget_create_plist(source->id));
    const char *obstacle = "its data is in an external file";

    if (H5Pget_layout(creation) == H5D_VIRTUAL)
        obstacle = find_virtual_obstacle(source, creation, depth);
    else if (H5Pget_external_count(creation) == 0)
        obstacle = find_unknown_filter(source, creation);
    H5Pclose(creation);
    return obstacle;
}

static const uint64_t *keep_extents(const struct source *source, const hsize_t *extents,
                                    size_t rank)
{
    uint64_t *copy = allocate(source, rank * sizeof *copy);

    for (size_t axis = 0; axis < rank; axis++)
        copy[axis] = extents[axis];
    return copy;
}

/* Closes the space. */
static void read_shape(const struct source *source, hid_t space, sercat_storage *storage)
{
    hsize_t shape[H5S_MAX_RANK];
    hsize_t max_shape[H5S_MAX_RANK];

    check(source, check(source, H5Sget_simple_extent_ndims(space)) <= H5S_MAX_RANK ? 0 : -1);
    storage->rank = (size_t)check(source, H5Sget_simple_extent_dims(space, shape, max_shape));
    storage->shape = keep_extents(source, shape, storage->rank);
    if (memcmp(shape, max_shape, storage->rank * sizeof *shape) != 0)
        storage->max_shape = keep_extents(source, max_shape, storage->rank);
    storage->is_shapeless = H5Sget_simple_extent_type(space) == H5S_NULL;
    H5Sclose(space);
}

static void read_properties(const struct source *source, hid_t memory_type, sercat_storage *storage)
{
    hid_t creation = check(source, H5Dget_create_plist(source->id));
    hsize_t chunks[H5S_MAX_RANK];
    H5D_fill_value_t fill_kind;

    if (H5Pget_layout(creation) == H5D_CHUNKED &&
        H5Pget_chunk(creation, H5S_MAX_RANK, chunks) == (int)storage->rank)
        storage->chunks = keep_extents(source, chunks, storage->rank);
    for (int i = 0; i < H5Pget_nfilters(creation); i++) {
        struct filter *filter = allocate(source, sizeof *filter);
        *filter = filter_at(creation, (unsigned)i);
        if (filter_describe(filter, storage))
            storage->details = filter;
    }
    check(source, H5Pfill_value_defined(creation, &fill_kind));
    if (fill_kind == H5D_FILL_VALUE_USER_DEFINED &&
        !sercat_has_forms(storage->element, SERCAT_POINTER_FORMS)) {
        void *fill = allocate(source, storage->element->nbytes);
        check(source, H5Pget_fill_value(creation, memory_type, fill));
        storage->fill = fill;
    }
    H5Pclose(creation);
}

/* ---- Items ---- */

static hid_t memory_type_for(const struct source *source, hid_t type, const sercat_element *element)
{
    hid_t memory_type = check(source, type_from_element(element, TYPE_IN_MEMORY));

    if (H5Tequal(type, memory_type) > 0)
        return memory_type;
    H5Tclose(memory_type);
    return check(source, type_from_element(element, TYPE_WITHOUT_LABELS));
}

/* The caller frees it. */
static uint8_t *allocate_items(const struct source *source, const sercat_storage *storage,
                               size_t *nbytes)
{
    uint64_t max_nbytes = sercat_option(source->child->channel.context, SERCAT_OPTION_MAX_SIZE);

    if (__builtin_mul_overflow(count_items(storage), storage->element->nbytes, nbytes) ||
        *nbytes > max_nbytes)
        child_fail(source->child, source->name, SERCAT_LIMIT,
                   "the data would pass the limit of --max-size");
    uint8_t *items = calloc(1, *nbytes + 1);
    if (!items)
        child_fail(source->child, source->name, SERCAT_SYSTEM, "out of memory");
    child_allow_time(source->child, *nbytes);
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

static void read_items(const struct source *source, hid_t memory_type, struct value *value)
{
    sercat_storage *storage = &value->storage;
    struct naming naming = {source->child, false};
    size_t nbytes;

    value->message = MESSAGE_ITEMS;
    value->items = allocate_items(source, storage, &nbytes);
    if (nbytes == 0)
        return;
    if (H5Iget_type(source->id) == H5I_ATTR)
        check(source, H5Aread(source->id, memory_type, value->items));
    else
        check(source,
              H5Dread(source->id, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, value->items));
    if (is_region(storage->element) &&
        !regions_from_references(source->child->channel.context, source->child->file, value->items,
                                 count_items(storage)))
        check(source, -1);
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
static bool leave_items(const struct source *source, bool needs_conversion, struct value *value)
{
    const sercat_storage *storage = &value->storage;
    const sercat_element *element = storage->element;
    hobj_ref_t address;
    uint64_t nbytes;

    if (__builtin_mul_overflow(count_items(storage), element->nbytes, &nbytes) || nbytes == 0)
        return false;
    /* After a user block, a dataset that was never written has an offset all the same. */
    value->position = H5Dget_offset(source->id);
    if (!needs_conversion && !sercat_has_forms(element, SERCAT_POINTER_FORMS) &&
        (!has_booleans(element) || needs_all_items(element)) && value->position != HADDR_UNDEF &&
        H5Dget_storage_size(source->id) == nbytes) {
        value->message = MESSAGE_OFFSET;
        return true;
    }
    /* A request lists each damaged chunk, and checks booleans alike at any size. */
    bool needs_request = has_booleans(element) || (storage->chunks && is_validating(source->child));
    if ((nbytes <= MAX_EAGER_NBYTES && !needs_request) || storage->rank == 0 ||
        needs_all_items(element))
        return false;
    check(source, H5Rcreate(&address, source->id, ".", H5R_OBJECT, -1));
    value->message = MESSAGE_DEFERRED;
    value->position = address;
    return true;
}

static void read_typed(const struct source *source, hid_t type, struct value *value)
{
    sercat_storage *storage = &value->storage;
    H5I_type_t kind = H5Iget_type(source->id);

    value->message = MESSAGE_NULL;
    if (kind == H5I_DATATYPE) {
        storage->is_datatype = storage->is_hidden = storage->is_shapeless = true;
        return;
    }
    hid_t memory_type = memory_type_for(source, type, storage->element);
    read_shape(source, kind == H5I_ATTR ? H5Aget_space(source->id) : H5Dget_space(source->id),
               storage);
    if (kind == H5I_DATASET)
        read_properties(source, memory_type, storage);
    if (!storage->is_shapeless &&
        (kind == H5I_ATTR || !leave_items(source, H5Tequal(type, memory_type) <= 0, value)))
        read_items(source, memory_type, value);
    H5Tclose(memory_type);
}

void value_read(struct child *child, const struct object *object, struct value *value)
{
    const struct source source = {child, object->name, object->id};
    sercat_storage *storage = &value->storage;
    H5I_type_t kind = H5Iget_type(object->id);
    const char *unsupported = NULL;

    storage->unread = kind == H5I_DATASET ? find_obstacle(&source, 0) : NULL;
    if (!storage->unread) {
        hid_t type = check(&source, kind == H5I_ATTR      ? H5Aget_type(object->id)
                                    : kind == H5I_DATASET ? H5Dget_type(object->id)
                                                          : H5Tcopy(object->id));
        storage->element = element_from_type(child->channel.context, type, &unsupported);
        if (storage->element)
            read_typed(&source, type, value);
        else
            storage->unread = unsupported ? unsupported : child_excuse(child, object->name);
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
    char message[MAX_NAME_NBYTES] = "the chunk at ";
    char *end = strchr(message, '\0');

    for (size_t axis = 0; axis < chunk->rank; axis++)
        end += snprintf(end, sizeof "[18446744073709551615]", "[%" PRIu64 "]", chunk->start[axis]);
    snprintf(end, sizeof message - (size_t)(end - message), " is damaged: %s", library_error());
    pass_number(&child->channel, MESSAGE_DAMAGE, UINT64_MAX);
    pass_string(&child->channel, message);
}

/* After a region could not be read: tells of each chunk that is to blame. False if none is. */
static bool find_damage(const struct source *source, hid_t memory_type,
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
        if (region_transfer(source->child->channel.context, source->id, storage->element,
                            memory_type, false, &chunk, scratch))
            continue;
        send_damage(source->child, &chunk);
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
    struct source source = {child, NULL, H5I_INVALID_HID};
    sercat_storage storage = {.rank = region->rank, .shape = region->shape};
    const char *unsupported;
    size_t nbytes;

    child_allow_time(child, 0);
    source.id =
        check(&source, H5Rdereference2(child->file, H5P_DEFAULT, H5R_OBJECT, &request->address));
    hid_t type = check(&source, H5Dget_type(source.id));
    storage.element = element_from_type(context, type, &unsupported);
    hid_t memory_type = memory_type_for(&source, type, storage.element);
    uint8_t *items = allocate_items(&source, &storage, &nbytes);

    if (!region_transfer(context, source.id, storage.element, memory_type, false, region, items)) {
        const char *cause = join_names(context, "the HDF5 file is damaged:", ' ', library_error());
        read_properties(&source, memory_type, &storage);
        if (!storage.chunks || !find_damage(&source, memory_type, &storage, region, items))
            child_fail(child, NULL, SERCAT_INVALID, "%s", cause);
        memset(items, 0, nbytes);
    }
    pass_number(&child->channel, MESSAGE_ITEMS, UINT64_MAX);
    pass_items(&child->channel, &storage, items);
    if (sercat_has_forms(storage.element, SERCAT_POINTER_FORMS))
        free_pointers(memory_type, count_items(&storage), items);
    free(items);
    H5Tclose(memory_type);
    H5Tclose(type);
    H5Dclose(source.id);
}
