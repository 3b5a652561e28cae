/* The rules for a tensor's arrays. */
#include "tensor/entries.h"

#include <inttypes.h>

/* When validating, an array with this many faults is not searched further. */
#define MAX_FAULTS_IN_ARRAY 10
#define WHOLE_ARRAY UINT64_MAX

struct checker {
    sercat_context *context;
    const struct tensor *tensor;
    struct path arrays_path;
    name_id array; /* that is being checked */
    unsigned nfaults;
};

static void turn_to(struct checker *checker, enum array_role role, size_t dimension)
{
    checker->array = descriptor_array_name(role, dimension);
    checker->nfaults = 0;
}

/* Reports "ARRAY[POSITION] ...". Returns whether to look for more faults in the array. */
SERCAT_PRINTF(3, 4)
static bool fault(struct checker *checker, uint64_t position, const char *format, ...)
{
    sercat_context *context = checker->context;
    struct path array_path = path_member(&checker->arrays_path, checker->array);
    struct path item_path = path_index(&array_path, position);
    bool is_whole = position == WHOLE_ARRAY;
    va_list arguments;

    va_start(arguments, format);
    path_report(context, SERCAT_INVALID, NULL, is_whole ? &array_path : &item_path, "%s%s%s",
                NAME_STRING(checker->array),
                is_whole ? "" : context_printf(context, "[%" PRIu64 "]", position),
                context_vprintf(context, format, arguments));
    va_end(arguments);
    if (++checker->nfaults == MAX_FAULTS_IN_ARRAY)
        path_report(context, SERCAT_WARNING, NULL, &array_path, "the rest was not checked");
    return context->settings.validating && checker->nfaults < MAX_FAULTS_IN_ARRAY;
}

/* An item as the file has it, with its sign. */
static const char *spell(const struct checker *checker, const struct index_array *array,
                         uint64_t position)
{
    uint64_t item = index_at(array, position);

    return element_is_signed(array->type)
               ? context_printf(checker->context, "%" PRId64, (int64_t)item)
               : context_printf(checker->context, "%" PRIu64, item);
}

static uint64_t extent_of(const struct tensor *tensor, size_t dimension)
{
    return tensor->descriptor.shape[tensor->descriptor.format.axes[dimension]];
}

/* Returns whether to go on. */
static bool check_pointer(struct checker *checker, size_t dimension, uint64_t position,
                          bool may_repeat)
{
    const struct index_array *pointers = &checker->tensor->pointers[dimension];
    uint64_t nindices = checker->tensor->indices[dimension].nitems;
    uint64_t pointer = index_at(pointers, position);
    uint64_t previous = position > 0 ? index_at(pointers, position - 1) : 0;

    if (position == 0 && pointer != 0)
        return fault(checker, 0, " is %s, but pointers start at 0", spell(checker, pointers, 0));
    if (pointer > nindices || (position == pointers->nitems - 1 && pointer != nindices))
        return fault(checker, position,
                     " is %s, but pointers run from 0 to %" PRIu64 ", the length of indices_%zu",
                     spell(checker, pointers, position), nindices, dimension);
    if (pointer < previous && previous <= nindices)
        return fault(checker, position, " is %" PRIu64 " after %" PRIu64 "; pointers never descend",
                     pointer, previous);
    if (pointer == previous && position > 0 && !may_repeat)
        return fault(checker, position, " repeats %" PRIu64 ", but %s lists no empty row or column",
                     pointer, checker->tensor->descriptor.format.name);
    return true;
}

static bool check_pointers(struct checker *checker, size_t dimension, uint64_t nparents)
{
    const struct tensor_format *format = &checker->tensor->descriptor.format;
    uint64_t npointers = checker->tensor->pointers[dimension].nitems;
    bool may_repeat = format_is_custom(format) || !format->levels[0].is_sparse;

    turn_to(checker, ARRAY_POINTERS, dimension);
    if (npointers == 0 || npointers - 1 != nparents) {
        fault(checker, WHOLE_ARRAY,
              " has %" PRIu64 " elements, but needs one more than the %" PRIu64
              " positions that the shape and the levels above it give",
              npointers, nparents);
        return false;
    }
    for (uint64_t i = 0; i < npointers && check_pointer(checker, dimension, i, may_repeat); i++)
        continue;
    return checker->nfaults == 0;
}

static bool check_indices(struct checker *checker, const struct level *level, size_t dimension)
{
    const struct index_array indices = checker->tensor->indices[dimension];
    uint64_t nwanted = checker->tensor->indices[level->first].nitems;
    uint64_t extent = extent_of(checker->tensor, dimension);
    uint64_t limit =
        element_is_signed(indices.type) && extent > INT64_MAX ? (uint64_t)INT64_MAX + 1 : extent;

    turn_to(checker, ARRAY_INDICES, dimension);
    if (indices.nitems != nwanted) {
        fault(checker, WHOLE_ARRAY, " has %" PRIu64 " elements, but indices_%d has %" PRIu64,
              indices.nitems, level->first, nwanted);
        return false;
    }
    for (uint64_t i = 0; i < indices.nitems; i++) {
        if (index_at(&indices, i) >= limit &&
            !fault(checker, i, " is %s, out of range for an extent of %" PRIu64 " in the shape",
                   spell(checker, &indices, i), extent))
            break;
    }
    return checker->nfaults == 0;
}

/* Compares the indices at a position with those before. Returns whether to go on. */
static bool check_rise(struct checker *checker, const struct level *level, uint64_t position)
{
    const struct index_array *indices = checker->tensor->indices;
    size_t last = level->first + level->rank - 1U;
    size_t k = level->first;

    while (k < last && index_at(&indices[k], position) == index_at(&indices[k], position - 1))
        k++;
    uint64_t index = index_at(&indices[k], position);
    uint64_t previous = index_at(&indices[k], position - 1);
    if (index > previous)
        return true;
    checker->array = descriptor_array_name(ARRAY_INDICES, k);
    if (index == previous)
        return fault(checker, position, " repeats %" PRIu64 ", which makes a duplicate entry",
                     index);
    return fault(checker, position, " is %" PRIu64 " after %" PRIu64 "; indices must be sorted",
                 index, previous);
}

static bool check_order(struct checker *checker, const struct level *level, uint64_t nparents)
{
    const struct index_array *pointers = &checker->tensor->pointers[level->first];
    uint64_t start = 0;

    turn_to(checker, ARRAY_INDICES, level->first);
    for (uint64_t parent = 0; parent < nparents; parent++) {
        uint64_t end =
            level->first > 0 ? index_at(pointers, parent + 1) : checker->tensor->indices[0].nitems;
        for (uint64_t position = start + 1; position < end; position++) {
            if (!check_rise(checker, level, position))
                return false;
        }
        start = end;
    }
    return checker->nfaults == 0;
}

static bool check_sparse_level(struct checker *checker, const struct level *level,
                               uint64_t nparents)
{
    bool ok = level->first == 0 || check_pointers(checker, level->first, nparents);

    for (size_t k = 0; k < level->rank && context_goes_on(checker->context, ok); k++)
        ok &= check_indices(checker, level, level->first + k);
    return ok && check_order(checker, level, nparents);
}

/* The number of positions saturates, and so matches no array's length. */
static bool check_levels(struct checker *checker, uint64_t *npositions)
{
    const struct tensor *tensor = checker->tensor;
    const struct tensor_format *format = &tensor->descriptor.format;
    bool ok = true;

    *npositions = 1;
    for (size_t i = 0; i < format->nlevels && context_goes_on(checker->context, ok); i++) {
        const struct level *level = &format->levels[i];
        if (level->is_sparse) {
            ok &= check_sparse_level(checker, level, *npositions);
            *npositions = tensor->indices[level->first].nitems;
        }
        for (size_t k = 0; !level->is_sparse && k < level->rank; k++) {
            uint64_t extent = extent_of(tensor, level->first + k);
            *npositions = sercat_shape_product(1, &extent, *npositions);
        }
    }
    return ok;
}

static bool check_count(const struct checker *checker, uint64_t npositions)
{
    const struct descriptor *descriptor = &checker->tensor->descriptor;
    struct path descriptor_path =
        path_member(checker->arrays_path.parent, name_of(SERCAT_TENSOR_DESCRIPTOR));
    struct path path = path_member(&descriptor_path, name_of("number_of_stored_values"));

    if (npositions == UINT64_MAX)
        return path_report(checker->context, SERCAT_INVALID, NULL, &descriptor_path,
                           "the shape gives more stored values than 64 bits can count");
    if (descriptor->nstored != npositions)
        return path_report(checker->context, SERCAT_INVALID, NULL, &path,
                           "number_of_stored_values is %" PRIu64
                           ", but the shape and the indices give %" PRIu64,
                           descriptor->nstored, npositions);
    return true;
}

static bool check_values(struct checker *checker, uint64_t nvalues, uint64_t npositions)
{
    turn_to(checker, ARRAY_VALUES, 0);
    if (checker->tensor->descriptor.is_iso && nvalues != 1)
        fault(checker, WHOLE_ARRAY, " is iso, so it must hold one value, not %" PRIu64, nvalues);
    if (!checker->tensor->descriptor.is_iso && nvalues != npositions)
        fault(checker, WHOLE_ARRAY, " holds %" PRIu64 " values for %" PRIu64 " stored entries",
              nvalues, npositions);
    return checker->nfaults == 0;
}

static bool check_triangle(struct checker *checker)
{
    const struct descriptor *descriptor = &checker->tensor->descriptor;
    const struct entries stored = entries_as_stored(checker->tensor);

    if (descriptor->symmetry == SYMMETRY_NONE)
        return true;
    if (!entries_are_bounded(checker->context, checker->tensor))
        return false;
    turn_to(checker, format_ends_dense(&descriptor->format) ? ARRAY_VALUES : ARRAY_INDICES, 1);
    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);) {
        uint64_t row = entry.coordinates[0];
        uint64_t column = entry.coordinates[1];
        if ((descriptor->is_upper ? row > column : row < column) &&
            !fault(checker, entry.next - 1,
                   " is an entry at (%" PRIu64 ", %" PRIu64 "), outside the triangle of %s", row,
                   column, descriptor_structure_name(descriptor)))
            break;
    }
    return checker->nfaults == 0;
}

bool tensor_check(sercat_context *context, struct tensor *tensor, uint64_t nvalues,
                  const struct path *path)
{
    struct checker checker = {context, tensor, path_member(path, name_of("arrays")), NAME_NONE, 0};
    uint64_t npositions;
    bool ok = check_levels(&checker, &npositions);

    if (!context_goes_on(context, ok))
        return false;
    if (tensor->descriptor.lacks_nstored)
        tensor->descriptor.nstored = npositions;
    tensor->descriptor.lacks_nstored = false;
    ok &= check_count(&checker, npositions);
    ok &= check_values(&checker, nvalues, npositions);
    return ok && check_triangle(&checker);
}
