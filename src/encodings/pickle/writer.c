/*
 * Writing a view as torch.save would: a ZIP archive of a pickle, and of the bytes of each tensor.
 * The pickle has only the opcodes and the globals that torch.load(weights_only=True) accepts.
 */
#include "encodings/pickle/objects.h"
#include "io/zip_writer.h"
#include "tree/blocks.h"
#include "tree/ties.h"

#include <endian.h>
#include <inttypes.h>

#define FOLDER "archive/"
/* torch.load(mmap=True) uses the bytes where they lie. */
#define STORAGE_ALIGNMENT 64
#define MAX_INTEGER_NBYTES 255

/* The opcodes, under their names in Python's pickle module. */
#define PROTO_2 "\x80\x02"
#define STOP "."
#define MARK "("
#define NONE "N"
#define NEWTRUE "\x88"
#define NEWFALSE "\x89"
#define BININT "J"
#define LONG1 "\x8a"
#define BINFLOAT "G"
#define BINUNICODE "X"
#define EMPTY_LIST "]"
#define EMPTY_DICT "}"
#define APPENDS "e"
#define SETITEMS "u"
#define TUPLE "t"
#define REDUCE "R"
#define BINPERSID "Q"

struct writer {
    sercat_context *context;
    sercat_output *pickle;
    struct ties storages; /* tied tensors share one */
    bool is_in_set;
};

static bool put_value(struct writer *writer, const sercat_node *node, const struct path *path);

static void put(const struct writer *writer, const char *opcodes)
{
    output_string(writer->pickle, opcodes);
}

static bool report_loss(const struct writer *writer, const struct path *path, const char *what)
{
    return path_report(writer->context, SERCAT_LOSS, NULL, path,
                       "a PyTorch file that weights_only loads cannot hold %s", what);
}

/* ---- Numbers and text ---- */

/* bytes are in two's complement, with the least significant first. */
static void put_long(const struct writer *writer, const uint8_t *bytes, size_t nbytes)
{
    put(writer, LONG1);
    output_byte(writer->pickle, (char)nbytes);
    output_bytes(writer->pickle, bytes, nbytes);
}

static void put_integer(const struct writer *writer, const sercat_node *integer)
{
    const uint64_t words[] = {node_integer_bits(integer),
                              node_has(integer, NODE_NEGATIVE) ? UINT64_MAX : 0};

    if (node_magnitude(integer) > INT32_MAX) {
        put_long(writer, (const uint8_t *)words, sizeof *words + 1);
        return;
    }
    put(writer, BININT);
    output_bytes(writer->pickle, words, sizeof(int32_t));
}

static void put_size(const struct writer *writer, uint64_t size)
{
    sercat_node integer = node_unsigned(size);

    put_integer(writer, &integer);
}

/* False, with nothing written, unless the text is an integer in decimal that LONG1 can hold. */
static bool put_decimal(const struct writer *writer, struct text text)
{
    int sign = text_starts_with(text, "-") ? -1 : 1;
    uint8_t bytes[MAX_INTEGER_NBYTES] = {0};
    /* A digit takes less than 3.5 bits, and the sign takes one. */
    size_t nbytes = text.nbytes * 7 / 16 + 2;

    if (!text.bytes || nbytes > sizeof bytes)
        return false;
    for (size_t i = sign < 0; i < text.nbytes; i++) {
        if (text.bytes[i] < '0' || text.bytes[i] > '9')
            return false;
        int carry = sign * (text.bytes[i] - '0');
        for (size_t j = 0; j < nbytes; j++) {
            carry += 10 * bytes[j];
            bytes[j] = (uint8_t)carry;
            carry = (carry - bytes[j]) / 256;
        }
    }
    put_long(writer, bytes, nbytes);
    return true;
}

static bool put_float(const struct writer *writer, const sercat_node *number,
                      const struct path *path)
{
    double value = node_as_double(number);
    bool is_wide = node_has(number, NODE_WIDE);
    uint64_t bits;

    if (is_wide && put_decimal(writer, node_spelling(number)))
        return true;
    memcpy(&bits, &value, sizeof bits);
    put(writer, BINFLOAT);
    output_bytes(writer->pickle, &(uint64_t){htobe64(bits)}, sizeof bits);
    return (!is_wide &&
            !(value < node_as_long_double(number) || value > node_as_long_double(number))) ||
           report_loss(writer, path, "a number with more digits than a float64 has");
}

static void put_string(const struct writer *writer, struct text text)
{
    put(writer, BINUNICODE);
    output_bytes(writer->pickle, &(uint32_t){(uint32_t)text.nbytes}, sizeof(uint32_t));
    output_bytes(writer->pickle, text.bytes, text.nbytes);
}

/* Protocol 2 has no bytes, so they are encoded from a string with a character for each. */
static bool put_bytes(const struct writer *writer, struct text bytes, const struct path *path)
{
    struct buffer string = {0};
    char character[4];

    if (bytes.nbytes > UINT32_MAX / 2) {
        put(writer, NONE);
        return report_loss(writer, path, "2 GiB of bytes");
    }
    for (size_t i = 0; i < bytes.nbytes; i++)
        buffer_append(&string, character, utf8_encode((uint8_t)bytes.bytes[i], character));
    put(writer, "c_codecs\nencode\n" MARK);
    put_string(writer, (struct text){buffer_string(&string), string.nbytes});
    put_string(writer, text_of("latin1"));
    put(writer, TUPLE REDUCE);
    buffer_free(&string);
    return true;
}

static bool put_text(const struct writer *writer, struct text text, const struct path *path)
{
    if (!text_is_utf8(text))
        return report_loss(writer, path, "text that is not UTF-8, except as bytes") &&
               put_bytes(writer, text, path);
    put_string(writer, text);
    return true;
}

/* ---- Tensors ---- */

/* The offset, the shape and the strides of an array that fills its storage in row-major order. */
static void put_window(const struct writer *writer, const sercat_array *array)
{
    put_size(writer, 0);
    put(writer, MARK);
    for (size_t axis = 0; axis < array->rank; axis++)
        put_size(writer, array->shape[axis]);
    put(writer, TUPLE MARK);
    for (size_t axis = 0; axis < array->rank; axis++) {
        uint64_t stride = 1;
        for (size_t inner = axis + 1; inner < array->rank; inner++)
            stride *= array->shape[inner] > 0 ? array->shape[inner] : 1;
        put_size(writer, stride);
    }
    put(writer, TUPLE);
}

/* A type without a class of storage lies in plain bytes, and its name is the last argument. */
static bool put_tensor(struct writer *writer, const sercat_node *node)
{
    const sercat_array *array = sercat_as_array(writer->context, node);

    if (!array)
        return false;

    const char *class = torch_storage_class(array->element->type);
    output_printf(writer->pickle, "ctorch._utils\n_rebuild_tensor_v%d\n", class ? 2 : 3);
    put(writer, MARK MARK);
    put_string(writer, text_of("storage"));
    if (class)
        output_printf(writer->pickle, "ctorch\n%s\n", class);
    else
        put(writer, "ctorch.storage\nUntypedStorage\n");
    put_string(writer,
               text_of(context_printf(writer->context, "%zu", ties_add(&writer->storages, array))));
    put_string(writer, text_of("cpu"));
    put_size(writer, class ? array_nitems(array) : array_nbytes(array));
    put(writer, TUPLE BINPERSID);
    put_window(writer, array);
    put(writer, NEWFALSE "ccollections\nOrderedDict\n" MARK TUPLE REDUCE);
    if (!class)
        output_printf(writer->pickle, "ctorch\n%s\n", element_python_name(array->element->type));
    put(writer, TUPLE REDUCE);
    return true;
}

/* A number without a stored type stays one of Python's own, and so does a list that was one. */
static bool is_tensor(const sercat_node *node)
{
    struct pack_plan plan;

    return form_of(node) == FORM_OTHER && pack_plan(node, &plan) &&
           (plan.rank > 0 || plan.is_typed) && element_python_name(plan.type);
}

/* ---- Containers ---- */

static bool put_items(struct writer *writer, const sercat_node *list, const struct path *path)
{
    put(writer, MARK);
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        struct path item_path = path_item(path, &cursor);
        if (!put_value(writer, cursor.item, &item_path))
            return false;
    }
    return true;
}

static bool put_set(struct writer *writer, const sercat_node *set, const struct path *path)
{
    writer->is_in_set = true;
    put(writer, "cbuiltins\nset\n" MARK);
    bool ok = put_items(writer, set, path);
    put(writer, TUPLE TUPLE REDUCE);
    writer->is_in_set = false;
    return ok;
}

static bool put_list(struct writer *writer, const sercat_node *list, const struct path *path)
{
    enum py_form form = form_of(list);
    bool is_tuple = form == FORM_TUPLE || writer->is_in_set;

    if (form == FORM_SET && !writer->is_in_set)
        return put_set(writer, list, path);
    if (form == FORM_SET && !report_loss(writer, path, "a set of sets"))
        return false;
    put(writer, is_tuple ? "" : EMPTY_LIST);
    bool ok = put_items(writer, list, path);
    put(writer, is_tuple ? TUPLE : APPENDS);
    return ok;
}

/* The name of a key that was an integer is its decimal. */
static bool put_dict(struct writer *writer, const sercat_node *record, const struct path *path)
{
    bool has_integer_keys = form_of(record) == FORM_INTEGER_KEYS;

    put(writer, EMPTY_DICT MARK);
    for (struct cursor cursor = cursor_start(record); cursor_next(&cursor);) {
        struct path member_path = path_item(path, &cursor);
        struct text name = NAME_TEXT(cursor.label);
        bool is_integer = has_integer_keys && number_parse(name).kind == NUMBER_INTEGER &&
                          put_decimal(writer, name);

        if ((!is_integer && !put_text(writer, name, &member_path)) ||
            !put_value(writer, cursor.item, &member_path))
            return false;
    }
    put(writer, SETITEMS);
    return true;
}

/* What the view only describes is written as that description, if --lossy allows it. */
static bool check_form(const struct writer *writer, const sercat_node *node,
                       const struct path *path)
{
    enum py_form form = form_of(node);

    if (form == FORM_OTHER_KEYS)
        return report_loss(writer, path, "keys other than all strings or all integers");
    return form != FORM_INSTANCE || report_loss(writer, path, "this Python object");
}

static bool put_value(struct writer *writer, const sercat_node *node, const struct path *path)
{
    if (is_tensor(node))
        return put_tensor(writer, node);
    if (!check_form(writer, node, path))
        return false;
    switch (node_kind(node)) {
    case SERCAT_RECORD:
        return writer->is_in_set ? put_list(writer, node, path) : put_dict(writer, node, path);
    case SERCAT_LIST:
        return put_list(writer, node, path);
    case SERCAT_STRING:
        return put_text(writer, node_text(node), path);
    case SERCAT_BYTES:
        return put_bytes(writer, node_text(node), path);
    case SERCAT_FLOAT:
        return put_float(writer, node, path);
    case SERCAT_INTEGER:
        put_integer(writer, node);
        return true;
    case SERCAT_BOOLEAN:
        put(writer, node_is_true(node) ? NEWTRUE : NEWFALSE);
        return true;
    default:
        put(writer, NONE);
        return true;
    }
}

/* ---- The archive ---- */

struct storage_content {
    sercat_context *context;
    const sercat_array *array;
};

static bool write_storage(sercat_output *output, const void *state)
{
    const struct storage_content *storage = state;

    return sercat_write_array(storage->context, storage->array, output);
}

static bool write_text(sercat_output *output, const void *state)
{
    const struct text *text = state;

    sercat_write(output, text->bytes, text->nbytes);
    return true;
}

static bool add_text(struct zip_writer *zip, const char *name, struct text text)
{
    return zip_writer_add(zip, &(struct zip_content){name, .nbytes = text.nbytes,
                                                     .write = write_text, .state = &text});
}

static bool write_archive(const struct writer *writer, sercat_output *output)
{
    sercat_context *context = writer->context;
    struct zip_writer *zip = zip_writer_new(context, output);
    struct text pickle;

    pickle.bytes = (const char *)sercat_output_bytes(writer->pickle, &pickle.nbytes);
    bool ok = add_text(zip, FOLDER "data.pkl", pickle) &&
              add_text(zip, FOLDER "byteorder", text_of("little"));
    for (size_t i = 0; ok && i < writer->storages.narrays; i++) {
        const struct storage_content storage = {context, writer->storages.arrays[i]};

        ok = zip_writer_add(zip, &(struct zip_content){
                                     .name = context_printf(context, FOLDER "data/%zu", i),
                                     .alignment = STORAGE_ALIGNMENT,
                                     .nbytes = array_nbytes(storage.array),
                                     .write = write_storage,
                                     .state = &storage,
                                 });
    }
    if (!ok || !add_text(zip, FOLDER "version", text_of("3\n")))
        return false;
    zip_writer_finish(zip);
    return true;
}

bool torch_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct writer writer = {context, .pickle = sercat_output_to_memory(context)};

    put(&writer, PROTO_2);
    bool ok = put_value(&writer, tree, NULL);
    put(&writer, STOP);
    ok = ok && write_archive(&writer, output);
    ties_free(&writer.storages);
    return ok;
}
