/*
 * Turns what cereal writes into XML that libxml2 accepts, and reads in linear time.
 *
 * libxml2 refuses names such as "refcount number", and its dictionary of names is quadratic in a
 * million valueN. So every element reaches it as <e>, while the real tag waits in a queue for the
 * start callback. Forbidden bytes are encoded, and indentation and comments are dropped.
 * So it is the filter that checks end tags, and where text may stand.
 */
#ifndef SERCAT_ENCODINGS_XML_FILTER_H
#define SERCAT_ENCODINGS_XML_FILTER_H

#include "tree/list_finder.h"

/*
 * Carrying any bytes through libxml2, which refuses control characters and what is not UTF-8, and
 * turns CR into LF. Such a byte travels as the private-use character U+F700 + byte.
 */

/* The most bytes that one byte or one character reference becomes. */
#define XML_ENCODED_MAX_NBYTES 12

enum xml_segment_kind {
    XML_SEGMENT_TEXT,   /* with references */
    XML_SEGMENT_CDATA,  /* every byte stands for itself */
    XML_SEGMENT_MARKUP, /* copied as it is */
};

/* What stands for LF in a file. */
enum xml_line_end {
    XML_LINE_END_UNKNOWN,
    XML_LINE_END_LF,
    XML_LINE_END_CRLF,
    XML_LINE_END_CR
};

/* A piece of the input that is still to be passed to libxml2. */
struct xml_segment {
    enum xml_segment_kind kind;
    const char *next;
    const char *end;
    enum xml_line_end line_end;
};

/*
 * Moves the segment to output until it ends or output reaches limit, which may be passed by
 * XML_ENCODED_MAX_NBYTES. Returns the end of what was written.
 */
char *xml_encode_bytes(struct xml_segment *segment, char *output, const char *limit);

/* Restores, in place, the bytes of text that libxml2 has decoded. Returns their number. */
size_t xml_decode_bytes(char *bytes, size_t nbytes);

/* What is wrong with the input; nothing while position is NULL. */
struct xml_fault {
    const char *position;
    char message[200];
};

/* Keeps the first fault only. */
void xml_fault_set(struct xml_fault *fault, const char *position, const char *format, ...)
    SERCAT_PRINTF(3, 4);

/* A start tag in the input. Its name begins one byte after start. */
struct xml_tag {
    const char *start;
    const char *content; /* after its '>' */
    uint32_t name_nbytes;
    bool is_empty;     /* <a/> */
    bool is_irregular; /* since the last start tag, there was a '>' that ends no tag */
};

static inline struct text xml_tag_name(const struct xml_tag *tag)
{
    return (struct text){tag->start + 1, tag->name_nbytes};
}

struct xml_tags {
    struct xml_tag *items;
    size_t nitems;
    size_t capacity;
};

#define XML_PIECE_NBYTES 16384

struct xml_filter {
    const char *next; /* how far the input has been looked at */
    const char *end;
    bool is_done; /* at the end of the input, or at a fault */
    struct xml_tags open;
    struct xml_fault fault;

    /* Private. */
    const struct found_list *next_list; /* whose content is left out */
    size_t nlists_left;
    bool is_items;
    struct xml_segment segment;
    struct xml_tags queue;
    size_t ntaken;
    const char *text_start; /* the first text in the innermost open element, or NULL */
    bool is_in_leaf;        /* that element has no children so far */
    bool has_root;
    bool is_irregular;
    bool has_closed; /* the last token was an end tag */
    char *piece;
    char *piece_end;
};

/* It leaves out the content of the lists that were found, unless lists is NULL. */
void xml_filter_init(struct xml_filter *filter, struct text input, const struct list_finder *lists);
/* Makes the input the items of a list, without the list's own tags. */
void xml_filter_expect_items(struct xml_filter *filter, enum xml_line_end line_end);
void xml_filter_free(struct xml_filter *filter);

/*
 * The next piece for libxml2, which lasts until the next call. It stops at the first end tag after
 * min_nbytes, unless it is full before.
 */
struct text xml_filter_next(struct xml_filter *filter, size_t min_nbytes);

/* The input from which the caller may take whole elements itself; none unless after an end tag. */
struct text xml_filter_siblings(const struct xml_filter *filter);
/* Says where those that it took end. */
void xml_filter_skip(struct xml_filter *filter, const char *end);

/* The real tag of the next <e>, which must have been in a piece. */
static inline struct xml_tag xml_filter_take_tag(struct xml_filter *filter)
{
    return filter->queue.items[filter->ntaken++];
}

/* The tag that would be taken next, or NULL. */
const struct xml_tag *xml_filter_peek_tag(const struct xml_filter *filter);

#define XML_ROOT_NAME "cereal"
#define XML_LIST_ATTRIBUTE " size=\"dynamic\""

static inline bool xml_is_blank(char byte)
{
    return byte == '\t' || byte == '\n' || byte == ' ' || byte == '\r';
}

static inline const char *xml_skip_blanks(const char *next, const char *end)
{
    while (next < end && xml_is_blank(*next))
        next++;
    return next;
}

#endif
