#include "cli/info/json.h"

#include "cli/info/outline.h"
#include "encodings/json/json.h"

#include <inttypes.h>
#include <math.h>

static void write_plain(sercat_output *output, sercat_node value)
{
    json_write_plain(&value, &(struct settings){.compact = true, .threads = 1}, output);
}

void info_json_begin(const struct archive *archive, sercat_output *output)
{
    const sercat_input *input = archive->input;
    sercat_node size = input->content.bytes ? node_unsigned(input->file_nbytes) : node_null();

    output_string(output, "{\"file\":");
    write_plain(output, node_string(text_of(archive->context->file)));
    info_json_string(output, "format", archive->encoding->name);
    info_json_value(output, "size", &size);
}

void info_json_value(sercat_output *output, const char *name, const sercat_node *value)
{
    output_printf(output, ",\"%s\":", name);
    write_plain(output, *value);
}

void info_json_string(sercat_output *output, const char *name, const char *string)
{
    sercat_node value = node_string(text_of(string));
    info_json_value(output, name, &value);
}

/* In the fewest digits that keep it. */
static void write_number(sercat_output *output, const char *name, long double number, bool is_float)
{
    sercat_node value = node_float((double)number);

    if (!is_float)
        output_printf(output, ",\"%s\":%.0Lf", name, number);
    else if (node_real(&value) != number)
        output_printf(output, ",\"%s\":%.21Lg", name, number);
    else
        info_json_value(output, name, &value);
}

static void write_statistics(sercat_output *output, const struct statistics *numbers)
{
    if (numbers->nfinite > 0) {
        long double mean = statistics_mean(numbers);
        write_number(output, "min", numbers->min, numbers->has_floats);
        write_number(output, "max", numbers->max, numbers->has_floats);
        write_number(output, "mean", isnormal((double)mean) ? (double)mean : mean, true);
    }
    if (numbers->nfinite > 0 || numbers->nnonfinite > 0)
        output_printf(output, ",\"non_finite\":%" PRIu64, numbers->nnonfinite);
}

/* null stands for lists of different lengths. */
static void write_shape(sercat_output *output, const struct outline_row *row)
{
    output_string(output, ",\"shape\":[");
    for (size_t axis = 0; axis < row->rank; axis++) {
        const struct extent *extent = &row->shape[axis];
        output_string(output, axis > 0 ? "," : "");
        write_plain(output, extent->min == extent->max ? node_unsigned(extent->min) : node_null());
    }
    output_byte(output, ']');
}

static void write_tensor(sercat_output *output, const struct outline_row *row)
{
    const struct descriptor *descriptor = &row->tensor->descriptor;
    const char *structure = descriptor_structure_name(descriptor);

    info_json_string(output, "layout", descriptor->format.name);
    if (structure)
        info_json_string(output, "structure", structure);
    output_printf(output, ",\"stored\":%" PRIu64, descriptor->nstored);
    write_number(output, "density", row->density, true);
}

static void write_row(sercat_output *output, const struct outline_row *row)
{
    output_string(output, "{\"path\":");
    write_plain(output, node_string(text_of(row->path)));
    info_json_string(output, "type", row->type);
    write_shape(output, row);
    if (row->tensor)
        write_tensor(output, row);
    else
        output_printf(output, ",\"count\":%" PRIu64, row->values->nvalues);
    if (row->node_name.bytes) {
        sercat_node name = node_string(row->node_name);
        info_json_value(output, "name", &name);
    }
    if (row->value)
        info_json_value(output, "value", row->value);
    write_statistics(output, &row->values->numbers);
    if (row->values->booleans.nfinite > 0)
        write_number(output, "true", row->values->booleans.sum, false);
    output_byte(output, '}');
}

void outline_write_json(const struct archive *archive, const struct outline_row *rows,
                        sercat_output *output)
{
    info_json_begin(archive, output);
    info_json_string(output, "schema", archive->schema->name);
    output_string(output, ",\"outline\":[");
    for (const struct outline_row *row = rows; row; row = row->next) {
        write_row(output, row);
        output_string(output, row->next ? "," : "");
    }
    output_string(output, "]}\n");
}
