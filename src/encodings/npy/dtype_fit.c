/* Choosing the type of NumPy's that is nearest to a container's. */
#include "container/container.h"
#include "encodings/npy/npy.h"

/* What all the strings of an array have to fit. */
struct string_sizes {
    bool is_unicode;
    size_t max_nbytes;
    size_t max_ncharacters;
};

struct fitting {
    sercat_context *context;
    bool packs_records;
    struct string_sizes strings;

    const char *lost;         /* what NumPy cannot hold, or NULL */
    bool loses_values;        /* and whether the items are lost with it */
    enum sercat_type widened; /* a small float that becomes float32, if any */
};

static void measure_strings(const sercat_node *node, struct string_sizes *sizes)
{
    struct text string;
    size_t ncharacters = 0;

    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
        measure_strings(cursor.item, sizes);
    if (!node_get_string(node, &string))
        return;
    for (size_t i = 0; i < string.nbytes; i++)
        ncharacters += (string.bytes[i] & 0xC0) != 0x80;
    sizes->is_unicode &= text_is_utf8(string);
    if (string.nbytes > sizes->max_nbytes)
        sizes->max_nbytes = string.nbytes;
    if (ncharacters > sizes->max_ncharacters)
        sizes->max_ncharacters = ncharacters;
}

static void note_loss(struct fitting *fitting, const char *what, bool loses_values)
{
    if (!fitting->loses_values)
        fitting->lost = what;
    fitting->loses_values |= loses_values;
}

static void fit_number(struct fitting *fitting, sercat_datatype *datatype)
{
    if (datatype->form == SERCAT_FORM_ENUM)
        note_loss(fitting, "the labels of an enum", false);
    if (datatype->form == SERCAT_FORM_BITS && datatype->type != SERCAT_TYPE_BOOL)
        note_loss(fitting, "a bit field but as a number", false);
    if (datatype->type == SERCAT_TYPE_BYTES && datatype->tag && *datatype->tag)
        note_loss(fitting, "the tag of opaque bytes", false);
    if (element_is_small_float(datatype->type) && datatype->type != SERCAT_TYPE_FLOAT16) {
        fitting->widened = datatype->type;
        *datatype = (sercat_datatype){.type = SERCAT_TYPE_FLOAT32, .nbytes = sizeof(float)};
    }
    datatype->form = datatype->type == SERCAT_TYPE_BYTES ? SERCAT_FORM_OPAQUE : SERCAT_FORM_NUMBER;
}

static const sercat_datatype *fit(struct fitting *fitting, const sercat_datatype *original);

/* The offsets stay if NumPy can describe them: in order, and with room for each part. */
static void fit_record(struct fitting *fitting, sercat_datatype *record)
{
    sercat_part *parts = sercat_allocate(fitting->context, record->count * sizeof *parts);
    bool packs = fitting->packs_records;
    size_t end = 0;

    for (size_t i = 0; i < record->count; i++) {
        parts[i] = record->parts[i];
        parts[i].datatype = fit(fitting, parts[i].datatype);
        packs |=
            parts[i].offset < end || parts[i].datatype->nbytes != record->parts[i].datatype->nbytes;
        end = parts[i].offset + parts[i].datatype->nbytes;
    }
    record->parts = parts;
    record->nbytes = packs ? 0 : record->nbytes;
    for (size_t i = 0; packs && i < record->count; i++) {
        parts[i].offset = record->nbytes;
        record->nbytes += parts[i].datatype->nbytes;
    }
}

static const sercat_datatype *fit(struct fitting *fitting, const sercat_datatype *original)
{
    sercat_datatype *datatype = sercat_allocate(fitting->context, sizeof *datatype);
    const struct string_sizes *strings = &fitting->strings;

    *datatype = *original;
    datatype->padding = SERCAT_NUL_PADDED;
    switch (original->form) {
    case SERCAT_FORM_DATE:
    case SERCAT_FORM_DURATION:
    case SERCAT_FORM_TEXT:
        break;
    case SERCAT_FORM_STRING:
        datatype->form = SERCAT_FORM_TEXT;
        datatype->charset = strings->is_unicode ? SERCAT_UTF32 : SERCAT_ASCII;
        datatype->nbytes =
            strings->is_unicode ? strings->max_ncharacters * sizeof(uint32_t) : strings->max_nbytes;
        break;
    case SERCAT_FORM_REFERENCE:
        note_loss(fitting, "references", true);
        break;
    case SERCAT_FORM_SEQUENCE:
        note_loss(fitting, "lists of varying length", true);
        break;
    case SERCAT_FORM_ARRAY:
        datatype->item = fit(fitting, original->item);
        datatype->nbytes = datatype->count * datatype->item->nbytes;
        break;
    case SERCAT_FORM_RECORD:
        fit_record(fitting, datatype);
        break;
    default:
        fit_number(fitting, datatype);
    }
    if (datatype->nbytes > NPY_MAX_ITEM_NBYTES) {
        note_loss(fitting, "items of 2 GB", true);
        datatype->nbytes = 0;
    }
    return datatype;
}

/* Only a field can be an array in NumPy. Where a whole item is one, it becomes another axis. */
static void add_axes(sercat_context *context, sercat_storage *storage)
{
    for (; storage->datatype->form == SERCAT_FORM_ARRAY;
         storage->datatype = storage->datatype->item) {
        uint64_t *shape = sercat_allocate(context, (storage->rank + 1) * sizeof *shape);

        for (size_t axis = 0; axis < storage->rank; axis++)
            shape[axis] = storage->shape[axis];
        shape[storage->rank++] = storage->datatype->count;
        storage->shape = shape;
        storage->chunks = NULL;
        storage->fill = NULL;
    }
}

bool sercat_fit_dtype(sercat_context *context, const sercat_node *node, bool packs_records,
                      sercat_storage *storage)
{
    struct fitting fitting = {context, packs_records, .strings = {true, 1, 1}};
    const sercat_datatype *original = storage->datatype;

    if (!original || storage->is_shapeless || storage->is_datatype) {
        storage->datatype = NULL;
        return storage->link || sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                                              "the target cannot hold a dataset that is no array");
    }
    if (datatype_has_form(original, SERCAT_FORM_STRING))
        measure_strings(node, &fitting.strings);
    storage->datatype = fit(&fitting, original);
    /* The fill is an item of the original type. */
    if (storage->datatype->nbytes != original->nbytes || original->padding != SERCAT_NUL_PADDED)
        storage->fill = NULL;
    add_axes(context, storage);
    if (fitting.loses_values)
        storage->datatype = NULL;
    if (fitting.widened && storage->path)
        sercat_report(context, SERCAT_WARNING, NULL, storage->path,
                      "the target has no %s, so the same numbers are written as float32",
                      element_type_name(fitting.widened));
    return !fitting.lost || sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                                          "the target cannot hold %s", fitting.lost);
}
