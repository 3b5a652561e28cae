/* diff's report for programs: one line of JSON for each finding. */
#include "cli/report/diff.h"

static void write_position(struct report *json, const char *name, const struct tally *tally,
                           const struct difference *difference)
{
    uint64_t position[SERCAT_MAX_RANK];

    tally_position(tally, difference, position);
    report_counts(json, name, position, tally->shape->rank);
}

static void write_tally(struct report *json, const struct tally *tally)
{
    double absolute = tally->most_absolute.distance.absolute;
    double relative = tally->most_relative.distance.relative;

    report_count(json, "count", tally->count);
    report_value(json, "max_abs", absolute == DISTANCE_NONE ? node_null() : node_float(absolute));
    if (tally->count > 0 && absolute != DISTANCE_NONE)
        write_position(json, "max_abs_at", tally, &tally->most_absolute);
    report_value(json, "max_rel", relative == DISTANCE_NONE ? node_null() : node_float(relative));
    if (tally->count > 0 && relative != DISTANCE_NONE)
        write_position(json, "max_rel_at", tally, &tally->most_relative);
    report_begin_list(json, "differences");
    for (size_t i = 0; i < tally->nlisted; i++) {
        report_begin_record(json, NULL);
        write_position(json, "at", tally, &tally->listed[i]);
        report_value(json, "old", tally->listed[i].old_value);
        report_value(json, "new", tally->listed[i].new_value);
        report_end(json);
    }
    report_end(json);
}

static void write_shapes(struct report *json, const struct finding *finding, size_t max_listed)
{
    report_counts(json, "old_shape", finding->old_shape->extents, finding->old_shape->rank);
    report_counts(json, "new_shape", finding->new_shape->extents, finding->new_shape->rank);
    if (!finding->tally)
        return;
    bool has_grown = finding->new_shape->extents[0] > finding->old_shape->extents[0];
    report_begin_list(json, has_grown ? "appended" : "dropped");
    uint64_t first = finding->tally->shape->extents[0];
    struct piece piece = {0};
    struct cursor cursor;
    for (size_t i = 0;
         i < max_listed && piece_item(&piece, diff_longer_list(finding), first + i, &cursor); i++)
        report_value(json, NULL, *cursor.item);
    piece_free(&piece);
    report_end(json);
}

static void write_change(struct report *json, const struct change *change)
{
    report_measure(json, "norm", change_norm(change));
    report_measure(json, "relative_norm", change_relative_norm(change));
    report_measure(json, "max_finite_abs", change->max_gap);
    report_count(json, "new_nonfinite", change->nnonfinite);
}

/* The type and the shape of an array that only one side has. */
static void write_unpaired(struct report *json, const struct finding *finding)
{
    bool is_added = finding->kind == FINDING_ADDED;
    const sercat_node *value = is_added ? finding->new_value : finding->old_value;
    struct array_shape shape;
    struct buffer type = {0};

    if (value && node_kind(value) == SERCAT_LIST && shape_describe(NULL, value, &shape, &type)) {
        report_string(json, is_added ? "new_type" : "old_type", type.bytes);
        report_counts(json, is_added ? "new_shape" : "old_shape", shape.extents, shape.rank);
    }
    buffer_free(&type);
}

/* A summary leaves out lists and records, which may be whole layers. */
static bool is_shown(const struct diff_report *report, const sercat_node *value)
{
    return value && !((report->is_summary || report->hides_arrays) && node_is_container(value));
}

void diff_write_json(const struct diff_report *report, const struct finding *finding)
{
    struct report json = {.output = report->output};
    bool shows_values = !finding->tally && !finding->old_shape && !finding->old_type;
    struct buffer path = {0};

    path_format(finding->path, &path);
    report_begin_record(&json, NULL);
    report_string(&json, "path", path.bytes);
    buffer_free(&path);
    report_string(&json, "kind", diff_kind_name(finding->kind));
    if (finding->key)
        report_value(&json, "key", *finding->key);
    if (finding->node_name.bytes)
        report_value(&json, "node", node_string(finding->node_name));
    report_string(&json, "bookkeeping", finding->bookkeeping);
    report_string(&json, "old_type", finding->old_type);
    report_string(&json, "new_type", finding->new_type);
    if (finding->kind == FINDING_ADDED || finding->kind == FINDING_REMOVED)
        write_unpaired(&json, finding);
    if (shows_values && is_shown(report, finding->old_value))
        report_value(&json, "old", *finding->old_value);
    if (shows_values && is_shown(report, finding->new_value))
        report_value(&json, "new", *finding->new_value);
    if (finding->old_shape)
        write_shapes(&json, finding, report->max_listed);
    if (finding->tally)
        write_tally(&json, finding->tally);
    if (finding->change && (finding->tally || report->is_summary))
        write_change(&json, finding->change);
    report_end(&json);
}
