/* A tensor from a sorted list of coordinates, in which some may repeat. */
#include "tensor/entries.h"
#include "tensor/values.h"

/* Adds part by part. False if an integer sum leaves its type. */
static bool add_value(const sercat_element *element, char *sum, const char *addend)
{
    const sercat_element *item = values_item(element);

    for (size_t offset = 0; offset < element->nbytes; offset += item->nbytes) {
        long double left = sercat_load_number(item->type, sum + offset);
        long double right = sercat_load_number(item->type, addend + offset);
        /* Floats are added as doubles, since a sum of long doubles would be rounded twice. */
        long double total =
            element_is_float(item->type) ? (double)left + (double)right : left + right;

        if (!sercat_store_number(item->type, item->type == SERCAT_TYPE_BOOL ? total != 0 : total,
                                 sum + offset))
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
