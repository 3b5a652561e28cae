/*
 * libxml2 behind the filter, yielding an archive's elements in batches. A parser knows no context,
 * names or nodes, so it may work on one thread while another builds from the batch before.
 */
#ifndef SERCAT_FORMATS_XML_PARSER_H
#define SERCAT_FORMATS_XML_PARSER_H

#include "base/arena.h"
#include "formats/xml/filter.h"

enum xml_event_kind {
    XML_EVENT_BEGIN_RECORD,
    XML_EVENT_BEGIN_LIST,
    XML_EVENT_END,
    XML_EVENT_TEXT,        /* a whole element, whose text lies in the input as it is */
    XML_EVENT_COPIED_TEXT, /* the same, but its text was decoded into the batch */
    XML_EVENT_UNFINISHED   /* the element in which the fault is */
};

struct xml_event {
    enum xml_event_kind kind;
    struct xml_tag tag;
    struct text text;
    const char *type_name; /* or NULL */
};

/* A zeroed batch is ready to be filled. */
struct xml_batch {
    struct xml_event *events;
    size_t nevents;
    size_t capacity;
    struct arena texts;
    const char *reached; /* in the input */
    bool is_last;
    struct xml_fault fault; /* which comes after the events */
};

struct xml_parser;

struct xml_parser *xml_parser_new(struct text input);
void xml_parser_free(struct xml_parser *parser);

/* Replaces what the batch holds with the next events. */
void xml_parser_fill(struct xml_parser *parser, struct xml_batch *batch);
void xml_batch_free(struct xml_batch *batch);

#endif
