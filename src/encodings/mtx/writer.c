#include "encodings/mtx/mtx.h"

#include "io/output.h"
#include "tensor/entries.h"

#define SLICE_NENTRIES 32768
/* Two indices and two numbers, each with a separator. */
#define MAX_LINE_NBYTES ((size_t)4 * (NUMBER_MAX_NBYTES + 1))

struct mtx_writer {
    sercat_context *context;
    const struct tensor *tensor;
    struct mtx_header header;
    struct entries entries;
    bool mirrors; /* the upper triangle is stored, and the lower one written */
};

static bool take_comment(struct mtx_writer *writer, const sercat_node *members)
{
    for (struct cursor cursor = cursor_start(members); cursor_next(&cursor);) {
        struct path path = path_item(NULL, &cursor);
        struct text text;
        if (name_is(cursor.label, "comment") && node_get_string(cursor.item, &text))
            writer->header.comment = text;
        else if (!path_report(writer->context, SERCAT_LOSS, NULL, &path,
                              "Matrix Market holds no attribute or child but a comment"))
            return false;
    }
    return true;
}

static bool take_shape(struct mtx_writer *writer)
{
    const struct descriptor *descriptor = &writer->tensor->descriptor;

    if (descriptor->rank != 1 && descriptor->rank != 2)
        return sercat_report(writer->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "Matrix Market holds a matrix, not a tensor of rank %zu",
                             descriptor->rank);
    writer->header.shape[0] = descriptor->shape[0];
    writer->header.shape[1] = descriptor->rank == 2 ? descriptor->shape[1] : 1;
    writer->header.is_array = tensor_is_dense(writer->tensor) || writer->tensor->is_full_triangle;
    return descriptor->rank == 2 ||
           sercat_report(writer->context, SERCAT_LOSS, NULL, ".binsparse.shape",
                         "Matrix Market holds a vector only as a matrix of one column");
}

static bool check_fill(const struct mtx_writer *writer)
{
    const struct tensor *tensor = writer->tensor;
    const uint8_t *fill = writer->header.is_array ? NULL : tensor->fill;

    for (size_t i = 0; fill && i < tensor->element->nbytes; i++) {
        if (fill[i] != 0)
            return sercat_report(writer->context, SERCAT_LOSS, NULL, ".arrays.fill_value",
                                 "Matrix Market cannot hold a fill other than zero");
    }
    return true;
}

static bool has_entry(const struct tensor *tensor, bool (*test)(struct entry *))
{
    const struct entries stored = entries_as_stored(tensor);

    for (struct entry entry = entry_start(&stored, 0); entry_next(&entry);) {
        if (test(&entry))
            return true;
    }
    return false;
}

static bool exceeds_int64(struct entry *entry)
{
    return !element_holds_integer(SERCAT_TYPE_INT64, entry_value(entry));
}

static bool is_on_diagonal(struct entry *entry)
{
    return entry->coordinates[0] == entry->coordinates[1];
}

static bool is_nonzero_on_diagonal(struct entry *entry)
{
    return is_on_diagonal(entry) && !entry_is_zero(entry);
}

static bool choose_field(struct mtx_writer *writer)
{
    const struct tensor *tensor = writer->tensor;
    enum sercat_type type = tensor->element->type;
    enum mtx_field *field = &writer->header.field;

    if (element_is_complex(type))
        *field = MTX_COMPLEX;
    else if (element_is_float(type))
        *field = MTX_REAL;
    else if (type == SERCAT_TYPE_BOOL)
        *field =
            writer->header.is_array || has_entry(tensor, entry_is_zero) ? MTX_INTEGER : MTX_PATTERN;
    else if (type == SERCAT_TYPE_UINT64 && has_entry(tensor, exceeds_int64))
        *field = MTX_UNSIGNED;
    else if (element_is_integer(type))
        *field = MTX_INTEGER;
    else
        return sercat_report(writer->context, SERCAT_UNSUPPORTED, NULL, ".arrays.values",
                             "Matrix Market holds numbers, not values of the type %s",
                             tensor->descriptor.value_type);
    return true;
}

/* An array goes column by column, which is row by row in the transpose of what is stored. */
static const struct tensor *transpose(sercat_context *context, const struct tensor *matrix)
{
    struct tensor *turned = sercat_allocate(context, sizeof *turned);
    uint64_t *shape = sercat_allocate(context, 2 * sizeof *shape);

    *turned = *matrix;
    for (size_t axis = 0; axis < 2; axis++) {
        shape[axis] = matrix->descriptor.shape[1 - axis];
        turned->descriptor.format.axes[axis] = matrix->descriptor.format.axes[1 - axis];
    }
    turned->descriptor.shape = shape;
    turned->descriptor.symmetry = SYMMETRY_NONE;
    return turned;
}

static bool choose_entries(struct mtx_writer *writer)
{
    const struct tensor *tensor = writer->tensor;
    const struct descriptor *descriptor = &tensor->descriptor;
    const struct entries stored = entries_as_stored(tensor);
    const struct entries *entries = &stored;
    /* Only a general matrix can hold a skew one's diagonal, unless that is zero. */
    bool unfolds =
        descriptor->symmetry == SYMMETRY_SKEW && has_entry(tensor, is_nonzero_on_diagonal);

    writer->header.symmetry = unfolds ? SYMMETRY_NONE : descriptor->symmetry;
    writer->mirrors = writer->header.symmetry != SYMMETRY_NONE && descriptor->is_upper;
    if ((unfolds || writer->mirrors) && !entries_element(writer->context, tensor, NULL))
        return false;
    if (unfolds)
        entries = entries_of(writer->context, tensor);
    else if (writer->header.is_array && descriptor->rank == 2)
        entries = entries_of(writer->context, transpose(writer->context, tensor));
    if (!entries)
        return false;
    writer->entries = *entries;
    writer->header.nentries = entries->nentries;
    return true;
}

/* Follows each number with a space. */
static char *format_value(char *next, const sercat_node *value)
{
    if (node_kind(value) == SERCAT_LIST) {
        for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);)
            next = format_value(next, cursor.item);
        return next;
    }
    if (node_kind(value) == SERCAT_BOOLEAN)
        *next++ = node_is_true(value) ? '1' : '0';
    else
        next = node_format_number(next, value, NUMBER_IOSTREAM);
    *next++ = ' ';
    return next;
}

/* Nearly every file is of doubles, which need no node. */
static char *format_entry(char *next, struct entry *entry, enum sercat_type type)
{
    double real;

    if (type != SERCAT_TYPE_FLOAT64 || entry->is_mirror)
        return format_value(next, entry_value(entry));
    memcpy(&real, entry->stored, sizeof real);
    next = number_format_double(next, real, NUMBER_IOSTREAM);
    *next++ = ' ';
    return next;
}

static void write_slice(sercat_output *output, uint64_t first, uint64_t end, const void *state)
{
    const struct mtx_writer *writer = state;
    struct entry entry = entry_start(&writer->entries, first);

    for (uint64_t i = first; i < end && entry_next(&entry); i++) {
        char *next = output_reserve(output, MAX_LINE_NBYTES);
        for (size_t axis = 0; axis < 2 && !writer->header.is_array; axis++) {
            next = number_format_unsigned(next, entry.coordinates[axis ^ writer->mirrors] + 1);
            *next++ = ' ';
        }
        if (writer->mirrors)
            entry.is_mirror = !is_on_diagonal(&entry);
        if (writer->header.field != MTX_PATTERN)
            next = format_entry(next, &entry, writer->tensor->element->type);
        next[-1] = '\n';
        output->next = next;
    }
}

bool mtx_write(sercat_context *context, const sercat_node *node, sercat_output *output)
{
    const struct tensor *tensor = tensor_from_node(context, node);
    struct mtx_writer writer = {.context = context, .tensor = tensor};

    if (!take_shape(&writer) || !entries_are_bounded(context, tensor) || !choose_field(&writer) ||
        !check_fill(&writer) || !take_comment(&writer, &tensor->attributes) ||
        !take_comment(&writer, &tensor->children) || !choose_entries(&writer))
        return false;
    mtx_write_header(&writer.header, output);
    output_in_parallel(output, writer.entries.nentries, SLICE_NENTRIES, write_slice, &writer);
    return true;
}
