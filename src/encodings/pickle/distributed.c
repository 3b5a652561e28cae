#include "encodings/pickle/distributed.h"

#include "container/container.h"
#include "encodings/encodings.h"
#include "encodings/header.h"
#include "encodings/pickle/objects.h"
#include "io/folder.h"

#include <inttypes.h>

#define METADATA_FILE ".metadata"
#define DATA_EXTENSION ".distcp"
#define FIRST_DATA_FILE "__0_0" DATA_EXTENSION
#define MODULE "torch.distributed.checkpoint"
/* How much a bid may unpack. */
#define MAX_BID_NBYTES (64 << 20)

struct data_file {
    const char *name;
    const sercat_input *input;
    uint64_t nbytes_left; /* that no value has taken so far */
};

struct reader {
    sercat_context *context;
    const sercat_input *directory;
    struct pointer_table places; /* the records of storage_data, by key_of() */
    struct hash_table keys_read;
    struct pointer_table paths; /* the lists of planner_data, by name */
    struct pointer_table files; /* by name */
    struct nesting nesting;
    name_id name; /* of the value that is being read */
};

static bool refuse(const struct reader *reader, const char *fault)
{
    sercat_report(reader->context, SERCAT_INVALID, NULL, NULL, "%s: %s", NAME_STRING(reader->name),
                  fault);
    return false;
}

/* ---- The metadata ---- */

/* What identifies a chunk. A value that is no tensor has no start. */
static uint64_t key_of(name_id name, const uint64_t *start, size_t rank)
{
    uint64_t key = hash_mix(1, name);

    for (size_t axis = 0; axis < rank; axis++)
        key = hash_mix(key, start[axis]);
    return key;
}

static void index_metadata(struct reader *reader, const sercat_node *places,
                           const sercat_node *paths)
{
    for (sercat_node *pair = NULL; node_next_part(places, &pair);) {
        const sercat_node *key = node_member(pair, "key");
        uint64_t start[SERCAT_MAX_RANK];
        struct text name;
        size_t rank;

        if (!header_get_sizes(node_member(key, "offset"), start, &rank))
            rank = 0;
        if (node_get_string(node_member(key, "fqn"), &name))
            *pointer_table_slot(&reader->places, key_of(name_intern(name), start, rank)) =
                node_member(pair, "value");
    }
    for (struct cursor cursor = cursor_start(paths ? paths : &node_empty_record);
         cursor_next(&cursor);)
        *pointer_table_slot(&reader->paths, cursor.label) = node_keep(reader->context, cursor.item);
}

/* ---- What is stored ---- */

static struct data_file *open_file(struct reader *reader, struct text name)
{
    void **slot = pointer_table_slot(&reader->files, name_intern(name));

    if (*slot)
        return ((struct data_file *)*slot)->input ? *slot : NULL;

    struct data_file *file = *slot = sercat_allocate(reader->context, sizeof *file);
    file->name = arena_copy(&reader->context->arena, name.bytes, name.nbytes);
    file->input = sercat_input_open(reader->context, reader->directory, file->name);
    file->nbytes_left = file->input ? file->input->content.nbytes : 0;
    return file->input ? file : NULL;
}

/* Reads the file of torch.save that a key stands for. */
static const sercat_node *read_stored(struct reader *reader, uint64_t key)
{
    sercat_context *context = reader->context;
    const sercat_node *place = pointer_table_get(&reader->places, key);
    struct text name;
    uint64_t offset;
    uint64_t nbytes;

    if (!node_get_string(node_member(place, "relative_path"), &name) ||
        !node_get_unsigned(node_member(place, "offset"), &offset) ||
        !node_get_unsigned(node_member(place, "length"), &nbytes)) {
        refuse(reader, "a chunk is missing: " METADATA_FILE " does not say where it is");
        return NULL;
    }
    struct data_file *file = open_file(reader, name);
    if (!file)
        return NULL;
    if (nbytes == 0 || nbytes > file->nbytes_left ||
        offset > file->input->content.nbytes - nbytes) {
        refuse(reader, context_printf(context, "%s ends before this does", file->name));
        return NULL;
    }
    if (sercat_count(node_member(place, "transform_descriptors")) > 0) {
        sercat_report(context, SERCAT_UNSUPPORTED, NULL, NULL,
                      "%s was saved through an extension, such as compression", file->name);
        return NULL;
    }
    file->nbytes_left -= nbytes;
    hash_table_put(&reader->keys_read, key, 1);

    const char *part = context_printf(context, "%s in %s", NAME_STRING(reader->name), file->name);
    const sercat_node *stored =
        sercat_read_as(context, "pickle", part, input_part(context, file->input, offset, nbytes));
    sercat_input_release(file->input);
    return stored;
}

/* ---- Tensors ---- */

static bool lies_within(const sercat_region *box, const sercat_array *tensor)
{
    for (size_t axis = 0; axis < box->rank; axis++) {
        if (box->shape[axis] > tensor->shape[axis] ||
            box->start[axis] > tensor->shape[axis] - box->shape[axis])
            return false;
    }
    return true;
}

static bool get_box(const sercat_node *record, const sercat_array *tensor, sercat_region *box)
{
    size_t nstarts;

    return header_get_sizes(node_member(record, "sizes"), box->shape, &box->rank) &&
           header_get_sizes(node_member(record, "offsets"), box->start, &nstarts) &&
           box->rank == tensor->rank && nstarts == tensor->rank;
}

static bool read_chunk(struct reader *reader, const sercat_region *box, const sercat_array *tensor,
                       struct chunk *chunk)
{
    uint64_t key = key_of(reader->name, box->start, box->rank);

    if (!lies_within(box, tensor))
        return refuse(reader, "a chunk lies outside this tensor");
    if (hash_table_get(&reader->keys_read, key))
        return refuse(reader, CHUNKS_OVERLAP);
    const sercat_node *stored = read_stored(reader, key);
    if (!stored)
        return false;
    chunk->array = sercat_as_array(reader->context, stored);
    chunk->start = context_copy(reader->context, box->start, box->rank * sizeof *box->start);
    return (chunk->array && chunk->array->element->type == tensor->element->type &&
            array_has_shape(chunk->array, box->rank, box->shape)) ||
           refuse(reader, "a chunk has another type or shape than " METADATA_FILE " says");
}

/* Reads those that are not empty. chunks has room for all. */
static bool read_chunks(struct reader *reader, const sercat_node *records,
                        const sercat_array *tensor, struct chunk *chunks, size_t *nchunks)
{
    sercat_region box;

    for (struct cursor cursor = cursor_start(records); cursor_next(&cursor);) {
        if (!get_box(cursor.item, tensor, &box))
            return refuse(reader, "the description of a chunk is malformed");
        if (sercat_shape_product(box.rank, box.shape, 1) > 0 &&
            !read_chunk(reader, &box, tensor, &chunks[(*nchunks)++]))
            return false;
    }
    /* An empty chunk may begin where another does, and then it is not stored. */
    for (struct cursor cursor = cursor_start(records);
         cursor_next(&cursor) && get_box(cursor.item, tensor, &box);) {
        uint64_t key = key_of(reader->name, box.start, box.rank);

        if (!hash_table_get(&reader->keys_read, key) && pointer_table_get(&reader->places, key) &&
            !read_stored(reader, key))
            return false;
    }
    return true;
}

/* The name of a tensor's type is a member of its properties, or the first item of their state. */
static bool get_type_name(sercat_context *context, const sercat_node *properties, struct text *name)
{
    const sercat_node *state = node_member(properties, "$state");
    const sercat_node *type =
        state ? sercat_child_at(context, state, 0) : node_member(properties, "dtype");

    return node_get_string(node_member(type, "name"), name);
}

static bool make_unread(sercat_context *context, const char *reason, sercat_node *node)
{
    *node = container_placeholder(context, &(sercat_storage){.unread = reason});
    return sercat_report(context, SERCAT_WARNING, NULL, NULL, "not read: %s", reason);
}

static bool read_tensor(struct reader *reader, const sercat_node *metadata, sercat_node *node)
{
    sercat_context *context = reader->context;
    uint64_t shape[SERCAT_MAX_RANK];
    sercat_array tensor = {.shape = shape};
    struct text type;
    size_t nchunks = 0;

    if (!header_get_sizes(node_member(metadata, "size"), shape, &tensor.rank) ||
        !get_type_name(context, node_member(metadata, "properties"), &type))
        return refuse(reader, "the description of this tensor is malformed");
    tensor.element = torch_element_named(type, "torch.");
    if (!tensor.element)
        return make_unread(
            context,
            context_printf(context, "sercat has no type %s", NAME_STRING(name_intern(type))), node);
    if (sercat_shape_product(tensor.rank, shape, tensor.element->nbytes) == UINT64_MAX)
        return refuse(reader, "this tensor is too large to exist");

    const sercat_node *records = node_member(metadata, "chunks");
    struct chunk *chunks = sercat_allocate_array(context, sercat_count(records), sizeof *chunks);
    if (!chunks || !read_chunks(reader, records, &tensor, chunks, &nchunks))
        return false;
    const char *fault = chunks_find_fault(chunks, nchunks, &tensor);
    if (fault)
        return refuse(reader, fault);
    if (nchunks == 0)
        return array_make(context, tensor.element, "", tensor.rank, shape, SERCAT_ROW_MAJOR, node);
    const sercat_array *joined = chunks_join(context, chunks, nchunks, &tensor);
    return joined && array_to_node(context, joined, node);
}

/* ---- The whole ---- */

static bool put_value(struct reader *reader, sercat_node node)
{
    const sercat_node *path = pointer_table_get(&reader->paths, reader->name);
    sercat_node name =
        node_string(text_of(context_printf(reader->context, "%s", NAME_STRING(reader->name))));
    sercat_node own_path = node_container(SERCAT_LIST, &name, 1);

    return nesting_put(&reader->nesting, path ? path : &own_path, node) ||
           refuse(reader, "its path is malformed, or clashes with that of another value");
}

static bool read_value(struct reader *reader, const sercat_node *metadata)
{
    sercat_node tensor;

    if (node_member(metadata, "chunks"))
        return read_tensor(reader, metadata, &tensor) && put_value(reader, tensor);
    const sercat_node *stored = read_stored(reader, key_of(reader->name, NULL, 0));
    return stored && put_value(reader, *stored);
}

/* A file that has more bytes than its values take gets a member of its own. */
static bool mark_unused_bytes(struct reader *reader)
{
    sercat_context *context = reader->context;

    for (size_t i = 0; i < reader->files.nvalues; i++) {
        const struct data_file *file = reader->files.values[i];
        const char *reason = context_printf(context, "%" PRIu64 " bytes of %s belong to no value",
                                            file->nbytes_left, file->name);
        sercat_node node;

        reader->name = name_of(context_printf(context, "$%s", file->name));
        if (file->nbytes_left > 0 &&
            !(make_unread(context, reason, &node) && put_value(reader, node)))
            return false;
    }
    return true;
}

static sercat_node *read_values(struct reader *reader, const sercat_node *metadata)
{
    const sercat_node *values = node_member(metadata, "state_dict_metadata");
    const sercat_node *places = node_member(metadata, "storage_data");
    bool ok = true;

    if (!values || node_kind(values) != SERCAT_RECORD || !places) {
        sercat_report(reader->context, SERCAT_INVALID, NULL, NULL,
                      METADATA_FILE " does not describe a distributed checkpoint");
        return NULL;
    }
    index_metadata(reader, places, node_member(metadata, "planner_data"));
    for (struct cursor cursor = cursor_start(values);
         context_goes_on(reader->context, ok) && cursor_next(&cursor);) {
        reader->name = cursor.label;
        ok &= read_value(reader, cursor.item);
    }
    return ok && mark_unused_bytes(reader) ? nesting_finish(&reader->nesting) : NULL;
}

static sercat_node *read_checkpoint(sercat_context *context, const sercat_input *input)
{
    if (!sercat_input_has(input, METADATA_FILE)) {
        sercat_report(context, input->content.bytes ? SERCAT_UNSUPPORTED : SERCAT_INVALID, NULL,
                      NULL,
                      input->content.bytes
                          ? "this is only a part of a distributed checkpoint; name its directory"
                          : "the checkpoint has no " METADATA_FILE "; was saving it interrupted?");
        return NULL;
    }

    const sercat_input *file = sercat_input_open(context, input, METADATA_FILE);
    const sercat_node *metadata =
        file ? sercat_read_as(context, "pickle", METADATA_FILE, file) : NULL;
    struct reader reader = {context, input, .nesting.context = context};
    sercat_node *tree = metadata ? read_values(&reader, metadata) : NULL;

    pointer_table_free(&reader.places);
    hash_table_free(&reader.keys_read);
    pointer_table_free(&reader.paths);
    pointer_table_free(&reader.files);
    pointer_table_free(&reader.nesting.branches);
    return tree;
}

/* A bid has no context, so it opens the file in one of its own. */
static bool has_metadata(const sercat_input *directory)
{
    sercat_context *context = context_new(&(struct settings){.max_size = MAX_BID_NBYTES}, NULL);
    const sercat_input *file = sercat_input_open(context, directory, METADATA_FILE);
    bool is_found = file && file->content.bytes &&
                    memmem(file->content.bytes, file->content.nbytes, MODULE, strlen(MODULE));

    context_free(context);
    return is_found;
}

/* A .distcp may look just like a file of torch.save, but it holds only some of the values. */
static int bid(const sercat_input *input)
{
    if (input->content.bytes && text_ends_with(text_of(input->name), DATA_EXTENSION))
        return SERCAT_BID_CERTAIN + 1;
    return sercat_input_has(input, FIRST_DATA_FILE) ||
                   (sercat_input_has(input, METADATA_FILE) && has_metadata(input))
               ? SERCAT_BID_CERTAIN
               : SERCAT_BID_NO;
}

const void *distributed_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "a directory of torch.distributed.checkpoint",
        .model = SERCAT_MODEL_VIEW,
        .flags = SERCAT_DIRECTORY | SERCAT_BY_NAME,
        .bid = bid,
        .read = read_checkpoint,
        .separator = '.',
        .leftovers = SERCAT_LEFTOVERS_APART,
    };

    return &encoding;
}
