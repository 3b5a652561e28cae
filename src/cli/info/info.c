/* sercat info: what an archive is, and an outline of what it holds. */
#include "cli/info/info.h"
#include "tree/code.h"

#include <inttypes.h>

static void write_size(sercat_output *output, uint64_t nbytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB"};
    double size = (double)nbytes / 1024;
    size_t unit = 0;

    for (; size >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1024;
    if (nbytes < 1024)
        output_printf(output, "%" PRIu64 " byte%s", nbytes, nbytes == 1 ? "" : "s");
    else
        output_printf(output, "%.1f %s", size, units[unit]);
}

static void write_title(const struct archive *archive, sercat_output *output)
{
    const struct settings *settings = &archive->context->settings;
    const sercat_input *input = archive->input;

    output_printf(output, "%s%s%s: format %s", terminal_colour(settings, COLOUR_BOLD),
                  terminal_printable(archive->context, text_of(archive->context->file)),
                  terminal_colour(settings, COLOUR_RESET), archive->encoding->name);
    if (archive->schema)
        output_printf(output, ", schema %s", archive->schema->name);
    if (archive->reading.entry && archive->reading.entry->name)
        output_printf(output, ", types %s", archive->reading.entry->name);
    if (input->content.bytes) {
        output_string(output, ", ");
        write_size(output, input->file_nbytes);
    }
    if (input->compression) {
        output_printf(output, " of %s, from ", input->compression);
        write_size(output, input->content.nbytes);
    }
    output_byte(output, '\n');
}

static void write_total(sercat_output *output, const struct survey_total *total)
{
    uint64_t nnumbers = total->numbers.nfinite + total->numbers.nnonfinite;

    if (nnumbers == 0)
        return;
    output_printf(output, "%" PRIu64 " number%s in ", nnumbers, nnumbers == 1 ? "" : "s");
    write_size(output, total->nbytes);
    if (total->numbers.nnonfinite > 0)
        output_printf(output, ", %" PRIu64 " non-finite", total->numbers.nnonfinite);
    output_byte(output, '\n');
}

static void write_globals(sercat_context *context, sercat_output *output)
{
    const struct code_note **notes = code_globals(context);

    for (size_t i = 0; notes[i]; i++)
        output_printf(output, "%s%s%s", i == 0 ? "globals: " : ", ",
                      terminal_printable(context, node_text(&notes[i]->value)),
                      notes[i + 1] ? "" : "\n");
}

static bool show_outline(struct session *session, struct archive *archive)
{
    bool as_json = session_has(session, OPTION_JSON);

    if (!archive_load(archive) || !archive_view(archive))
        return false;
    struct place *root = survey_view(archive, archive->view);
    struct outline_row *rows = outline_make(archive, root);
    struct survey_total total = survey_total(root);
    if (!rows || !chunks_count(archive, &total.chunks))
        return false;
    if (!as_json && !session_has(session, OPTION_ALL))
        outline_fold(archive->context, rows);
    if (session_has(session, OPTION_HISTOGRAM))
        survey_histograms(archive, root);
    if (as_json) {
        outline_write_json(archive, rows, &total, session->output);
    } else {
        write_title(archive, session->output);
        outline_write_table(archive, rows, session->output);
        write_total(session->output, &total);
        write_globals(archive->context, session->output);
        chunks_write_lines(total.chunks, session->output);
    }
    return true;
}

static bool show_offsets(struct session *session, struct archive *archive)
{
    bool ok = archive_load(archive);

    if (!archive->stored && !archive->outcome.reading.partial)
        return false;
    if (!archive->encoding->operations->offsets)
        return sercat_report(archive->context, SERCAT_UNSUPPORTED, NULL, NULL,
                             "--offsets needs a cereal binary, but this is %s",
                             archive->encoding->name);
    if (session_has(session, OPTION_JSON)) {
        offsets_write_json(archive, session->output);
    } else {
        write_title(archive, session->output);
        offsets_write_table(archive, session->output);
    }
    return ok;
}

static bool run(struct session *session)
{
    if (!session_has(session, OPTION_OFFSETS))
        return session_each_archive(session, show_outline);
    if (session_has(session, OPTION_PATH) || session_has(session, OPTION_MANY))
        return terminal_message("--offsets and %s cannot be used together",
                                session->reading.many ? "--many" : "--path");
    session->reading.keep_stored = true;
    return session_each_archive(session, show_offsets);
}

static const struct command_option options[] = {
    {OPTION_HISTOGRAM, "--histogram", "draw how the numbers of each array are spread"},
    {OPTION_ALL, "--all", "give each of many like layers its own line"},
    {OPTION_JSON, "--json", "print one JSON document for each file"},
    {OPTION_OFFSETS, "--offsets", "list the bytes that each value of a binary takes"},
    {0},
};

const struct command info_command = {
    .name = "info",
    .operands = "[FILE...]",
    .summary = "outline what an archive holds",
    .description =
        "Print the format, the schema and a line for each value or array. Statistics\n"
        "leave out NaN and the infinities, which are counted apart. The items of a long\n"
        "list share a line, such as .records[].id, and so do like layers; --path looks\n"
        "closer. For a damaged binary, --offsets lists all that comes before the fault.\n",
    .example = "  sercat info model.json\n"
               "  sercat info --offsets --types model.types.json model.bin\n",
    .max_operands = ANY_NUMBER,
    .options = options,
    .reads_archives = true,
    .run = run,
};
