#include "cli/info/info.h"
#include "cli/terminal.h"

#include <endian.h>
#include <inttypes.h>
#include <sys/param.h>

/* path_stored() looks at every member of a record, which would be quadratic in a wide one. */
#define MAX_NARROW_MEMBERS 256
#define MIN_OFFSET_WIDTH 5
#define TYPE_WIDTH 14
#define PATH_WIDTH 36

/* A binary has no gaps, so a range is written when the start of the next one tells its end. */
struct range {
    uint64_t start;
    struct buffer path;
    struct buffer type;
    struct buffer role; /* what bookkeeping is for; empty for data */
    sercat_node value;  /* null if there is none to show */
};

struct listing {
    const struct archive *archive;
    sercat_output *output;
    bool as_json;
    bool is_portable;
    int offset_width;
    struct report report;
    struct range range;
};

/* ---- Ranges ---- */

static void write_heading(const struct listing *listing)
{
    const struct settings *settings = &listing->archive->context->settings;

    output_printf(listing->output, "%s%*s  %*s  %-*s  %-*s  value%s\n",
                  terminal_colour(settings, COLOUR_DIM), listing->offset_width, "start",
                  listing->offset_width, "end", TYPE_WIDTH, "type", PATH_WIDTH, "path",
                  terminal_colour(settings, COLOUR_RESET));
}

static void write_line(const struct listing *listing, uint64_t end)
{
    const struct settings *settings = &listing->archive->context->settings;
    const struct range *range = &listing->range;
    const char *reset = terminal_colour(settings, COLOUR_RESET);
    bool is_data = range->role.nbytes == 0;
    struct buffer value = {0};

    if (!is_data)
        buffer_printf(&value, "%s: ", range->role.bytes);
    if (node_kind(&range->value) != SERCAT_NULL)
        node_describe(&range->value, &value);
    output_printf(listing->output, "%*" PRIu64 "  %*" PRIu64 "  %s%-*s%s  %s%-*s%s",
                  listing->offset_width, range->start, listing->offset_width, end,
                  terminal_colour(settings, COLOUR_GREEN), TYPE_WIDTH, range->type.bytes, reset,
                  terminal_colour(settings, is_data ? COLOUR_BLUE : COLOUR_DIM),
                  value.nbytes > 0 ? PATH_WIDTH : 0, range->path.bytes, is_data ? reset : "");
    output_printf(listing->output, "%s%s%s\n", value.nbytes > 0 ? "  " : "", buffer_string(&value),
                  is_data ? "" : reset);
    buffer_free(&value);
}

static void write_json(struct report *report, const struct range *range, uint64_t end)
{
    report_begin_record(report, NULL);
    report_count(report, "start", range->start);
    report_count(report, "end", end);
    report_string(report, "path", range->path.bytes);
    report_string(report, "type", range->type.bytes);
    if (range->role.nbytes > 0)
        report_string(report, "role", range->role.bytes);
    if (node_kind(&range->value) != SERCAT_NULL)
        report_value(report, "value", range->value);
    report_end_record(report);
}

static void end_range(struct listing *listing, uint64_t end)
{
    if (listing->range.type.nbytes == 0 || end <= listing->range.start)
        return;
    if (listing->as_json)
        write_json(&listing->report, &listing->range, end);
    else
        write_line(listing, end);
}

static void begin_range(struct listing *listing, const char *source, const struct path *path,
                        const char *role, const char *type, sercat_node value)
{
    struct range *range = &listing->range;
    uint64_t start = (uint64_t)(source - listing->archive->input->content.bytes);

    end_range(listing, start);
    range->start = start;
    range->value = value;
    buffer_clear(&range->path);
    buffer_clear(&range->type);
    buffer_clear(&range->role);
    path_format(path, &range->path);
    buffer_append_string(&range->type, type);
    buffer_append_printable(&range->role, text_of(role));
}

/* ---- Values ---- */

/* Checking a schema may add nodes of its own, such as the items of an empty vector. */
static bool takes_bytes(const sercat_node *node)
{
    return node_source(node) != NULL && node_width(node) > 0;
}

/* One range, whatever is inside. */
static void list_whole(struct listing *listing, const sercat_node *node, const struct path *path,
                       const char *role)
{
    const sercat_array *array = array_of(node);

    if (!takes_bytes(node))
        return;
    if (array) {
        begin_range(listing, node_source(node), path, role, element_type_name(array->element->type),
                    array->rank == 0 ? node_lasting(listing->archive->context, node) : node_null());
        for (size_t axis = 0; axis < array->rank; axis++)
            buffer_printf(&listing->range.type, "[%" PRIu64 "]", array->shape[axis]);
    } else if (node_kind(node) == SERCAT_STRING) {
        begin_range(listing, node_source(node), path, role, "string", *node);
    } else if (node_kind(node) == SERCAT_BYTES || node_is_container(node)) {
        begin_range(listing, node_source(node), path, role, "bytes",
                    node_kind(node) == SERCAT_BYTES ? *node : node_null());
    } else {
        begin_range(listing, node_source(node), path, role, element_type_name(node_type(node)),
                    *node);
    }
}

static void list_node(struct listing *listing, const sercat_node *node, const struct path *path);

static void list_member(struct listing *listing, const sercat_node *record,
                        const sercat_node *member, const struct path *path)
{
    bool is_target = node_is_container(member) || name_is(node_name(member), "data");

    if (!is_target && path_is_bookkeeping(node_name(record), node_name(member)))
        list_whole(listing, member, path, NAME_STRING(node_name(member)));
    else
        list_node(listing, member, path);
}

/* The members of a wide record come from loops, so namesakes are next to each other. */
static void list_wide_record(struct listing *listing, const sercat_node *record,
                             const struct path *path)
{
    const sercat_node *members = node_parts(record);
    uint64_t nunnamed = 0;
    uint64_t nnamesakes = 0;
    bool is_list = path != NULL;

    for (uint32_t i = 0; i < node_length(record); i++)
        is_list &=
            !node_name(&members[i]) || path_is_bookkeeping(NAME_NONE, node_name(&members[i]));
    for (uint32_t i = 0; i < node_length(record); i++) {
        name_id name = node_name(&members[i]);
        bool has_namesake_next =
            name && i + 1 < node_length(record) && node_name(&members[i + 1]) == name;
        struct path step = is_list
                               ? path_index(path, nunnamed)
                               : path_member(path, name ? name : NAME_VALUE0 | (name_id)nunnamed);
        struct path item = path_index(&step, nnamesakes);
        if (path_is_bookkeeping(NAME_NONE, name))
            list_member(listing, record, &members[i], path);
        else
            list_node(listing, &members[i], has_namesake_next || nnamesakes > 0 ? &item : &step);
        nunnamed += name ? 0 : node_width(&members[i]);
        nnamesakes = has_namesake_next ? nnamesakes + node_width(&members[i]) : 0;
    }
}

static void list_children(struct listing *listing, const sercat_node *container,
                          const struct path *path)
{
    struct path step = path_stored(path, container, 0);

    for (uint32_t i = 0; i < node_length(container); i++) {
        const sercat_node *child = &node_parts(container)[i];
        list_member(listing, container, child, &step);
        step.index += node_width(child);
    }
}

/* From the bytes, because a damaged list has fewer items than it claims. */
static sercat_node stored_length(const struct listing *listing, const sercat_node *list)
{
    struct text content = listing->archive->input->content;
    uint64_t length;

    if ((size_t)(content.bytes + content.nbytes - node_source(list)) < sizeof length)
        return node_null();
    memcpy(&length, node_source(list), sizeof length);
    bool is_big_endian = listing->is_portable && content.bytes[0] == 0;
    length = is_big_endian ? be64toh(length) : le64toh(length);
    return element_load(SERCAT_TYPE_UINT64, &length);
}

static void list_node(struct listing *listing, const sercat_node *node, const struct path *path)
{
    if (!node_has_nodes(node) || node_has(node, NODE_BINARY_FORM)) {
        list_whole(listing, node, path, "");
        return;
    }
    if (node_kind(node) == SERCAT_LIST && takes_bytes(node))
        begin_range(listing, node_source(node), path, "length", "uint64",
                    stored_length(listing, node));
    if (node_kind(node) == SERCAT_RECORD && node_length(node) > MAX_NARROW_MEMBERS)
        list_wide_record(listing, node, path);
    else
        list_children(listing, node, path);
}

/* ---- Shogun, whose view shows a parameter as its data alone ---- */

static void list_shogun_data(struct listing *listing, const sercat_node *data,
                             const struct path *path)
{
    for (uint32_t i = 0; i < node_length(data); i++) {
        const sercat_node *part = &node_parts(data)[i];
        if (!node_has_nodes(part)) {
            bool is_dimension = node_name(part) != NAME_NONE && !name_is_numbered(node_name(part));
            list_whole(listing, part, path, is_dimension ? NAME_STRING(node_name(part)) : "");
            continue;
        }
        for (uint32_t j = 0; j < node_length(part); j++)
            list_whole(listing, &node_parts(part)[j], path,
                       j == 0 ? "ref_counting" : "refcount number");
    }
}

static void list_shogun_parameter(struct listing *listing, const sercat_node *parameter,
                                  const struct path *path)
{
    for (struct cursor part = cursor_start(parameter); cursor_next(&part);) {
        if (part.index < 2)
            list_whole(listing, part.item, path,
                       part.index == 0 ? "container type" : "primitive type");
        else if (node_has_nodes(part.item))
            list_shogun_data(listing, part.item, path);
        else
            list_whole(listing, part.item, path, "");
    }
}

static void list_shogun(struct listing *listing, const sercat_node *root)
{
    for (struct cursor object = cursor_start(root); cursor_next(&object);) {
        struct path object_path = path_item(NULL, &object);
        for (struct cursor parameter = cursor_start(object.item); cursor_next(&parameter);) {
            struct path path = path_item(&object_path, &parameter);
            list_shogun_parameter(listing, parameter.item, &path);
        }
    }
}

/* ---- The whole ---- */

/* A fault may lie some way into a value that was not kept, as a bad item does in an array. */
static uint64_t end_of_last_range(const struct listing *listing)
{
    const struct archive *archive = listing->archive;
    const struct range *range = &listing->range;
    const struct problem *fault = context_first_error(archive->context);

    if (archive->stored || !fault || !fault->has_offset)
        return archive->input->content.nbytes;
    if (node_kind(&range->value) == SERCAT_STRING)
        return MIN(fault->offset, range->start + sizeof(uint64_t) + node_length(&range->value));
    if (element_is_scalar(node_type(&range->value)))
        return MIN(fault->offset,
                   range->start + sercat_element_of(node_type(&range->value))->nbytes);
    return fault->offset;
}

static void write_opening(struct listing *listing)
{
    char digits[NUMBER_MAX_NBYTES];
    char *end = number_format_unsigned(digits, listing->archive->input->content.nbytes);

    listing->offset_width =
        (int)(end - digits > MIN_OFFSET_WIDTH ? end - digits : MIN_OFFSET_WIDTH);
    if (listing->as_json) {
        info_begin_report(&listing->report, listing->archive);
        report_begin_list(&listing->report, "offsets");
    } else {
        write_heading(listing);
    }
}

void offsets_write(const struct archive *archive, const sercat_node *stored, bool as_json,
                   sercat_output *output)
{
    const char *start = archive->input->content.bytes;
    struct listing listing = {
        .archive = archive,
        .output = output,
        .as_json = as_json,
        .report.output = output,
        .is_portable = strcmp(archive->encoding->name, "portable") == 0,
    };

    write_opening(&listing);
    if (listing.is_portable)
        begin_range(&listing, start, NULL, "little-endian", "bool", node_boolean(*start != 0));
    if (archive->context->declaration)
        list_node(&listing, stored, NULL);
    else
        list_shogun(&listing, stored);
    end_range(&listing, end_of_last_range(&listing));
    if (as_json) {
        report_end_list(&listing.report);
        report_end_record(&listing.report);
    }
    buffer_free(&listing.range.path);
    buffer_free(&listing.range.type);
    buffer_free(&listing.range.role);
}
