/* --dtype, of edits.h. */
#include "container/container.h"
#include "pipeline/files.h"
#include "tensor/tensor.h"
#include "tensor/values.h"
#include "tree/blocks.h"
#include "tree/cast.h"
#include "tree/form.h"

struct casting {
    sercat_context *context;
    enum sercat_type type;
    /*
     * In an archive, a list of floats is an array even without a stored type, and a single float is
     * a setting. In a checkpoint it is the other way round: what has a stored type is a tensor.
     */
    bool is_archive;
};

enum sercat_type dtype_named(const char *name)
{
    const sercat_element *element = sercat_element_named(name, strlen(name));
    enum sercat_type type = element ? element->type : SERCAT_TYPE_NONE;

    if (strcmp(name, element_type_name(SERCAT_TYPE_FLOAT8_E4M3)) == 0)
        return SERCAT_TYPE_FLOAT8_E4M3;
    /* e8m0 holds only positive powers of two. */
    return element_is_float(type) && type != SERCAT_TYPE_FLOAT8_E8M0 ? type : SERCAT_TYPE_NONE;
}

static const sercat_array *cast_floats(const struct casting *casting, const sercat_array *array,
                                       const struct path *path)
{
    return array ? cast_array(casting->context, array, casting->type, CAST_ROUNDED,
                              path_string(casting->context, path))
                 : NULL;
}

/* Adjacent values of another float type, converted at once. NULL on failure. */
static const void *cast_now(const struct casting *casting, const sercat_element *element,
                            const void *values, uint64_t nvalues, const struct path *path)
{
    sercat_node vector = array_vector(casting->context, element, values, nvalues);
    const sercat_array *array = cast_floats(casting, array_header(&vector), path);

    return array ? array_copy_items(casting->context, array) : NULL;
}

/* A dataset keeps its chunks, its compression and, as nearly as it can, its fill value. */
static void follow_in_storage(const struct casting *casting, sercat_node *node)
{
    if (!origin_of(node) || !origin_of(node)->storage.element)
        return;
    struct origin origin = *origin_of(node);
    sercat_storage *storage = &origin.storage;

    if (storage->fill) {
        sercat_node fill = element_load(storage->element->type, storage->fill);
        void *bytes = sercat_allocate(casting->context, sizeof(double));
        element_store(casting->type, &fill, bytes);
        storage->fill = bytes;
    }
    storage->element = sercat_element_of(casting->type);
    origin_set(casting->context, node, &origin);
}

static bool cast_values(const struct casting *casting, sercat_node *node, const struct path *path)
{
    const sercat_array *array = cast_floats(casting, sercat_as_array(casting->context, node), path);
    sercat_node value;

    if (!array || !array_to_node(casting->context, array, &value))
        return false;
    node_mark(&value, node_flags(node) & NODE_DATASET);
    node_replace(node, value);
    follow_in_storage(casting, node);
    return true;
}

static bool cast_tensor(const struct casting *casting, sercat_node *node, const struct path *path)
{
    struct tensor *tensor = tensor_from_node(casting->context, node);
    const sercat_element *element = tensor->element;
    struct path arrays = path_member(path, name_of("arrays"));
    struct path values = path_member(&arrays, name_of("values"));

    if (!element_is_float(element->type) || element->type == casting->type)
        return true;
    if (element_is_small_float(casting->type))
        return path_report(casting->context, SERCAT_UNSUPPORTED, NULL, path,
                           "Binsparse has no type %s", element_type_name(casting->type));
    tensor->values = cast_now(casting, element, tensor->values,
                              tensor->descriptor.is_iso ? 1 : tensor->descriptor.nstored, &values);
    if (!tensor->values ||
        (tensor->fill && !(tensor->fill = cast_now(casting, element, tensor->fill, 1, NULL))))
        return false;
    tensor->element =
        values_declare(casting->context, sercat_element_of(casting->type), &tensor->descriptor);
    node_replace(node, tensor_to_node(casting->context, tensor));
    return true;
}

/* Keras notes in an attribute that a dataset holds bfloat16. */
static void follow_in_attribute(const struct casting *casting, sercat_node *attribute)
{
    const struct origin *origin = origin_of(attribute);

    if (origin->owner != NAME_NONE && name_is(origin->name, "dtype") &&
        node_kind(attribute) == SERCAT_STRING && text_equals(node_text(attribute), "bfloat16"))
        node_replace(attribute, node_string(text_of(element_python_name(casting->type))));
}

/* Its items are tensors of their own, each of which may be tied to another. */
static bool is_python_list(const sercat_node *node)
{
    return form_of(node) != FORM_OTHER && node_has_nodes(node) && !node_has(node, NODE_HAS_RUNS);
}

/* Changes node, but nothing that it shares with another tree. */
static bool cast_node(const struct casting *casting, sercat_node *node, const struct path *path)
{
    const struct origin *origin = origin_of(node);
    struct pack_plan plan;

    if (origin && origin->role == SERCAT_ATTRIBUTE && origin->name != NAME_NONE) {
        follow_in_attribute(casting, node);
        return true;
    }
    if (node_has(node, NODE_TENSOR))
        return cast_tensor(casting, node, path);
    if (!is_python_list(node) && pack_plan(node, &plan))
        return !element_is_float(plan.type) ||
               !(casting->is_archive ? plan.rank > 0 : plan.is_typed) ||
               cast_values(casting, node, path);
    if (!node_has_nodes(node) || (path && !path->parent && name_is(path->name, FILES_MEMBER)))
        return true;

    size_t nparts = node_length(node);
    sercat_node *parts = sercat_allocate(casting->context, nparts * sizeof *parts);
    struct cursor cursor = cursor_start(node);
    for (size_t i = 0; i < nparts; i++) {
        parts[i] = *node_part(node, i);
        for (uint64_t nleft = node_width(&parts[i]); nleft > 0; nleft--)
            cursor_next(&cursor);
        struct path step = path_item(path, &cursor);
        if (!node_has(&parts[i], NODE_RUN) && !cast_node(casting, &parts[i], &step))
            return false;
    }
    node_set_parts(node, parts, nparts);
    node_clear(node, NODE_BINARY_FORM);
    return true;
}

const sercat_node *dtype_apply(const struct archive *archive, const sercat_node *view)
{
    struct casting casting = {archive->context, archive->reading.edits.dtype,
                              registry_is_archive_model(archive->encoding->operations->model)};
    sercat_node *result = node_keep(archive->context, view);

    return cast_node(&casting, result, archive->path) ? result : NULL;
}
