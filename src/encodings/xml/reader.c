#include "encodings/xml/private.h"
#include "io/input.h"
#include "tree/builder.h"

#define RELEASE_NBYTES (2 << 20)

struct xml_reader {
    sercat_context *context;
    const sercat_input *input; /* NULL while reading a piece of a deferred list */
    struct list_finder *lists;
    sercat_builder *builder;
    const char *unreleased;
};

/* The next number of a run follows two tags. add_text() ends a run wherever that is not so. */
static struct text next_spelling(struct text previous)
{
    const char *next = previous.bytes + previous.nbytes;
    for (int ntags = 0; ntags < 2; next++)
        ntags += *next == '>';
    while (xml_is_blank(*next))
        next++;
    const char *start = next;
    while (*next != '<' && !xml_is_blank(*next))
        next++;
    return (struct text){start, (size_t)(next - start)};
}

static name_id type_name_of(const struct xml_event *event)
{
    return event->type_name ? name_of(event->type_name) : NAME_NONE;
}

static bool begin(struct xml_reader *reader, const struct xml_event *event, enum sercat_kind kind)
{
    sercat_node model = node_empty(kind, event->tag.start);

    node_set_type_name(&model, type_name_of(event));
    /* Without a type or a size, <a/> may also be an empty list or string. */
    if (kind == SERCAT_RECORD && event->tag.is_empty && !event->type_name)
        node_mark(&model, NODE_GUESSED);
    if (reader->lists)
        finder_defer(reader->lists, &model);
    return builder_begin(reader->builder, &model);
}

static bool has_room_for(struct xml_reader *reader, const struct xml_event *event)
{
    if (event->text.nbytes > NODE_MAX_LENGTH)
        return sercat_report(reader->context, SERCAT_LIMIT, event->tag.start,
                             builder_path(reader->builder), "a string of 4 GiB or more");
    return context_has_room(reader->context, event->text.nbytes);
}

static bool add_text(struct xml_reader *reader, const struct xml_event *event)
{
    sercat_node node = event->is_string ? node_string(event->text) : node_guess(event->text);
    bool is_string = node_kind(&node) == SERCAT_STRING;
    bool is_copied = is_string || event->kind == XML_EVENT_COPIED_TEXT;

    if (is_copied) {
        if (!has_room_for(reader, event))
            return false;
        const char *copy =
            arena_copy(&reader->context->arena, event->text.bytes, event->text.nbytes);
        if (is_string)
            node_set_text(&node, (struct text){copy, event->text.nbytes});
        node_set_source(&node, is_string ? event->tag.start : copy);
    }
    node_set_type_name(&node, type_name_of(event));
    if (is_copied || event->tag.is_irregular)
        builder_break_run(reader->builder);
    bool ok = builder_add(reader->builder, &node);
    if (is_copied)
        builder_break_run(reader->builder);
    return ok;
}

static bool build_event(struct xml_reader *reader, const struct xml_event *event)
{
    if (event->kind == XML_EVENT_END)
        return sercat_end(reader->builder);
    builder_set_name(reader->builder, xml_name_intern(xml_tag_name(&event->tag)));
    switch (event->kind) {
    case XML_EVENT_BEGIN_RECORD:
        return begin(reader, event, SERCAT_RECORD);
    case XML_EVENT_BEGIN_LIST:
        return begin(reader, event, SERCAT_LIST);
    case XML_EVENT_UNFINISHED:
        return true;
    default:
        return add_text(reader, event);
    }
}

static bool build_batch(const void *events, void *state)
{
    const struct xml_batch *batch = events;
    struct xml_reader *reader = state;

    for (size_t i = 0; i < batch->nevents; i++) {
        const struct xml_event *event = &batch->events[i];
        if (reader->input && event->kind != XML_EVENT_END &&
            event->tag.start - reader->unreleased > RELEASE_NBYTES)
            input_leave_behind(reader->input, &reader->unreleased, event->tag.start);
        if (!build_event(reader, event))
            return false;
    }
    return true;
}

/* input is NULL for a piece of a deferred list. */
static sercat_node *read_document(sercat_context *context, const sercat_input *input,
                                  struct xml_parsing parsing, struct list_finder *lists)
{
    struct xml_reader reader = {context, input, lists, sercat_builder_new(context),
                                parsing.input.bytes};
    struct spelling_reader *spelling = sercat_allocate(context, sizeof *spelling);

    *spelling = (struct spelling_reader){next_spelling, input};
    builder_set_spelling_reader(reader.builder, spelling);
    parsing.lists = lists;
    bool ok = xml_parse(context, &parsing, reader.builder, build_batch, &reader);
    return ok ? sercat_builder_finish(reader.builder) : NULL;
}

static sercat_node *read_around(sercat_context *context, const sercat_input *input,
                                struct list_finder *lists)
{
    xml_parse_prepare();
    return read_document(context, input, (struct xml_parsing){.input = input->content}, lists);
}

sercat_node *xml_read(sercat_context *context, const sercat_input *input)
{
    return read_around(context, input, NULL);
}

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *line_end)
{
    (void)nitems;
    return read_document(scratch, NULL, (struct xml_parsing){bytes, .items = line_end}, NULL);
}

sercat_node *xml_read_with(sercat_context *context, const sercat_input *input,
                           sercat_reading *reading)
{
    static const struct text_syntax syntax = {xml_scan, read_around, read_piece};

    return finder_read(context, input, reading, &syntax);
}
