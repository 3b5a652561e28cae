/* An outline for programs. */
#include "cli/info/info.h"
#include "tree/code.h"

void info_begin_report(struct report *report, const struct archive *archive)
{
    const sercat_input *input = archive->input;

    report_begin_record(report, NULL);
    report_string(report, "file", archive->context->file);
    report_string(report, "format", archive->encoding->name);
    report_value(report, "size",
                 input->content.bytes ? node_unsigned(input->file_nbytes) : node_null());
}

static void write_statistics(struct report *report, const struct statistics *numbers)
{
    if (numbers->nfinite > 0) {
        report_number(report, "min", numbers->min, numbers->has_floats);
        report_number(report, "max", numbers->max, numbers->has_floats);
        report_measure(report, "mean", statistics_mean(numbers));
        report_measure(report, "std", statistics_deviation(numbers));
        report_measure(report, "norm", statistics_norm(numbers));
    }
    if (numbers->nfinite > 0 || numbers->nnonfinite > 0)
        report_count(report, "non_finite", numbers->nnonfinite);
}

/* null stands for lists of different lengths. */
static void write_shape(struct report *report, const struct outline_row *row)
{
    report_begin_list(report, "shape");
    for (const struct extent *extent = row->shape; extent < row->shape + row->rank; extent++)
        report_value(report, NULL,
                     extent->min == extent->max ? node_unsigned(extent->min) : node_null());
    report_end(report);
}

static void write_tensor(struct report *report, const struct outline_row *row)
{
    const struct descriptor *descriptor = &row->tensor->descriptor;

    report_string(report, "layout", descriptor->format.name);
    report_string(report, "structure", descriptor_structure_name(descriptor));
    report_count(report, "stored", descriptor->nstored);
    report_number(report, "density", row->density, true);
}

static void write_row(struct report *report, const struct outline_row *row)
{
    report_begin_record(report, NULL);
    report_string(report, "path", row->path);
    report_string(report, "type", row->type);
    write_shape(report, row);
    if (row->tensor)
        write_tensor(report, row);
    else
        report_count(report, "count", row->values->nvalues);
    if (row->node_name.bytes)
        report_value(report, "name", node_string(row->node_name));
    if (row->value)
        report_value(report, "value", *row->value);
    write_statistics(report, &row->values->numbers);
    if (row->values->booleans.nfinite > 0)
        report_number(report, "true", row->values->booleans.sum, false);
    if (row->values->histogram)
        report_counts(report, "histogram", row->values->histogram, HISTOGRAM_NBINS);
    report_end(report);
}

void outline_write_json(const struct archive *archive, const struct outline_row *rows,
                        const struct survey_total *total, sercat_output *output)
{
    struct report report = {.output = output};

    info_begin_report(&report, archive);
    report_string(&report, "schema", archive->schema->name);
    report_string(&report, "types", archive->reading.entry ? archive->reading.entry->name : NULL);
    report_count(&report, "numbers", total->numbers.nfinite + total->numbers.nnonfinite);
    report_count(&report, "bytes", total->nbytes);
    report_begin_list(&report, "globals");
    for (const struct code_note **note = code_globals(archive->context); *note; note++)
        report_value(&report, NULL, (*note)->value);
    report_end(&report);
    chunks_write_json(total->chunks, &report);
    report_begin_list(&report, "outline");
    for (const struct outline_row *row = rows; row; row = row->next)
        write_row(&report, row);
    report_end(&report);
    report_end(&report);
}
