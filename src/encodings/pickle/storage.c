/*
 * The files of torch.save. Their pickle refers to each storage by a persistent id,
 *
 *     ("storage", class, key, device, number of items[, (key, first item, number) of a part])
 *
 * and its bytes are elsewhere. Since PyTorch 1.6 the file is a ZIP archive of data.pkl and
 * data/KEY. Before, it was five pickles in a row, and then each storage's length and bytes.
 */
#include "base/hash_table.h"
#include "encodings/pickle/objects.h"
#include "io/zip.h"

#define LEGACY_MAGIC "119547037146038801333356"
#define LEGACY_VERSION 1001

/* Checking the CRCs reads every tensor, even if only one is asked for. validate always does. */
#define MAX_CHECKED_FILE_NBYTES (64 << 20)

enum {
    ID_CLASS = 1,
    ID_KEY,
    ID_NITEMS = 4,
    ID_PART
};

/* The bytes under one key. */
struct storage_block {
    const sercat_element *element;
    struct text bytes; /* bytes.bytes is NULL until they are found */
    uint64_t nbytes_shown;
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
        &block->nbytes_shown};
    object->call->storage = storage;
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
    const struct zip *zip = input->zip;
    const struct zip_member *member = zip_find(
        zip, context_printf(context, "%s%s%s", zip->folder, *zip->folder ? "/" : "", name));

    if (!member) {
        sercat_report(context, SERCAT_INVALID, NULL, NULL, "the archive has no member %s", name);
        return (struct text){0};
    }
    if (member->method == ZIP_STORED && !context->settings.validating &&
        input->content.nbytes > MAX_CHECKED_FILE_NBYTES && strcmp(name, "data.pkl") != 0)
        return zip_peek(context, zip, member, member->nbytes);

    const sercat_input *opened = zip_open(context, zip, member);
    return opened ? opened->content : (struct text){0};
}

/* input is NULL if the blocks have their bytes already. */
static bool attach_all(struct pickle *pickle, struct pointer_table *blocks,
                       const struct py_object *first, const sercat_input *input)
{
    for (struct py_object *object = pickle->last_object; object != first;
         object = object->previous) {
        if (id_of(object).count == 0)
            continue;

        struct py_value key = py_at(id_of(object), ID_KEY);
        struct storage_block *block = block_for(pickle, blocks, key);
        if (block && input && !block->bytes.bytes) {
            const char *name = arena_copy(&pickle->arena, key.text.bytes, key.text.nbytes);
            block->bytes = read_member(pickle->context, input,
                                       context_printf(pickle->context, "data/%s", name));
            if (!block->bytes.bytes)
                return false;
        }
        if (!block || !attach(pickle, object, block))
            return false;
    }
    return true;
}

bool torch_run_zip(struct pickle *pickle, const sercat_input *input, struct py_value *root)
{
    struct pointer_table blocks = {0};

    if (sercat_input_has(input, "byteorder")) {
        struct text order = read_member(pickle->context, input, "byteorder");
        if (!order.bytes || !text_equals(order, "little"))
            return order.bytes && report(pickle, SERCAT_UNSUPPORTED, NULL,
                                         "checkpoints of big-endian machines are not supported");
    }
    pickle->rest = read_member(pickle->context, input, "data.pkl");
    view_allow(pickle, pickle->rest.nbytes);

    bool ok = pickle->rest.bytes && machine_run(pickle, root) &&
              list_blocks(pickle, &blocks, NULL) && attach_all(pickle, &blocks, NULL, input);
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
              take_blocks(pickle, &blocks, py_items(keys)) &&
              attach_all(pickle, &blocks, first, NULL);
    pointer_table_free(&blocks);
    return ok;
}
