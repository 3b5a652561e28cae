#include "encodings/xml/filter.h"

#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>

/* Room for an encoded byte or a tag that begins just before the piece is full. */
#define PIECE_SLACK_NBYTES (XML_ENCODED_MAX_NBYTES + 16)
/* libxml2 is quadratic in the attributes of one element, of which cereal writes three. */
#define MAX_ATTRIBUTES 16
#define MAX_TAG_NBYTES (8 << 20)
#define MAX_QUOTED_NBYTES 60

void xml_fault_set(struct xml_fault *fault, const char *position, const char *format, ...)
{
    if (fault->position)
        return;
    fault->position = position;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(fault->message, sizeof fault->message, format, arguments);
    va_end(arguments);
}

static void refuse(struct xml_filter *filter, const char *position, const char *message)
{
    xml_fault_set(&filter->fault, position, "%s", message);
}

/* For "%.*s". */
static int quoted_nbytes(const struct xml_tag *tag)
{
    return tag->name_nbytes < MAX_QUOTED_NBYTES ? (int)tag->name_nbytes : MAX_QUOTED_NBYTES;
}

static void refuse_truncation(struct xml_filter *filter)
{
    if (filter->open.nitems == 0) {
        refuse(filter, filter->end, "the XML ends too soon: the file is truncated");
        return;
    }
    const struct xml_tag *tag = &filter->open.items[filter->open.nitems - 1];
    xml_fault_set(&filter->fault, filter->end, "the XML ends before </%.*s>: the file is truncated",
                  quoted_nbytes(tag), tag->start + 1);
}

static void refuse_text(struct xml_filter *filter, const char *position)
{
    refuse(filter, position,
           filter->open.nitems == 0
               ? "text outside the root element"
               : "text beside elements (mixed content): this XML is not an archive");
}

static inline void emit(struct xml_filter *filter, const char *markup)
{
    size_t nbytes = strlen(markup);
    memcpy(filter->piece_end, markup, nbytes);
    filter->piece_end += nbytes;
}

static void pass(struct xml_filter *filter, enum xml_segment_kind kind, const char *start,
                 const char *end)
{
    filter->segment.kind = kind;
    filter->segment.next = start;
    filter->segment.end = end;
}

static inline struct xml_tag *add_tag(struct xml_tags *tags)
{
    if (tags->nitems == tags->capacity)
        tags->items =
            memory_reserve(tags->items, &tags->capacity, tags->nitems + 1, sizeof *tags->items);
    return &tags->items[tags->nitems++];
}

/* ---- Tags ---- */

static inline const char *skip_word(const char *next, const char *end)
{
    while (next < end && *next != '>' && *next != '=' &&
           ((unsigned char)*next > ' ' || !xml_is_blank(*next)))
        next++;
    return next;
}

/*
 * Finds where a tag's name stops: at its '>', or at the blank before its first attribute. A word
 * that no '=' follows is more of the name, as in <refcount number>.
 */
static const char *skip_name(const char *next, const char *end)
{
    while ((next = skip_word(next, end)) < end && *next != '>') {
        if (*next == '=') {
            next++;
            continue;
        }
        const char *word_end = skip_word(xml_skip_blanks(next, end), end);
        const char *sign = xml_skip_blanks(word_end, end);
        if (sign < end && *sign == '=')
            break;
        next = word_end;
    }
    return next;
}

/* Returns the '>' that closes the tag, or the end of the input. */
static const char *skip_attributes(struct xml_filter *filter, const char *next)
{
    for (size_t nattributes = 0; next < filter->end && *next != '>'; next++) {
        if (*next != '"' && *next != '\'')
            continue;
        const char *quote = memchr(next + 1, *next, (size_t)(filter->end - next - 1));
        if (!quote)
            return filter->end;
        if (++nattributes > MAX_ATTRIBUTES)
            refuse(filter, next, "too many attributes: this XML is not an archive");
        if (memchr(next, '>', (size_t)(quote - next)))
            filter->is_irregular = true;
        next = quote;
    }
    return next;
}

static struct xml_tag make_tag(const char *start, const char *name_end, const char *close)
{
    bool is_empty = close[-1] == '/';
    if (is_empty && name_end == close)
        name_end--;
    while (xml_is_blank(name_end[-1]))
        name_end--;
    return (struct xml_tag){.start = start,
                            .content = close + 1,
                            .name_nbytes = (uint32_t)(name_end - start - 1),
                            .is_empty = is_empty};
}

static void check_start_tag(struct xml_filter *filter, const struct xml_tag *tag)
{
    if (tag->content - tag->start > MAX_TAG_NBYTES)
        refuse(filter, tag->start, "a tag of more than 8 MiB: this XML is not an archive");
    else if (filter->text_start)
        refuse_text(filter, filter->text_start);
    else if (filter->open.nitems == 0 && filter->has_root)
        refuse(filter, tag->start,
               "an element after the end of the root element; "
               "--many reads several archives as a list");
    filter->has_root = true;
}

static void read_start_tag(struct xml_filter *filter)
{
    const char *name_end = skip_name(filter->next + 1, filter->end);
    const char *close = skip_attributes(filter, name_end);
    if (close == filter->end) {
        refuse_truncation(filter);
        return;
    }
    struct xml_tag tag = make_tag(filter->next, name_end, close);
    check_start_tag(filter, &tag);
    if (filter->fault.position)
        return;

    tag.is_irregular = filter->is_irregular;
    *add_tag(&filter->queue) = tag;
    if (!tag.is_empty)
        *add_tag(&filter->open) = tag;
    filter->is_irregular = false;
    filter->is_in_leaf = !tag.is_empty;
    filter->next = tag.content;
    if (filter->nlists_left > 0 && filter->next_list->start == tag.start) {
        filter->next += filter->next_list++->content.nbytes;
        filter->nlists_left--;
    }

    emit(filter, "<e");
    if (name_end != close)
        pass(filter, XML_SEGMENT_MARKUP, name_end, tag.content);
    else if (tag.is_empty)
        emit(filter, "/>");
    else
        emit(filter, ">");
}

static void refuse_end_tag(struct xml_filter *filter, const struct xml_tag *tag)
{
    if (!memchr(filter->next, '>', (size_t)(filter->end - filter->next)))
        refuse_truncation(filter);
    else
        xml_fault_set(&filter->fault, filter->next, "this end tag does not match <%.*s>",
                      quoted_nbytes(tag), tag->start + 1);
}

static void read_end_tag(struct xml_filter *filter)
{
    if (filter->open.nitems == 0) {
        refuse(filter, filter->next, "an end tag without a start tag");
        return;
    }
    const struct xml_tag *tag = &filter->open.items[filter->open.nitems - 1];
    const char *name = filter->next + 2;
    const char *close = filter->end;
    if ((size_t)(filter->end - name) > tag->name_nbytes &&
        memcmp(name, tag->start + 1, tag->name_nbytes) == 0)
        close = xml_skip_blanks(name + tag->name_nbytes, filter->end);
    if (close == filter->end || *close != '>') {
        refuse_end_tag(filter, tag);
        return;
    }
    filter->open.nitems--;
    filter->is_in_leaf = false;
    filter->text_start = NULL;
    filter->has_closed = true;
    filter->next = close + 1;
    emit(filter, "</e>");
}

/* ---- Text, and markup that is no tag ---- */

/* position is the first byte that is not blank. */
static void note_text(struct xml_filter *filter, const char *position, const char *end)
{
    /* cereal never writes one, but a crash leaves them where data should be. */
    const char *nul = memchr(position, '\0', (size_t)(end - position));
    if (nul)
        refuse(filter, nul, "a NUL byte, which XML cannot hold: the file is damaged");
    else if (!filter->is_in_leaf)
        refuse_text(filter, position);
    else if (!filter->text_start)
        filter->text_start = position;
}

/* The first line end of the layout tells whether a CR in a string is data. */
static enum xml_line_end find_line_end(const char *blanks, const char *end)
{
    size_t nbytes = (size_t)(end - blanks);
    bool has_cr = memchr(blanks, '\r', nbytes) != NULL;

    if (memchr(blanks, '\n', nbytes))
        return has_cr ? XML_LINE_END_CRLF : XML_LINE_END_LF;
    return has_cr ? XML_LINE_END_CR : XML_LINE_END_UNKNOWN;
}

static bool is_layout(const struct xml_filter *filter, const char *blanks_end)
{
    if (filter->end - blanks_end < 2)
        return blanks_end == filter->end || *blanks_end == '<';
    if (*blanks_end != '<')
        return false;
    char kind = blanks_end[1];
    return !filter->is_in_leaf || (kind != '/' && kind != '!' && kind != '?');
}

void xml_filter_skip(struct xml_filter *filter, const char *end)
{
    if (filter->segment.line_end == XML_LINE_END_UNKNOWN)
        filter->segment.line_end = find_line_end(filter->next, end);
    filter->next = end;
}

static void read_text(struct xml_filter *filter)
{
    const char *first = xml_skip_blanks(filter->next, filter->end);
    if (is_layout(filter, first)) {
        xml_filter_skip(filter, first);
        return;
    }
    const char *end = memchr(first, '<', (size_t)(filter->end - first));
    if (!end)
        end = filter->end;
    if (first < end)
        note_text(filter, first, end);
    pass(filter, XML_SEGMENT_TEXT, filter->next, end);
    filter->next = end;
}

/* Moves past a construct, and returns what is between its delimiters. */
static struct text skip_delimited(struct xml_filter *filter, const char *opening,
                                  const char *closing)
{
    const char *start = filter->next + strlen(opening);
    const char *end = memmem(start, (size_t)(filter->end - start), closing, strlen(closing));
    if (!end) {
        refuse_truncation(filter);
        return (struct text){start, 0};
    }
    filter->next = end + strlen(closing);
    filter->is_irregular = true;
    /* Keeps the text on either side from joining into a reference. */
    if (filter->is_in_leaf)
        emit(filter, "<!---->");
    return (struct text){start, (size_t)(end - start)};
}

static void read_other_markup(struct xml_filter *filter)
{
    struct text rest = {filter->next, (size_t)(filter->end - filter->next)};
    if (text_starts_with(rest, "<?")) {
        skip_delimited(filter, "<?", "?>");
    } else if (text_starts_with(rest, "<!--")) {
        skip_delimited(filter, "<!--", "-->");
    } else if (text_starts_with(rest, "<![CDATA[")) {
        struct text data = skip_delimited(filter, "<![CDATA[", "]]>");
        note_text(filter, rest.bytes, data.bytes + data.nbytes);
        pass(filter, XML_SEGMENT_CDATA, data.bytes, data.bytes + data.nbytes);
    } else if (!memchr(rest.bytes, '>', rest.nbytes)) {
        refuse_truncation(filter);
    } else {
        refuse(filter, rest.bytes, "a DOCTYPE or other declaration: this XML is not an archive");
    }
}

static void read_token(struct xml_filter *filter)
{
    const char *next = filter->next;

    filter->has_closed = false;
    if (*next != '<')
        read_text(filter);
    else if (filter->end - next < 2)
        refuse_truncation(filter);
    else if (next[1] == '/')
        read_end_tag(filter);
    else if (next[1] == '!' || next[1] == '?')
        read_other_markup(filter);
    else
        read_start_tag(filter);
}

/* ---- Pieces ---- */

void xml_filter_init(struct xml_filter *filter, struct text input, const struct list_finder *lists)
{
    input = text_skip_byte_order_mark(input);
    *filter = (struct xml_filter){
        .next = input.bytes,
        .end = input.bytes + input.nbytes,
        .next_list = lists ? lists->found : NULL,
        .nlists_left = lists ? lists->nfound : 0,
        .piece = memory_allocate(XML_PIECE_NBYTES + PIECE_SLACK_NBYTES, 1),
    };
}

void xml_filter_expect_items(struct xml_filter *filter, enum xml_line_end line_end)
{
    static const char start_tag[] = "<e" XML_LIST_ATTRIBUTE ">";
    struct xml_tag tag = {.start = filter->next, .content = filter->next};

    filter->is_items = filter->has_root = true;
    filter->segment.line_end = line_end;
    *add_tag(&filter->queue) = *add_tag(&filter->open) = tag;
    pass(filter, XML_SEGMENT_MARKUP, start_tag, start_tag + strlen(start_tag));
}

static void end_items(struct xml_filter *filter)
{
    filter->open.nitems = 0;
    emit(filter, "</e>");
}

void xml_filter_free(struct xml_filter *filter)
{
    free(filter->open.items);
    free(filter->queue.items);
    free(filter->piece);
}

const struct xml_tag *xml_filter_peek_tag(const struct xml_filter *filter)
{
    return filter->ntaken < filter->queue.nitems ? &filter->queue.items[filter->ntaken] : NULL;
}

static void forget_taken_tags(struct xml_filter *filter)
{
    struct xml_tags *queue = &filter->queue;
    if (filter->ntaken == 0)
        return;
    queue->nitems -= filter->ntaken;
    memmove(queue->items, queue->items + filter->ntaken, queue->nitems * sizeof *queue->items);
    filter->ntaken = 0;
}

struct text xml_filter_siblings(const struct xml_filter *filter)
{
    const char *end = filter->nlists_left > 0 ? filter->next_list->start : filter->end;
    bool is_open = filter->has_closed && !filter->is_irregular && filter->open.nitems > 0;

    return (struct text){filter->next,
                         is_open && end > filter->next ? (size_t)(end - filter->next) : 0};
}

struct text xml_filter_next(struct xml_filter *filter, size_t min_nbytes)
{
    const char *limit = filter->piece + XML_PIECE_NBYTES;
    forget_taken_tags(filter);
    filter->piece_end = filter->piece;
    while (filter->piece_end < limit && !filter->is_done && !filter->fault.position) {
        if (filter->segment.next != filter->segment.end)
            filter->piece_end = xml_encode_bytes(&filter->segment, filter->piece_end, limit);
        else if (filter->next < filter->end)
            read_token(filter);
        else if (filter->is_items && filter->open.nitems == 1)
            end_items(filter);
        else if (filter->open.nitems > 0 || !filter->has_root)
            refuse_truncation(filter);
        else
            filter->is_done = true;
        if (filter->has_closed && (size_t)(filter->piece_end - filter->piece) >= min_nbytes)
            break;
    }
    filter->is_done |= filter->fault.position != NULL;
    return (struct text){filter->piece, (size_t)(filter->piece_end - filter->piece)};
}
