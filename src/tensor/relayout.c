/* Changing a tensor's format. */
#include "tensor/entries.h"
#include "tensor/values.h"

static bool make_dense(sercat_context *context, const struct tensor *source, struct tensor *target,
                       const struct path *path)
{
    struct descriptor *descriptor = &target->descriptor;
    bool is_by_column = format_is_transposed(&descriptor->format);

    if (tensor_is_dense(source) && descriptor->is_iso)
        return true;
    const sercat_array *array = tensor_expand(context, source, path);
    if (!array)
        return false;
    if (array->element != source->element) {
        descriptor->value_type = values_type_name(context, array->element);
        descriptor->has_fill = false;
        target->fill = NULL;
    }
    descriptor->nstored = array_nitems(array);
    descriptor->symmetry = SYMMETRY_NONE;
    descriptor->is_iso = false;
    target->element = array->element;
    target->values = array_contiguous_data(context, array,
                                           is_by_column ? SERCAT_COLUMN_MAJOR : SERCAT_ROW_MAJOR);
    return target->values != NULL;
}

/* dropped is an element, or NULL. */
static bool is_kept(const struct entry *entry, const void *dropped)
{
    return !dropped || memcmp(entry->stored, dropped, entry->entries->tensor->element->nbytes) != 0;
}

/* The entries' coordinates in the order of a format, and then the offsets of their values. */
static struct entry_table *tabulate(sercat_context *context, const struct tensor *tensor,
                                    const struct tensor_format *format)
{
    const struct entries stored = entries_as_stored(tensor);
    const void *dropped =
        format_ends_dense(&tensor->descriptor.format) ? tensor_background(context, tensor) : NULL;
    uint64_t nrows = 0;

    /* The mirror image of a fill that is stored is not the fill. */
    if (tensor->descriptor.symmetry != SYMMETRY_NONE)
        dropped = NULL;
    for (struct entry entry = entry_start(&stored, 0); dropped && entry_next(&entry);)
        nrows += is_kept(&entry, dropped);
    struct entry_table *table =
        entry_table_new(context, dropped ? nrows : stored.nentries, format->rank, format->rank + 1);
    if (!table)
        return NULL;
    uint64_t row = 0;
    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);) {
        if (!is_kept(&entry, dropped))
            continue;
        for (size_t k = 0; k < format->rank; k++)
            table->columns[k][row] = entry.coordinates[format->axes[k]];
        table->columns[format->rank][row++] =
            (uint64_t)((const char *)entry.stored - (const char *)tensor->values);
    }
    entry_table_sort(table, context->settings.threads);
    return table;
}

/* Narrows items in place to the type that the array had, if it had one that holds them. */
static struct index_array narrow(uint64_t *items, uint64_t nitems, enum sercat_type type)
{
    sercat_node largest = node_unsigned(0);

    for (uint64_t i = 0; i < nitems; i++) {
        if (items[i] > node_magnitude(&largest))
            largest = node_unsigned(items[i]);
    }
    if (type == SERCAT_TYPE_NONE || !element_holds_integer(type, &largest))
        type = node_magnitude(&largest) > INT64_MAX ? SERCAT_TYPE_UINT64 : SERCAT_TYPE_INT64;
    size_t nbytes = sercat_element_of(type)->nbytes;
    for (uint64_t i = 0; nbytes < sizeof *items && i < nitems; i++) {
        sercat_node item = node_unsigned(items[i]);
        element_store(type, &item, (char *)items + i * nbytes);
    }
    return (struct index_array){type, items, nitems};
}

/* Leaves each value of a sorted column once, and returns the pointers to its runs. */
static uint64_t *compress_runs(sercat_context *context, uint64_t *column, uint64_t nrows,
                               uint64_t *nruns)
{
    uint64_t *pointers = sercat_allocate_array(context, nrows + 1, sizeof *pointers);

    *nruns = 0;
    for (uint64_t row = 0; pointers && row < nrows; row++) {
        if (*nruns == 0 || column[row] != column[*nruns - 1])
            column[(*nruns)++] = column[row];
        pointers[*nruns] = row + 1;
    }
    return pointers;
}

/* The pointers to the rows that have each value below extent in a sorted column. */
static uint64_t *count_runs(sercat_context *context, const uint64_t *column, uint64_t nrows,
                            uint64_t extent)
{
    uint64_t *pointers =
        sercat_allocate_array(context, extent < UINT64_MAX ? extent + 1 : extent, sizeof *pointers);

    if (!pointers)
        return NULL;
    for (uint64_t row = 0; row < nrows; row++)
        pointers[column[row] + 1]++;
    for (uint64_t i = 0; i < extent; i++)
        pointers[i + 1] += pointers[i];
    return pointers;
}

/* A predefined format has one sparse level, and perhaps a level of rank 1 above it. */
static bool set_indices(sercat_context *context, const struct entry_table *table,
                        const struct tensor *source, struct tensor *target)
{
    const struct tensor_format *format = &target->descriptor.format;

    if (format->nlevels == 2) {
        bool is_sparse = format->levels[0].is_sparse;
        uint64_t nparents = target->descriptor.shape[format->axes[0]];
        uint64_t *pointers =
            is_sparse ? compress_runs(context, table->columns[0], table->nrows, &nparents)
                      : count_runs(context, table->columns[0], table->nrows, nparents);
        if (!pointers)
            return false;
        target->pointers[1] = narrow(pointers, nparents + 1, source->pointers[1].type);
        if (is_sparse)
            target->indices[0] = narrow(table->columns[0], nparents, source->indices[0].type);
    }
    for (size_t k = format->nlevels - 1; k < format->rank; k++)
        target->indices[k] = narrow(table->columns[k], table->nrows, source->indices[k].type);
    return true;
}

static bool make_sparse(sercat_context *context, const struct tensor *source, struct tensor *target)
{
    const struct entry_table *table = tabulate(context, source, &target->descriptor.format);
    size_t nbytes = source->element->nbytes;

    if (!table || !set_indices(context, table, source, target))
        return false;
    target->descriptor.nstored = table->nrows;
    if (source->descriptor.is_iso)
        return true;
    char *values = sercat_allocate_array(context, table->nrows, nbytes);
    const uint64_t *offsets = table->columns[table->nkeys];
    for (uint64_t row = 0; values && row < table->nrows; row++)
        memcpy(values + row * nbytes, (const char *)source->values + offsets[row], nbytes);
    target->values = values;
    return values != NULL;
}

struct tensor *tensor_in_format(sercat_context *context, const struct tensor *tensor,
                                const struct tensor_format *format, const struct path *path)
{
    struct tensor *target = sercat_allocate(context, sizeof *target);

    *target = *tensor;
    target->descriptor.format = *format;
    /* A custom format may list empty rows, which its predefined twin may not. */
    if (format_equals(format, &tensor->descriptor.format) &&
        !format_is_custom(&tensor->descriptor.format))
        return target;
    memset(target->pointers, 0, sizeof target->pointers);
    memset(target->indices, 0, sizeof target->indices);
    if (format_is_dense(format))
        return make_dense(context, tensor, target, path) ? target : NULL;
    return entries_are_bounded(context, tensor) && make_sparse(context, tensor, target) ? target
                                                                                        : NULL;
}
