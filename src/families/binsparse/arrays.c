/* A tensor's arrays under their declared types. */
#include "families/binsparse/parts.h"

#include "container/container.h"
#include "tensor/values.h"
#include "tree/convert.h"

/* When validating, a list with this many faulty items is not searched further. */
#define MAX_FAULTY_ITEMS 10

static bool match_element(sercat_context *context, const sercat_element *stored,
                          const sercat_element *declared, const char *what,
                          const struct path *path);

static const char *list_fields(sercat_context *context, const sercat_element *record)
{
    struct buffer names = {0};

    for (size_t i = 0; i < record->nfields; i++) {
        const char *name = record->fields[i].name;
        buffer_printf(&names, "%s%s", i > 0 ? ", " : "", name ? name : "one without a name");
    }
    return record->nfields > 0 ? context_take(context, &names) : "none";
}

static bool match_fields(sercat_context *context, const sercat_element *stored,
                         const sercat_element *declared, const char *what, const struct path *path)
{
    bool ok = true;

    if (stored->nfields != declared->nfields)
        return path_report(context, SERCAT_INVALID, NULL, path,
                           "%s is declared with the members %s, but stored with %s", what,
                           list_fields(context, declared), list_fields(context, stored));
    for (size_t i = 0; i < declared->nfields && context_goes_on(context, ok); i++) {
        const char *name = declared->fields[i].name;
        const char *stored_name = stored->fields[i].name ? stored->fields[i].name : "";
        if (!text_equals(text_of(stored_name), name) && !values_is_unnamed(declared, i))
            ok = path_report(context, SERCAT_INVALID, NULL, path,
                             "member %zu of %s is declared as \"%s\", but stored as \"%s\"", i + 1,
                             what, name, stored_name);
        else
            ok &= match_element(
                context, stored->fields[i].element, declared->fields[i].element,
                context_printf(context, "member %s of %s", name, NAME_STRING(path->name)), path);
    }
    return ok;
}

/* HDF5 stores a complex number as the compound {r, i}, so the two cannot be told apart. */
static const sercat_element *as_compound(sercat_context *context, const sercat_element *complex)
{
    const sercat_element *part = values_item(complex);
    const sercat_field fields[] = {{"r", 0, part}, {"i", part->nbytes, part}};
    const sercat_element compound = {SERCAT_TYPE_RECORD, complex->nbytes, 2,
                                     .fields = context_copy(context, fields, sizeof fields)};

    return context_copy(context, &compound, sizeof compound);
}

static bool match_element(sercat_context *context, const sercat_element *stored,
                          const sercat_element *declared, const char *what, const struct path *path)
{
    if (declared->type == SERCAT_TYPE_BOOL && stored->type == SERCAT_TYPE_UINT8)
        return true;
    if (declared->type == SERCAT_TYPE_BOOL &&
        (stored->type == SERCAT_TYPE_BOOL || stored->type == SERCAT_TYPE_INT8))
        return path_report(context, SERCAT_DEPARTURE, NULL, path,
                           "%s is a bint8, but is not stored as an unsigned byte", what);
    if (declared->type == SERCAT_TYPE_RECORD && element_is_complex(stored->type))
        stored = as_compound(context, stored);
    if (declared->type == SERCAT_TYPE_RECORD && stored->type == SERCAT_TYPE_RECORD)
        return match_fields(context, stored, declared, what, path);
    if (declared->type == SERCAT_TYPE_TUPLE && element_is_array(stored) &&
        stored->nfields == declared->nfields)
        return match_element(context, stored->fields[0].element, declared->fields[0].element,
                             context_printf(context, "an item of %s", what), path);
    if (stored->type == declared->type && stored->nbytes == declared->nbytes &&
        declared->type != SERCAT_TYPE_TUPLE)
        return true;
    return path_report(context, SERCAT_INVALID, NULL, path, "%s is declared %s, but stored as %s",
                       what, values_type_name(context, declared),
                       values_type_name(context, stored));
}

bool arrays_from_dataset(sercat_context *context, const sercat_node *dataset,
                         const sercat_element *declared, const struct path *path,
                         sercat_node *vector)
{
    const sercat_array *array = array_of(dataset);
    const sercat_element *item = values_item(declared);
    const char *name = context_printf(context, "%s", NAME_STRING(path->name));

    const sercat_storage *storage = sercat_storage_of(dataset);
    if (storage && storage->unread)
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path, "%s was not read: %s", name,
                           storage->unread);
    if (storage && storage->link && !storage->element)
        return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                           "%s is a dangling or external link, and other files are never opened",
                           name);
    if (!array && node_kind(dataset) == SERCAT_LIST)
        return path_report(context, SERCAT_INVALID, NULL, path,
                           "%s is declared %s, but stored as strings", name,
                           values_type_name(context, declared));
    if (!array || array->rank != 1)
        return path_report(context, SERCAT_INVALID, NULL, path,
                           "%s must be one-dimensional, but has rank %zu", name,
                           array ? array->rank : 0);
    const sercat_element *stored = array->element;
    uint64_t nitems = array->shape[0];
    if (element_is_complex(declared->type) && stored->type == declared->type) {
        path_report(context, SERCAT_DEPARTURE, NULL, path,
                    "%s is stored as complex numbers, not as twice as many floats", name);
        stored = item;
        nitems *= 2;
    }
    if (!match_element(context, stored, item, name, path))
        return false;
    const void *data = array_contiguous_data(context, array, SERCAT_ROW_MAJOR);
    const void *values = data ? values_repack(context, data, nitems, stored, item) : NULL;
    if (!values)
        return false;
    if (item->type == SERCAT_TYPE_BOOL && values != data)
        path_report(context, SERCAT_DEPARTURE, NULL, path,
                    "%s has a bint8 other than 0 and 1, which is read as true", name);
    *vector = array_vector(context, item, values, nitems);
    return true;
}

bool arrays_from_list(sercat_context *context, const sercat_node *list,
                      const sercat_element *declared, const struct path *path, sercat_node *vector)
{
    const sercat_element *item = values_item(declared);
    uint64_t nitems = node_count(list);
    unsigned max_faults = context->settings.validating ? MAX_FAULTY_ITEMS : 1;
    unsigned nfaults = 0;

    if (!descriptor_is_list(list))
        return path_report(context, SERCAT_INVALID, node_source(list), path,
                           "%s must be a list, not %s", NAME_STRING(path->name),
                           node_kind_phrase(list));
    if (element_is_scalar(item->type))
        return convert_items(context, list, 0, nitems, item->type, path, vector);
    char *data = sercat_allocate_array(context, nitems, item->nbytes);
    if (!data)
        return false;
    for (struct cursor cursor = cursor_start(list); nfaults < max_faults && cursor_next(&cursor);) {
        struct path item_path = path_item(path, &cursor);
        nfaults += !items_store(context, cursor.item, item, data + cursor.index * item->nbytes,
                                &item_path);
    }
    *vector = array_vector(context, item, data, nitems);
    return nfaults == 0;
}
