/* A tensor from a sorted list of coordinates, in which some may repeat. */
#include "tensor/entries.h"
#include "tensor/values.h"

/* False if an integer sum leaves its type. */
static bool add_number(enum sercat_type type, void *sum, const void *addend)
{
    sercat_node left = element_load(type, sum);
    sercat_node right = element_load(type, addend);
    sercat_node total;
    int64_t signed_total;
    uint64_t unsigned_total;

    if (type == SERCAT_TYPE_BOOL) {
        total = node_boolean(node_is_true(&left) || node_is_true(&right));
    } else if (element_is_float(type)) {
        total = node_float(node_as_double(&left) + node_as_double(&right));
    } else if (element_is_signed(type)) {
        if (__builtin_add_overflow((int64_t)node_integer_bits(&left),
                                   (int64_t)node_integer_bits(&right), &signed_total))
            return false;
        total = node_integer(signed_total);
    } else {
        if (__builtin_add_overflow(node_magnitude(&left), node_magnitude(&right), &unsigned_total))
            return false;
        total = node_unsigned(unsigned_total);
    }
    if (element_is_integer(type) && !element_holds_integer(type, &total))
        return false;
    element_store(type, &total, sum);
    return true;
}

static bool add_value(const sercat_element *element, char *sum, const char *addend)
{
    const sercat_element *item = values_item(element);

    for (size_t offset = 0; offset < element->nbytes; offset += item->nbytes) {
        if (!add_number(item->type, sum + offset, addend + offset))
            return false;
    }
    return true;
}

static bool merge_duplicates(sercat_context *context, struct tensor *tensor,
                             const struct entry_table *table, char *values, bool adds,
                             const struct path *path)
{
    size_t nbytes = tensor->descriptor.is_iso ? 0 : tensor->element->nbytes;
    uint64_t nkept = 0;

    for (uint64_t row = 0; row < table->nrows; row++) {
        bool repeats = entry_table_repeats(table, row);
        nkept += !repeats;
        for (size_t key = 0; key < table->nkeys; key++)
            table->columns[key][nkept - 1] = table->columns[key][row];
        char *kept = values + (nkept - 1) * nbytes;
        if (!repeats || !adds || nbytes == 0)
            memmove(kept, values + row * nbytes, nbytes);
        else if (!add_value(tensor->element, kept, values + row * nbytes))
            return path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                               "the sum of duplicate entries does not fit the type %s",
                               tensor->descriptor.value_type);
    }
    tensor->descriptor.nstored = nkept;
    return true;
}

bool tensor_take_entries(sercat_context *context, struct tensor *tensor,
                         const struct entry_table *table, void *values, enum duplicates duplicates,
                         const struct path *path)
{
    struct descriptor *descriptor = &tensor->descriptor;

    descriptor->format = format_coordinates(table->nkeys);
    descriptor->nstored = table->nrows;
    tensor->values = values;
    if (duplicates != DUPLICATES_REFUSED &&
        !merge_duplicates(context, tensor, table, values, duplicates == DUPLICATES_SUM, path))
        return false;
    for (size_t axis = 0; axis < table->nkeys; axis++) {
        bool is_signed = descriptor->shape[axis] <= INT64_MAX;
        tensor->indices[axis] =
            (struct index_array){is_signed ? SERCAT_TYPE_INT64 : SERCAT_TYPE_UINT64,
                                 table->columns[axis], descriptor->nstored};
    }
    return true;
}
