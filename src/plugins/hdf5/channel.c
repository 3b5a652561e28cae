/* What passes between the child and its parent. One function serves both, so they agree. */
#include "hdf5_plugin.h"

#include <stdlib.h>
#include <string.h>

#define MAX_NLABELS 65535

static bool is_sending(const struct channel *channel)
{
    return channel->child == 0;
}

bool channel_expect(struct channel *channel, bool condition)
{
    channel->has_failed |= !condition;
    return !channel->has_failed;
}

static bool pass_bytes(struct channel *channel, void *bytes, size_t nbytes)
{
    if (channel->has_failed || nbytes == 0)
        return !channel->has_failed;
    return channel_expect(channel, (is_sending(channel)
                                        ? fwrite(bytes, 1, nbytes, channel->stream)
                                        : fread(bytes, 1, nbytes, channel->stream)) == nbytes);
}

uint64_t pass_number(struct channel *channel, uint64_t number, uint64_t max)
{
    pass_bytes(channel, &number, sizeof number);
    return channel_expect(channel, number <= max) ? number : 0;
}

/* The child's own items, or room for them in the parent. NULL only after a failure. */
static void *make_room(struct channel *channel, const void *items, uint64_t nitems,
                       size_t item_nbytes)
{
    if (is_sending(channel) || channel->has_failed)
        return channel->has_failed ? NULL : (void *)items;
    void *room = sercat_allocate_array(channel->context, nitems, item_nbytes);
    channel->is_explained = !channel_expect(channel, room != NULL);
    return room;
}

static void *pass_array(struct channel *channel, const void *items, uint64_t nitems,
                        size_t item_nbytes)
{
    void *room = make_room(channel, items, nitems, item_nbytes);

    return pass_bytes(channel, room, nitems * item_nbytes) ? room : NULL;
}

static void *pass_optional(struct channel *channel, const void *items, uint64_t nitems,
                           size_t item_nbytes)
{
    return pass_number(channel, items != NULL, 1) ? pass_array(channel, items, nitems, item_nbytes)
                                                  : NULL;
}

const char *pass_string(struct channel *channel, const char *string)
{
    uint64_t nbytes = pass_number(channel, string ? strlen(string) + 1 : 0, INT64_MAX);

    string = nbytes > 0 ? pass_array(channel, string, nbytes, 1) : NULL;
    return string && channel_expect(channel, string[nbytes - 1] == '\0') ? string : NULL;
}

/* ---- Elements ---- */

static const sercat_element *pass_element(struct channel *channel, const sercat_element *element,
                                          unsigned depth);

static void pass_labels(struct channel *channel, sercat_element *element)
{
    sercat_enumerator *labels =
        make_room(channel, element->labels, element->nlabels, sizeof *labels);

    for (size_t i = 0; !channel->has_failed && i < element->nlabels; i++) {
        labels[i].name = pass_string(channel, labels[i].name);
        labels[i].value = (int64_t)pass_number(channel, (uint64_t)labels[i].value, UINT64_MAX);
        channel_expect(channel, labels[i].name != NULL);
    }
    element->labels = labels;
}

static int compare_offsets(const void *left, const void *right)
{
    size_t left_offset = ((const sercat_field *)left)->offset;
    size_t right_offset = ((const sercat_field *)right)->offset;

    return (left_offset > right_offset) - (left_offset < right_offset);
}

/* Parts that overlapped could spoil each other's pointers. */
static bool lie_apart(sercat_context *context, const sercat_element *record)
{
    sercat_field *sorted = sercat_allocate(context, record->nfields * sizeof *sorted);
    size_t end = 0;

    memcpy(sorted, record->fields, record->nfields * sizeof *sorted);
    qsort(sorted, record->nfields, sizeof *sorted, compare_offsets);
    for (size_t i = 0; i < record->nfields; i++) {
        if (sorted[i].offset < end)
            return false;
        end = sorted[i].offset + sorted[i].element->nbytes;
    }
    return end <= record->nbytes;
}

static void pass_fields(struct channel *channel, sercat_element *element, unsigned depth)
{
    sercat_field *fields = make_room(channel, element->fields, element->nfields, sizeof *fields);

    for (size_t i = 0; !channel->has_failed && i < element->nfields; i++) {
        fields[i].name = pass_string(channel, fields[i].name);
        fields[i].offset = pass_number(channel, fields[i].offset, element->nbytes);
        fields[i].element = pass_element(channel, fields[i].element, depth + 1);
        channel_expect(channel, fields[i].name != NULL);
    }
    element->fields = fields;
}

/* Whether an element's size is what its form needs. */
static bool is_sound(sercat_context *context, const sercat_element *element)
{
    enum sercat_type type = element->type;

    if (element->nfields > 0 && element->form != SERCAT_FORM_ARRAY &&
        element->form != SERCAT_FORM_RECORD)
        return false;
    switch (element->form) {
    case SERCAT_FORM_TEXT:
    case SERCAT_FORM_OPAQUE:
        return type == SERCAT_TYPE_BYTES;
    case SERCAT_FORM_DATE:
        return element->nbytes == sizeof(int64_t);
    case SERCAT_FORM_STRING:
        return element->nbytes == sizeof(char *);
    case SERCAT_FORM_REFERENCE:
        return element->nbytes == sizeof(hobj_ref_t);
    case SERCAT_FORM_SEQUENCE:
        return element->nbytes == sizeof(sercat_sequence);
    case SERCAT_FORM_ARRAY:
        return element->nbytes == element->nfields * element->item->nbytes;
    case SERCAT_FORM_RECORD:
        return type == SERCAT_TYPE_RECORD && lie_apart(context, element);
    default:
        return sercat_traits_of(type)->type_class != 0 &&
               sercat_element_of(type)->nbytes == element->nbytes;
    }
}

static const sercat_element *pass_element(struct channel *channel, const sercat_element *element,
                                          unsigned depth)
{
    sercat_element *own = make_room(channel, element, 1, sizeof *own);

    if (!channel_expect(channel, depth <= MAX_TYPE_DEPTH))
        return NULL;
    own->form = (enum sercat_form)pass_number(channel, own->form, SERCAT_FORM_RECORD);
    own->type = (enum sercat_type)pass_number(channel, own->type, UINT8_MAX);
    own->nbytes = pass_number(channel, own->nbytes, UINT32_MAX);
    own->is_big_endian = pass_number(channel, own->is_big_endian, 1);
    own->charset = (enum sercat_charset)pass_number(channel, own->charset, SERCAT_UTF8);
    own->padding = (enum sercat_padding)pass_number(channel, own->padding, SERCAT_SPACE_PADDED);
    own->tag = pass_string(channel, own->tag);
    own->nlabels = pass_number(channel, own->nlabels, MAX_NLABELS);
    own->nfields = pass_number(channel, own->nfields, own->nbytes);
    own->is_nested = pass_number(channel, own->is_nested, 1);
    if (own->form == SERCAT_FORM_ENUM)
        pass_labels(channel, own);
    else if (own->form == SERCAT_FORM_RECORD)
        pass_fields(channel, own, depth);
    else if (own->form == SERCAT_FORM_ARRAY || own->form == SERCAT_FORM_SEQUENCE)
        own->item = pass_element(channel, own->item, depth + 1);
    if (channel->has_failed ||
        !channel_expect(channel, own->nbytes > 0 && sercat_traits_of(own->type) &&
                                     is_sound(channel->context, own)))
        return NULL;
    if (own->form != SERCAT_FORM_ARRAY || is_sending(channel))
        return own;
    sercat_element *array = sercat_element_repeat(channel->context, own->item, own->nfields);
    if (array)
        array->is_nested = own->is_nested;
    channel->is_explained = !channel_expect(channel, array != NULL);
    return array;
}

/* ---- Storage and items ---- */

static void pass_layout(struct channel *channel, sercat_storage *storage)
{
    size_t rank = storage->rank = pass_number(channel, storage->rank, H5S_MAX_RANK);

    storage->shape = pass_array(channel, storage->shape, rank, sizeof(uint64_t));
    storage->is_shapeless = pass_number(channel, storage->is_shapeless, 1);
    storage->max_shape = pass_optional(channel, storage->max_shape, rank, sizeof(uint64_t));
    storage->chunks = pass_optional(channel, storage->chunks, rank, sizeof(uint64_t));
    storage->fill = pass_optional(channel, storage->fill, 1, storage->element->nbytes);
    channel_expect(channel,
                   !storage->fill || !sercat_has_forms(storage->element, SERCAT_POINTER_FORMS));
    storage->is_shuffled = pass_number(channel, storage->is_shuffled, 1);
    storage->has_checksum = pass_number(channel, storage->has_checksum, 1);

    const struct filter *filter = pass_optional(channel, storage->details, 1, sizeof *filter);
    if (filter && channel_expect(channel, filter->nvalues <= FILTER_MAX_NVALUES &&
                                              filter_describe(filter, storage))) {
        storage->encoding = ENCODING_NAME;
        storage->details = filter;
    }
}

bool pass_storage(struct channel *channel, sercat_storage *storage)
{
    storage->link = (enum sercat_link)pass_number(channel, storage->link, SERCAT_EXTERNAL_LINK);
    storage->target = pass_string(channel, storage->target);
    storage->target_file = pass_string(channel, storage->target_file);
    storage->is_hidden = pass_number(channel, storage->is_hidden, 1);
    storage->is_datatype = pass_number(channel, storage->is_datatype, 1);
    storage->unread = pass_string(channel, storage->unread);
    if (pass_number(channel, storage->element != NULL, 1))
        storage->element = pass_element(channel, storage->element, 0);
    if (storage->element)
        pass_layout(channel, storage);
    return channel_expect(channel,
                          (!storage->link || storage->target) &&
                              (storage->link != SERCAT_EXTERNAL_LINK || storage->target_file));
}

bool may_be_read_at_once(sercat_context *context, const sercat_storage *storage)
{
    return sercat_option(context, SERCAT_OPTION_VALIDATING) || !sercat_can_pack(storage->element);
}

/* In the parent, the items arrive with the child's pointers in them, which are replaced. */
static bool pass_pointers(const sercat_element *element, uint8_t *items, size_t nitems, void *state)
{
    struct channel *channel = state;
    sercat_sequence sequence;
    const char *string = NULL;

    for (; nitems > 0 && !channel->has_failed; nitems--, items += element->nbytes) {
        if (element->form == SERCAT_FORM_SEQUENCE) {
            memcpy(&sequence, items, sizeof sequence);
            sequence.items =
                pass_array(channel, sequence.items, sequence.nitems, element->item->nbytes);
            memcpy(items, &sequence, sizeof sequence);
        } else {
            memcpy(&string, items, sizeof string);
            string = pass_string(channel, is_sending(channel) ? string : NULL);
            memcpy(items, &string, sizeof string);
        }
    }
    return !channel->has_failed;
}

bool pass_items_into(struct channel *channel, const sercat_element *element, uint8_t *items,
                     size_t nitems)
{
    const struct visitor visitor = {SERCAT_POINTER_FORMS, pass_pointers, channel};

    return pass_bytes(channel, items, nitems * element->nbytes) &&
           visit_items(&visitor, element, items, nitems);
}

uint8_t *pass_items(struct channel *channel, const sercat_storage *storage, uint8_t *items)
{
    uint64_t nitems = count_items(storage);

    items = make_room(channel, items, nitems, storage->element->nbytes);
    return items && pass_items_into(channel, storage->element, items, nitems) ? items : NULL;
}
