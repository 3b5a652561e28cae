/* diff's report for programs, of diff.h: one line of JSON for each finding. */
#include "cli/report/diff.h"

#include "encodings/json/json.h"

#include <inttypes.h>

static void write_value(sercat_output *output, const sercat_node *value)
{
    static const struct settings compact = {.threads = 1, .compact = true};

    json_write_plain(value, &compact, output);
}

void diff_write_member(sercat_output *output, const char *name, sercat_node value)
{
    output_printf(output, ",\"%s\":", name);
    write_value(output, &value);
}

static void write_text(sercat_output *output, const char *name, const char *text)
{
    if (text)
        diff_write_member(output, name, node_string(text_of(text)));
}

static void write_counts(sercat_output *output, const uint64_t *counts, size_t ncounts)
{
    output_byte(output, '[');
    for (size_t i = 0; i < ncounts; i++)
        output_printf(output, "%s%" PRIu64, i > 0 ? "," : "", counts[i]);
    output_byte(output, ']');
}

static void write_position(sercat_output *output, const struct tally *tally,
                           const struct difference *difference)
{
    uint64_t position[SHAPE_MAX_RANK];

    tally_position(tally, difference, position);
    write_counts(output, position, tally->shape->rank);
}

static void write_largest(sercat_output *output, const char *name, const struct tally *tally,
                          const struct difference *difference, double distance)
{
    diff_write_member(output, name, distance == DISTANCE_NONE ? node_null() : node_float(distance));
    if (tally->count == 0 || distance == DISTANCE_NONE)
        return;
    output_printf(output, ",\"%s_at\":", name);
    write_position(output, tally, difference);
}

static void write_tally(sercat_output *output, const struct tally *tally)
{
    diff_write_member(output, "count", node_unsigned(tally->count));
    write_largest(output, "max_abs", tally, &tally->most_absolute,
                  tally->most_absolute.distance.absolute);
    write_largest(output, "max_rel", tally, &tally->most_relative,
                  tally->most_relative.distance.relative);
    output_string(output, ",\"differences\":[");
    for (size_t i = 0; i < tally->nlisted; i++) {
        output_string(output, i > 0 ? ",{\"at\":" : "{\"at\":");
        write_position(output, tally, &tally->listed[i]);
        diff_write_member(output, "old", tally->listed[i].old_value);
        diff_write_member(output, "new", tally->listed[i].new_value);
        output_byte(output, '}');
    }
    output_byte(output, ']');
}

static void write_shapes(const struct diff_report *report, const struct finding *finding)
{
    sercat_output *output = report->output;

    output_string(output, ",\"old_shape\":");
    write_counts(output, finding->old_shape->extents, finding->old_shape->rank);
    output_string(output, ",\"new_shape\":");
    write_counts(output, finding->new_shape->extents, finding->new_shape->rank);
    if (!finding->tally)
        return;
    bool has_grown = finding->new_shape->extents[0] > finding->old_shape->extents[0];
    output_printf(output, ",\"%s\":[", has_grown ? "appended" : "dropped");
    struct cursor cursor = diff_extra_items(finding);
    for (size_t i = 0; i < report->max_listed && cursor_next(&cursor); i++) {
        output_string(output, i > 0 ? "," : "");
        write_value(output, cursor.item);
    }
    output_byte(output, ']');
}

void diff_write_json(const struct diff_report *report, const struct finding *finding)
{
    sercat_output *output = report->output;
    bool shows_values = !finding->tally && !finding->old_shape && !finding->old_type;
    struct buffer text = {0};

    path_format(finding->path, &text);
    sercat_node path = node_string((struct text){text.bytes, text.nbytes});
    output_string(output, "{\"path\":");
    write_value(output, &path);
    buffer_free(&text);
    write_text(output, "kind", diff_kind_name(finding->kind));
    if (finding->key)
        diff_write_member(output, "key", *finding->key);
    if (finding->node_name.bytes)
        diff_write_member(output, "node", node_string(finding->node_name));
    write_text(output, "bookkeeping", finding->bookkeeping);
    write_text(output, "old_type", finding->old_type);
    write_text(output, "new_type", finding->new_type);
    if (shows_values && finding->old_value)
        diff_write_member(output, "old", *finding->old_value);
    if (shows_values && finding->new_value)
        diff_write_member(output, "new", *finding->new_value);
    if (finding->old_shape)
        write_shapes(report, finding);
    if (finding->tally)
        write_tally(output, finding->tally);
    output_string(output, "}\n");
}
