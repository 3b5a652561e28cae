/* A tensor as a group: an attribute with its descriptor, and a dataset for each array. */
#include "families/binsparse/parts.h"

#include "container/container.h"
#include "encodings/json/json.h"

/* A group that has become a tensor lacks NODE_GROUP. */
static bool was_group(const sercat_node *node)
{
    return origin_of(node) && origin_of(node)->role == SERCAT_GROUP;
}

const sercat_node *group_descriptor(const sercat_node *node)
{
    name_id name = name_of(SERCAT_TENSOR_DESCRIPTOR);

    for (sercat_node *member = NULL; was_group(node) && node_next_part(node, &member);) {
        if (node_name(member) == name && sercat_role_of(member) == SERCAT_ATTRIBUTE)
            return member;
    }
    return NULL;
}

/* Whether JSON that has been parsed has a comment, NaN, Infinity or a raw control byte. */
static bool has_extensions(struct text json)
{
    bool is_in_string = false;

    for (size_t i = 0; i < json.nbytes; i++) {
        uint8_t byte = (uint8_t)json.bytes[i];
        if (is_in_string ? byte < ' ' : strchr("/NI", byte) != NULL)
            return true;
        is_in_string ^= byte == '"';
        i += byte == '\\';
    }
    return false;
}

static bool read_document(struct parts *parts, const sercat_node *attribute)
{
    sercat_context *context = parts->attributes.context;
    struct path path = path_member(parts->path, name_of(SERCAT_TENSOR_DESCRIPTOR));
    const sercat_node *document = attribute;

    if (node_kind(attribute) == SERCAT_STRING) {
        size_t nproblems = context->nproblems;
        document = json_parse(context, node_text(attribute));
        if (!document) {
            const char *cause = context->problems[context->nproblems - 1].message;
            context_forget(context, nproblems);
            return path_report(context, SERCAT_INVALID, NULL, &path,
                               "the descriptor is not valid JSON: %s", cause);
        }
        if (context->settings.validating && has_extensions(node_text(attribute)))
            path_report(context, SERCAT_DEPARTURE, NULL, &path,
                        "the descriptor is not strict JSON, which has no comments and no NaN");
    }
    if (node_kind(document) != SERCAT_RECORD)
        return path_report(context, SERCAT_INVALID, NULL, &path,
                           "the attribute binsparse must be a JSON object, not %s",
                           node_kind_phrase(document));
    parts_set_document(parts, document);
    return true;
}

/* Text in a record is bytes to Binsparse. */
static bool add_dataset(struct collection *datasets, const struct cursor *cursor)
{
    sercat_context *context = datasets->context;
    sercat_node dataset = *cursor->item;
    const sercat_storage *storage = sercat_storage_of(&dataset);
    const sercat_element *element = storage->element;
    size_t nbytes;

    if (element && element->form == SERCAT_FORM_RECORD && storage->rank == 1 &&
        !node_has(&dataset, NODE_PACKED) &&
        !sercat_has_forms(element, SERCAT_POINTER_FORMS | SERCAT_FORMS(DATE))) {
        const void *items = sercat_get_items(context, &dataset, storage, &nbytes);
        if (!items)
            return false;
        dataset = array_vector(context, element, items, storage->shape[0]);
        node_mark(&dataset, NODE_DATASET);
    }
    /* The view has renamed a dataset if an attribute has its name. */
    collection_add(datasets, origin_of(cursor->item)->name, dataset);
    return true;
}

bool group_check_tensor(sercat_context *context, sercat_node *group, const struct path *path)
{
    const sercat_node *attribute = group_descriptor(group);
    struct parts parts = parts_start(context, path);
    struct collection datasets = {.context = context};
    bool has_descriptor = read_document(&parts, attribute);
    bool ok = has_descriptor;
    sercat_node tensor;

    for (struct cursor cursor = cursor_start(group);
         context_goes_on(context, ok) && cursor_next(&cursor);) {
        if (node_has(cursor.item, NODE_DATASET))
            ok &= add_dataset(&datasets, &cursor);
        else if (was_group(cursor.item))
            collection_add(&parts.children, cursor.label, *cursor.item);
        else if (cursor.item != attribute)
            collection_add(&parts.attributes, cursor.label, *cursor.item);
    }
    sercat_node arrays = collection_record(&datasets);
    parts.arrays = &arrays;
    if (!has_descriptor || !context_goes_on(context, ok) || !assemble_tensor(&parts, &tensor))
        return false;
    node_replace(group, tensor);
    return ok;
}
