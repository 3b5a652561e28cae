/* A tensor's structure is its shape and the positions that it stores, in whichever layout. */
#include "params/params.h"

#include "container/container.h"
#include "tensor/tensor.h"
#include "tree/equal.h"

#include <inttypes.h>

/* One tensor of the target. */
struct site {
    const struct transfer *transfer;
    sercat_context *context;
    const sercat_node *node;
    const struct tensor *tensor;
    const struct path *path;
};

static bool report_mismatch(const struct site *site, const char *here, const char *there)
{
    return params_report_mismatch(site->transfer, site->node, site->path, here, there);
}

static const char *describe(sercat_context *context, const struct tensor *tensor)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    const char *structure = descriptor_structure_name(descriptor);
    struct buffer text = {0};

    buffer_printf(&text, "a %s tensor of shape [", descriptor->format.name);
    for (size_t axis = 0; axis < descriptor->rank; axis++)
        buffer_printf(&text, "%s%" PRIu64, axis > 0 ? ", " : "", descriptor->shape[axis]);
    buffer_printf(&text, "] (%" PRIu64 " stored%s%s%s%s)", descriptor->nstored,
                  structure ? ", " : "", structure ? structure : "",
                  descriptor->is_iso ? ", iso" : "", tensor->fill ? ", with a fill" : "");
    return context_take(context, &text);
}

static bool have_one_shape(const struct descriptor *here, const struct descriptor *there)
{
    return here->rank == there->rank &&
           (here->rank == 0 ||
            memcmp(here->shape, there->shape, here->rank * sizeof *here->shape) == 0);
}

/* The source in the target's layout, where that has a name. */
static const struct tensor *lay_out(const struct site *site, const struct tensor *source)
{
    const struct descriptor *wanted = &site->tensor->descriptor;

    if (format_equals(&wanted->format, &source->descriptor.format) ||
        !have_one_shape(wanted, &source->descriptor) || format_is_custom(&wanted->format))
        return source;
    return tensor_in_format(site->context, source, &wanted->format, true, site->path);
}

static bool indices_agree(sercat_context *context, const struct index_array *here,
                          const struct index_array *there)
{
    if (here->type == SERCAT_TYPE_NONE || there->type == SERCAT_TYPE_NONE)
        return here->type == there->type;
    sercat_node left =
        array_vector(context, sercat_element_of(here->type), here->data, here->nitems);
    sercat_node right =
        array_vector(context, sercat_element_of(there->type), there->data, there->nitems);
    return equal_values(&left, &right);
}

static bool check_structure(const struct site *site, const struct tensor *source)
{
    const struct tensor *target = site->tensor;
    const struct descriptor *here = &target->descriptor;
    const struct descriptor *there = &source->descriptor;

    if (!have_one_shape(here, there) || !format_equals(&here->format, &there->format) ||
        here->nstored != there->nstored || here->symmetry != there->symmetry ||
        (here->symmetry != SYMMETRY_NONE && here->is_upper != there->is_upper) ||
        (here->is_iso && !there->is_iso) || (source->fill && !target->fill))
        return report_mismatch(site, describe(site->context, target),
                               describe(site->context, source));
    for (size_t i = 0; i < here->rank; i++) {
        if (!indices_agree(site->context, &target->pointers[i], &source->pointers[i]) ||
            !indices_agree(site->context, &target->indices[i], &source->indices[i]))
            return report_mismatch(site, describe(site->context, target),
                                   "one that stores other positions");
    }
    return true;
}

/* The members of a custom type pair by position, whatever their names. */
static bool store_element(const struct site *site, const sercat_element *element, sercat_node value,
                          char *bytes, const struct path *path)
{
    if (element->nfields == 0)
        return items_store(site->context, &value, element, bytes, path);
    if (node_count(&value) != element->nfields)
        return params_report_mismatch(site->transfer, site->node, path,
                                      site->tensor->descriptor.value_type,
                                      node_description(site->context, &value));
    for (struct cursor cursor = cursor_start(&value); cursor_next(&cursor);) {
        const sercat_field *field = &element->fields[cursor.index];
        if (!store_element(site, field->element, *cursor.item, bytes + field->offset, path))
            return false;
    }
    return true;
}

/* Lists are a dense tensor. */
static const struct tensor *tensor_of_lists(const struct site *site, const sercat_node *lists)
{
    size_t rank = site->tensor->descriptor.rank;
    struct pack_plan plan;

    if (!pack_plan(lists, &plan)) {
        report_mismatch(site, describe(site->context, site->tensor),
                        node_description(site->context, lists));
        return NULL;
    }
    bool are_pairs = element_is_complex(site->tensor->element->type) && rank > 0 &&
                     plan.rank == rank + 1 && plan.shape[rank] == 2;
    const sercat_storage pairs = {site->tensor->element, rank, plan.shape,
                                  .path = path_string(site->context, site->path)};
    const sercat_array *array = are_pairs
                                    ? items_as_array(site->context, lists, &pairs, SERCAT_ROW_MAJOR)
                                    : sercat_get_stored_array(site->context, lists);
    return array ? tensor_from_array(site->context, array, site->path) : NULL;
}

/* nitems of the source's elements as the target's. With is_iso they are all the first. */
static const void *convert_elements(const struct site *site, const sercat_element *element,
                                    const char *data, uint64_t nitems, bool is_iso,
                                    const char *array_name)
{
    const sercat_element *wanted = site->tensor->element;
    struct path arrays = path_member(site->path, name_of("arrays"));
    struct path array = path_member(&arrays, name_of(array_name));
    struct packed scratch;

    if (data && element_equals(element, wanted) && !is_iso)
        return data;
    char *converted = sercat_allocate_array(site->context, nitems, wanted->nbytes);
    for (uint64_t i = 0; converted && i < nitems; i++) {
        struct path step = path_index(&array, element_is_complex(wanted->type) ? 2 * i : i);
        const char *item = data + (is_iso ? 0 : i * element->nbytes);
        if (!store_element(site, wanted, array_element_value(element, item, &scratch),
                           converted + i * wanted->nbytes, &step))
            return NULL;
    }
    return converted;
}

static bool take_values(const struct site *site, const struct tensor *source, struct tensor *result)
{
    uint64_t nvalues = result->descriptor.is_iso ? 1 : result->descriptor.nstored;

    result->values = convert_elements(site, source->element, source->values, nvalues,
                                      source->descriptor.is_iso, "values");
    if (!result->values || !result->fill)
        return result->values != NULL;
    result->fill = convert_elements(site, source->element, tensor_background(site->context, source),
                                    1, false, "fill_value");
    return result->fill != NULL;
}

static bool take_children(const struct site *site, const struct tensor *source,
                          struct tensor *result)
{
    size_t nchildren = node_length(&result->children);
    sercat_node *children = sercat_allocate(site->context, nchildren * sizeof *children);

    if (node_length(&source->children) != nchildren)
        return report_mismatch(
            site, context_printf(site->context, "a tensor with %zu children", nchildren),
            context_printf(site->context, "one with %" PRIu32, node_length(&source->children)));
    for (size_t i = 0; i < nchildren; i++) {
        children[i] = *node_part(&result->children, i);
        struct path step = path_member(site->path, node_name(&children[i]));
        const sercat_node *child =
            params_transfer(site->transfer, &children[i], node_part(&source->children, i), &step);
        if (!child)
            return false;
        node_replace(&children[i], *child);
    }
    result->children = node_container(SERCAT_RECORD, children, nchildren);
    return true;
}

bool params_transfer_tensor(const struct transfer *transfer, const sercat_node *target,
                            const sercat_node *source, const struct path *path, sercat_node *result)
{
    sercat_context *context = transfer->context;
    struct tensor *tensor = tensor_from_node(context, target);
    const struct site site = {transfer, context, target, tensor, path};
    const struct tensor *given = node_has(source, NODE_TENSOR) ? tensor_from_node(context, source)
                                                               : tensor_of_lists(&site, source);
    const struct tensor *laid_out = given ? lay_out(&site, given) : NULL;

    if (!laid_out || !check_structure(&site, laid_out) || !take_values(&site, laid_out, tensor) ||
        !take_children(&site, given, tensor))
        return false;
    *result = tensor_to_node(context, tensor);
    return true;
}
