/* What the files of the XML encoding share. */
#ifndef SERCAT_ENCODINGS_XML_PRIVATE_H
#define SERCAT_ENCODINGS_XML_PRIVATE_H

#include "base/hash_table.h"
#include "encodings/xml/filter.h"
#include "io/output.h"
#include "parallel/parallel.h"

int xml_boost_bid(const sercat_input *input);
/*
 * Turns a tree of Boost's elements into the view, in place. An element that stands for an earlier
 * object is {"$ref": ID}. objects maps the source of each element that has an id to that id plus 1.
 */
bool boost_make_view(sercat_context *context, sercat_node *root, const struct hash_table *objects);

/* Finds the long lists as far as the XML is plain. The state of a piece is an xml_line_end. */
void xml_scan(struct list_finder *finder, struct text document);

/* A root element that is not called cereal is kept as the root's type name, after this mark. */
#define XML_OWN_ROOT_MARK "<"

/*
 * Under --lossy, a null becomes an empty element, a string ends at its first NUL, and a scalar root
 * becomes the only member.
 */
bool xml_write(sercat_context *context, const sercat_node *tree, sercat_output *output);

/*
 * Member names as element names. A name stays as it is if cereal can load it, well-formed or not.
 * A byte that cereal cannot load is written as _xHHHH_, and the empty name as _xFFFF_. Nothing else
 * is taken for an escape, so that a member called reg_x1000_low keeps its name.
 */

void xml_name_write(sercat_output *output, struct text name);

name_id xml_name_intern(struct text element_name);

/*
 * libxml2 behind the filter, yielding an archive's elements in batches. A parser knows no context,
 * names or nodes, so it may work on one thread while another builds from the batch before.
 */

enum xml_event_kind {
    XML_EVENT_BEGIN_RECORD,
    XML_EVENT_BEGIN_LIST,
    XML_EVENT_END,
    XML_EVENT_TEXT,        /* a whole element, whose text lies in the input as it is */
    XML_EVENT_COPIED_TEXT, /* the same, but its text was decoded into a copy */
    XML_EVENT_UNFINISHED   /* the element in which the fault is */
};

struct xml_event {
    enum xml_event_kind kind;
    struct xml_tag tag;
    struct text text;
    bool is_string;        /* it has as="string" */
    const char *type_name; /* or NULL; see also is_verbatim */
};

#define XML_BATCH_NEVENTS 4096
#define XML_BATCH_TEXT_NBYTES 131072

struct xml_batch {
    size_t nevents;
    size_t text_nbytes;
    struct xml_event events[XML_BATCH_NEVENTS];
    char texts[XML_BATCH_TEXT_NBYTES];
};

struct xml_parsing {
    struct text input;
    const enum xml_line_end *items;  /* if the input is a list's items: how its lines end */
    const struct list_finder *lists; /* whose content is left out, or NULL */
    /* For XML other than cereal's: text keeps its blanks, and the type_name of an event holds all
     * attributes, each as a line NAME=VALUE. */
    bool is_verbatim;
    struct arena long_texts; /* too long for a batch */
    struct xml_fault fault;  /* which comes after the last event */
};

/* Adds as many whole, ordinary elements from next on as fit the batch. Returns their end. */
const char *xml_take_elements(struct xml_batch *batch, const char *next, const char *end);

/*
 * Parses a document, and has consume take each struct xml_batch. A fault of the XML is reported at
 * the path that builder has reached.
 */
bool xml_parse(sercat_context *context, struct xml_parsing *parsing, sercat_builder *builder,
               bool (*consume)(const void *batch, void *state), void *state);

#endif
