/*
 * diff's report for people:
 *
 *     ~ .epoch: 3 -> 4
 *     ~ .weights: 1 of 24 differs, by 0.25 at [7], relatively by 0.5 at [7]
 *         [7]: 0.25 -> 0.5
 *     + .best_loss: 0.2
 *     3 differences: 2 changed, 1 added
 */
#include "cli/report/diff.h"

#include <inttypes.h>

#define INDENT "    "
/* A longer list or record is shown by its size alone. */
#define MAX_BRIEF_NBYTES 72
/* Strings are shown from this far ahead of the first byte that differs. */
#define STRING_CONTEXT_NBYTES 24
/* A longer report names --summary. */
#define MAX_SHORT_NLINES 40

/* False once the text has become too long. */
static bool append_whole(struct buffer *text, const sercat_node *value)
{
    struct name_buffer scratch;

    if (!node_is_container(value)) {
        node_describe(value, text);
        return text->nbytes <= MAX_BRIEF_NBYTES;
    }
    if (array_header(value) && array_nitems(array_header(value)) > MAX_BRIEF_NBYTES)
        return false;
    buffer_append_string(text, node_kind(value) == SERCAT_LIST ? "[" : "{");
    for (struct cursor cursor = cursor_start(value); cursor_next(&cursor);) {
        buffer_append_string(text, cursor.index > 0 ? ", " : "");
        if (node_kind(value) == SERCAT_RECORD) {
            buffer_append_quoted(text, name_text(cursor.label, &scratch));
            buffer_append_string(text, ": ");
        }
        if (text->nbytes > MAX_BRIEF_NBYTES || !append_whole(text, cursor.item))
            return false;
    }
    buffer_append_string(text, node_kind(value) == SERCAT_LIST ? "]" : "}");
    return true;
}

/* As U+FFFD, two strings that differ in bytes that are not UTF-8 would look the same. */
static void append_raw(struct buffer *text, struct text string)
{
    bool is_long = string.nbytes > MAX_BRIEF_NBYTES;

    buffer_append_string(text, "\"");
    buffer_append_printable(
        text, (struct text){string.bytes, is_long ? MAX_BRIEF_NBYTES : string.nbytes});
    buffer_append_string(text, is_long ? "\"..." : "\"");
}

void diff_write_brief(sercat_output *output, const sercat_node *value)
{
    struct buffer text = {0};

    if (node_has(value, NODE_TENSOR)) {
        output_string(output, "a tensor");
        return;
    }
    if (node_kind(value) == SERCAT_STRING && !text_is_utf8(node_text(value))) {
        append_raw(&text, node_text(value));
    } else if (!append_whole(&text, value)) {
        buffer_clear(&text);
        node_describe(value, &text);
    }
    output_bytes(output, text.bytes, text.nbytes);
    buffer_free(&text);
}

static void set_colour(const struct diff_report *report, enum colour colour)
{
    output_string(report->output, terminal_colour(report->settings, colour));
}

static void write_coloured(const struct diff_report *report, enum colour colour, const char *text)
{
    set_colour(report, colour);
    output_string(report->output, text);
    set_colour(report, COLOUR_RESET);
}

/* Leaves out the first nskipped bytes of a string or of bytes. */
static void write_value(const struct diff_report *report, enum colour colour, sercat_node value,
                        size_t nskipped)
{
    set_colour(report, colour);
    if (nskipped > 0) {
        output_string(report->output, "...");
        struct text text = node_text(&value);
        node_set_text(&value, (struct text){text.bytes + nskipped, text.nbytes - nskipped});
    }
    diff_write_brief(report->output, &value);
    set_colour(report, COLOUR_RESET);
}

/* How many bytes of the common start of two long strings to leave out. No character is split. */
static size_t count_skipped(const sercat_node *old_value, const sercat_node *new_value)
{
    size_t nbytes = 0;

    if (node_kind(old_value) != node_kind(new_value) ||
        (node_kind(old_value) != SERCAT_STRING && node_kind(old_value) != SERCAT_BYTES))
        return 0;
    while (nbytes < node_length(old_value) && nbytes < node_length(new_value) &&
           node_text(old_value).bytes[nbytes] == node_text(new_value).bytes[nbytes])
        nbytes++;
    if (nbytes < STRING_CONTEXT_NBYTES * 3 / 2)
        return 0;
    nbytes -= STRING_CONTEXT_NBYTES;
    if (node_kind(old_value) == SERCAT_BYTES)
        return nbytes - nbytes % 3; /* where a group of base64 begins */
    for (int i = 0; i < 3 && (node_text(old_value).bytes[nbytes] & 0xC0) == 0x80; i++)
        nbytes++;
    return nbytes;
}

static void write_change(const struct diff_report *report, const sercat_node *old_value,
                         const sercat_node *new_value)
{
    size_t nskipped = count_skipped(old_value, new_value);

    write_value(report, COLOUR_RED, *old_value, nskipped);
    output_string(report->output, " -> ");
    write_value(report, COLOUR_GREEN, *new_value, nskipped);
}

static void write_position(sercat_output *output, const struct tally *tally,
                           const struct difference *difference)
{
    uint64_t position[SERCAT_MAX_RANK];

    tally_position(tally, difference, position);
    for (size_t axis = 0; axis < tally->shape->rank; axis++)
        output_printf(output, "[%" PRIu64 "]", position[axis]);
    if (tally->shape->rank == 0)
        output_string(output, "[]");
}

static void write_largest(sercat_output *output, const char *lead, const struct tally *tally,
                          const struct difference *difference, double distance)
{
    sercat_node number = node_float(distance);

    if (distance == DISTANCE_NONE)
        return;
    output_printf(output, ", %s ", lead);
    if (isfinite(distance))
        output_printf(output, "%.3g", distance);
    else
        diff_write_brief(output, &number);
    if (tally->count == 1)
        return;
    output_string(output, " at ");
    write_position(output, tally, difference);
}

static void write_tally(sercat_output *output, const struct tally *tally)
{
    uint64_t nitems = shape_nitems(tally->shape, 0);
    bool is_one = tally->count == 1;

    output_printf(output, "%s%" PRIu64, tally->count == UINT64_MAX ? "at least " : "",
                  tally->count);
    if (nitems < UINT64_MAX)
        output_printf(output, " of %" PRIu64, nitems);
    output_string(output, is_one ? " differs" : " differ");
    write_largest(output, is_one ? "by" : "most by", tally, &tally->most_absolute,
                  tally->most_absolute.distance.absolute);
    write_largest(output, "relatively by", tally, &tally->most_relative,
                  tally->most_relative.distance.relative);
}

static void write_unlisted(const struct diff_report *report, uint64_t nunlisted)
{
    if (nunlisted == 0)
        return;
    set_colour(report, COLOUR_DIM);
    output_printf(report->output, INDENT "and %" PRIu64 " more%s", nunlisted,
                  report->max_listed < SIZE_MAX ? " (--all lists them)" : "");
    set_colour(report, COLOUR_RESET);
    output_byte(report->output, '\n');
}

static void list_differences(const struct diff_report *report, const struct tally *tally)
{
    for (size_t i = 0; i < tally->nlisted; i++) {
        output_string(report->output, INDENT);
        write_position(report->output, tally, &tally->listed[i]);
        output_string(report->output, ": ");
        write_change(report, &tally->listed[i].old_value, &tally->listed[i].new_value);
        output_byte(report->output, '\n');
    }
    write_unlisted(report, tally->count - tally->nlisted);
}

static void list_extra_items(const struct diff_report *report, const struct finding *finding)
{
    uint64_t nold = finding->old_shape->extents[0];
    uint64_t nnew = finding->new_shape->extents[0];
    enum colour colour = nnew > nold ? COLOUR_GREEN : COLOUR_RED;
    uint64_t nleft = nnew > nold ? nnew - nold : nold - nnew;
    uint64_t first = finding->tally->shape->extents[0];
    struct piece piece = {0};
    struct cursor cursor;

    for (size_t i = 0; i < report->max_listed &&
                       piece_item(&piece, diff_longer_list(finding), first + i, &cursor);
         i++, nleft--) {
        write_coloured(report, colour, nnew > nold ? "  + " : "  - ");
        output_printf(report->output, "[%" PRIu64 "]: ", first + i);
        write_value(report, colour, *cursor.item, 0);
        output_byte(report->output, '\n');
    }
    piece_free(&piece);
    write_unlisted(report, nleft);
}

static void write_shape(const struct diff_report *report, enum colour colour,
                        const struct array_shape *shape)
{
    set_colour(report, colour);
    output_byte(report->output, '[');
    for (size_t axis = 0; axis < shape->rank; axis++)
        output_printf(report->output, "%s%" PRIu64, axis > 0 ? ", " : "", shape->extents[axis]);
    output_byte(report->output, ']');
    set_colour(report, COLOUR_RESET);
}

/* An array that only one side has shows its type and shape, and its items if they are few. */
static void write_unpaired(const struct diff_report *report, enum colour colour,
                           const sercat_node *value)
{
    struct array_shape shape;
    struct buffer type = {0};
    struct buffer items = {0};
    bool is_array = node_kind(value) == SERCAT_LIST && shape_describe(NULL, value, &shape, &type);
    bool is_brief = !is_array || (!report->hides_arrays && append_whole(&items, value));

    if (is_array && (type.nbytes > 0 || !is_brief)) {
        buffer_append_string(&type, type.nbytes > 0 ? "" : "array");
        for (size_t axis = 0; axis < shape.rank; axis++)
            buffer_printf(&type, "%s %" PRIu64, axis > 0 ? " x" : ",", shape.extents[axis]);
        write_coloured(report, colour, buffer_string(&type));
        output_string(report->output, is_brief ? " = " : "");
    }
    if (is_brief)
        write_value(report, colour, *value, 0);
    buffer_free(&type);
    buffer_free(&items);
}

void diff_write_title(const struct diff_report *report, const struct finding *finding)
{
    struct buffer path = {0};

    if (finding->kind == FINDING_ADDED)
        write_coloured(report, COLOUR_GREEN, "+ ");
    else if (finding->kind == FINDING_REMOVED)
        write_coloured(report, COLOUR_RED, "- ");
    else
        write_coloured(report, COLOUR_YELLOW, "~ ");
    path_format(finding->path, &path);
    write_coloured(report, COLOUR_BOLD, path.bytes);
    buffer_free(&path);
    if (finding->key || finding->node_name.bytes) {
        output_string(report->output, finding->key ? " (key " : " (node ");
        write_value(report, COLOUR_BLUE,
                    finding->key ? *finding->key : node_string(finding->node_name), 0);
        output_byte(report->output, ')');
    }
}

void diff_write_values(const struct diff_report *report, const struct finding *finding)
{
    sercat_output *output = report->output;

    if (finding->bookkeeping)
        output_printf(output, "%s ", finding->bookkeeping);
    if (finding->old_shape) {
        output_string(output, "shape ");
        write_shape(report, COLOUR_RED, finding->old_shape);
        output_string(output, " -> ");
        write_shape(report, COLOUR_GREEN, finding->new_shape);
    } else if (finding->old_type) {
        output_string(output, "type ");
        write_coloured(report, COLOUR_RED, finding->old_type);
        output_string(output, " -> ");
        write_coloured(report, COLOUR_GREEN, finding->new_type);
    } else if (!finding->old_value) {
        write_unpaired(report, COLOUR_GREEN, finding->new_value);
    } else if (!finding->new_value) {
        write_unpaired(report, COLOUR_RED, finding->old_value);
    } else if (!finding->tally) {
        write_change(report, finding->old_value, finding->new_value);
    }
}

void diff_write_text(const struct diff_report *report, const struct finding *finding)
{
    diff_write_title(report, finding);
    output_string(report->output, ": ");
    diff_write_values(report, finding);
    if (finding->tally && finding->tally->count > 0) {
        output_string(report->output, finding->old_shape ? "; " : "");
        write_tally(report->output, finding->tally);
    }
    output_byte(report->output, '\n');
    if (finding->tally)
        list_differences(report, finding->tally);
    if (finding->tally && finding->old_shape)
        list_extra_items(report, finding);
}

void diff_write_total(const struct diff_report *report)
{
    const char *separator = ": ";
    uint64_t total = 0;

    for (enum finding_kind kind = 0; kind < FINDING_NKINDS; kind++)
        total += report->counts[kind];
    if (total == 0)
        return;
    output_printf(report->output, "%" PRIu64 " difference%s", total, total == 1 ? "" : "s");
    for (enum finding_kind kind = 0; kind < FINDING_NKINDS; kind++) {
        if (report->counts[kind] == 0)
            continue;
        output_printf(report->output, "%s%" PRIu64 " %s%s", separator, report->counts[kind],
                      kind == FINDING_SHAPE || kind == FINDING_TYPE ? "in " : "",
                      diff_kind_name(kind));
        separator = ", ";
    }
    output_byte(report->output, '\n');
    if (!report->is_summary && report->nlines > MAX_SHORT_NLINES && total > 1)
        write_coloured(report, COLOUR_DIM,
                       "--summary gives each a line, and --sort relative puts the largest first\n");
}
