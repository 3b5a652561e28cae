#include "encodings/xml/private.h"
#include "tree/builder.h"

#include <libxml/parser.h>
#include <libxml/xmlerror.h>
#include <stdlib.h>
#include <sys/param.h>

/* What one callback may add to a batch: two events, or one with a type name and a text. */
#define CALLBACK_NEVENTS 2
#define PARALLEL_MIN_NBYTES (1 << 20)
#define SHORT_TEXT_NBYTES ((size_t)4096)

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
struct open_element {
    struct xml_tag tag;
    bool is_undecided;
    bool is_list;
    bool is_string;
    bool keeps_blanks;
    bool has_type_name;
};

struct xml_parser {
    struct xml_filter filter;
    struct xml_parsing *job;
    struct queue *queue;
    struct xml_batch *batch; /* NULL once no more is wanted */
    size_t depth;
    struct open_element element;
    struct buffer text;
    struct buffer type_name;
};

static bool has_failed(const struct xml_parser *parser)
{
    return !parser->batch || parser->job->fault.position;
}

static void start_batch(struct xml_parser *parser, struct xml_batch *batch)
{
    parser->batch = batch;
    if (batch) {
        batch->nevents = 0;
        batch->text_nbytes = 0;
    }
}

/* False after a failure. Otherwise makes room for one callback and an unfinished element. */
static inline bool goes_on(struct xml_parser *parser)
{
    if (has_failed(parser))
        return false;
    if (parser->batch->nevents + CALLBACK_NEVENTS + 1 > XML_BATCH_NEVENTS ||
        parser->batch->text_nbytes + 3 * SHORT_TEXT_NBYTES > XML_BATCH_TEXT_NBYTES)
        start_batch(parser, queue_pass(parser->queue));
    return parser->batch != NULL;
}

/* A copy, with a NUL after it, that lasts as long as the batch. */
static const char *keep_text(struct xml_parser *parser, const char *bytes, size_t nbytes)
{
    if (nbytes >= SHORT_TEXT_NBYTES)
        return arena_copy(&parser->job->long_texts, bytes, nbytes);
    char *copy = parser->batch->texts + parser->batch->text_nbytes;
    *(char *)mempcpy(copy, bytes, nbytes) = '\0';
    parser->batch->text_nbytes += nbytes + 1;
    return copy;
}

static struct xml_event *add_event(struct xml_batch *batch, enum xml_event_kind kind)
{
    struct xml_event *event = &batch->events[batch->nevents++];
    event->kind = kind;
    return event;
}

static struct xml_event *decide(struct xml_parser *parser, enum xml_event_kind kind)
{
    struct xml_event *event = add_event(parser->batch, kind);
    event->tag = parser->element.tag;
    event->is_string = parser->element.is_string;
    event->type_name = NULL;
    if (parser->element.has_type_name)
        event->type_name =
            keep_text(parser, buffer_string(&parser->type_name), parser->type_name.nbytes);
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

    for (const char *next = value.bytes; next < end;) {
        const char *ampersand = memchr(next, '&', (size_t)(end - next));
        buffer_append(&parser->type_name, next, (size_t)((ampersand ? ampersand + 1 : end) - next));
        next = ampersand ? ampersand + strlen("&#38;") : end;
    }
    parser->element.has_type_name = true;
}

static void keep_attribute(struct xml_parser *parser, const char *name, struct text value)
{
    buffer_printf(&parser->type_name, "%s=", name);
    keep_type_name(parser, value);
    buffer_append_string(&parser->type_name, "\n");
}

static void refuse_attribute(struct xml_parser *parser, const char *name)
{
    xml_fault_set(&parser->job->fault, parser->element.tag.start,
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

    if (parser->job->is_verbatim)
        keep_attribute(parser, name, value);
    else if (!prefix && strcmp(name, "type") == 0)
        keep_type_name(parser, value);
    else if (!prefix && strcmp(name, "size") == 0 && text_equals(value, "dynamic"))
        parser->element.is_list = true;
    else if (!prefix && strcmp(name, "as") == 0 && text_equals(value, "string"))
        parser->element.is_string = true;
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
    text.bytes = keep_text(parser, text.bytes, text.nbytes);
    decide(parser, XML_EVENT_COPIED_TEXT)->text = text;
}

static void decide_childless(struct xml_parser *parser)
{
    const struct open_element *element = &parser->element;
    const char *first = element->tag.content;
    struct text text = {"", 0};
    if (parser->text.nbytes > 0) {
        text.bytes = parser->text.bytes;
        text.nbytes = xml_decode_bytes(parser->text.bytes, parser->text.nbytes);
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
        xml_fault_set(&parser->job->fault, first,
                      "text where elements belong: this XML is not an archive");
    }
}

/* ---- Callbacks. After a fault they do nothing. ---- */

static void on_start(void *state, const xmlChar *name, const xmlChar *prefix, const xmlChar *uri,
                     int nnamespaces, const xmlChar **namespaces, int nattributes, int ndefaulted,
                     const xmlChar **attributes)
{
    (void)name, (void)prefix, (void)uri, (void)namespaces, (void)ndefaulted;
    struct xml_parser *parser = state;
    if (!goes_on(parser))
        return;
    if (parser->element.is_undecided)
        decide_container(parser);
    parser->element =
        (struct open_element){.tag = xml_filter_take_tag(&parser->filter), .is_undecided = true};
    parser->element.keeps_blanks = parser->job->is_verbatim && parser->depth > 0;
    parser->text.nbytes = 0;
    buffer_clear(&parser->type_name);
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
    if (!goes_on(parser))
        return;
    parser->depth--;
    if (parser->element.is_undecided)
        decide_childless(parser);
    else
        add_event(parser->batch, XML_EVENT_END);
    parser->text.nbytes = 0;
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
    if (error->level < XML_ERR_ERROR || !goes_on(parser))
        return;

    /* Inside an element that has text, the fault is in that; otherwise in the next start tag. */
    const struct xml_tag *next_tag = xml_filter_peek_tag(&parser->filter);
    const char *position = parser->element.tag.content;
    bool is_in_text = parser->element.is_undecided &&
                      (!next_tag || xml_skip_blanks(position, next_tag->start) < next_tag->start);
    if (next_tag && !is_in_text) {
        if (parser->element.is_undecided)
            decide_container(parser);
        parser->element = (struct open_element){.tag = *next_tag, .is_undecided = true};
        position = next_tag->start;
    }
    const char *message = error->message ? error->message : "";
    xml_fault_set(&parser->job->fault, position ? position : parser->filter.next,
                  "ill-formed XML: %.*s", (int)strcspn(message, "\n"), message);
}

/* ---- The document ---- */

static xmlParserCtxt *start_library(struct xml_parser *parser)
{
    xmlSAXHandler handler = {
        .initialized = XML_SAX2_MAGIC,
        .startElementNs = on_start,
        .endElementNs = on_end,
        .characters = on_text,
        .ignorableWhitespace = on_text,
        .serror = on_error,
    };
    xmlParserCtxt *library = xmlCreatePushParserCtxt(&handler, parser, NULL, 0, NULL);
    if (!library)
        memory_exhausted();
    /* No DOCTYPE passes the filter, so XML_PARSE_HUGE cannot allow an entity to expand. */
    xmlCtxtUseOptions(library, XML_PARSE_NONET | XML_PARSE_HUGE);
    return library;
}

static void parse_piece(struct xml_parser *parser, xmlParserCtxt *library, size_t min_nbytes)
{
    struct xml_filter *filter = &parser->filter;
    struct text piece = xml_filter_next(filter, min_nbytes);
    bool is_whole = filter->is_done && !filter->fault.position;
    int status = xmlParseChunk(library, piece.bytes, (int)piece.nbytes, is_whole);

    if (!goes_on(parser))
        return;
    parser->job->fault = filter->fault;
    if (status != 0 || (is_whole && parser->depth > 0))
        xml_fault_set(&parser->job->fault, filter->next, "ill-formed XML");
}

/* Takes the elements that follow without libxml2, if it has caught up. False if there are none. */
static bool bypass(struct xml_parser *parser)
{
    struct xml_filter *filter = &parser->filter;
    struct text rest = xml_filter_siblings(filter);
    const char *next = rest.bytes;

    if (xml_filter_peek_tag(filter) || parser->depth != filter->open.nitems)
        return false;
    while (!has_failed(parser)) {
        next = xml_take_elements(parser->batch, next, rest.bytes + rest.nbytes);
        if (parser->batch->nevents < XML_BATCH_NEVENTS / 2)
            break;
        start_batch(parser, queue_pass(parser->queue));
    }
    xml_filter_skip(filter, next);
    return next > rest.bytes;
}

/* libxml2 gets short pieces while there are elements to bypass between them. */
static void parse_document(struct xml_parser *parser, xmlParserCtxt *library)
{
    for (size_t nbytes = 1; !parser->filter.is_done && !has_failed(parser);) {
        parse_piece(parser, library, nbytes);
        nbytes = bypass(parser) ? 1 : MIN(2 * nbytes, XML_PIECE_NBYTES / 2);
    }
}

static void *resize(void *memory, size_t nbytes)
{
    return memory_resize(memory, nbytes, 1);
}

static void *allocate(size_t nbytes)
{
    return resize(NULL, nbytes);
}

static char *duplicate(const char *string)
{
    size_t nbytes = strlen(string) + 1;

    return memcpy(allocate(nbytes), string, nbytes);
}

static void produce(struct queue *queue, void *batch, void *state)
{
    struct xml_parser parser = {.job = state, .queue = queue};
    xmlParserCtxt *library = start_library(&parser);

    start_batch(&parser, batch);
    xml_filter_init(&parser.filter, parser.job->input, parser.job->lists);
    if (parser.job->items)
        xml_filter_expect_items(&parser.filter, *parser.job->items);
    parse_document(&parser, library);
    if (parser.batch && parser.element.is_undecided)
        decide(&parser, XML_EVENT_UNFINISHED);
    if (parser.batch)
        queue_pass(queue);

    xmlFreeParserCtxt(library);
    xml_filter_free(&parser.filter);
    buffer_free(&parser.text);
    buffer_free(&parser.type_name);
}

bool xml_parse(sercat_context *context, struct xml_parsing *parsing, sercat_builder *builder,
               bool (*consume)(const void *batch, void *state), void *state)
{
    const struct queue_job job = {
        .batch_nbytes = sizeof(struct xml_batch),
        .in_parallel = !parsing->items && context->settings.threads > 1 &&
                       parsing->input.nbytes >= PARALLEL_MIN_NBYTES,
        .produce = produce,
        .consume = consume,
        .producer_state = parsing,
        .consumer_state = state,
    };

    /* A piece may be read by any thread, but its document has set the library up before. */
    if (!parsing->items) {
        /* Given NULL, libxml2 prints messages of its own and goes on with parts missing. */
        xmlMemSetup(free, allocate, resize, duplicate);
        xmlInitParser();
    }
    bool ok = queue_run(&job);
    arena_free(&parsing->long_texts);
    if (!ok || !parsing->fault.position)
        return ok;
    return sercat_report(context, SERCAT_INVALID, parsing->fault.position, builder_path(builder),
                         "%s", parsing->fault.message);
}
