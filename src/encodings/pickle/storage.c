/*
 * The files of torch.save. Their pickle refers to each storage by a persistent id,
 *
 *     ("storage", class, key, device, number of items[, (key, first item, number) of a part])
 *
 * and its bytes are elsewhere. Since PyTorch 1.6 the file is a ZIP archive of data.pkl and
 * data/KEY; TorchScript adds constants.pkl and constants/KEY. Before, it was five pickles in a row,
 * and then each storage's length and bytes.
 */
#include "base/hash_table.h"
#include "encodings/pickle/objects.h"
#include "io/folder.h"
#include "io/zip.h"
#include "tree/blocks.h"

#define LEGACY_MAGIC "119547037146038801333356"
#define LEGACY_VERSION 1001

#define MIN_UNVERIFIED_NBYTES (16 << 10)

enum {
    ID_CLASS = 1,
    ID_KEY,
    ID_NITEMS = 4,
    ID_PART
};

/* A member whose CRC has yet to be checked. */
struct unverified {
    const struct zip *zip;
    const struct zip_member *member;
};

/* The bytes under one key. */
struct storage_block {
    const sercat_element *element;
    struct text bytes; /* bytes.bytes is NULL until they are found */
    uint64_t nbytes_shown;
    struct unverified *unverified;
};

static bool report(const struct pickle *pickle, enum sercat_problem problem, const void *position,
                   const char *message)
{
    sercat_report(pickle->context, problem, position, NULL, "%s", message);
    return false;
}

/* The parts of a storage's id; none for any other object. */
static struct py_values id_of(struct py_object *object)
{
    const struct py_call *call =
        object->call
            ? py_call_of((struct py_value){PY_CALL, .object = object}, PICKLE_PERSISTENT_ID)
            : NULL;

    return call && py_equals(py_at(call->arguments, 0), "storage") ? call->arguments
                                                                   : (struct py_values){0};
}

/* NULL if the key is no string. */
static struct storage_block *block_for(struct pickle *pickle, struct pointer_table *blocks,
                                       struct py_value key)
{
    if (!py_is_string(key) || !view_spend(pickle, key.text.nbytes))
        return NULL;

    void **slot = pointer_table_slot(blocks, name_intern(key.text));
    if (!*slot)
        *slot = arena_allocate(&pickle->arena, sizeof(struct storage_block));
    return *slot;
}

/* Makes a block for each key, among the objects that were made after first. */
static bool list_blocks(struct pickle *pickle, struct pointer_table *blocks,
                        const struct py_object *first)
{
    for (struct py_object *object = pickle->last_object; object != first;
         object = object->previous) {
        struct py_values id = id_of(object);
        if (id.count == 0)
            continue;

        struct py_value type = py_at(id, ID_CLASS);
        struct storage_block *block = block_for(pickle, blocks, py_at(id, ID_KEY));
        if (!block || type.kind != PY_GLOBAL)
            return report(pickle, SERCAT_INVALID, object->source, "a storage's id is malformed");
        block->element = torch_element_stored(type.text);
        if (!block->element)
            return sercat_report(pickle->context, SERCAT_UNSUPPORTED, object->source, NULL,
                                 "the storage class %s is not supported", type.text.bytes);
    }
    return true;
}

static bool attach(struct pickle *pickle, struct py_object *object, struct storage_block *block)
{
    struct py_values id = id_of(object);
    struct py_values part = py_items(py_at(id, ID_PART));
    const sercat_element *element = torch_element_stored(py_at(id, ID_CLASS).text);
    uint64_t nstored = block->bytes.nbytes / element->nbytes;
    uint64_t first = 0;
    uint64_t nitems;

    if (!block->bytes.bytes || !py_get_size(py_at(id, ID_NITEMS), &nitems) || nitems > nstored ||
        (part.count > 0 && (!py_get_size(py_at(part, 1), &first) ||
                            !py_get_size(py_at(part, 2), &nitems) || first + nitems > nstored)))
        return report(pickle, SERCAT_INVALID, object->source,
                      "a storage is shorter than its id says");

    struct py_storage *storage = arena_allocate(&pickle->arena, sizeof *storage);
    *storage = (struct py_storage){
        element,
        {block->bytes.bytes + first * element->nbytes, nitems * element->nbytes},
        .nbytes_shown = &block->nbytes_shown,
        .unverified = block->unverified};
    storage->nbits = torch_count_packed_bits(py_at(id, ID_CLASS).text);
    object->call->storage = storage;
    pickle->context->has_pytorch_tensors = true;
    return true;
}

static bool attach_all(struct pickle *pickle, struct pointer_table *blocks,
                       const struct py_object *first)
{
    for (struct py_object *object = pickle->last_object; object != first;
         object = object->previous) {
        if (id_of(object).count == 0)
            continue;

        struct storage_block *block = block_for(pickle, blocks, py_at(id_of(object), ID_KEY));
        if (!block || !attach(pickle, object, block))
            return false;
    }
    return true;
}

/* ---- The ZIP archive ---- */

bool torch_is_zip(const sercat_input *input)
{
    return input->content.bytes && sercat_input_has(input, "data.pkl");
}

/* bytes is NULL on failure. */
static struct text read_member(sercat_context *context, const sercat_input *input, const char *name)
{
    const sercat_input *member = sercat_input_open(context, input, name);

    if (member && !member->content.bytes)
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "%s is a folder", name);
    return member ? member->content : (struct text){0};
}

static bool verify_member(sercat_context *context, void *state)
{
    const struct unverified *unverified = state;

    return zip_verify(context, unverified->zip, unverified->member);
}

bool torch_guard(sercat_context *context, const struct py_storage *storage, sercat_node *tensor)
{
    if (!storage->unverified)
        return true;
    if (node_kind(tensor) != SERCAT_LIST || array_header(tensor)->rank == 0)
        return verify_member(context, storage->unverified);
    return array_to_node(
        context, array_guard(context, array_header(tensor), verify_member, storage->unverified),
        tensor);
}

/* Checking a CRC reads the whole storage, so that of a large one waits until a tensor is used. */
static bool find_block(sercat_context *context, const sercat_input *input, const char *name,
                       struct storage_block *block)
{
    const struct zip_member *member = zip_find(input->zip, folder_path(context, input, name));

    if (!member)
        return sercat_report(context, SERCAT_INVALID, NULL, NULL, "the archive has no member %s",
                             name);
    if (member->method != ZIP_STORED || member->nbytes < MIN_UNVERIFIED_NBYTES ||
        context->settings.validating) {
        block->bytes = read_member(context, input, name);
    } else {
        sercat_input_account(context, input, name);
        block->bytes = zip_peek(context, input->zip, member, SIZE_MAX);
        block->unverified = sercat_allocate(context, sizeof *block->unverified);
        *block->unverified = (struct unverified){input->zip, member};
    }
    return block->bytes.bytes != NULL;
}

/* Finds the bytes of every storage in a folder of a ZIP archive. */
static bool find_blocks(struct pickle *pickle, struct pointer_table *blocks,
                        const sercat_input *input, const char *folder)
{
    for (struct py_object *object = pickle->last_object; object; object = object->previous) {
        if (id_of(object).count == 0)
            continue;

        struct py_value key = py_at(id_of(object), ID_KEY);
        struct storage_block *block = block_for(pickle, blocks, key);
        if (block && block->bytes.bytes)
            continue;
        const char *name =
            context_printf(pickle->context, "%s/%s", folder,
                           arena_copy(&pickle->arena, key.text.bytes, key.text.nbytes));
        if (!block || !find_block(pickle->context, input, name, block))
            return false;
    }
    return true;
}

/* These say how the archive was written, and hold no data. */
static bool read_bookkeeping(struct pickle *pickle, const sercat_input *input)
{
    static const char *const names[] = {"byteorder",       "version",
                                        ".data/version",   ".data/serialization_id",
                                        ".format_version", ".storage_alignment"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (!sercat_input_has(input, names[i]))
            continue;
        struct text content = read_member(pickle->context, input, names[i]);
        if (!content.bytes)
            return false;
        if (strcmp(names[i], "byteorder") == 0 && !text_equals(content, "little"))
            return report(pickle, SERCAT_UNSUPPORTED, NULL,
                          "checkpoints of big-endian machines are not supported");
    }
    return true;
}

bool torch_run_zip(struct pickle *pickle, const sercat_input *input, const char *part,
                   struct py_value *root)
{
    struct pointer_table blocks = {0};

    if (!read_bookkeeping(pickle, input))
        return false;
    pickle->rest =
        read_member(pickle->context, input, context_printf(pickle->context, "%s.pkl", part));
    view_allow(pickle, pickle->rest.nbytes);

    bool ok = pickle->rest.bytes && machine_run(pickle, root) &&
              list_blocks(pickle, &blocks, NULL) && find_blocks(pickle, &blocks, input, part) &&
              attach_all(pickle, &blocks, NULL);
    pointer_table_free(&blocks);
    return ok;
}

/* ---- The older layout, which is little-endian on any machine ---- */

bool torch_is_legacy(struct py_value first)
{
    return first.kind == PY_LONG && text_equals(first.text, LEGACY_MAGIC);
}

static bool take_blocks(struct pickle *pickle, struct pointer_table *blocks, struct py_values keys)
{
    struct text *rest = &pickle->rest;

    for (size_t i = 0; i < keys.count; i++) {
        struct storage_block *block = block_for(pickle, blocks, keys.at[i]);
        uint64_t nitems;

        if (!block || !block->element)
            return report(pickle, SERCAT_INVALID, rest->bytes, "this storage has no id");
        if (rest->nbytes >= sizeof nitems)
            memcpy(&nitems, rest->bytes, sizeof nitems);
        if (rest->nbytes < sizeof nitems ||
            nitems > (rest->nbytes - sizeof nitems) / block->element->nbytes)
            return report(pickle, SERCAT_INVALID, rest->bytes, "the file ends inside a storage");
        block->bytes = (struct text){rest->bytes + sizeof nitems, nitems * block->element->nbytes};
        *rest = text_skip(*rest, sizeof nitems + block->bytes.nbytes);
    }
    return true;
}

bool torch_run_legacy(struct pickle *pickle, struct py_value *root)
{
    const struct py_object *first = pickle->last_object;
    struct pointer_table blocks = {0};
    struct py_value version;
    struct py_value system;
    struct py_value keys;

    if (!machine_run(pickle, &version))
        return false;
    if (version.kind != PY_INTEGER || version.integer != LEGACY_VERSION)
        return report(pickle, SERCAT_UNSUPPORTED, pickle->rest.bytes,
                      "this version of torch.save's layout is not supported");

    bool ok = machine_run(pickle, &system) && machine_run(pickle, root) &&
              machine_run(pickle, &keys) && list_blocks(pickle, &blocks, first) &&
              take_blocks(pickle, &blocks, py_items(keys)) && attach_all(pickle, &blocks, first);
    pointer_table_free(&blocks);
    return ok;
}
