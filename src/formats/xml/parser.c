#include "formats/xml/parser.h"

#include "base/memory.h"
#include "formats/xml/syntax.h"

#include <libxml/parser.h>
#include <libxml/xmlerror.h>
#include <stdlib.h>
#include <string.h>

#define BATCH_NEVENTS 8192
#define BATCH_INPUT_NBYTES (1 << 20)

#if LIBXML_VERSION >= 21200
typedef const xmlError library_error;
#else
typedef xmlError library_error;
#endif

/* libxml2 describes each attribute by five pointers. */
enum attribute_part {
    ATTRIBUTE_NAME,
    ATTRIBUTE_PREFIX,
    ATTRIBUTE_NAMESPACE,
    ATTRIBUTE_VALUE,
    ATTRIBUTE_VALUE_END,
    ATTRIBUTE_NPARTS
};

/* The element that began last. What follows its start tag will show whether it is a leaf. */
struct element {
    struct xml_tag tag;
    bool is_undecided;
    bool is_list;
    bool keeps_blanks;
    bool has_type_name;
};

struct xml_parser {
    xmlParserCtxt *library;
    struct xml_filter filter;
    struct xml_batch *batch;
    size_t depth;
    struct element element;
    struct buffer text;
    struct buffer type_name;
};

static bool has_failed(const struct xml_parser *parser)
{
    return parser->batch->fault.position != NULL;
}

static struct xml_event *add_event(struct xml_batch *batch, enum xml_event_kind kind)
{
    if (batch->nevents == batch->capacity)
        batch->events = memory_reserve(batch->events, &batch->capacity, batch->nevents + 1,
                                       sizeof *batch->events);
    struct xml_event *event = &batch->events[batch->nevents++];
    event->kind = kind;
    return event;
}

static struct xml_event *decide(struct xml_parser *parser, enum xml_event_kind kind)
{
    struct xml_event *event = add_event(parser->batch, kind);
    event->tag = parser->element.tag;
    event->type_name = NULL;
    if (parser->element.has_type_name)
        event->type_name = arena_copy(&parser->batch->texts, buffer_string(&parser->type_name),
                                      parser->type_name.nbytes);
    parser->element.is_undecided = false;
    return event;
}

static void decide_container(struct xml_parser *parser)
{
    decide(parser, parser->element.is_list ? XML_EVENT_BEGIN_LIST : XML_EVENT_BEGIN_RECORD);
}

/* ---- Attributes ---- */

/* Unless it may also load external entities, libxml2 leaves each ampersand as "&#38;". */
static void keep_type_name(struct xml_parser *parser, struct text value)
{
    const char *end = value.bytes + value.nbytes;
    buffer_clear(&parser->type_name);
    for (const char *next = value.bytes; next < end;) {
        const char *ampersand = memchr(next, '&', (size_t)(end - next));
        buffer_append(&parser->type_name, next, (size_t)((ampersand ? ampersand + 1 : end) - next));
        next = ampersand ? ampersand + strlen("&#38;") : end;
    }
    parser->element.has_type_name = true;
}

static void refuse_attribute(struct xml_parser *parser, const char *name)
{
    xml_fault_set(&parser->batch->fault, parser->element.tag.start,
                  "the attribute \"%.60s\" is not as cereal writes it: this XML is not a cereal "
                  "archive",
                  name);
}

static void read_attribute(struct xml_parser *parser, const xmlChar **parts)
{
    const char *name = (const char *)parts[ATTRIBUTE_NAME];
    const char *prefix = (const char *)parts[ATTRIBUTE_PREFIX];
    struct text value = {(const char *)parts[ATTRIBUTE_VALUE],
                         (size_t)(parts[ATTRIBUTE_VALUE_END] - parts[ATTRIBUTE_VALUE])};
    bool is_space = prefix && strcmp(prefix, "xml") == 0 && strcmp(name, "space") == 0;

    if (!prefix && strcmp(name, "type") == 0)
        keep_type_name(parser, value);
    else if (!prefix && strcmp(name, "size") == 0 && text_equals(value, "dynamic"))
        parser->element.is_list = true;
    else if (is_space && text_equals(value, "preserve"))
        parser->element.keeps_blanks = true;
    else if (!is_space || !text_equals(value, "default"))
        refuse_attribute(parser, name);
}

/* ---- Text ---- */

/* cereal trims the start before it decodes references, and the end afterwards. */
static struct text trim(struct text text, const char *content, const char *first)
{
    size_t nblanks = *first == '&' ? (size_t)(first - content) : text.nbytes;
    for (; nblanks > 0 && text.nbytes > 0 && xml_is_blank(*text.bytes); nblanks--) {
        text.bytes++;
        text.nbytes--;
    }
    while (text.nbytes > 0 && xml_is_blank(text.bytes[text.nbytes - 1]))
        text.nbytes--;
    return text;
}

static bool lies_at(struct text text, const char *start, const char *end)
{
    return (size_t)(end - start) > text.nbytes && memcmp(start, text.bytes, text.nbytes) == 0 &&
           (start[text.nbytes] == '<' || xml_is_blank(start[text.nbytes]));
}

static void decide_text(struct xml_parser *parser, struct text text, const char *first)
{
    if (lies_at(text, first, parser->filter.end)) {
        decide(parser, XML_EVENT_TEXT)->text = (struct text){first, text.nbytes};
        return;
    }
    text.bytes = arena_copy(&parser->batch->texts, text.bytes, text.nbytes);
    decide(parser, XML_EVENT_COPIED_TEXT)->text = text;
}

static void decide_childless(struct xml_parser *parser)
{
    const struct element *element = &parser->element;
    const char *first = element->tag.content;
    struct text text = {"", 0};
    if (parser->text.nbytes > 0) {
        text.bytes = parser->text.bytes;
        text.nbytes = xml_reveal(parser->text.bytes, parser->text.nbytes);
        if (!element->keeps_blanks) {
            first = xml_skip_blanks(first, parser->filter.end);
            text = trim(text, element->tag.content, first);
        }
    }
    if (!element->is_list && !element->tag.is_empty && parser->depth > 0) {
        decide_text(parser, text, first);
    } else if (text.nbytes == 0) {
        decide_container(parser);
        add_event(parser->batch, XML_EVENT_END);
    } else {
        xml_fault_set(&parser->batch->fault, first,
                      "text where elements belong: this XML is not a cereal archive");
    }
}

/* ---- Callbacks. After a fault they let the rest of the piece go by. ---- */

static void on_start(void *state, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int nnamespaces, const xmlChar **namespaces, int nattributes, int ndefaulted,
                     const xmlChar **attributes)
{
    (void)name, (void)prefix, (void)uri, (void)namespaces, (void)ndefaulted;
    struct xml_parser *parser = state;
    if (has_failed(parser))
        return;
    if (parser->element.is_undecided)
        decide_container(parser);
    parser->element =
        (struct element){.tag = xml_filter_take_tag(&parser->filter), .is_undecided = true};
    parser->text.nbytes = 0;
    parser->depth++;
    if (nnamespaces > 0)
        refuse_attribute(parser, "xmlns");
    for (size_t i = 0; i < (size_t)nattributes; i++)
        read_attribute(parser, attributes + i * ATTRIBUTE_NPARTS);
}

static void on_end(void *state, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri)
{
    (void)name, (void)prefix, (void)uri;
    struct xml_parser *parser = state;
    if (has_failed(parser))
        return;
    parser->depth--;
    if (parser->element.is_undecided)
        decide_childless(parser);
    else
        add_event(parser->batch, XML_EVENT_END);
}

static void on_text(void *state, const xmlChar *bytes, int nbytes)
{
    struct xml_parser *parser = state;
    buffer_append(&parser->text, bytes, (size_t)nbytes);
}

/* libxml2's positions are in the filtered text, so the element's own must do. */
static void on_error(void *state, library_error *error)
{
    struct xml_parser *parser = state;
    if (error->code == XML_ERR_NO_MEMORY)
        memory_exhausted();
    if (error->level < XML_ERR_ERROR || has_failed(parser))
        return;

    /* Inside an element that has text, the fault is in that; otherwise in the next start tag. */
    const struct xml_tag *next_tag = xml_filter_peek_tag(&parser->filter);
    const char *position = parser->element.tag.content;
    bool is_in_text = parser->element.is_undecided &&
                      (!next_tag || xml_skip_blanks(position, next_tag->start) < next_tag->start);
    if (next_tag && !is_in_text) {
        if (parser->element.is_undecided)
            decide_container(parser);
        parser->element = (struct element){.tag = *next_tag, .is_undecided = true};
        position = next_tag->start;
    }
    const char *message = error->message ? error->message : "";
    xml_fault_set(&parser->batch->fault, position ? position : parser->filter.next,
                  "ill-formed XML: %.*s", (int)strcspn(message, "\n"), message);
}

/* ---- Batches ---- */

struct xml_parser *xml_parser_new(struct text input)
{
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .serror = on_error,
    };
    struct xml_parser *parser = memory_allocate(1, sizeof *parser);
    xml_filter_init(&parser->filter, input);
    xmlInitParser();
    parser->library = xmlCreatePushParserCtxt(&handler, parser, NULL, 0, NULL);
    if (!parser->library)
        memory_exhausted();
    /* No DOCTYPE passes the filter, so there are no entities for XML_PARSE_HUGE to let loose. */
    xmlCtxtUseOptions(parser->library, XML_PARSE_NONET | XML_PARSE_HUGE);
    return parser;
}

void xml_parser_free(struct xml_parser *parser)
{
    xmlFreeParserCtxt(parser->library);
    xml_filter_free(&parser->filter);
    buffer_free(&parser->text);
    buffer_free(&parser->type_name);
    free(parser);
}

static void parse_piece(struct xml_parser *parser)
{
    struct xml_filter *filter = &parser->filter;
    struct xml_batch *batch = parser->batch;
    struct text piece = xml_filter_next(filter);
    bool is_whole = filter->is_done && !filter->fault.position;
    int status = xmlParseChunk(parser->library, piece.bytes, (int)piece.nbytes, is_whole);
    if (!has_failed(parser) && filter->is_done)
        batch->fault = filter->fault;
    if (status != 0 || (is_whole && parser->depth > 0))
        xml_fault_set(&batch->fault, filter->next, "ill-formed XML");
    batch->is_last = filter->is_done || has_failed(parser);
}

void xml_parser_fill(struct xml_parser *parser, struct xml_batch *batch)
{
    const char *start = parser->filter.next;
    arena_free(&batch->texts);
    *batch = (struct xml_batch){.events = batch->events, .capacity = batch->capacity};
    parser->batch = batch;
    while (!batch->is_last && batch->nevents < BATCH_NEVENTS &&
           parser->filter.next - start < BATCH_INPUT_NBYTES)
        parse_piece(parser);
    if (has_failed(parser) && parser->element.is_undecided)
        decide(parser, XML_EVENT_UNFINISHED);
    batch->reached = parser->filter.next;
}

void xml_batch_free(struct xml_batch *batch)
{
    free(batch->events);
    arena_free(&batch->texts);
}
