/* The parent's side of reading: builds the tree that the child describes. */
#include "hdf5_plugin.h"

#include <string.h>
#include <sys/socket.h>

#define MATLAB_MARK "MATLAB 7.3"
#define MATLAB_HEADER_NBYTES 128

struct hdf5_reader {
    struct channel channel;
    const uint8_t *image;
    size_t image_nbytes;
    bool has_deferred;
    bool has_packed;
};

struct deferred_dataset {
    struct channel *channel;
    const char *path;
    hobj_ref_t address;
    const sercat_element *element;
};

static bool receive_members(struct hdf5_reader *reader, sercat_builder *builder, const char *path,
                            bool are_attributes);

/* A problem may come in the place of any message: it is reported, and the channel fails. */
static enum message receive_message(struct channel *channel, const char *path)
{
    enum message message = (enum message)pass_number(channel, 0, MESSAGE_DEFERRED);

    if (message != MESSAGE_PROBLEM)
        return message;
    enum sercat_problem problem = (enum sercat_problem)pass_number(channel, 0, SERCAT_SYSTEM);
    const char *text = pass_string(channel, NULL);
    if (text)
        sercat_report(channel->context, problem, NULL, path, "%s", text);
    channel->is_explained |= text != NULL;
    channel->has_failed = true;
    return message;
}

static void send_request(struct channel *channel, const struct request *request)
{
    channel_expect(channel, send(fileno(channel->stream), request, sizeof *request, MSG_NOSIGNAL) ==
                                sizeof *request);
}

static bool are_booleans(const sercat_element *element, uint8_t *items, size_t nitems, void *unused)
{
    uint8_t bits = 0;

    (void)unused;
    for (size_t i = 0; element->type == SERCAT_TYPE_BOOL && i < nitems; i++)
        bits |= items[i];
    return bits <= 1;
}

static bool check_booleans(sercat_context *context, const struct deferred_dataset *dataset,
                           void *items, size_t nitems)
{
    return !has_booleans(dataset->element) ||
           visit_items(&(struct visitor){SERCAT_FORMS(NUMBER), are_booleans, NULL},
                       dataset->element, items, nitems) ||
           sercat_report(context, SERCAT_INVALID, NULL, dataset->path,
                         "a boolean is neither FALSE nor TRUE");
}

/* Under validate the read goes on after a damaged chunk, so that every one is listed. */
static bool read_region(sercat_context *context, void *state, const sercat_region *region,
                        void *items)
{
    const struct deferred_dataset *dataset = state;
    struct channel *channel = dataset->channel;
    sercat_context *own_context = channel->context;
    size_t nitems = sercat_shape_product(region->rank, region->shape, 1);
    bool is_sound = true;
    enum message message;

    if (!channel->stream)
        return false;
    channel->context = context;
    send_request(channel, &(struct request){dataset->address, *region});
    while ((message = receive_message(channel, dataset->path)) == MESSAGE_DAMAGE) {
        const char *damage = pass_string(channel, NULL);
        if (damage && is_sound)
            sercat_report(context, SERCAT_INVALID, NULL, dataset->path, "%s", damage);
        is_sound = sercat_option(context, SERCAT_OPTION_VALIDATING);
    }
    if (!channel_expect(channel, message == MESSAGE_ITEMS) ||
        !pass_items_into(channel, dataset->element, items, nitems))
        process_stop(channel);
    channel->context = own_context;
    return !channel->has_failed && is_sound && check_booleans(context, dataset, items, nitems);
}

static bool add_deferred(struct hdf5_reader *reader, sercat_builder *builder,
                         const sercat_storage *storage, const char *path)
{
    struct channel *channel = &reader->channel;
    struct deferred_dataset *dataset = sercat_allocate(channel->context, sizeof *dataset);

    *dataset = (struct deferred_dataset){channel, path, pass_number(channel, 0, UINT64_MAX),
                                         storage->element};
    for (size_t axis = 0; storage->chunks && axis < storage->rank; axis++)
        channel_expect(channel, storage->chunks[axis] > 0);
    if (!channel_expect(channel, storage->rank > 0 && dataset->address != 0))
        return false;
    reader->has_deferred = true;
    sercat_add_deferred_items(builder, storage->element, storage->rank, storage->shape,
                              &(sercat_region_source){read_region, dataset, storage->chunks});
    if (channel->stream && may_be_read_at_once(channel->context, storage))
        send_request(channel, &(struct request){0});
    return !channel->has_failed;
}

static const uint8_t *borrow_items(struct hdf5_reader *reader, const sercat_storage *storage)
{
    uint64_t offset = pass_number(&reader->channel, 0, UINT64_MAX);
    uint64_t nbytes;

    if (!channel_expect(&reader->channel,
                        !sercat_has_forms(storage->element, SERCAT_POINTER_FORMS)))
        return NULL;
    if (!__builtin_mul_overflow(count_items(storage), storage->element->nbytes, &nbytes) &&
        offset <= reader->image_nbytes && nbytes <= reader->image_nbytes - offset)
        return reader->image + offset;
    sercat_report(reader->channel.context, SERCAT_INVALID, NULL, NULL,
                  "the HDF5 file is damaged: a dataset lies beyond its end");
    return NULL;
}

/* Bytes that may be booleans are numbers if any is above 1. The element is the reader's own. */
static bool settle_booleans(const sercat_element *element, uint8_t *items, size_t nitems,
                            void *unused)
{
    if (!are_booleans(element, items, nitems, unused))
        ((sercat_element *)element)->type = SERCAT_TYPE_UINT8;
    return true;
}

/* The JSON text in a string that begins with JSON_MARK, or NULL. */
static const char *find_json(const sercat_storage *storage, const uint8_t *item)
{
    const char *text = NULL;

    if (storage->rank == 0 && storage->element->form == SERCAT_FORM_STRING)
        memcpy(&text, item, sizeof text);
    return text && text_begins(text, JSON_MARK) ? text + strlen(JSON_MARK) : NULL;
}

static bool add_json(sercat_context *context, sercat_builder *builder, const char *name,
                     const char *json)
{
    const sercat_node *value = sercat_read_as(
        context, "json", name, sercat_input_from_memory(context, json, strlen(json)));

    if (!value)
        return false;
    sercat_set_storage(builder, &(sercat_storage){0});
    sercat_add_node(builder, value);
    return true;
}

/* attribute is the name of the attribute whose value this is, or NULL. */
static bool receive_value(struct hdf5_reader *reader, sercat_builder *builder,
                          const sercat_storage *storage, const char *path, const char *attribute)
{
    struct channel *channel = &reader->channel;
    enum message message = receive_message(channel, NULL);

    if (message == MESSAGE_NULL) {
        sercat_add_null(builder);
    } else if (message == MESSAGE_PLACEHOLDER) {
        if (channel_expect(channel, storage->unread || storage->link))
            sercat_add_placeholder(builder, storage);
    } else if (message == MESSAGE_CYCLE) {
        const char *target = pass_string(channel, NULL);
        if (channel_expect(channel, target != NULL))
            sercat_add_reference(builder, target);
    } else if (!channel_expect(channel, message >= MESSAGE_ITEMS && storage->element)) {
        return false;
    } else if (message == MESSAGE_DEFERRED) {
        return add_deferred(reader, builder, storage, path);
    } else {
        const uint8_t *items = message == MESSAGE_OFFSET ? borrow_items(reader, storage)
                                                         : pass_items(channel, storage, NULL);
        if (!items)
            return false;
        const char *json = attribute ? find_json(storage, items) : NULL;
        if (json)
            return add_json(channel->context, builder, attribute, json);
        if (has_booleans(storage->element))
            visit_items(
                &(struct visitor){SERCAT_FORMS(NUMBER) | SERCAT_FORMS(BITS), settle_booleans, NULL},
                storage->element, (uint8_t *)items, count_items(storage));
        sercat_add_items(builder, storage->element, items, storage->rank, storage->shape,
                         SERCAT_ROW_MAJOR);
    }
    return !channel->has_failed;
}

/* Follows what other programs say in a dataset's attributes. */
static void heed_attributes(struct hdf5_reader *reader, const sercat_storage *storage,
                            const char *path)
{
    sercat_context *context = reader->channel.context;
    sercat_element *element = (sercat_element *)storage->element;

    /* Keras has no other way to store this type. */
    if (element && element->form == SERCAT_FORM_OPAQUE && element->nbytes == 2 &&
        text_is(text_of_member(context, storage->attributes, "dtype"), "bfloat16"))
        element->type = SERCAT_TYPE_BFLOAT16;
    if (!reader->has_packed && (sercat_member(context, storage->attributes, "scale_factor") ||
                                sercat_member(context, storage->attributes, "add_offset"))) {
        reader->has_packed = true;
        sercat_report(context, SERCAT_WARNING, NULL, path,
                      "packed values are shown as stored; NetCDF's readers multiply them by "
                      "scale_factor, add add_offset, and take _FillValue for missing");
    }
}

static bool receive_member(struct hdf5_reader *reader, sercat_builder *builder,
                           const char *parent_path, bool is_attribute)
{
    struct channel *channel = &reader->channel;
    const char *name = pass_string(channel, NULL);
    enum sercat_role role =
        (enum sercat_role)pass_number(channel, 0, is_attribute ? SERCAT_ATTRIBUTE : SERCAT_DATASET);
    sercat_storage storage = {0};

    if (!pass_storage(channel, &storage) || !name)
        return channel_expect(channel, false);
    const char *path = role == SERCAT_ATTRIBUTE
                           ? NULL
                           : sercat_member_path(channel->context, parent_path, name, strlen(name));
    if (role == SERCAT_DATASET) {
        sercat_builder *attributes = sercat_builder_new(channel->context);
        if (!receive_members(reader, attributes, path, true))
            return false;
        storage.attributes = sercat_builder_finish(attributes);
        heed_attributes(reader, &storage, path);
    }
    set_name(builder, name);
    sercat_set_role(builder, role);
    sercat_set_storage(builder, &storage);
    if (role == SERCAT_GROUP)
        return receive_members(reader, builder, path, false);
    return receive_value(reader, builder, &storage, path, role == SERCAT_ATTRIBUTE ? name : NULL);
}

/* Zeros after the end are padding, such as NetCDF gives a file that it made in memory. */
static void add_trailing_bytes(const struct hdf5_reader *reader, sercat_builder *builder)
{
    size_t end = superblock_find_end(reader->image, reader->image_nbytes);

    if (are_zeros(reader->image + end, reader->image_nbytes - end))
        return;
    set_name(builder, text_format(reader->channel.context, "$bytes %zu to %zu", end,
                                  reader->image_nbytes - 1));
    sercat_set_role(builder, SERCAT_DATASET);
    sercat_add_placeholder(
        builder, &(sercat_storage){.unread = "these bytes follow the end of the HDF5 file"});
}

/* The root has no path. */
static bool receive_members(struct hdf5_reader *reader, sercat_builder *builder, const char *path,
                            bool are_attributes)
{
    enum message message;

    if (!sercat_begin_record(builder))
        return false;
    while ((message = receive_message(&reader->channel, NULL)) != MESSAGE_END) {
        if (!channel_expect(&reader->channel, message == MESSAGE_MEMBER) ||
            !receive_member(reader, builder, path, are_attributes))
            return false;
    }
    if (!path)
        add_trailing_bytes(reader, builder);
    return sercat_end(builder);
}

/* The storage of the root. Warns of what the start of the file says. */
static sercat_storage read_header(const struct hdf5_reader *reader, size_t superblock)
{
    sercat_context *context = reader->channel.context;
    bool is_matlab = superblock > 0 && memcmp(reader->image, MATLAB_MARK, strlen(MATLAB_MARK)) == 0;
    size_t signature_nbytes = is_matlab ? MATLAB_HEADER_NBYTES : 0;
    bool is_blank = are_zeros(reader->image + signature_nbytes, superblock - signature_nbytes);

    if (is_matlab)
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "this MATLAB file is shown as stored; MATLAB reverses the axes of each "
                      "array, and takes its class, such as char, from MATLAB_class");
    if (superblock_is_open(reader->image, reader->image_nbytes))
        sercat_report(context, SERCAT_WARNING, NULL, NULL,
                      "the file's writer has not closed it; this is what it has flushed");
    return (sercat_storage){
        .user_block = reader->image,
        .user_block_nbytes = is_blank ? 0 : superblock,
        .encoding = ENCODING_NAME,
        .details = superblock > 0 ? keep_copy(context, &superblock, sizeof superblock) : NULL};
}

static void stop(void *channel)
{
    process_stop(channel);
}

sercat_node *hdf5_read(sercat_context *context, const sercat_input *input)
{
    struct hdf5_reader *reader = sercat_allocate(context, sizeof *reader);
    sercat_builder *builder = sercat_builder_new(context);

    reader->channel = (struct channel){.context = context, .input = input};
    reader->image = sercat_input_bytes(input, &reader->image_nbytes);
    size_t superblock = superblock_find(reader->image, reader->image_nbytes);
    if (superblock == SIZE_MAX) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "this is not an HDF5 file");
        return NULL;
    }
    sercat_storage root = read_header(reader, superblock);
    if (!process_start(&reader->channel))
        return NULL;
    sercat_set_role(builder, SERCAT_GROUP);
    sercat_set_storage(builder, &root);
    bool ok = receive_members(reader, builder, NULL, false);
    if (ok && reader->has_deferred)
        sercat_on_close(context, stop, &reader->channel);
    else
        process_stop(&reader->channel);
    return ok ? sercat_builder_finish(builder) : NULL;
}
