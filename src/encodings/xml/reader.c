/*
 * Reading cereal's XML. An element is a list if it has size="dynamic", a record if it has children
 * or is written <a/>, and otherwise text. The kind of text is guessed, unless it has as="string",
 * an attribute that cereal's loader ignores.
 */
#include "encodings/encodings.h"
#include "encodings/xml/private.h"
#include "io/input.h"
#include "tree/builder.h"

#include <ctype.h>
#include <sys/param.h>

#define RELEASE_NBYTES (2 << 20)
#define SNIFFED_NBYTES 64
#define MAX_QUOTED_NAME_NBYTES 60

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
    return read_document(context, input, (struct xml_parsing){.input = input->content}, lists);
}

static sercat_node *xml_read(sercat_context *context, const sercat_input *input)
{
    return read_around(context, input, NULL);
}

static sercat_node *read_piece(sercat_context *scratch, struct text bytes, uint64_t nitems,
                               const void *line_end)
{
    (void)nitems;
    return read_document(scratch, NULL, (struct xml_parsing){bytes, .items = line_end}, NULL);
}

/* ---- The archive as a whole ---- */

/* The name of the root element. It is empty if a fault comes first, which the parser reports. */
static struct text find_root_name(struct text document)
{
    struct xml_filter filter;

    xml_filter_init(&filter, document, NULL);
    while (!xml_filter_peek_tag(&filter) && !filter.is_done)
        xml_filter_next(&filter, 1);
    const struct xml_tag *tag = xml_filter_peek_tag(&filter);
    struct text name = tag ? xml_tag_name(tag) : text_of("");
    xml_filter_free(&filter);
    return name;
}

/* Each appended archive begins with a declaration of its own. */
static sercat_node *read_first(sercat_context *context, const sercat_input *input,
                               sercat_reading *reading)
{
    static const struct text_syntax syntax = {xml_scan, read_around, read_piece};
    static const char mark[] = "<?xml ";
    struct text text = input->content;
    const char *end = text.bytes + text.nbytes;
    const char *tag_end = reading->many ? memchr(text.bytes, '>', text.nbytes) : NULL;
    const char *next =
        tag_end ? memmem(tag_end, (size_t)(end - tag_end), mark, strlen(mark)) : NULL;

    if (!next)
        return finder_read(context, input, reading, &syntax);
    reading->nbytes_left = (size_t)(end - next);
    return xml_read(context,
                    sercat_input_from_memory(context, text.bytes, (size_t)(next - text.bytes)));
}

static sercat_node *read_archive(sercat_context *context, const sercat_input *input,
                                 sercat_reading *reading)
{
    struct text name = find_root_name(input->content);
    bool is_own = name.nbytes > 0 && !text_equals(name, XML_ROOT_NAME);

    if (is_own && !reading->is_named) {
        sercat_report(context, SERCAT_INVALID, name.bytes - 1, NULL,
                      "the root element is <%.*s>, not <" XML_ROOT_NAME
                      ">: this XML is not a cereal archive; if it is one, give --from xml",
                      (int)MIN(name.nbytes, MAX_QUOTED_NAME_NBYTES), name.bytes);
        return NULL;
    }
    decoding_of(reading)->is_untyped = true;
    sercat_node *root = read_first(context, input, reading);
    if (root && is_own)
        node_set_type_name(root, name_of(context_printf(context, XML_OWN_ROOT_MARK "%.*s",
                                                        (int)name.nbytes, name.bytes)));
    return root;
}

static int xml_bid(const sercat_input *input)
{
    if (!input->content.bytes || xml_boost_bid(input) != SERCAT_BID_NO)
        return SERCAT_BID_NO;
    struct text text = text_trim_start(text_skip_byte_order_mark(input->content));

    if (text_starts_with(text, "<?xml") || text_starts_with(text, "<" XML_ROOT_NAME))
        return SERCAT_BID_CERTAIN;
    if (text_starts_with(text, "<!--") || text_starts_with(text, "<!DOCTYPE"))
        return SERCAT_BID_LIKELY;
    /* Other XML is no archive, but deserves to be told so. */
    bool has_tag = text.nbytes > 2 && text.bytes[0] == '<' && isalpha((unsigned char)text.bytes[1]);
    size_t nbytes = MIN(text.nbytes, SNIFFED_NBYTES);
    return has_tag && !memchr(text.bytes, '\0', nbytes) && memchr(text.bytes, '>', nbytes)
               ? SERCAT_BID_POSSIBLE
               : SERCAT_BID_NO;
}

const void *xml_encoding(void)
{
    static const sercat_encoding encoding = {
        .description = "cereal XML",
        .extensions = ".xml",
        .model = SERCAT_MODEL_ARCHIVE,
        .flags = SERCAT_TEXT,
        .bid = xml_bid,
        .read = xml_read,
        .read_with = read_archive,
        .write = xml_write,
    };
    return &encoding;
}
