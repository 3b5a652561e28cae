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

#include <sys/param.h>

#define LEGACY_MAGIC "119547037146038801333356"
#define LEGACY_VERSION 1001

#define MIN_UNVERIFIED_NBYTES (16 << 10)

enum {
    ID_CLASS = 1,
    ID_KEY,
    ID_NITEMS = 4,
    ID_PART
};

/* The classes of storage, in the module torch. Tensors of newer types name a type themselves. */
static const struct storage_class {
    const char *name;
    enum sercat_type type;
    unsigned nbits; /* of each value, if several share a byte; or else 0 */
} classes[] = {
    {"BoolStorage", SERCAT_TYPE_BOOL, 0},
    {"CharStorage", SERCAT_TYPE_INT8, 0},
    {"ByteStorage", SERCAT_TYPE_UINT8, 0},
    {"ShortStorage", SERCAT_TYPE_INT16, 0},
    {"IntStorage", SERCAT_TYPE_INT32, 0},
    {"LongStorage", SERCAT_TYPE_INT64, 0},
    {"HalfStorage", SERCAT_TYPE_FLOAT16, 0},
    {"BFloat16Storage", SERCAT_TYPE_BFLOAT16, 0},
    {"FloatStorage", SERCAT_TYPE_FLOAT32, 0},
    {"DoubleStorage", SERCAT_TYPE_FLOAT64, 0},
    {"ComplexFloatStorage", SERCAT_TYPE_COMPLEX64, 0},
    {"ComplexDoubleStorage", SERCAT_TYPE_COMPLEX128, 0},
    {"QInt8Storage", SERCAT_TYPE_INT8, 0},
    {"QUInt8Storage", SERCAT_TYPE_UINT8, 0},
    {"QInt32Storage", SERCAT_TYPE_INT32, 0},
    {"QUInt4x2Storage", SERCAT_TYPE_UINT8, 4},
    {"QUInt2x4Storage", SERCAT_TYPE_UINT8, 2},
    {"storage.UntypedStorage", SERCAT_TYPE_UINT8, 0},
};

/* The bytes under one key, which several storages may share. */
struct storage_block {
    struct text key;
    const char *source; /* of its first id */
    size_t item_nbytes;
    uint64_t nbytes_needed; /* by its storages */
    struct text bytes;      /* bytes.bytes is NULL until they are found */
    uint64_t nbytes_shown;
    const struct zip *zip; /* NULL unless the CRC of that member has yet to be checked */
    const struct zip_member *member;
};

const char *torch_storage_class(enum sercat_type type)
{
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (classes[i].type == element_usual_type(type))
            return classes[i].name;
    }
    return NULL;
}

/* The oldest files say torch.cuda.FloatStorage. */
static const struct storage_class *find_class(struct text name)
{
    if (!text_take_prefix(&name, "torch.cuda.") && !text_take_prefix(&name, "torch."))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(classes); i++) {
        if (text_equals(name, classes[i].name))
            return &classes[i];
    }
    return NULL;
}

static bool report(const struct pickle *pickle, enum sercat_problem problem, const void *position,
                   const char *message)
{
    sercat_report(pickle->context, problem, position, NULL, "%s", message);
    return false;
}

/* ---- The ids ---- */

/* Gives the call of an id its storage, in the block of its key. */
static bool note_storage(struct pickle *pickle, struct pointer_table *blocks,
                         const struct py_object *object)
{
    sercat_context *context = pickle->context;
    struct py_values id = object->call->arguments;
    struct py_values part = py_items(py_at(id, ID_PART));
    struct py_value key = py_at(id, ID_KEY);
    uint64_t nstored;
    uint64_t first = 0;
    uint64_t nitems;

    if (!py_is_string(key) || !view_spend(pickle, key.text.nbytes) ||
        id.at[ID_CLASS].kind != PY_GLOBAL || !py_get_size(py_at(id, ID_NITEMS), &nstored) ||
        (part.count > 0 && !py_get_size(py_at(part, 1), &first)) ||
        !py_get_size(part.count > 0 ? py_at(part, 2) : id.at[ID_NITEMS], &nitems))
        return report(pickle, SERCAT_INVALID, object->source, "a storage's id is malformed");
    const struct storage_class *class = find_class(id.at[ID_CLASS].text);
    if (!class)
        return sercat_report(context, SERCAT_UNSUPPORTED, object->source, NULL,
                             "the storage class %s is not supported", id.at[ID_CLASS].text.bytes);

    const sercat_element *element = sercat_element_of(class->type);
    void **slot = pointer_table_slot(blocks, name_intern(key.text));
    struct storage_block *block = *slot = *slot ? *slot : sercat_allocate(context, sizeof *block);
    uint64_t end = MAX(nstored, first + nitems);
    block->key = key.text;
    block->source = object->source;
    block->item_nbytes = element->nbytes;
    block->nbytes_needed =
        MAX(block->nbytes_needed, sercat_shape_product(1, &end, element->nbytes));

    object->call->storage = arena_allocate(&pickle->arena, sizeof(struct py_storage));
    *object->call->storage = (struct py_storage){element, class->nbits, block,
                                                 first * element->nbytes, nitems * element->nbytes};
    context->has_pytorch_tensors = true;
    return true;
}

/* The same for all ids among the objects that were made after first. */
static bool note_storages(struct pickle *pickle, struct pointer_table *blocks,
                          const struct py_object *first)
{
    for (struct py_object *object = pickle->last_object; object != first;
         object = object->previous) {
        const struct py_call *call =
            py_call_of((struct py_value){PY_CALL, .object = object}, PICKLE_PERSISTENT_ID);

        if (call && py_equals(py_at(call->arguments, 0), "storage") &&
            !note_storage(pickle, blocks, object))
            return false;
    }
    return true;
}

static bool check_blocks(const struct pickle *pickle, const struct pointer_table *blocks)
{
    for (size_t i = 0; i < blocks->nvalues; i++) {
        const struct storage_block *block = blocks->values[i];

        if (!block->bytes.bytes || block->bytes.nbytes < block->nbytes_needed)
            return report(pickle, SERCAT_INVALID, block->source,
                          "a storage is shorter than its id says");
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

/* Checking a CRC reads the whole storage, so that of a large one waits until a tensor is used. */
static bool find_block(sercat_context *context, const sercat_input *input, const char *folder,
                       struct storage_block *block)
{
    const char *name = context_printf(
        context, "%s/%s", folder, arena_copy(&context->arena, block->key.bytes, block->key.nbytes));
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
        block->zip = input->zip;
        block->member = member;
    }
    return block->bytes.bytes != NULL;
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
    sercat_context *context = pickle->context;
    struct pointer_table blocks = {0};

    if (!read_bookkeeping(pickle, input))
        return false;
    pickle->rest = read_member(context, input, context_printf(context, "%s.pkl", part));
    view_allow(pickle, pickle->rest.nbytes);

    bool ok =
        pickle->rest.bytes && machine_run(pickle, root) && note_storages(pickle, &blocks, NULL);
    for (size_t i = 0; ok && i < blocks.nvalues; i++)
        ok = find_block(context, input, part, blocks.values[i]);
    ok = ok && check_blocks(pickle, &blocks);
    pointer_table_free(&blocks);
    return ok &&
           (pickle->rest.nbytes == 0 ||
            sercat_report(context, SERCAT_INVALID, pickle->rest.bytes, NULL,
                          "%zu bytes follow the pickle in %s.pkl", pickle->rest.nbytes, part));
}

/* ---- The older layout, which is little-endian on any machine ---- */

static bool take_block(struct pickle *pickle, const struct pointer_table *blocks,
                       struct py_value key)
{
    struct text *rest = &pickle->rest;
    struct storage_block *block = py_is_string(key) && view_spend(pickle, key.text.nbytes)
                                      ? pointer_table_get(blocks, name_intern(key.text))
                                      : NULL;
    uint64_t nitems;

    if (!block)
        return report(pickle, SERCAT_INVALID, rest->bytes, "this storage has no id");
    if (rest->nbytes >= sizeof nitems)
        memcpy(&nitems, rest->bytes, sizeof nitems);
    if (rest->nbytes < sizeof nitems ||
        nitems > (rest->nbytes - sizeof nitems) / block->item_nbytes)
        return report(pickle, SERCAT_INVALID, rest->bytes, "the file ends inside a storage");
    block->bytes = (struct text){rest->bytes + sizeof nitems, nitems * block->item_nbytes};
    *rest = text_skip(*rest, sizeof nitems + block->bytes.nbytes);
    return true;
}

bool torch_run_file(struct pickle *pickle, struct py_value *root)
{
    struct pointer_table blocks = {0};
    struct py_value version;
    struct py_value system;
    struct py_value keys;

    if (!machine_run(pickle, root))
        return false;
    if (root->kind != PY_LONG || !text_equals(root->text, LEGACY_MAGIC))
        return true;

    const struct py_object *first = pickle->last_object;
    if (!machine_run(pickle, &version))
        return false;
    if (version.kind != PY_INTEGER || version.integer != LEGACY_VERSION)
        return report(pickle, SERCAT_UNSUPPORTED, pickle->rest.bytes,
                      "this version of torch.save's layout is not supported");

    bool ok = machine_run(pickle, &system) && machine_run(pickle, root) &&
              machine_run(pickle, &keys) && note_storages(pickle, &blocks, first);
    for (size_t i = 0; ok && i < py_items(keys).count; i++)
        ok = take_block(pickle, &blocks, py_items(keys).at[i]);
    ok = ok && check_blocks(pickle, &blocks);
    pointer_table_free(&blocks);
    return ok;
}

/* ---- Using a storage ---- */

/* pickle.dump() gives each storage as the bytes of a whole file in the older layout. */
static void load_from_bytes(struct pickle *pickle, struct py_call *call)
{
    struct py_value value;

    if (!standard_get_bytes(pickle, py_at(call->arguments, 0), &pickle->rest))
        return;
    if (!torch_run_file(pickle, &value) ||
        (pickle->rest.nbytes > 0 &&
         !sercat_report(pickle->context, SERCAT_INVALID, pickle->rest.bytes, NULL,
                        "%zu stray bytes follow a storage", pickle->rest.nbytes)))
        builder_fail(pickle->builder);
    else if (value.kind == PY_CALL)
        call->storage = value.object->call->storage;
}

const struct py_storage *torch_storage_of(struct pickle *pickle, struct py_value value)
{
    struct py_call *call = py_call_of(value, "torch.storage._load_from_bytes");

    if (call && !call->storage)
        load_from_bytes(pickle, call);
    return value.kind == PY_CALL ? value.object->call->storage : NULL;
}

const char *torch_data(const struct py_storage *storage)
{
    return storage->block->bytes.bytes + storage->offset;
}

/*
 * Views can show far more than their storage holds, as with a stride of 0. Tied weights show it
 * twice; anything beyond that counts against --max-size.
 */
bool torch_charge(sercat_context *context, const struct py_storage *storage, uint64_t nbytes)
{
    if (nbytes > 2 * storage->nbytes || storage->block->nbytes_shown > 2 * storage->nbytes - nbytes)
        return context_charge(context, nbytes, 1);
    storage->block->nbytes_shown += nbytes;
    return true;
}

static bool verify_block(sercat_context *context, void *state)
{
    const struct storage_block *block = state;

    return zip_verify(context, block->zip, block->member);
}

bool torch_guard(sercat_context *context, const struct py_storage *storage, sercat_node *tensor)
{
    if (!storage->block->zip)
        return true;
    if (node_kind(tensor) != SERCAT_LIST || array_header(tensor)->rank == 0)
        return verify_block(context, storage->block);
    return array_to_node(
        context, array_guard(context, array_header(tensor), verify_block, storage->block), tensor);
}
