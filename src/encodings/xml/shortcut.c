/*
 * The bulk of a large document: one ordinary element after another. libxml2 would spend most of the
 * reading time on them, and would end in the state in which it began. Anything else, such as a
 * type, a reference, a comment or a fault, is left to it and the filter.
 */
#include "encodings/xml/private.h"

/* No line that is taken here comes this near to the end, so no loop has to look for the end. */
#define MAX_LINE_NBYTES 1024
#define MAX_PART_NBYTES 128
/* An element that is given up on is tried again for each of its children, so this is small. */
#define MAX_NLEVELS 8

struct shortcut {
    struct xml_event *event; /* the next to be filled in */
    const struct xml_event *events_end;
    const char *end;
};

static inline const char *skip_name(const char *next)
{
    const char *limit = next + MAX_PART_NBYTES;

    while (next < limit && ((uint8_t)*next >= 'A' || (*next >= '0' && *next <= '9')))
        next++;
    return next;
}

static inline const char *skip_text(const char *next)
{
    const char *limit = next + MAX_PART_NBYTES;

    while (next < limit && (uint8_t)*next >= ' ' && *next != '<' && *next != '>' && *next != '&')
        next++;
    return next;
}

/* Skips to a tag, if there is room for its line and its events. Otherwise NULL. */
static inline const char *find_tag(const struct shortcut *shortcut, const char *next)
{
    if (shortcut->events_end - shortcut->event < 2 || shortcut->end - next < MAX_LINE_NBYTES)
        return NULL;
    next = xml_skip_blanks(next, next + MAX_PART_NBYTES);
    return *next == '<' ? next : NULL;
}

/* ---- Each function returns the end of what it took, or NULL. ---- */

static inline const char *take_start_tag(struct xml_event *event, const char *start)
{
    const char *name_end = skip_name(start + 1);
    bool is_list = memcmp(name_end, XML_LIST_ATTRIBUTE, strlen(XML_LIST_ATTRIBUTE)) == 0;
    const char *next = name_end + (is_list ? strlen(XML_LIST_ATTRIBUTE) : 0);
    bool is_empty = *next == '/';

    if (name_end == start + 1 || next[is_empty] != '>')
        return NULL;
    *event = (struct xml_event){
        .kind = is_list ? XML_EVENT_BEGIN_LIST : XML_EVENT_BEGIN_RECORD,
        .tag = {start, next + is_empty + 1, (uint32_t)(name_end - start - 1), .is_empty = is_empty},
    };
    return event->tag.content;
}

static inline const char *take_end_tag(const struct xml_tag *tag, const char *next)
{
    if (memcmp(next, "</", 2) != 0 || memcmp(next + 2, tag->start + 1, tag->name_nbytes) != 0)
        return NULL;
    next += 2 + tag->name_nbytes;
    return *next == '>' ? next + 1 : NULL;
}

/* Blanks at either end would have to be trimmed. */
static inline const char *take_text(struct xml_event *event, const char *next)
{
    const char *end = skip_text(next);

    if (event->kind == XML_EVENT_BEGIN_LIST || *next == ' ' || end[-1] == ' ')
        return NULL;
    event->kind = XML_EVENT_TEXT;
    event->text = (struct text){next, (size_t)(end - next)};
    return take_end_tag(&event->tag, end);
}

static const char *take_element(struct shortcut *shortcut, const char *start, unsigned nlevels)
{
    struct xml_event *event = shortcut->event++;
    const char *next = take_start_tag(event, start);

    if (next && !event->tag.is_empty) {
        const char *child = find_tag(shortcut, next);
        if (!child || child[1] == '/')
            return take_text(event, next);
        while (child && child[1] != '/') {
            next = nlevels > 1 ? take_element(shortcut, child, nlevels - 1) : NULL;
            child = next ? find_tag(shortcut, next) : NULL;
        }
        next = child ? take_end_tag(&event->tag, child) : NULL;
    }
    if (next)
        shortcut->event++->kind = XML_EVENT_END;
    return next;
}

const char *xml_take_elements(struct xml_batch *batch, const char *next, const char *end)
{
    struct shortcut shortcut = {batch->events + batch->nevents, batch->events + XML_BATCH_NEVENTS,
                                end};

    for (const char *start; (start = find_tag(&shortcut, next));) {
        const char *after = take_element(&shortcut, start, MAX_NLEVELS);
        if (!after)
            break;
        batch->nevents = (size_t)(shortcut.event - batch->events);
        next = after;
    }
    return next;
}
