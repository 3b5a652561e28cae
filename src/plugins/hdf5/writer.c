/*
 * A reference needs the address of its target, so there are two passes: the first makes all groups,
 * datasets and links, and the second adds attributes and references.
 */
#include "hdf5_plugin.h"

#include <string.h>

/* The group or dataset that is being filled. */
struct owner {
    struct temporary_file *temporary;
    hid_t id;
};

bool writer_check(sercat_context *context, const sercat_storage *storage, bool ok)
{
    return ok || sercat_report(context, SERCAT_SYSTEM, NULL, storage->path,
                               "cannot write this as HDF5: %s", library_error());
}

/* ---- Values ---- */

static bool is_utf32(const sercat_element *element)
{
    return element->charset == SERCAT_UTF32;
}

/* UTF-8 is never longer than UTF-32, so every field keeps its place. */
static const sercat_element *without_utf32(sercat_context *context, const sercat_element *element)
{
    sercat_element *copy = sercat_allocate(context, sizeof *copy);
    size_t nfields = element->nfields;
    sercat_field *fields = sercat_allocate(context, nfields * sizeof *fields);

    *copy = *element;
    copy->charset = element->charset == SERCAT_UTF32 ? SERCAT_UTF8 : element->charset;
    copy->item = element->item ? without_utf32(context, element->item) : NULL;
    copy->fields = fields;
    for (size_t i = 0; i < nfields; i++) {
        fields[i] = element->fields[i];
        fields[i].element = copy->item ? copy->item : without_utf32(context, fields[i].element);
    }
    return copy;
}

sercat_storage writer_adapt(sercat_context *context, const sercat_storage *storage)
{
    const sercat_element *element = storage->element;
    enum sercat_float_style style = sercat_traits_of(element->type)->format.style;
    sercat_storage adapted = *storage;

    /* libhdf5 knows only IEEE's way with the highest exponent, with zero and with the sign. */
    if (style != SERCAT_FLOAT_IEEE && !is_native(element))
        adapted.element = sercat_element_of(style == SERCAT_FLOAT_EXPONENT ? SERCAT_TYPE_FLOAT32
                                                                           : SERCAT_TYPE_FLOAT16);
    else if (element->charset == SERCAT_UTF32 || element->nbytes == 0)
        adapted.element = string_element(SERCAT_UTF8);
    if (adapted.element != element || sercat_element_any(element, is_utf32))
        adapted.fill = NULL;
    if (sercat_element_any(adapted.element, is_utf32))
        adapted.element = without_utf32(context, element);
    return adapted;
}

struct addressing {
    const struct temporary_file *temporary;
    const char *path;
};

/* Replaces each pointer to a name with an address. */
static bool address_references(const sercat_element *element, uint8_t *items, size_t nitems,
                               void *state)
{
    const struct addressing *addressing = state;
    const char *name;

    for (; nitems > 0; nitems--, items += element->nbytes) {
        hobj_ref_t address = 0;
        memcpy(&name, items, sizeof name);
        hid_t target = name ? open_object(addressing->temporary->file, name) : H5I_INVALID_HID;
        bool ok = !name || (target >= 0 && H5Rcreate(&address, target, ".", H5R_OBJECT, -1) >= 0);
        if (target >= 0)
            H5Oclose(target);
        library_forget_error();
        memcpy(items, &address, sizeof address);
        if (!ok &&
            !sercat_report(addressing->temporary->context, SERCAT_LOSS, NULL, addressing->path,
                           "a reference leads to %s, which is not written", name))
            return false;
    }
    return true;
}

bool writer_fill(const struct temporary_file *temporary, hid_t id, const sercat_node *node,
                 const sercat_storage *storage)
{
    struct addressing addressing = {temporary, storage->path};
    const struct visitor visitor = {SERCAT_FORMS(REFERENCE), address_references, &addressing};

    if (storage->is_shapeless)
        return true;
    uint8_t *items = (uint8_t *)sercat_get_items(temporary->context, node, storage, &(size_t){0});
    if (!items || !visit_items(&visitor, storage->element, items, count_items(storage)))
        return false;

    hid_t type = type_from_element(storage->element, TYPE_IN_MEMORY);
    bool ok = (!is_region(storage->element) ||
               regions_to_references(temporary->file, items, count_items(storage))) &&
              (H5Iget_type(id) == H5I_ATTR
                   ? H5Awrite(id, type, items)
                   : H5Dwrite(id, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, items)) >= 0;
    H5Tclose(type);
    return writer_check(temporary->context, storage, ok);
}

hid_t writer_space(const sercat_storage *storage, bool may_grow)
{
    if (storage->is_shapeless)
        return H5Screate(H5S_NULL);
    return H5Screate_simple((int)storage->rank, (const hsize_t *)storage->shape,
                            may_grow ? (const hsize_t *)storage->max_shape : NULL);
}

/* Properties that declare a name to be UTF-8. */
static hid_t name_properties(hid_t class)
{
    hid_t properties = H5Pcreate(class);

    H5Pset_char_encoding(properties, H5T_CSET_UTF8);
    return properties;
}

static bool check_name(sercat_context *context, const sercat_child *member)
{
    return (member->name_nbytes > 0 && strlen(member->name) == member->name_nbytes) ||
           sercat_report(context, SERCAT_UNSUPPORTED, NULL, sercat_storage_of(member->node)->path,
                         "a name in HDF5 can neither be empty nor have a NUL");
}

/* ---- The first pass ---- */

static bool create_member(const sercat_child *member, void *state);

static bool create_link(const struct owner *group, const char *name, const sercat_storage *link,
                        hid_t naming)
{
    if (link->link == SERCAT_HARD_LINK)
        return H5Lcreate_hard(group->temporary->file, link->target, group->id, name, naming,
                              H5P_DEFAULT) >= 0;
    if (link->link == SERCAT_SOFT_LINK)
        return H5Lcreate_soft(link->target, group->id, name, naming, H5P_DEFAULT) >= 0;
    return H5Lcreate_external(link->target_file, link->target, group->id, name, naming,
                              H5P_DEFAULT) >= 0;
}

static bool create_element(const struct owner *group, const char *name,
                           const sercat_storage *storage, hid_t naming)
{
    hid_t creation = object_properties(H5P_DATATYPE_CREATE);
    hid_t type = type_from_element(storage->element, TYPE_IN_FILE);
    bool ok = H5Tcommit2(group->id, name, type, naming, creation, H5P_DEFAULT) >= 0;

    H5Tclose(type);
    H5Pclose(creation);
    return ok;
}

static bool create_object(const struct owner *parent, const sercat_child *member, hid_t naming)
{
    struct temporary_file *temporary = parent->temporary;
    const sercat_storage *storage = sercat_storage_of(member->node);
    bool is_group = sercat_role_of(member->node) == SERCAT_GROUP;
    struct owner object = {temporary, H5I_INVALID_HID};

    if (is_group) {
        hid_t creation = object_properties(H5P_GROUP_CREATE);
        object.id = H5Gcreate2(parent->id, member->name, naming, creation, H5P_DEFAULT);
        H5Pclose(creation);
    } else if ((object.id = dataset_create(temporary, parent->id, member, naming)) < 0) {
        return false;
    }
    bool ok = writer_check(temporary->context, storage, object.id >= 0) &&
              (!is_group || sercat_each(member->node, create_member, &object));
    bool is_closed = H5Oclose(object.id) >= 0;
    return ok && writer_check(temporary->context, storage, is_closed);
}

static bool create_member(const sercat_child *member, void *state)
{
    const struct owner *group = state;
    sercat_context *context = group->temporary->context;
    const sercat_storage *storage = sercat_storage_of(member->node);

    if (sercat_role_of(member->node) == SERCAT_ATTRIBUTE)
        return true;
    if (!check_name(context, member))
        return false;
    hid_t naming = name_properties(H5P_LINK_CREATE);
    bool ok =
        storage->link
            ? writer_check(context, storage, create_link(group, member->name, storage, naming))
        : storage->is_datatype
            ? writer_check(context, storage, create_element(group, member->name, storage, naming))
            : create_object(group, member, naming);
    H5Pclose(naming);
    return ok;
}

/* ---- The second pass ---- */

/* NULL if HDF5 has no exact form for the attribute, or the reader would take it for JSON. */
static const sercat_storage *native_storage(sercat_context *context, const sercat_node *attribute)
{
    const sercat_storage *storage = sercat_storage_for(context, attribute);

    if (!storage || storage->rank > H5S_MAX_RANK ||
        (storage->element->form == SERCAT_FORM_STRING &&
         text_begins(text_of_node(context, attribute), JSON_MARK)))
        return NULL;
    return storage;
}

/* Binsparse's document is JSON text by its own rules, so it goes unmarked. */
static const sercat_node *as_json(sercat_context *context, const sercat_child *member)
{
    const char *mark = text_is(member->name, SERCAT_TENSOR_DESCRIPTOR) ? "" : JSON_MARK;
    const char *json = sercat_get_json(context, member->node, "HDF5");

    if (!json)
        return NULL;
    char *text = sercat_allocate(context, strlen(mark) + strlen(json) + 1);
    stpcpy(stpcpy(text, mark), json);
    return node_of_text(context, text);
}

static bool write_attribute(const sercat_child *member, void *state)
{
    const struct owner *owner = state;
    sercat_context *context = owner->temporary->context;
    const sercat_storage *native = native_storage(context, member->node);
    const sercat_node *node = native ? member->node : as_json(context, member);

    if (!node || !check_name(context, member))
        return false;
    sercat_storage storage =
        writer_adapt(context, native ? native : sercat_storage_for(context, node));
    storage.path = sercat_storage_of(member->node)->path;

    hid_t type = type_from_element(storage.element, TYPE_IN_FILE);
    hid_t space = writer_space(&storage, false);
    hid_t naming = name_properties(H5P_ATTRIBUTE_CREATE);
    hid_t id = H5Acreate2(owner->id, member->name, type, space, naming, H5P_DEFAULT);
    bool ok = writer_check(context, &storage, id >= 0) &&
              writer_fill(owner->temporary, id, node, &storage);
    bool is_closed = H5Aclose(id) >= 0;
    H5Pclose(naming);
    H5Sclose(space);
    H5Tclose(type);
    return ok && writer_check(context, &storage, is_closed);
}

static bool add_references(const struct owner *dataset, const sercat_node *node)
{
    const sercat_storage *own = sercat_storage_of(node);

    if (!sercat_has_forms(own->element, SERCAT_FORMS(REFERENCE)) || count_items(own) == 0)
        return true;
    sercat_storage storage = writer_adapt(dataset->temporary->context, own);
    return writer_fill(dataset->temporary, dataset->id, node, &storage);
}

static bool finish_member(const sercat_child *member, void *state)
{
    const struct owner *parent = state;
    struct temporary_file *temporary = parent->temporary;
    const sercat_storage *storage = sercat_storage_of(member->node);
    enum sercat_role role = sercat_role_of(member->node);

    if (role == SERCAT_ATTRIBUTE)
        return write_attribute(member, state);
    if (storage->link)
        return true;
    struct owner object = {temporary, H5Oopen(parent->id, member->name, H5P_DEFAULT)};
    if (!writer_check(temporary->context, storage, object.id >= 0))
        return false;
    bool ok = role == SERCAT_GROUP ? sercat_each(member->node, finish_member, &object)
                                   : add_references(&object, member->node) &&
                                         sercat_each(storage->attributes, write_attribute, &object);
    bool is_closed = H5Oclose(object.id) >= 0;
    return ok && writer_check(temporary->context, storage, is_closed);
}

bool hdf5_write(sercat_context *context, const sercat_node *tree, sercat_output *output)
{
    struct temporary_file temporary;

    library_start();
    if (!temporary_open(context, sercat_storage_of(tree), &temporary))
        return false;
    struct owner root = {&temporary, temporary.file};
    bool ok = sercat_each(tree, create_member, &root) && sercat_each(tree, finish_member, &root);
    return temporary_close(&temporary, ok ? output : NULL) && ok;
}
