/* Choosing the type of NumPy's that is nearest to a container's. */
#include "container/container.h"
#include "encodings/npy/npy.h"
#include "tree/pieces.h"

#include <sys/param.h>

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

    if (list_source_of(node)) {
        struct piece piece = {0};
        while (piece_next(&piece, node))
            measure_strings(&piece.items, sizes);
        piece_free(&piece);
        return;
    }
    for (struct cursor cursor = cursor_start(node); cursor_next(&cursor);)
        measure_strings(cursor.item, sizes);
    if (!node_get_string(node, &string))
        return;
    for (size_t i = 0; i < string.nbytes; i++)
        ncharacters += (string.bytes[i] & 0xC0) != 0x80;
    sizes->is_unicode &= text_is_utf8(string);
    sizes->max_nbytes = MAX(sizes->max_nbytes, string.nbytes);
    sizes->max_ncharacters = MAX(sizes->max_ncharacters, ncharacters);
}

static void note_loss(struct fitting *fitting, const char *what, bool loses_values)
{
    if (!fitting->loses_values)
        fitting->lost = what;
    fitting->loses_values |= loses_values;
}

static void fit_number(struct fitting *fitting, sercat_element *element)
{
    if (element->form == SERCAT_FORM_BITS && element->type != SERCAT_TYPE_BOOL)
        note_loss(fitting, "a bit field but as a number", false);
    if (element->type == SERCAT_TYPE_BYTES && element->tag && *element->tag)
        note_loss(fitting, "the tag of opaque bytes", false);
    if (element_is_small_float(element->type) && element->type != SERCAT_TYPE_FLOAT16) {
        fitting->widened = element->type;
        *element = (sercat_element){.type = SERCAT_TYPE_FLOAT32, .nbytes = sizeof(float)};
    }
    element->form = element->type == SERCAT_TYPE_BYTES ? SERCAT_FORM_OPAQUE : SERCAT_FORM_NUMBER;
}

static const sercat_element *fit(struct fitting *fitting, const sercat_element *original);

/* The offsets stay if NumPy can describe them: in order, and with room for each field. */
static void fit_record(struct fitting *fitting, sercat_element *record)
{
    sercat_field *fields = sercat_allocate(fitting->context, record->nfields * sizeof *fields);
    bool packs = fitting->packs_records;
    size_t end = 0;

    for (size_t i = 0; i < record->nfields; i++) {
        fields[i] = record->fields[i];
        fields[i].element = fit(fitting, fields[i].element);
        packs |= fields[i].offset < end ||
                 fields[i].element->nbytes != record->fields[i].element->nbytes;
        end = fields[i].offset + fields[i].element->nbytes;
    }
    record->fields = fields;
    record->nbytes = packs ? 0 : record->nbytes;
    for (size_t i = 0; packs && i < record->nfields; i++) {
        fields[i].offset = record->nbytes;
        record->nbytes += fields[i].element->nbytes;
    }
}

static void fit_array(struct fitting *fitting, sercat_element *array)
{
    const sercat_element *fitted =
        sercat_element_repeat(fitting->context, fit(fitting, array->item), array->nfields);

    if (fitted)
        *array = *fitted;
    else
        note_loss(fitting, "items that are so large", true);
}

static const sercat_element *fit(struct fitting *fitting, const sercat_element *original)
{
    sercat_element *element = context_copy(fitting->context, original, sizeof *original);
    const struct string_sizes *strings = &fitting->strings;

    element->padding = SERCAT_NUL_PADDED;
    switch (original->form) {
    case SERCAT_FORM_DATE:
    case SERCAT_FORM_DURATION:
    case SERCAT_FORM_TEXT:
        break;
    case SERCAT_FORM_STRING:
        element->form = SERCAT_FORM_TEXT;
        element->type = SERCAT_TYPE_BYTES;
        element->charset = strings->is_unicode ? SERCAT_UTF32 : SERCAT_ASCII;
        element->nbytes =
            strings->is_unicode ? strings->max_ncharacters * sizeof(uint32_t) : strings->max_nbytes;
        break;
    case SERCAT_FORM_REFERENCE:
        note_loss(fitting, "references", true);
        break;
    case SERCAT_FORM_SEQUENCE:
        note_loss(fitting, "lists of varying length", true);
        break;
    case SERCAT_FORM_ARRAY:
        fit_array(fitting, element);
        break;
    case SERCAT_FORM_RECORD:
        fit_record(fitting, element);
        break;
    default:
        fit_number(fitting, element);
    }
    element->title = fitting->packs_records ? NULL : original->title;
    if (element->nbytes > NPY_MAX_ITEM_NBYTES) {
        note_loss(fitting, "items of 2 GB", true);
        element->nbytes = 0;
    }
    return element;
}

/* Only a field can be an array in NumPy. Where a whole item is one, it becomes another axis. */
static void add_axes(sercat_context *context, sercat_storage *storage)
{
    for (; storage->element->form == SERCAT_FORM_ARRAY; storage->element = storage->element->item) {
        uint64_t *shape = sercat_allocate(context, (storage->rank + 1) * sizeof *shape);

        for (size_t axis = 0; axis < storage->rank; axis++)
            shape[axis] = storage->shape[axis];
        shape[storage->rank++] = storage->element->nfields;
        storage->shape = shape;
        storage->chunks = NULL;
        storage->fill = NULL;
    }
}

bool sercat_fit_dtype(sercat_context *context, const sercat_node *node, bool packs_records,
                      sercat_storage *storage)
{
    struct fitting fitting = {context, packs_records, .strings = {true, 1, 1}};
    const sercat_element *original = storage->element;

    if (!original || storage->is_shapeless || storage->is_datatype) {
        storage->element = NULL;
        return storage->link || sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                                              "the target cannot hold a dataset that is no array");
    }
    if (sercat_has_forms(original, SERCAT_FORMS(STRING)))
        measure_strings(node, &fitting.strings);
    storage->element = fit(&fitting, original);
    /* The fill is an item of the original type. */
    if (storage->element->nbytes != original->nbytes || original->padding != SERCAT_NUL_PADDED)
        storage->fill = NULL;
    add_axes(context, storage);
    if (fitting.loses_values)
        storage->element = NULL;
    if (fitting.widened && storage->path)
        sercat_report(context, SERCAT_WARNING, NULL, storage->path,
                      "the target has no %s, so the same numbers are written as float32",
                      element_type_name(fitting.widened));
    return !fitting.lost || sercat_report(context, SERCAT_LOSS, NULL, storage->path,
                                          "the target cannot hold %s", fitting.lost);
}
