#include "tensor/entries.h"

#define NO_POSITION UINT64_MAX

struct entries entries_as_stored(const struct tensor *tensor)
{
    return (struct entries){.tensor = tensor, .nentries = tensor->descriptor.nstored};
}

struct entries entries_unfolded(const struct tensor *tensor)
{
    return (struct entries){tensor, tensor->descriptor.nstored,
                            .adds_mirrors = tensor->descriptor.symmetry != SYMMETRY_NONE};
}

bool entries_are_bounded(sercat_context *context, const struct tensor *tensor)
{
    const struct descriptor *descriptor = &tensor->descriptor;

    return !descriptor->is_iso || !format_ends_dense(&descriptor->format) ||
           context_has_room(context,
                            sercat_shape_product(1, &descriptor->nstored, sizeof(sercat_node)));
}

static bool is_kept(const struct entry *entry, const void *dropped)
{
    return !dropped || memcmp(entry->stored, dropped, entry->entries->tensor->element->nbytes) != 0;
}

/* The last column holds twice the value's offset, plus 1 for a mirror image. */
struct entry_table *entries_tabulate(sercat_context *context, const struct entries *entries,
                                     const uint8_t *axes, const void *dropped)
{
    const char *values = entries->tensor->values;
    size_t rank = entries->tensor->descriptor.rank;
    bool needs_count = dropped || entries->adds_mirrors;
    uint64_t nrows = needs_count ? 0 : entries->nentries;
    uint64_t row = 0;

    for (struct entry entry = entry_start(entries, 0); needs_count && entry_next(&entry);)
        nrows += is_kept(&entry, dropped);
    struct entry_table *table = entry_table_new(context, nrows, rank, rank + 1);
    if (!table)
        return NULL;
    for (struct entry entry = entry_start(entries, 0); entry_next(&entry);) {
        if (!is_kept(&entry, dropped))
            continue;
        for (size_t k = 0; k < rank; k++)
            table->columns[k][row] = entry.coordinates[axes[k]];
        table->columns[rank][row++] =
            2 * (uint64_t)((const char *)entry.stored - values) + entry.is_mirror;
    }
    entry_table_sort(table, context->settings.threads);
    return table;
}

void entry_point_at(struct entry *entry, const struct entry_table *table, uint64_t row)
{
    uint64_t source = table->columns[table->nkeys][row];

    entry->stored = (const char *)entry->entries->tensor->values + source / 2;
    entry->is_mirror = source % 2 == 1;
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
    const struct entries unfolded = entries_unfolded(tensor);
    const struct tensor_format by_row = format_dense(tensor->descriptor.rank, SERCAT_ROW_MAJOR);
    entries->table = entries_tabulate(context, &unfolded, by_row.axes, NULL);
    if (!entries->table)
        return NULL;
    entries->nentries = entries->table->nrows;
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

/* Goes from an entry to its mirror image and returns true, or goes back. The diagonal has none. */
static bool turn_over(struct entry *entry)
{
    uint64_t row = entry->coordinates[0];

    entry->coordinates[0] = entry->coordinates[1];
    entry->coordinates[1] = row;
    entry->is_mirror = !entry->is_mirror && row != entry->coordinates[0];
    return entry->is_mirror;
}

bool entry_next(struct entry *entry)
{
    const struct entries *entries = entry->entries;
    const struct tensor *tensor = entries->tensor;

    if (entries->adds_mirrors && turn_over(entry))
        return true;
    if (entry->next >= entries->nentries)
        return false;
    uint64_t position = entry->next++;
    entry->is_mirror = false;
    if (entries->dense) {
        load_dense(entry, entries->dense, position);
    } else if (entries->table) {
        for (size_t axis = 0; axis < tensor->descriptor.rank; axis++)
            entry->coordinates[axis] = entries->table->columns[axis][position];
        entry_point_at(entry, entries->table, position);
    } else {
        climb_levels(entry, position);
        entry->stored = (const char *)tensor->values +
                        (tensor->descriptor.is_iso ? 0 : position * tensor->element->nbytes);
    }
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
    const struct entries entries = entries_unfolded(tensor);

    for (struct entry entry = entry_start(&entries, 0); entry_next(&entry);) {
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
