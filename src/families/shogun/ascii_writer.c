/* Writing a view as Shogun's ASCII format, with the types of a layout. */
#include "families/shogun/ascii.h"
#include "families/shogun/parameter.h"
#include "io/output.h"
#include "tree/convert.h"
#include "tree/members.h"

#include <inttypes.h>
#include <stdio.h>

struct ascii_writer {
    sercat_context *context;
    sercat_output *output;
    struct hash_table classes; /* from a "$type" to the address of a layout that has it */
};

/* The parameter that is being written. */
struct ascii_slot {
    struct ascii_type type;
    const sercat_node *layout;
    uint64_t nitems; /* so far */
};

static bool write_parameters(struct ascii_writer *writer, const sercat_node *view,
                             const sercat_node *layout, const struct path *path);

static bool check_list(const struct ascii_writer *writer, const sercat_node *value,
                       const struct path *path)
{
    return (node_kind(value) == SERCAT_LIST && node_count(value) <= INT32_MAX) ||
           path_report_mismatch(writer->context, value, "a list", path);
}

/* ---- Numbers ---- */

/* Shogun prints 16 digits. A value that it did not print itself may need more. */
static void write_float(sercat_output *output, const sercat_node *number)
{
    char text[NUMBER_MAX_NBYTES];
    long double longest;
    double real;

    if (node_type(number) == SERCAT_TYPE_LONGDOUBLE) {
        long double value = node_as_long_double(number);
        snprintf(text, sizeof text, "%.16Lg", value);
        if (!number_parse_long_double(text_of(text), &longest) || longest != value)
            snprintf(text, sizeof text, "%.21Lg", value);
    } else {
        double value = node_as_double(number);
        snprintf(text, sizeof text, "%.16g", value);
        if (node_type(number) == SERCAT_TYPE_FLOAT64 && ascii_parse_double(text_of(text), &real) &&
            real != value)
            snprintf(text, sizeof text, "%.17g", value);
    }
    output_string(output, text);
}

static bool write_scalar(struct ascii_writer *writer, enum sercat_type type,
                         const sercat_node *value, const struct path *path)
{
    sercat_node scalar = *value;
    char text[NUMBER_MAX_NBYTES];

    if (type == SERCAT_TYPE_COMPLEX128) {
        if (node_kind(value) != SERCAT_LIST || node_count(value) != 2)
            return path_report_mismatch(writer->context, value, "[re, im]", path);
        for (struct cursor part = cursor_start(value); cursor_next(&part);) {
            output_byte(writer->output, part.index == 0 ? '(' : ',');
            if (!write_scalar(writer, SERCAT_TYPE_FLOAT64, part.item, path))
                return false;
        }
        output_byte(writer->output, ')');
        return true;
    }
    if (!convert_scalar(writer->context, &scalar, type, path))
        return false;
    if (node_kind(&scalar) == SERCAT_BOOLEAN)
        output_byte(writer->output, node_is_true(&scalar) ? 't' : 'f');
    else if (node_kind(&scalar) == SERCAT_FLOAT)
        write_float(writer->output, &scalar);
    else
        output_bytes(writer->output, text,
                     (size_t)(node_format_number(text, &scalar, NUMBER_IOSTREAM) - text));
    return true;
}

/* ---- Items ---- */

static bool write_text(struct ascii_writer *writer, const sercat_node *value,
                       const struct path *path)
{
    sercat_node string = *value;

    if (!convert_string(writer->context, &string, path))
        return false;
    struct text text = node_text(&string);
    output_printf(writer->output, "%zu [", text.nbytes);
    for (size_t i = 0; i < text.nbytes; i++)
        output_printf(writer->output, "{%u}", (uint8_t)text.bytes[i]);
    output_byte(writer->output, ']');
    return true;
}

static bool write_entry(struct ascii_writer *writer, enum sercat_type type,
                        const sercat_node *entry, const struct path *path)
{
    struct cursor index = cursor_start(entry);
    struct cursor value = cursor_start(entry);

    if (node_count(entry) != 2 || !cursor_find(&index, name_of("index")) ||
        !cursor_find(&value, name_of("value")))
        return path_report_mismatch(writer->context, entry, "a record of index and value", path);
    output_byte(writer->output, ' ');
    if (!write_scalar(writer, SERCAT_TYPE_INT32, index.item, path))
        return false;
    output_string(writer->output, " {");
    return write_scalar(writer, type, value.item, path);
}

/* A String of numbers, or a Sparse vector. */
static bool write_sequence(struct ascii_writer *writer, const struct ascii_type *type,
                           const sercat_node *list, const struct path *path)
{
    bool is_sparse = type->item == ASCII_SPARSE;

    if (!check_list(writer, list, path))
        return false;
    output_printf(writer->output, "%" PRIu64 " %c", node_count(list), is_sparse ? '(' : '[');
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        output_string(writer->output, is_sparse ? "" : "{");
        if (!(is_sparse ? write_entry : write_scalar)(writer, type->scalar, cursor.item, &step))
            return false;
        output_byte(writer->output, '}');
    }
    output_byte(writer->output, is_sparse ? ')' : ']');
    return true;
}

/* NAME_NONE for null, and for the root. */
static name_id class_of(const sercat_node *object)
{
    struct text name;

    return node_get_string(node_member(object, "$type"), &name) ? name_intern(name) : NAME_NONE;
}

/* The layout of an object of that class: the one that stood at this place, or else any other. */
static const sercat_node *find_layout(const struct ascii_writer *writer,
                                      const struct ascii_slot *slot, name_id class)
{
    uint64_t position = LAYOUT_OBJECTS + slot->nitems;

    if (position < node_length(slot->layout) &&
        class_of(node_part(slot->layout, position)) == class)
        return node_part(slot->layout, position);
    return (const sercat_node *)hash_table_get(&writer->classes, class);
}

static bool write_object(struct ascii_writer *writer, const struct ascii_slot *slot,
                         const sercat_node *object, const struct path *path)
{
    name_id class = class_of(object);

    if (node_kind(object) == SERCAT_NULL) {
        output_string(writer->output, "null []");
        return true;
    }
    if (class == NAME_NONE)
        return path_report_mismatch(writer->context, object, "null or a record with a $type", path);
    const sercat_node *layout = find_layout(writer, slot, class);
    if (!layout)
        return path_report(writer->context, SERCAT_INVALID, node_source(object), path,
                           "the Shogun sample has no object of the class %s", NAME_STRING(class));
    for (const char *next = node_text(node_part(layout, 0)).bytes; *next && *next != '>'; next++)
        output_byte(writer->output, (char)(*next == '<' ? ' ' : *next));
    output_string(writer->output, " [\n");
    if (!write_parameters(writer, object, layout, path))
        return false;
    output_byte(writer->output, ']');
    return true;
}

static bool write_item(struct ascii_writer *writer, struct ascii_slot *slot,
                       const sercat_node *value, const struct path *path)
{
    bool ok;

    output_string(writer->output, slot->type.rank > 0 ? "{" : "");
    if (slot->type.item == ASCII_SCALAR)
        ok = write_scalar(writer, slot->type.scalar, value, path);
    else if (slot->type.item == ASCII_OBJECT)
        ok = write_object(writer, slot, value, path);
    else
        ok = slot->type.is_text ? write_text(writer, value, path)
                                : write_sequence(writer, &slot->type, value, path);
    output_string(writer->output, slot->type.rank > 0 ? "}" : "");
    slot->nitems++;
    return ok;
}

/* ---- Parameters ---- */

static bool write_vector(struct ascii_writer *writer, struct ascii_slot *slot,
                         const sercat_node *list, const struct path *path)
{
    output_printf(writer->output, "%" PRIu64 " (", node_count(list));
    for (struct cursor cursor = cursor_start(list); cursor_next(&cursor);) {
        struct path step = path_item(path, &cursor);
        if (!write_item(writer, slot, cursor.item, &step))
            return false;
    }
    return true;
}

/* A matrix goes column by column, so each of its rows has a cursor. */
struct matrix_row {
    sercat_node list;
    struct cursor cursor;
};

static bool write_matrix(struct ascii_writer *writer, struct ascii_slot *slot,
                         const sercat_node *list, const struct path *path)
{
    uint64_t nrows = node_count(list);
    /* Without rows the view cannot show the columns, so they stay as they were. */
    uint64_t ncolumns = node_magnitude(node_part(slot->layout, LAYOUT_NCOLUMNS));
    struct matrix_row *rows = sercat_allocate_array(writer->context, nrows, sizeof *rows);

    for (struct cursor row = cursor_start(list); rows && cursor_next(&row);) {
        struct path step = path_item(path, &row);
        if (row.index == 0)
            ncolumns = node_count(row.item);
        if (!check_list(writer, row.item, &step))
            return false;
        if (node_count(row.item) != ncolumns)
            return path_report_mismatch(writer->context, row.item, "a row as long as the first",
                                        &step);
        rows[row.index].list = node_lasting(writer->context, row.item);
        rows[row.index].cursor = cursor_start(&rows[row.index].list);
    }
    output_printf(writer->output, "%" PRIu64 " %" PRIu64 " (", nrows, ncolumns);
    for (uint64_t i = 0; rows && i < nrows * ncolumns; i++) {
        struct cursor *cursor = &rows[i % nrows].cursor;
        struct path row = path_index(path, i % nrows);
        struct path step = path_index(&row, i / nrows);
        if (!cursor_next(cursor) || !write_item(writer, slot, cursor->item, &step))
            return false;
    }
    return rows != NULL;
}

static bool write_parameter(struct ascii_writer *writer, const sercat_node *layout,
                            const sercat_node *value, const struct path *path)
{
    struct text spelling = node_text(node_part(layout, LAYOUT_TYPE));
    struct ascii_slot slot = {.layout = layout};
    bool ok;

    ascii_parse_type(spelling, &slot.type);
    output_printf(writer->output, "%s %.*s ", NAME_STRING(node_name(layout)), (int)spelling.nbytes,
                  spelling.bytes);
    if (slot.type.rank == 0)
        ok = write_item(writer, &slot, value, path);
    else
        ok = check_list(writer, value, path) &&
             (slot.type.rank == 1 ? write_vector : write_matrix)(writer, &slot, value, path);
    output_string(writer->output, slot.type.rank > 0 ? ")\n" : "\n");
    return ok;
}

/* A parameter that is registered twice is written twice, and the view has both in one list. */
static bool take_member(struct picker *picker, name_id name, bool has_namesake, sercat_node *value)
{
    struct picker_part *part = picker_find(picker, name);

    if (!part ||
        (has_namesake && !part->is_spread &&
         (node_kind(&part->node) != SERCAT_LIST || !picker_spread(picker, part))) ||
        part->ntaken == part->nitems)
        return false;
    *value = picker_take(picker, part);
    return true;
}

static bool write_parameters(struct ascii_writer *writer, const sercat_node *view,
                             const sercat_node *layout, const struct path *path)
{
    sercat_node members = *view;
    struct hash_table counts = {0};
    struct picker picker;
    bool ok = true;

    if (node_kind(view) != SERCAT_RECORD)
        return path_report_mismatch(writer->context, view, "a record of Shogun parameters", path);
    if (!members_unpack(writer->context, &members) ||
        !picker_begin(&picker, writer->context, &members))
        return false;
    for (sercat_node *part = NULL; node_next_part(layout, &part);)
        hash_table_put(&counts, node_name(part), hash_table_get(&counts, node_name(part)) + 1);
    for (sercat_node *part = NULL; ok && node_next_part(layout, &part);) {
        struct path step = path_member(path, node_name(part));
        sercat_node value;
        if (!take_member(&picker, step.name, hash_table_get(&counts, step.name) > 1, &value))
            ok = path_report(writer->context, SERCAT_INVALID, node_source(view), &step,
                             "this parameter of the Shogun sample is missing");
        else if (node_kind(part) == SERCAT_LIST)
            ok = write_parameter(writer, part, &value, &step);
    }
    ok = ok && parameter_report_spare(writer->context, &picker, path);
    picker_end(&picker, NULL);
    hash_table_free(&counts);
    return ok;
}

static void index_classes(struct hash_table *classes, const sercat_node *layout)
{
    if (class_of(layout) != NAME_NONE)
        hash_table_put(classes, class_of(layout), (size_t)layout);
    for (sercat_node *part = NULL; node_has_nodes(layout) && node_next_part(layout, &part);)
        index_classes(classes, part);
}

bool ascii_write(sercat_context *context, const sercat_node *view, const sercat_node *layout,
                 sercat_output *output)
{
    struct ascii_writer writer = {context, .output = output};

    index_classes(&writer.classes, layout);
    output_printf(output, "%s\n", ascii_header);
    bool ok = write_parameters(&writer, view, layout, NULL);
    hash_table_free(&writer.classes);
    return ok;
}
