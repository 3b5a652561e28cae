#include "tensor/entries.h"

#define NO_POSITION UINT64_MAX

struct entries entries_as_stored(const struct tensor *tensor)
{
    return (struct entries){.tensor = tensor, .nentries = tensor->descriptor.nstored};
}

bool entries_are_bounded(sercat_context *context, const struct tensor *tensor)
{
    const struct descriptor *descriptor = &tensor->descriptor;
    uint64_t nbytes;

    if (!descriptor->is_iso || !format_ends_dense(&descriptor->format))
        return true;
    if (__builtin_mul_overflow(descriptor->nstored, sizeof(sercat_node), &nbytes))
        nbytes = UINT64_MAX;
    return context_has_room(context, nbytes);
}

static bool has_mirror(const struct entry *entry)
{
    return entry->entries->tensor->descriptor.symmetry != SYMMETRY_NONE &&
           entry->coordinates[0] != entry->coordinates[1];
}

static uint64_t count_mirrors(const struct entries *stored)
{
    uint64_t count = 0;

    if (stored->tensor->descriptor.symmetry == SYMMETRY_NONE)
        return 0;
    for (struct entry entry = entry_start(stored, 0); entry_next(&entry);)
        count += has_mirror(&entry);
    return count;
}

/* After the coordinates comes the source: twice the stored position, plus 1 for a mirror image. */
static const struct entry_table *sort_entries(sercat_context *context, const struct entries *stored)
{
    size_t rank = stored->tensor->descriptor.rank;
    struct entry_table *table =
        entry_table_new(context, stored->nentries + count_mirrors(stored), rank, rank + 1);
    uint64_t row = 0;

    if (!table)
        return NULL;
    for (struct entry entry = entry_start(stored, 0); entry_next(&entry);) {
        uint64_t source = 2 * (entry.next - 1);
        for (size_t axis = 0; axis < rank; axis++)
            table->columns[axis][row] = entry.coordinates[axis];
        table->columns[rank][row++] = source;
        if (has_mirror(&entry)) {
            table->columns[0][row] = entry.coordinates[1];
            table->columns[1][row] = entry.coordinates[0];
            table->columns[2][row++] = source + 1;
        }
    }
    entry_table_sort(table, context->settings.threads);
    return table;
}

const struct entries *entries_of(sercat_context *context, const struct tensor *tensor)
{
    struct entries *entries = sercat_allocate(context, sizeof *entries);

    *entries = entries_as_stored(tensor);
    if (!entries_are_bounded(context, tensor))
        return NULL;
    if (tensor->descriptor.symmetry == SYMMETRY_NONE &&
        !format_is_transposed(&tensor->descriptor.format))
        return entries;
    if (tensor_is_dense(tensor)) {
        entries->dense = tensor_as_array(context, tensor);
        return entries;
    }
    const struct entry_table *table = sort_entries(context, entries);
    if (!table)
        return NULL;
    entries->columns = table->columns;
    entries->nentries = table->nrows;
    return entries;
}

struct entry entry_start(const struct entries *entries, uint64_t first)
{
    struct entry entry = {.entries = entries, .next = first};

    for (size_t i = 0; i < entries->tensor->descriptor.format.nlevels; i++)
        entry.positions[i] = NO_POSITION;
    return entry;
}

/* The parent that owns a position. It is usually that of the position before, or the next. */
static uint64_t find_parent(const struct index_array *pointers, uint64_t position,
                            uint64_t previous)
{
    uint64_t low = previous == NO_POSITION ? 0 : previous;
    uint64_t step = 1;

    while (step < pointers->nitems - low && index_at(pointers, low + step) <= position) {
        low += step;
        step *= 2;
    }
    while ((step /= 2) > 0) {
        if (step < pointers->nitems - low && index_at(pointers, low + step) <= position)
            low += step;
    }
    return low;
}

/* Finds the coordinates of a stored position. It stops at the first level that has not moved. */
static void climb_levels(struct entry *entry, uint64_t position)
{
    const struct tensor *tensor = entry->entries->tensor;
    const struct tensor_format *format = &tensor->descriptor.format;

    for (size_t i = format->nlevels; i-- > 0 && entry->positions[i] != position;) {
        const struct level level = format->levels[i];
        entry->positions[i] = position;
        for (size_t k = level.first + level.rank; k-- > level.first;) {
            size_t axis = format->axes[k];
            if (level.is_sparse) {
                entry->coordinates[axis] = index_at(&tensor->indices[k], position);
            } else {
                entry->coordinates[axis] = position % tensor->descriptor.shape[axis];
                position /= tensor->descriptor.shape[axis];
            }
        }
        if (level.is_sparse && i > 0)
            position =
                find_parent(&tensor->pointers[level.first], position, entry->positions[i - 1]);
    }
}

static void load_dense(struct entry *entry, const sercat_array *array, uint64_t number)
{
    const char *stored = array->data;

    for (size_t axis = array->rank; axis-- > 0;) {
        entry->coordinates[axis] = number % array->shape[axis];
        number /= array->shape[axis];
        stored += entry->coordinates[axis] * array->strides[axis];
    }
    entry->stored = stored;
}

bool entry_next(struct entry *entry)
{
    const struct entries *entries = entry->entries;
    const struct tensor *tensor = entries->tensor;

    if (entry->next >= entries->nentries)
        return false;
    uint64_t position = entry->next++;
    entry->is_mirror = false;
    if (entries->dense) {
        load_dense(entry, entries->dense, position);
        return true;
    }
    if (entries->columns) {
        size_t rank = tensor->descriptor.rank;
        uint64_t source = entries->columns[rank][position];
        for (size_t axis = 0; axis < rank; axis++)
            entry->coordinates[axis] = entries->columns[axis][position];
        entry->is_mirror = source % 2 == 1;
        position = source / 2;
    } else {
        climb_levels(entry, position);
    }
    entry->stored = (const char *)tensor->values +
                    (tensor->descriptor.is_iso ? 0 : position * tensor->element->nbytes);
    return true;
}

/* Flips a float's sign bit, which leaves the rest of a NaN as it is. */
static void negate_float(void *bytes, size_t nbytes)
{
    ((uint8_t *)bytes)[__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? nbytes - 1 : 0] ^= 0x80;
}

/* The value as an element, unless it is a negated integer. */
static const void *entry_bytes(struct entry *entry)
{
    const struct tensor *tensor = entry->entries->tensor;
    enum symmetry symmetry = tensor->descriptor.symmetry;
    size_t nbytes = tensor->element->nbytes;

    if (!entry->is_mirror || symmetry == SYMMETRY_SYMMETRIC ||
        element_is_integer(tensor->element->type))
        return entry->stored;
    char *parts = memcpy(entry->mirrored, entry->stored, nbytes);
    if (element_is_complex(tensor->element->type)) {
        nbytes /= 2;
        negate_float(parts + nbytes, nbytes);
    }
    if (symmetry == SYMMETRY_SKEW)
        negate_float(parts, nbytes);
    return parts;
}

const sercat_node *entry_value(struct entry *entry)
{
    const struct tensor *tensor = entry->entries->tensor;
    sercat_node *node = &entry->node;

    *node = array_element_value(tensor->element, entry_bytes(entry), &entry->packed);
    if (entry->is_mirror && tensor->descriptor.symmetry == SYMMETRY_SKEW &&
        node_kind(node) == SERCAT_INTEGER && node_magnitude(node) > 0) {
        node_negate(node);
        if (!element_holds_integer(node_type(node), node))
            node_set_type(node, SERCAT_TYPE_NONE);
    }
    return node;
}

static bool is_zero(const sercat_node *value)
{
    if (node_kind(value) == SERCAT_BOOLEAN)
        return !node_is_true(value);
    if (node_is_number(value))
        return node_as_double(value) == 0;
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        if (!is_zero(cursor.item))
            return false;
    }
    return node_is_container(value);
}

bool entry_is_zero(struct entry *entry)
{
    return is_zero(entry_value(entry));
}

void entry_store(struct entry *entry, const sercat_element *element, void *bytes)
{
    if (element_is_integer(element->type))
        element_store(element->type, entry_value(entry), bytes);
    else
        memcpy(bytes, entry_bytes(entry), element->nbytes);
}

static bool holds_every_value(const struct tensor *tensor, enum sercat_type type)
{
    const struct entries stored = entries_as_stored(tensor);

    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);) {
        if (!element_holds_integer(type, entry_value(&entry)))
            return false;
        entry.is_mirror = has_mirror(&entry);
        if (!element_holds_integer(type, entry_value(&entry)))
            return false;
    }
    if (!tensor->fill)
        return true;
    sercat_node fill = element_load(tensor->element->type, tensor->fill);
    return element_holds_integer(type, &fill);
}

const sercat_element *entries_element(sercat_context *context, const struct tensor *tensor,
                                      const struct path *path)
{
    enum sercat_type type = tensor->element->type;

    if (tensor->descriptor.symmetry != SYMMETRY_SKEW || !element_is_integer(type) ||
        holds_every_value(tensor, type))
        return tensor->element;
    if (holds_every_value(tensor, SERCAT_TYPE_INT64))
        return sercat_element_of(SERCAT_TYPE_INT64);
    path_report(context, SERCAT_UNSUPPORTED, NULL, path,
                "no integer type holds both the values of this skew matrix and their negatives");
    return NULL;
}
