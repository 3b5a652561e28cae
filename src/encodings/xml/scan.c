/* Finding the long lists of a document, by its tags alone. */
#include "encodings/xml/private.h"
#include "io/input.h"

#define SPACE_ATTRIBUTE " xml:space=\"preserve\""

/* Whether an element's first child has children. Numbers are better packed than deferred. */
static bool has_grandchild(const char *content, const char *end)
{
    const char *child = xml_skip_blanks(content, end);
    const char *close = memchr(child, '>', (size_t)(end - child));
    const char *next = close ? xml_skip_blanks(close + 1, end) : end;

    return end - next > 1 && child[1] != '/' && next[0] == '<' &&
           (next[1] != '/' || close[-1] == '/');
}

/*
 * tag lies between '<' and '>', and the tag before it ended at previous. False if it has a type,
 * which a deferred list would not keep, or any other attribute that might hide a '>'.
 */
static bool take_start_tag(struct list_finder *finder, struct text tag, bool has_attributes,
                           const char *previous, const char *end)
{
    const char *content = tag.bytes + tag.nbytes + 1;
    bool is_empty = content[-2] == '/';

    tag.nbytes -= is_empty;
    bool is_list = has_attributes && text_ends_with(tag, XML_LIST_ATTRIBUTE);
    if (has_attributes) {
        const char *attribute = is_list ? XML_LIST_ATTRIBUTE : SPACE_ATTRIBUTE;
        if (!text_ends_with(tag, attribute) ||
            memchr(tag.bytes, '=', tag.nbytes - strlen(attribute)))
            return false;
    }
    finder_add_child(finder, previous);
    if (is_empty)
        return true;
    if (!finder_open(finder))
        return false;
    if (is_list && has_grandchild(content, end))
        finder_open_list(finder, tag.bytes - 1, content);
    return true;
}

/* The end of the XML declaration, if the layout after it shows how lines end; or else NULL. */
static const char *skip_declaration(struct list_finder *finder, struct text document)
{
    static const enum xml_line_end lf = XML_LINE_END_LF;
    static const enum xml_line_end crlf = XML_LINE_END_CRLF;
    const char *close = memchr(document.bytes, '>', document.nbytes);

    if (!text_starts_with(document, "<?xml") || !close || close[-1] != '?')
        return NULL;
    struct text rest = text_skip(document, (size_t)(close + 1 - document.bytes));
    finder->state = text_starts_with(rest, "\n<") ? &lf : &crlf;
    return finder->state == &lf || text_starts_with(rest, "\r\n<") ? rest.bytes : NULL;
}

void xml_scan(struct list_finder *finder, struct text document)
{
    const char *end = document.bytes + document.nbytes;
    const char *previous = skip_declaration(finder, document);

    for (const char *open; previous && (open = memchr(previous, '<', (size_t)(end - previous)));) {
        const char *close = open + 1;
        while (close < end && *close != '>' && *close != '=')
            close++;
        bool has_attributes = close < end && *close == '=';
        if (has_attributes)
            close = memchr(close, '>', (size_t)(end - close));
        if (!close || close == end || open[1] == '!' || open[1] == '?')
            return;
        struct text tag = {open + 1, (size_t)(close - open - 1)};
        if (!(open[1] == '/' ? finder_close(finder, open)
                             : take_start_tag(finder, tag, has_attributes, previous, end)))
            return;
        previous = close + 1;
        if (previous - finder->unreleased > FINDER_RELEASE_NBYTES)
            input_leave_behind(finder->model.input, &finder->unreleased, previous);
    }
}
