/* Changing a tensor's format. */
#include "tensor/entries.h"
#include "tensor/values.h"

/* The state of building the levels of a format from the sorted entries. */
struct level_builder {
    sercat_context *context;
    const struct tensor *source;
    struct tensor *target;
    const struct entry_table *table;
    uint64_t *positions; /* of each row in the last level that was built; NULL before the first */
    uint64_t npositions;
};

/* An integer type may have to change, so that it holds the negatives of a skew matrix. */
static void set_element(sercat_context *context, struct tensor *target,
                        const sercat_element *element)
{
    if (element == target->element)
        return;
    target->fill = tensor_fill_as(context, target, element);
    target->element = element;
    target->descriptor.value_type = values_type_name(context, element);
}

static bool make_dense(sercat_context *context, const struct tensor *source, struct tensor *target,
                       const struct path *path)
{
    const struct tensor_format *format = &target->descriptor.format;
    uint64_t shape[TENSOR_MAX_RANK];
    size_t strides[TENSOR_MAX_RANK];

    if (tensor_is_dense(source) && source->descriptor.is_iso)
        return true;
    const sercat_array *array = tensor_expand(context, source, path);
    if (!array)
        return false;
    for (size_t k = 0; k < format->rank; k++) {
        shape[k] = array->shape[format->axes[k]];
        strides[k] = array->strides[format->axes[k]];
    }
    const sercat_array stored = {array->element, array->data, array->rank, shape,
                                 .strides = strides};
    set_element(context, target, array->element);
    target->descriptor.nstored = array_nitems(array);
    target->descriptor.is_iso = false;
    target->values = array_contiguous_data(context, &stored, SERCAT_ROW_MAJOR);
    return target->values != NULL;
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

/* The count of positions saturates, so that allocating for them fails. */
static void build_dense_level(struct level_builder *builder, const struct level *level)
{
    const struct descriptor *descriptor = &builder->target->descriptor;

    for (size_t k = level->first; k < level->first + level->rank; k++) {
        uint64_t extent = descriptor->shape[descriptor->format.axes[k]];
        uint64_t *column = builder->table->columns[k];
        for (uint64_t row = 0; builder->positions && row < builder->table->nrows; row++)
            column[row] += builder->positions[row] * extent;
        builder->positions = column;
        builder->npositions = sercat_shape_product(1, &extent, builder->npositions);
    }
}

/* Whether a row has the indices of a level's newest position, which are at the columns' front. */
static bool has_indices_of(const struct level_builder *builder, const struct level *level,
                           uint64_t row, uint64_t position)
{
    for (size_t k = level->first; k < level->first + level->rank; k++) {
        if (builder->table->columns[k][row] != builder->table->columns[k][position])
            return false;
    }
    return true;
}

/* Moves the indices of each position to the front of their columns, and counts them by parent. */
static void gather_indices(struct level_builder *builder, const struct level *level,
                           uint64_t *counts, uint64_t *positions)
{
    uint64_t *const *columns = builder->table->columns;
    uint64_t previous_parent = 0;
    uint64_t count = 0;

    for (uint64_t row = 0; row < builder->table->nrows; row++) {
        uint64_t parent = builder->positions ? builder->positions[row] : 0;
        if (count == 0 || parent != previous_parent ||
            !has_indices_of(builder, level, row, count - 1)) {
            for (size_t k = level->first; k < level->first + level->rank; k++)
                columns[k][count] = columns[k][row];
            counts[parent]++;
            count++;
        }
        previous_parent = parent;
        if (positions)
            positions[row] = count - 1;
    }
    builder->positions = positions;
    builder->npositions = count;
}

/* In the last level each row is a position of its own, so none is noted. */
static bool build_sparse_level(struct level_builder *builder, const struct level *level,
                               bool is_last)
{
    sercat_context *context = builder->context;
    uint64_t npointers = builder->npositions + (builder->npositions < UINT64_MAX);
    uint64_t *pointers = sercat_allocate_array(context, npointers, sizeof *pointers);
    uint64_t *positions =
        is_last ? NULL : sercat_allocate_array(context, builder->table->nrows, sizeof *positions);

    if (!pointers || (!is_last && !positions))
        return false;
    gather_indices(builder, level, pointers + 1, positions);
    for (uint64_t i = 1; i < npointers; i++)
        pointers[i] += pointers[i - 1];
    if (level->first > 0)
        builder->target->pointers[level->first] =
            narrow(pointers, npointers, builder->source->pointers[level->first].type);
    for (size_t k = level->first; k < level->first + level->rank; k++)
        builder->target->indices[k] = narrow(builder->table->columns[k], builder->npositions,
                                             builder->source->indices[k].type);
    return true;
}

/* A last level that is dense also has positions without an entry, which get the background. */
static bool build_values(const struct level_builder *builder, const struct entries *entries)
{
    struct tensor *target = builder->target;
    size_t nbytes = target->element->nbytes;
    char *values = sercat_allocate_array(builder->context, builder->npositions, nbytes);
    struct entry entry = entry_start(entries, 0);

    if (!values)
        return false;
    for (uint64_t i = 0; target->fill && builder->positions && i < builder->npositions; i++)
        memcpy(values + i * nbytes, target->fill, nbytes);
    for (uint64_t row = 0; row < builder->table->nrows; row++) {
        char *value = values + (builder->positions ? builder->positions[row] : row) * nbytes;
        entry_point_at(&entry, builder->table, row);
        if (entry.is_mirror || target->element != builder->source->element)
            entry_store(&entry, target->element, value);
        else
            memcpy(value, entry.stored, nbytes);
    }
    target->descriptor.is_iso = false;
    target->values = values;
    return true;
}

static bool make_sparse(sercat_context *context, const struct tensor *source, struct tensor *target,
                        const struct path *path)
{
    const struct tensor_format *format = &target->descriptor.format;
    bool unfolds = target->descriptor.symmetry != source->descriptor.symmetry;
    /* With a symmetry nothing is dropped, since the mirror image of a fill need not be the fill. */
    bool drops = format_ends_dense(&source->descriptor.format) &&
                 source->descriptor.symmetry == SYMMETRY_NONE;
    const void *dropped = drops ? tensor_background(context, source) : NULL;
    const struct entries entries = unfolds ? entries_unfolded(source) : entries_as_stored(source);
    const sercat_element *element =
        unfolds ? entries_element(context, source, path) : source->element;
    struct level_builder builder = {context, source, target, .npositions = 1};

    if (!element || !(builder.table = entries_tabulate(context, &entries, format->axes, dropped)))
        return false;
    set_element(context, target, element);
    for (size_t i = 0; i < format->nlevels; i++) {
        if (!format->levels[i].is_sparse)
            build_dense_level(&builder, &format->levels[i]);
        else if (!build_sparse_level(&builder, &format->levels[i], i + 1 == format->nlevels))
            return false;
    }
    target->descriptor.nstored = builder.npositions;
    return (source->descriptor.is_iso && !unfolds && !format_ends_dense(format)) ||
           build_values(&builder, &entries);
}

static bool has_one_value(const struct tensor *tensor)
{
    size_t nbytes = tensor->element->nbytes;
    uint64_t nstored = tensor->descriptor.nstored;

    return nstored > 0 && memcmp(tensor->values, (const char *)tensor->values + nbytes,
                                 (nstored - 1) * nbytes) == 0;
}

struct tensor *tensor_in_format(sercat_context *context, const struct tensor *tensor,
                                const struct tensor_format *format, bool keeps_symmetry,
                                const struct path *path)
{
    const struct descriptor *old = &tensor->descriptor;
    struct tensor *target = sercat_allocate(context, sizeof *target);

    *target = *tensor;
    target->descriptor.format = *format;
    target->is_full_triangle = false;
    if (!keeps_symmetry || format_ends_dense(format))
        target->descriptor.symmetry = SYMMETRY_NONE;
    /* A custom format may list empty rows, which its predefined twin may not. */
    if (format_equals(format, &old->format) && !format_is_custom(&old->format) &&
        target->descriptor.symmetry == old->symmetry)
        return target;
    memset(target->pointers, 0, sizeof target->pointers);
    memset(target->indices, 0, sizeof target->indices);
    if (format_is_dense(format)
            ? !make_dense(context, tensor, target, path)
            : !entries_are_bounded(context, tensor) || !make_sparse(context, tensor, target, path))
        return NULL;
    if (old->is_iso && !target->descriptor.is_iso)
        target->descriptor.is_iso = has_one_value(target);
    return target;
}
